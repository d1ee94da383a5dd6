package dev.topiccache.testing.suite;

import static org.assertj.core.api.Assertions.assertThat;

import dev.topiccache.Gap;
import dev.topiccache.Message;
import dev.topiccache.Retention;
import dev.topiccache.Since;
import dev.topiccache.Stats;
import dev.topiccache.Subscriber;
import dev.topiccache.TopicCache;
import dev.topiccache.Topics;
import dev.topiccache.spi.MessageStore;
import dev.topiccache.testkit.Await;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Future;
import java.util.concurrent.Semaphore;
import org.junit.jupiter.api.Test;

/** A store stays within its bounds on disk. */
public abstract class SpaceSuite extends SqlSuite {
    private static final int LIMIT = 8 << 20;
    private static final int PAYLOAD = 1 << 10;
    private static final int BATCH = 64;
    private static final int ROUNDS = 10;

    private final TestDatabase database = newDatabase();

    @Test
    void twoNodesPublishTenTimesTheLimitPastASlowSubscriber() {
        TopicCache left = node(database.open(), builder -> builder.liveBuffer(500, 1 << 20));
        MessageStore store = database.open();
        TopicCache right = node(store);
        Retention retention = Retention.defaults().withMaxBytes(LIMIT, Retention.WhenFull.DROP_OLDEST);
        left.admin().setRetention(retention);
        SlowSubscriber subscriber = new SlowSubscriber(store);
        left.subscribe(Topics.all(), Since.now(), subscriber);

        List<Long> published = new ArrayList<>();
        List<Long> sizes = new ArrayList<>();
        long wal = 0;
        for (int round = 0; round < ROUNDS; round++) {
            Future<List<Long>> other = inBackground(() -> publishHalfTheLimit(right, "right"));
            published.addAll(publishHalfTheLimit(left, "left"));
            published.addAll(Await.result(other));
            sizes.add(database.bytesOnDisk());
            wal = Math.max(wal, database.bytesInWal());
            subscriber.permits.release(700);
        }
        Collections.sort(published);
        subscriber.permits.release(published.size());
        Await.equal(last(published), () -> subscriber.newest);

        System.out.println("KiB on disk after each " + (LIMIT >> 10) + " KiB published: "
                + sizes.stream().map(size -> size >> 10).toList() + ", and at most " + (wal >> 10) + " of WAL");
        assertThat(wal).isLessThan(40L << 20);
        assertThat(Collections.max(sizes)).as("sizes %s", sizes).isLessThan(5L * LIMIT);
        assertThat(Collections.max(sizes.subList(ROUNDS / 2, ROUNDS)))
                .as("sizes %s", sizes)
                .isLessThan(Collections.max(sizes.subList(0, ROUNDS / 2)) + 3 * LIMIT / 2);
        Await.asserted(() -> {
            List<Long> kept = log(right).stream().map(Message::sequence).toList();
            assertThat(kept.size()).isBetween(LIMIT / PAYLOAD / 2, LIMIT / PAYLOAD);
            assertThat(kept).isEqualTo(published.subList(published.size() - kept.size(), published.size()));
            for (TopicCache cache : List.of(left, right)) {
                Stats stats = cache.admin().stats();
                assertThat(stats.published()).isEqualTo((long) ROUNDS * LIMIT / PAYLOAD);
                assertThat(stats.messages()).isEqualTo(kept.size());
                assertThat(stats.bytes()).isEqualTo((long) kept.size() * PAYLOAD);
            }
        });
        subscriber.assertGotOrWasToldOf(published);
    }

    private static List<Long> publishHalfTheLimit(TopicCache cache, String name) {
        List<Long> sequences = new ArrayList<>();
        for (int i = 0; i < LIMIT / 2 / PAYLOAD / BATCH; i++) {
            cache.publishAll(noise(name + "." + i % 10, BATCH, PAYLOAD))
                    .forEach(receipt -> sequences.add(receipt.sequence()));
        }
        return sequences;
    }

    @Test
    void spaceComesBackAfterALargePurge() {
        TopicCache cache = node(database.open());
        cache.publish("kept", "m");
        for (int i = 0; i < 8; i++) {
            cache.publishAll(noise("bulk", 4000, PAYLOAD));
        }
        long full = database.bytesOnDisk();

        assertThat(cache.admin().purge(Topics.of("bulk"))).isEqualTo(32_000);

        Await.asserted(
                () -> assertThat(database.bytesOnDisk() + database.bytesInWal()).isLessThan(full / 5));
        System.out.println(
                "KiB on disk before and after the purge: " + (full >> 10) + ", " + (database.bytesOnDisk() >> 10));
        assertThat(texts(cache)).containsExactly("m");
    }

    /** Takes a message only when the test lets it. */
    private static final class SlowSubscriber implements Subscriber {
        /** A message, and how far messages had been removed when the last gap before it was reported. */
        private record Received(long sequence, long toldThrough) {}

        final Semaphore permits = new Semaphore(0);
        private final MessageStore store;
        private final Queue<Received> received = new ConcurrentLinkedQueue<>();
        private volatile long toldThrough;
        volatile long newest;

        SlowSubscriber(MessageStore store) {
            this.store = store;
        }

        @Override
        public void onMessage(Message message) throws InterruptedException {
            permits.acquire();
            received.add(new Received(message.sequence(), toldThrough));
            newest = message.sequence();
        }

        @Override
        public void onGap(Gap gap) {
            toldThrough = store.log().state().removedThrough();
        }

        /**
         * Each run of missing messages needs a report after its removal, and before the message that follows it. One
         * report covers two runs if the second went while the page between them was being read.
         */
        void assertGotOrWasToldOf(List<Long> published) {
            int next = 0;
            int holes = 0;
            for (Received message : received) {
                int index = Collections.binarySearch(published, message.sequence);
                assertThat(index)
                        .as("the place of sequence %d", message.sequence)
                        .isGreaterThanOrEqualTo(next);
                if (index > next) {
                    assertThat(message.toldThrough)
                            .as("told of what is missing before %d", message.sequence)
                            .isGreaterThanOrEqualTo(published.get(index - 1));
                    holes++;
                }
                next = index + 1;
            }
            assertThat(next).isEqualTo(published.size());
            assertThat(holes).as("how often retention overtook the subscriber").isPositive();
        }
    }
}
