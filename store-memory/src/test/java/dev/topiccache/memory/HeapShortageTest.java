package dev.topiccache.memory;

import static org.assertj.core.api.Assertions.assertThat;

import dev.topiccache.Draft;
import dev.topiccache.Since;
import dev.topiccache.TopicCache;
import dev.topiccache.Topics;
import dev.topiccache.testing.ChildJvm;
import dev.topiccache.testkit.Await;
import dev.topiccache.testkit.RecordingSubscriber;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

class HeapShortageTest {
    @Test
    @Tag("slow")
    void aNodeWorksOnAfterItsHostHasFilledTheHeapForAWhile() {
        try (ChildJvm child = ChildJvm.of(Host.class)
                .flags("-Xmx24m", "-XX:-UseSerialGC", "-XX:+UseG1GC")
                .start()) {
            assertThat(child.awaitExit()).as("%s", child.lines()).isZero();
            assertThat(child.linesAfter("got ")).containsExactly("[before, after, scheduled]");
        }
    }

    static final class Host {
        private static Object[] hoard;

        public static void main(String[] arguments) {
            Duration often = Duration.ofMillis(10);
            try (TopicCache cache = TopicCache.builder(MemoryStore.create())
                    .pollingInterval(often)
                    .maintenanceInterval(often)
                    .open()) {
                RecordingSubscriber subscriber = new RecordingSubscriber();
                cache.publish("t", "before");
                cache.subscribe(Topics.all(), Since.all(), subscriber);
                subscriber.awaitCaughtUp();
                // The JVM never tries again to initialize a class, so no job may be in its very first pass.
                cache.admin().runDueWork();

                keepHeapFull();

                cache.publish("t", "after");
                cache.schedules().add(Draft.of("t", "scheduled"), Duration.ZERO);
                List<String> texts = subscriber.awaitTexts(3);
                Await.until("health", () -> cache.admin().health().healthy());
                System.out.println("got " + texts);
            }
        }

        private static void keepHeapFull() {
            int size = 1 << 16;
            // Each refusal follows full collections, during which the node's threads want memory too.
            for (int refusals = 0; refusals < 20; ) {
                try {
                    Object[] more = new Object[size];
                    more[0] = hoard;
                    hoard = more;
                } catch (OutOfMemoryError e) {
                    refusals++;
                    size = size > 16 ? size / 16 : 1;
                }
            }
            hoard = null;
        }
    }
}
