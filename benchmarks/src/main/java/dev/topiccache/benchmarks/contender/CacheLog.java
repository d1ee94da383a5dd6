package dev.topiccache.benchmarks.contender;

import dev.topiccache.ConsumerOptions;
import dev.topiccache.Continuity;
import dev.topiccache.Delivery;
import dev.topiccache.Draft;
import dev.topiccache.DurableConsumer;
import dev.topiccache.Marker;
import dev.topiccache.Message;
import dev.topiccache.Replay;
import dev.topiccache.Since;
import dev.topiccache.Subscription;
import dev.topiccache.TopicCache;
import dev.topiccache.Topics;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.UnaryOperator;
import java.util.stream.LongStream;

/** TopicCache on one database, with its default options, through its public API. */
public final class CacheLog implements Broker, Broadcast, AutoCloseable {
    private static final int WINDOW = 20_000;
    private static final int SCHEDULED_PER_CALL = 10_000;
    private static final Duration PATIENCE = Duration.ofMinutes(2);

    private final Database database;
    private final Workload workload;
    private final UnaryOperator<TopicCache.Builder> options;
    private final AtomicLong size = new AtomicLong();
    private TopicCache cache;

    CacheLog(Database database, Workload workload, UnaryOperator<TopicCache.Builder> options) {
        this.database = database;
        this.workload = workload;
        this.options = options;
        this.cache = node().open();
    }

    TopicCache cache() {
        return cache;
    }

    /** Prepares another node on the same database. */
    TopicCache.Builder node() {
        return options.apply(TopicCache.builder(database.open()));
    }

    public Store store() {
        return database.store();
    }

    public Workload workload() {
        return workload;
    }

    Database database() {
        return database;
    }

    @Override
    public String name() {
        return store().title();
    }

    @Override
    public long size() {
        return size.get();
    }

    private Draft draft(long number) {
        return Draft.of(workload.topic(number), Workload.payload(number));
    }

    /** The next message, which the caller must get into the log. Thread-safe. */
    Draft nextDraft() {
        return draft(size.getAndIncrement());
    }

    /** The cache counts new messages in the background. That is part of their cost, so this waits for it too. */
    @Override
    public void publish(int count) throws Exception {
        burst(count);
        cache.admin().runDueWork();
    }

    @Override
    public void burst(int count) throws Exception {
        Work.pipelined(size(), count, WINDOW, number -> cache.publishAsync(draft(number)));
        size.addAndGet(count);
    }

    @Override
    public void publishOne() {
        cache.publish(nextDraft());
    }

    @Override
    public void settle() {
        cache.admin().runDueWork();
        Arrivals.checkCount("messages on " + name(), cache.admin().stats().messages(), size());
        database.checkpoint();
    }

    @Override
    public void replay(int count) {
        read(cache.replay(Topics.all(), Since.all()).limit(count), new Arrivals(0, 1, count));
    }

    @Override
    public Client resuming(long firstMissed) {
        // The message before the first missed one is the oldest of the last few on its own topic.
        Marker marker = cache.history(Topics.of(workload.topic(firstMissed - 1)), MISSED).messages().stream()
                .filter(message -> Workload.number(message.payload()) == firstMissed - 1)
                .findFirst()
                .orElseThrow()
                .marker();
        String topic = workload.topic(firstMissed);
        return () -> read(cache.replay(Topics.of(topic), marker), new Arrivals(firstMissed, workload.topics(), MISSED));
    }

    private static void read(Replay replay, Arrivals arrivals) {
        for (Message message : replay) {
            arrivals.accept(message.payload());
        }
        arrivals.checkComplete();
        if (replay.continuity() != Continuity.COMPLETE) {
            throw new IllegalStateException("a replay reported " + replay.continuity());
        }
    }

    @Override
    public double consume(int count) throws Exception {
        try (DurableConsumer consumer = cache.consumers().open("worker", Topics.all(), ConsumerOptions.defaults())) {
            Arrivals arrivals = new Arrivals(0, 1, count);
            return Work.seconds(() -> {
                while (arrivals.missing() > 0) {
                    List<Delivery> batch = consumer.fetch((int) Math.min(FETCH, arrivals.missing()), PATIENCE);
                    if (batch.isEmpty()) {
                        arrivals.checkComplete();
                    }
                    batch.forEach(delivery -> arrivals.accept(delivery.message().payload()));
                    Arrivals.checkCount("acknowledgements", consumer.ack(batch), batch.size());
                }
            });
        } finally {
            cache.consumers().delete("worker");
        }
    }

    @Override
    public AutoCloseable subscribe(Audience audience) {
        Marker head = head();
        TopicCache second = node().open();
        List<Subscription> subscriptions = new ArrayList<>();
        audience.forEach((topic, member) -> subscriptions.add(
                second.subscribe(Topics.of(topic), head, message -> member.accept(message.payload()))));
        if (!subscriptions.stream().allMatch(subscription -> subscription.awaitCaughtUp(PATIENCE))) {
            second.close();
            throw new IllegalStateException("a subscriber on " + name() + " never caught up");
        }
        return second;
    }

    /** Schedules messages while no node fires them, and returns the seconds that a new node takes to fire them all. */
    public double fire(int count) throws Exception {
        Marker before = head();
        double seconds = fire(count, UnaryOperator.identity());
        read(cache.replay(Topics.all(), before), new Arrivals(size() - count, 1, count));
        return seconds;
    }

    /** As {@link #fire(int)}, with a dispatcher that notes each message. Dispatches end in any order. */
    public double dispatch(int count) throws Exception {
        Marker before = head();
        Handled dispatched = new Handled(size(), count);
        Handled logged = new Handled(size(), count);
        double seconds = fire(count, node -> node.dispatcher(message -> dispatched.accept(message.payload())));
        dispatched.check();
        cache.replay(Topics.all(), before).forEach(message -> logged.accept(message.payload()));
        logged.check();
        cache.close();
        cache = node().open();
        return seconds;
    }

    private double fire(int count, UnaryOperator<TopicCache.Builder> firing) throws Exception {
        Marker before = head();
        cache.close();
        try (TopicCache idle = firing.apply(node()).manualDueWork().open()) {
            Instant due = Instant.now();
            for (long from = size(); from < size() + count; from += SCHEDULED_PER_CALL) {
                List<Draft> drafts = LongStream.range(from, Math.min(from + SCHEDULED_PER_CALL, size() + count))
                        .mapToObj(this::draft)
                        .toList();
                idle.schedules().addAll(drafts, due);
            }
        }
        if (database instanceof Database.Schema schema) {
            schema.vacuum();
        }
        database.checkpoint();
        long start = System.nanoTime();
        cache = firing.apply(node()).open();
        while (head().sequence() < before.sequence() + count && System.nanoTime() - start < PATIENCE.toNanos()) {
            TimeUnit.MILLISECONDS.sleep(10);
        }
        double seconds = (System.nanoTime() - start) / 1e9;
        size.addAndGet(count);
        return seconds;
    }

    private Marker head() {
        return cache.replay(Topics.all(), Since.now()).next();
    }

    /** Closes the cache, and returns the seconds that it takes to open it again and read the newest message. */
    public double reopen() throws Exception {
        cache.close();
        return Work.seconds(() -> {
            cache = node().open();
            Message newest = cache.history(Topics.all(), 1).messages().get(0);
            new Arrivals(size() - 1, 1, 1).accept(newest.payload());
        });
    }

    /** Closes the cache and deletes the log. */
    @Override
    public void close() throws IOException {
        cache.close();
        database.delete();
    }
}
