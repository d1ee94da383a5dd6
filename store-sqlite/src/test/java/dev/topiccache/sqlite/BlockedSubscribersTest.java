package dev.topiccache.sqlite;

import static org.assertj.core.api.Assertions.assertThat;

import dev.topiccache.Draft;
import dev.topiccache.Health;
import dev.topiccache.Marker;
import dev.topiccache.Since;
import dev.topiccache.TopicCache;
import dev.topiccache.Topics;
import dev.topiccache.testing.ChildJvm;
import dev.topiccache.testkit.Await;
import dev.topiccache.testkit.Gate;
import dev.topiccache.testkit.RecordingSubscriber;
import java.nio.file.Path;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class BlockedSubscribersTest {
    private static final int SUBSCRIBERS = 300;

    @Test
    @Tag("slow")
    void hundredsThatEachBlockOnAnotherLargeMessageFitASmallHeap(@TempDir Path folder) {
        try (ChildJvm child = ChildJvm.of(Host.class)
                .flags("-Xmx256m", "-XX:+ExitOnOutOfMemoryError")
                .start(folder.resolve("store.db").toString())) {
            assertThat(child.awaitExit()).as("%s", child.lines()).isZero();
            assertThat(child.linesAfter("others got ")).containsExactly("[small] and 1048576 live bytes");
            assertThat(child.linesAfter("whole messages ")).containsExactly(Integer.toString(SUBSCRIBERS));
        }
    }

    static final class Host {
        public static void main(String[] arguments) {
            try (TopicCache cache = TopicCache.open(SqliteStore.open(Path.of(arguments[0])))) {
                Marker start = cache.publish("start", "").marker();
                cache.publish("small", "small");
                byte[] large = new byte[1 << 20];
                for (int i = 0; i < SUBSCRIBERS + 20; i++) {
                    cache.publish(Draft.of("t" + i, large));
                }
                Gate gate = new Gate();
                CountDownLatch done = new CountDownLatch(SUBSCRIBERS);
                AtomicInteger whole = new AtomicInteger();
                for (int i = 0; i < SUBSCRIBERS; i++) {
                    cache.subscribe(Topics.of("t" + i), start, message -> {
                        gate.pass();
                        whole.addAndGet(message.payload().length == large.length ? 1 : 0);
                        done.countDown();
                    });
                }
                RecordingSubscriber behind = new RecordingSubscriber();
                cache.subscribe(Topics.of("small"), start, behind);
                behind.awaitCaughtUp();
                Await.equal(
                        0L,
                        () -> cache.admin().health().queues().stream()
                                .mapToLong(Health.Queue::depth)
                                .sum());

                RecordingSubscriber live = new RecordingSubscriber();
                cache.subscribe(Topics.of("live"), Since.now(), live);
                cache.publish(Draft.of("live", large));
                System.out.println("others got " + behind.texts() + " and "
                        + live.awaitTexts(1).get(0).length() + " live bytes");

                gate.open();
                Await.latch("every subscriber to get its message", done);
                System.out.println("whole messages " + whole);
            }
        }
    }
}
