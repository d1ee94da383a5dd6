package dev.topiccache.sqlite;

import static org.assertj.core.api.Assertions.assertThat;

import dev.topiccache.Draft;
import dev.topiccache.Gap;
import dev.topiccache.Message;
import dev.topiccache.Retention;
import dev.topiccache.RetentionRule;
import dev.topiccache.Since;
import dev.topiccache.Subscriber;
import dev.topiccache.Subscription;
import dev.topiccache.TopicCache;
import dev.topiccache.Topics;
import dev.topiccache.testing.ChildJvm;
import dev.topiccache.testkit.Await;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * A map of many keys is built from a snapshot, in a small heap, while they are updated and deleted. For a million, run
 * it with {@code -Dtopiccache.keys=1000000 -Dtopiccache.keysHeap=256m}.
 */
class ManyKeysTest {
    @Test
    @Tag("slow")
    void theMapEqualsTheStore(@TempDir Path folder) {
        try (ChildJvm child = ChildJvm.of(Host.class)
                .flags("-Xmx" + System.getProperty("topiccache.keysHeap", "80m"), "-XX:+ExitOnOutOfMemoryError")
                .start(folder.resolve("store.db").toString(), System.getProperty("topiccache.keys", "100000"))) {
            String verdict = child.awaitLine(line -> line.startsWith("wrong "), Duration.ofMinutes(10));
            child.lines().forEach(System.out::println);
            assertThat(verdict).isEqualTo("wrong values 0, gaps 0");
        }
    }

    static final class Host implements Subscriber {
        private static final int BATCH = 2000;
        private static final int DELETED = -1;

        private final Map<String, Integer> values = new ConcurrentHashMap<>();
        private final AtomicInteger gaps = new AtomicInteger();

        @Override
        public void onMessage(Message message) {
            values.compute(
                    message.topic(), (key, old) -> message.isTombstone() ? null : Integer.valueOf(message.text()));
        }

        @Override
        public void onGap(Gap gap) {
            gaps.incrementAndGet();
        }

        public static void main(String[] arguments) {
            int[] stored = new int[Integer.parseInt(arguments[1])];
            Retention compacted = Retention.defaults()
                    .withRule(RetentionRule.matching("key.*").compacted());
            try (TopicCache cache = TopicCache.builder(SqliteStore.open(Path.of(arguments[0])))
                    .retention(compacted)
                    .open()) {
                for (int from = 0; from < stored.length; from += BATCH) {
                    cache.publishAll(IntStream.range(from, from + BATCH)
                            .mapToObj(key -> draft(key, 0))
                            .toList());
                }
                Host host = new Host();
                CompletableFuture<Subscription> caughtUp = CompletableFuture.supplyAsync(() -> {
                    Subscription subscription = cache.subscribe(Topics.matching("key.*"), Since.lastPerTopic(), host);
                    subscription.awaitCaughtUp(Duration.ofMinutes(10));
                    return subscription;
                });
                Random random = new Random(1);
                long updates = 0;
                for (; !caughtUp.isDone(); updates += 20) {
                    cache.publishAll(random.ints(20, 0, stored.length)
                            .mapToObj(key -> {
                                stored[key] = random.nextInt(10) == 0 ? DELETED : random.nextInt(1_000_000);
                                return draft(key, stored[key]);
                            })
                            .toList());
                }
                long last = cache.publish(draft(0, stored[0])).sequence();
                Await.until("the last update", () -> caughtUp.join().marker().sequence() >= last);
                long wrong = IntStream.range(0, stored.length)
                        .filter(key -> host.values.getOrDefault("key." + key, DELETED) != stored[key])
                        .count();
                System.out.println(stored.length + " keys, " + updates + " updates meanwhile");
                System.out.println("wrong values " + wrong + ", gaps " + host.gaps);
            }
        }

        private static Draft draft(int key, int value) {
            return value == DELETED ? Draft.tombstone("key." + key) : Draft.of("key." + key, Integer.toString(value));
        }
    }
}
