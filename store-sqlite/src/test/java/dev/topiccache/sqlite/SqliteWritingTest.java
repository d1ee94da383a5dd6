package dev.topiccache.sqlite;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import dev.topiccache.Draft;
import dev.topiccache.Marker;
import dev.topiccache.Message;
import dev.topiccache.PublishException;
import dev.topiccache.Receipt;
import dev.topiccache.Since;
import dev.topiccache.TopicCache;
import dev.topiccache.Topics;
import dev.topiccache.testing.Sql;
import dev.topiccache.testing.suite.NodeFixture;
import dev.topiccache.testkit.Await;
import dev.topiccache.testkit.RecordingSubscriber;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Locks, chunks and the write-ahead log. */
class SqliteWritingTest extends NodeFixture {
    @TempDir
    static Path folder;

    private final StoreFile file = StoreFile.in(folder);

    private Connection holdWriteLock() throws SQLException {
        Connection holder = closing(file.sql().connect());
        Sql.execute(holder, "BEGIN IMMEDIATE");
        return holder;
    }

    @Test
    void aHeldWriteLockFailsAPublishAsNotStoredAndTheNextBatchCommitsWhole() throws SQLException {
        TopicCache cache = node(file.open(), builder -> builder.manualDueWork().publishTimeout(Duration.ofSeconds(4)));
        cache.publish("t", "before");
        Connection holder = holdWriteLock();

        PublishException failure = Await.failure(PublishException.class, cache.publishAsync(Draft.of("t", "refused")));
        assertThat(failure.outcome()).isEqualTo(PublishException.Outcome.NOT_STORED);
        assertThat(failure).hasMessageContaining("lock");
        assertThat(texts(cache)).as("readers go on").containsExactly("before");

        Sql.execute(holder, "ROLLBACK");
        cache.publishAll(drafts("t", numbered("m", 3)));
        assertThat(texts(manualNode(file.open()))).containsExactly("before", "m0", "m1", "m2");
    }

    @Test
    void aStoreOpensAndClosesWhileAnotherProcessHoldsTheWriteLock() throws SQLException {
        manualNode(file.open()).publish("t", "before");
        Connection holder = holdWriteLock();

        TopicCache cache = node(file.open(), builder -> builder.closeTimeout(Duration.ofMillis(300)));
        assertThat(texts(cache)).containsExactly("before");
        Future<Receipt> receipt = cache.publishAsync(Draft.of("t", "abandoned"));
        cache.close();

        assertThat(receipt).isDone();
        Await.failure(PublishException.class, receipt);
        Sql.execute(holder, "ROLLBACK");
        assertThat(manualNode(file.open()).publish("t", "after").sequence()).isEqualTo(2);
    }

    @Test
    void aHostsTransactionThatReadsFirstFailsBesideAPublishUnlessItIsImmediate() throws SQLException {
        TopicCache cache = manualNode(file.open());
        file.sql().execute("CREATE TABLE orders (id integer)");
        try (Connection host = file.sql().connect()) {
            host.setAutoCommit(false);
            Sql.rows(host, "SELECT count(*) FROM orders");
            cache.publish("t", "first");

            assertThatThrownBy(() -> Sql.execute(host, "INSERT INTO orders VALUES (1)"))
                    .hasMessageContaining("SQLITE_BUSY_SNAPSHOT");
        }

        Connection host = closing(DriverManager.getConnection(
                "jdbc:sqlite:" + file.path() + "?transaction_mode=IMMEDIATE&busy_timeout=10000"));
        host.setAutoCommit(false);
        Sql.rows(host, "SELECT count(*) FROM orders");
        Future<Receipt> second = cache.publishAsync(Draft.of("t", "second"));
        assertThat(cache.admin().health().writable()).isFalse();
        Sql.execute(host, "INSERT INTO orders VALUES (2)");
        assertThat(second).isNotDone();
        host.setAutoCommit(true);

        assertThat(Await.result(second).sequence()).isEqualTo(2);
        assertThat(file.sql().rows("SELECT id FROM orders")).containsExactly("2");
    }

    @Test
    void anIdleStoreHoldsNoLock() throws SQLException {
        TopicCache cache = manualNode(file.open());
        cache.publish("t", "m");
        texts(cache);

        try (Connection other = file.sql().connect()) {
            assertThat(Sql.rows(other, "PRAGMA wal_checkpoint(TRUNCATE)")).containsExactly("0|0|0");
        }
    }

    @Test
    void batchesOfEverySizeAroundTheChunksArriveWholeAndInOrder() {
        TopicCache cache = manualNode(file.open());
        for (int size : new int[] {1, 2, 3, 7, 63, 64, 65, 255, 511, 999, 1000, 1001, 1999, 2001, 4000, 9999}) {
            Marker before = cache.publish("t", "before").marker();

            cache.publishAll(drafts("t", numbered("m", size)));

            assertThat(texts(cache.replay(Topics.all(), before))).isEqualTo(numbered("m", size));
        }
    }

    @Test
    void aFailureInTheLastChunkUndoesTheEarlierOnes() {
        TopicCache cache = manualNode(file.open());
        file.sql()
                .execute("CREATE TRIGGER refuse BEFORE INSERT ON topiccache_messages WHEN new.topic = 'bad'"
                        + " BEGIN SELECT RAISE(FAIL, 'refused by the test'); END");
        List<Draft> drafts = new ArrayList<>(drafts("t", numbered("m", 2500)));
        drafts.add(Draft.of("bad", "m"));

        assertThat(catchThrowableOfType(PublishException.class, () -> cache.publishAll(drafts))
                        .outcome())
                .isEqualTo(PublishException.Outcome.NOT_STORED);

        assertThat(cache.publish("t", "next").sequence()).isEqualTo(1);
        assertThat(texts(manualNode(file.open()))).containsExactly("next");
    }

    @Test
    void anAbandonedReplayDoesNotLetTheWalGrow() {
        TopicCache cache = node(file.open());
        cache.publishAll(drafts("t", numbered("m", 3000)));
        Iterator<Message> abandoned = cache.replay(Topics.all(), Since.all()).iterator();
        assertThat(abandoned.next().text()).isEqualTo("m0");

        long largest = 0;
        for (int mebibyte = 0; mebibyte < 200; mebibyte += 2) {
            cache.publishAll(noise("bulk", 32, 64 << 10));
            largest = Math.max(largest, file.wal().toFile().length());
        }

        System.out.println("The WAL's largest size in KiB: " + (largest >> 10));
        assertThat(largest).isBetween(1L, 40L << 20);
        assertThat(abandoned.next().text()).isEqualTo("m1");
    }

    @Test
    void readersThatAlwaysOverlapDoNotLetTheWalGrow() {
        TopicCache cache = node(file.open());
        cache.publishAll(drafts("t", numbered("m", 3000)));
        AtomicBoolean done = new AtomicBoolean();
        closing(() -> done.set(true));
        List<Future<Integer>> readers = IntStream.range(0, 3)
                .mapToObj(i -> inBackground(() -> {
                    int replays = 0;
                    for (; !done.get(); replays++) {
                        assertThat(texts(cache.replay(Topics.of("t"), Since.all())))
                                .hasSize(3000);
                    }
                    return replays;
                }))
                .toList();

        long largest = 0;
        for (int mebibyte = 0; mebibyte < 150; mebibyte++) {
            cache.publishAll(noise("bulk", 16, 64 << 10));
            largest = Math.max(largest, file.wal().toFile().length());
        }
        done.set(true);

        System.out.println("The WAL's largest size in KiB under readers: " + (largest >> 10));
        assertThat(readers.stream().map(Await::result)).allMatch(replays -> replays > 0);
        assertThat(largest).isBetween(1L, 60L << 20);
    }

    @Test
    void aHostsLongReadDelaysFewCommitsAndTheWalShrinksAfterIt() throws SQLException {
        TopicCache cache = manualNode(file.open());
        Connection host = closing(file.sql().connect());
        Sql.execute(host, "BEGIN", "SELECT count(*) FROM topiccache_messages");
        cache.publishAll(noise("bulk", 20, 1 << 20));

        // Waiting half a second for the reader each time would take minutes.
        Await.result(inBackground(() ->
                drafts("t", numbered("m", 200)).stream().map(cache::publish).toList()));
        assertThat(file.bytesInWal()).isGreaterThan(WalLimit.BYTES);

        Sql.execute(host, "COMMIT");
        numbered("m", 3).forEach(text -> cache.publish("t", text));
        assertThat(file.bytesInWal()).isLessThanOrEqualTo(WalLimit.BYTES);
    }

    @Test
    void anotherNodesCommitIsNoticedWithoutPolling() {
        RecordingSubscriber subscriber = follow(manualNode(file.open()));
        TopicCache publisher = manualNode(file.open());

        for (int i = 0; i < 5; i++) {
            publisher.publish("t", "m" + i);
            assertThat(subscriber.awaitTexts(i + 1)).isEqualTo(numbered("m", i + 1));
        }
    }
}
