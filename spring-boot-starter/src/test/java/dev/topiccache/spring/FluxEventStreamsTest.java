package dev.topiccache.spring;

import static org.assertj.core.api.Assertions.assertThat;

import dev.topiccache.Since;
import dev.topiccache.TopicCache;
import dev.topiccache.Topics;
import dev.topiccache.memory.MemoryStore;
import dev.topiccache.testkit.Await;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.support.DefaultListableBeanFactory;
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
}
