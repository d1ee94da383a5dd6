package dev.topiccache.benchmarks.contender;

import dev.topiccache.ConsumerOptions;
import dev.topiccache.Delivery;
import dev.topiccache.DurableConsumer;
import dev.topiccache.Marker;
import dev.topiccache.Replay;
import dev.topiccache.Since;
import dev.topiccache.TopicCache;
import dev.topiccache.Topics;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Workers that share a consumer of a log's newest messages. Each way to work returns the seconds that it took. */
public final class CacheWorkers implements AutoCloseable {
    private static final String CONSUMER = "workers";
    private static final int HANDLERS = 256;
    private static final Duration WAIT = Duration.ofMillis(100);

    private final CacheLog log;
    private final TopicCache second;
    private final Map<Long, Marker> starts = new HashMap<>();

    public CacheWorkers(CacheLog log) {
        this.log = log;
        this.second = log.node().open();
    }

    /** Workers each fetch a batch and acknowledge it. Every other one is on the second node. */
    public double fetch(int workers, ConsumerOptions options, int count) throws Exception {
        Handled handled = expect(options, count);
        try (DurableConsumer here = create(options, count);
                DurableConsumer there = second.consumers().open(CONSUMER, Topics.all(), limited(options));
                Crew crew = new Crew()) {
            return Work.seconds(() -> {
                for (int i = 0; i < workers; i++) {
                    DurableConsumer consumer = i % 2 == 0 ? here : there;
                    crew.add(() -> {
                        List<Delivery> batch = consumer.fetch(Broker.FETCH, WAIT);
                        batch.forEach(
                                delivery -> handled.accept(delivery.message().payload()));
                        Arrivals.checkCount("acknowledgements", consumer.ack(batch), batch.size());
                    });
                }
                handled.await(this::allAcknowledged);
            });
        } finally {
            log.cache().consumers().delete(CONSUMER);
        }
    }

    /** A managed handler on one node takes the messages one by one. */
    public double handle(ConsumerOptions options, int count) throws Exception {
        Handled handled = expect(options, count);
        try (DurableConsumer consumer = create(options, count)) {
            return Work.seconds(() -> {
                consumer.handle(
                        HANDLERS, delivery -> handled.accept(delivery.message().payload()));
                handled.await(this::allAcknowledged);
            });
        } finally {
            log.cache().consumers().delete(CONSUMER);
        }
    }

    private Handled expect(ConsumerOptions options, int count) {
        return new Handled(
                log.size() - count,
                count,
                options.orderPerTopic() ? log.workload().topics() : count);
    }

    private static ConsumerOptions limited(ConsumerOptions options) {
        return options.withMaxUnacknowledged(Broker.MAX_UNACKNOWLEDGED);
    }

    private DurableConsumer create(ConsumerOptions options, int count) {
        Marker start = starts.computeIfAbsent(log.size() - count, skipped -> {
            Replay replay = log.cache().replay(Topics.all(), Since.all()).limit(skipped);
            replay.forEach(message -> {});
            return replay.next();
        });
        return log.cache()
                .consumers()
                .open(CONSUMER, Topics.all(), limited(options).withStart(start));
    }

    private boolean allAcknowledged() {
        return log.cache().consumers().info(CONSUMER).unacknowledged() == 0;
    }

    @Override
    public void close() {
        second.close();
    }
}
