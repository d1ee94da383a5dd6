package dev.topiccache.spring;

import static org.assertj.core.api.Assertions.assertThat;

import dev.topiccache.Since;
import dev.topiccache.TopicCache;
import dev.topiccache.Topics;
import dev.topiccache.memory.MemoryStore;
import dev.topiccache.testkit.Await;
import dev.topiccache.testkit.FaultInjector;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.support.DefaultListableBeanFactory;
import org.springframework.http.codec.ServerSentEvent;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

class FluxEventStreamsTest {
    /** Netty asks for that many elements before it knows whether the client reads. */
    private static final int SERVERS_PREFETCH = 32;

    @Test
    void whatAServerFetchesAheadHoldsFewLargeMessages() {
        try (TopicCache cache = TopicCache.open(MemoryStore.create())) {
            for (int i = 0; i < 20; i++) {
                cache.publish("large", "x".repeat(1 << 20));
            }
            Duration never = Duration.ofHours(1);
            var streams = new FluxEventStreams(cache, JsonCodecs.find(new DefaultListableBeanFactory()), never, never);
            AtomicInteger read = new AtomicInteger();

            streams.open(Topics.of("large"), null, Since.all(), message -> {
                        read.incrementAndGet();
                        return message.text();
                    })
                    .take(SERVERS_PREFETCH)
                    .blockLast(Await.PATIENCE);

            assertThat(read).hasValueBetween(1, 4);
        }
    }

    @Test
    void aViewNeverRunsOnTheEventLoopThatAsksForMore() {
        try (TopicCache cache = TopicCache.open(MemoryStore.create())) {
            for (int i = 0; i < 20; i++) {
                cache.publish("large", "x".repeat(1 << 20));
            }
            Duration never = Duration.ofHours(1);
            var streams = new FluxEventStreams(cache, JsonCodecs.find(new DefaultListableBeanFactory()), never, never);
            Set<Boolean> onEventLoop = ConcurrentHashMap.newKeySet();

            streams.open(Topics.of("large"), null, Since.all(), message -> {
                        onEventLoop.add(Schedulers.isInNonBlockingThread());
                        return message.text();
                    })
                    // A slow client, served by a thread that must not block.
                    .delayElements(Duration.ofMillis(1))
                    .takeUntil(event -> "live".equals(event.event()))
                    .blockLast(Await.PATIENCE);

            assertThat(onEventLoop).containsExactly(false);
        }
    }

    @Test
    void newClientsThatWaitForTheStoreHoldUpNeitherAResumeNorTheApplication() {
        FaultInjector faults = new FaultInjector();
        try (TopicCache cache = TopicCache.open(faults.wrap(MemoryStore.create()))) {
            String lastEventId = cache.publish("news", "seen").marker().toString();
            cache.publish("news", "missed");
            Duration never = Duration.ofHours(1);
            var streams = new FluxEventStreams(cache, JsonCodecs.find(new DefaultListableBeanFactory()), never, never);
            CountDownLatch answer = new CountDownLatch(1);
            // A new client needs the head. The cache's own threads are let through, so a resume can be served.
            faults.always("LogReader.state", step -> {
                if (StackWalker.getInstance()
                        .walk(frames ->
                                frames.anyMatch(frame -> frame.getClassName().endsWith(".FlowPublisher")))) {
                    answer.await();
                }
                return step.call();
            });
            int clients = Math.max(Schedulers.DEFAULT_BOUNDED_ELASTIC_SIZE, FluxEventStreams.STARTS_AT_ONCE) + 1;
            var started = Flux.range(0, clients)
                    .flatMap(client -> streams.open(Topics.of("news"), null).next(), clients)
                    .count()
                    .toFuture();

            try {
                assertThat(streams.open(Topics.of("news"), lastEventId)
                                .mapNotNull(ServerSentEvent::data)
                                .blockFirst(Await.PATIENCE))
                        .endsWith("missed");
                assertThat(Mono.fromCallable(() -> "done")
                                .subscribeOn(Schedulers.boundedElastic())
                                .block(Await.PATIENCE))
                        .isEqualTo("done");
                assertThat(started).isNotDone();
            } finally {
                answer.countDown();
            }
            assertThat(Await.result(started)).isEqualTo(clients);
        }
    }

    /** A tenant's cache can wait in that call, for the site that its log has moved to. */
    @Test
    void aResumeDoesNotBeginToWatchTheStoreOnAnEventLoop() {
        FaultInjector faults = new FaultInjector();
        Set<Boolean> onEventLoop = ConcurrentHashMap.newKeySet();
        faults.always("MessageStore.watch", step -> {
            onEventLoop.add(Schedulers.isInNonBlockingThread());
            return step.call();
        });
        try (TopicCache cache = TopicCache.open(faults.wrap(MemoryStore.create()))) {
            String lastEventId = cache.publish("news", "seen").marker().toString();
            Duration never = Duration.ofHours(1);
            var streams = new FluxEventStreams(cache, JsonCodecs.find(new DefaultListableBeanFactory()), never, never);

            streams.open(Topics.of("news"), lastEventId)
                    .subscribeOn(Schedulers.parallel())
                    .blockFirst(Await.PATIENCE);

            assertThat(onEventLoop).containsExactly(false);
        }
    }
}
