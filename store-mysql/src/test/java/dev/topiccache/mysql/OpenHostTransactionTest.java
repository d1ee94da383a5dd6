package dev.topiccache.mysql;

import static dev.topiccache.CancelResult.CANCELLED;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.zaxxer.hikari.HikariDataSource;
import dev.topiccache.ConsumerOptions;
import dev.topiccache.Delivery;
import dev.topiccache.Draft;
import dev.topiccache.DurableConsumer;
import dev.topiccache.Since;
import dev.topiccache.TopicCache;
import dev.topiccache.TopicCacheException;
import dev.topiccache.Topics;
import dev.topiccache.sql.Outbox;
import dev.topiccache.testing.Sql;
import dev.topiccache.testing.suite.NodeFixture;
import dev.topiccache.testkit.Await;
import dev.topiccache.testkit.TestClock;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.Future;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;

/** A host's transaction stays open through each test, so whatever waits for it runs out of time and fails. */
class OpenHostTransactionTest extends NodeFixture {
    private static final Duration HOUR = Duration.ofHours(1);
    private static final Duration YEAR = Duration.ofDays(365);

    private final MySqlTestDatabase database = MySqlTestDatabase.create();
    private final TestClock clock = new TestClock();
    private final TopicCache cache = manualNode(database.open(clock));
    private final Outbox outbox = Outbox.of(cache);

    private Connection begin(HostMode mode) throws SQLException {
        return mode.begin(closing(database.sql().connect()));
    }

    private static Draft keyed(String text, String key) {
        return Draft.of("t", text).withScheduleKey(key);
    }

    private static DurableConsumer consumer(TopicCache node, String name) {
        return node.consumers().open(name, Topics.of("jobs"), ConsumerOptions.defaults());
    }

    private static void changeSettings(TopicCache node) {
        node.admin()
                .updateRetention(rules ->
                        rules.withIdempotencyWindow(rules.idempotencyWindow().plus(HOUR)));
    }

    private List<String> fired() {
        cache.admin().runDueWork();
        return texts(cache.replay(Topics.of("t"), Since.all()));
    }

    @AfterEach
    void theTallyIsTheNumberOfWaitingRows() {
        assertThat(database.sql().number(MySqlTestDatabase.TALLY_ERROR)).isZero();
    }

    static Stream<Arguments> modesAndSizes() {
        return Stream.of(HostMode.values()).flatMap(mode -> Stream.of(Arguments.of(mode, 0), Arguments.of(mode, 3000)));
    }

    /** The server reads a small table whole, and a large one through an index, and locks accordingly. */
    @ParameterizedTest
    @MethodSource("modesAndSizes")
    void itHoldsUpNoNodeAndNoOtherHost(HostMode mode, int otherRows) throws SQLException {
        if (otherRows > 0) {
            cache.schedules()
                    .addAll(
                            drafts("far", numbered("m", otherRows)),
                            clock.instant().plus(YEAR));
            cache.publishAll(drafts("bulk", numbered("m", otherRows)));
            cache.consumers().open("bulk", Topics.of("bulk")).fetch(1000, Duration.ZERO);
        }
        cache.publishAll(drafts("jobs", numbered("job", 6)));
        List<Delivery> jobs = consumer(cache, "c").fetch(6, Duration.ZERO);
        for (String key : List.of("a", "b", "c", "d")) {
            cache.schedules().add(keyed("old " + key, key), HOUR);
        }
        database.catchUpOnHousekeeping();
        Connection host = begin(mode);
        outbox.publish(host, Draft.of("t", "host now").withIdempotencyKey("once"));
        outbox.schedule(host, keyed("host a", "a"), HOUR);
        outbox.schedule(host, keyed("host b", "b"), HOUR);
        assertThat(outbox.cancel(host, "t", "b")).isEqualTo(CANCELLED);
        assertThat(outbox.cancel(host, "t", "c")).isEqualTo(CANCELLED);
        assertThat(outbox.ack(host, jobs.get(1))).isTrue();

        Connection other = begin(mode);
        outbox.publish(other, Draft.of("t", "other now").withIdempotencyKey("once"));
        outbox.schedule(other, keyed("other a", "a"), HOUR);
        assertThat(outbox.cancel(other, "t", "c")).isEqualTo(CANCELLED);
        assertThat(outbox.cancel(other, "t", "d")).isEqualTo(CANCELLED);
        assertThat(outbox.ack(other, jobs.get(0))).isTrue();
        assertThat(outbox.ack(other, jobs.get(2))).isTrue();
        Sql.execute(other, "COMMIT");
        doWhatNodesDo(jobs.subList(3, 6));
        assertThat(fired()).containsExactly("other now", "node a", "node b");

        Sql.execute(host, "COMMIT");
        assertThat(fired()).containsExactly("other now", "node a", "node b", "host a");
        assertThat(cache.admin().stats().waiting()).isEqualTo(otherRows);
    }

    private void doWhatNodesDo(List<Delivery> jobs) {
        cache.admin().runDueWork();
        cache.publish(keyed("node a", "a"));
        cache.schedules().add(keyed("node b", "b"), HOUR);
        cache.publish(keyed("node b", "b"));
        cache.schedules().add(keyed("cancelled", "a"), HOUR);
        assertThat(cache.schedules().cancel("t", "a")).isEqualTo(CANCELLED);
        for (int i = 0; i < 70; i++) {
            cache.schedules().add(Draft.of("purged", "m"), YEAR);
        }
        cache.admin().stats();
        assertThat(database.sql().number("SELECT count(*) FROM topiccache_tally"))
                .isLessThan(64);
        cache.admin().purge(Topics.of("purged"));
        changeSettings(cache);

        assertThat(jobs.get(0).ack()).isTrue();
        assertThat(jobs.get(1).deadLetter("no good")).isTrue();
        cache.consumers().deadLetters().redriveAll("c");
        clock.advance(HOUR);
        assertThat(consumer(cache, "c").fetch(10, Duration.ZERO))
                .map(delivery -> delivery.message().text())
                .containsExactlyInAnyOrder("job4", "job5");
        consumer(cache, "d").fetch(10, Duration.ZERO);
        cache.consumers().delete("d");
        cache.consumers().delete("c");
        cache.admin().purge(Topics.of("jobs"));

        try (TopicCache dispatching =
                node(database.open(clock), builder -> builder.manualDueWork().dispatcher(message -> {}))) {
            dispatching.schedules().add(Draft.of("dispatched", "m").withScheduleKey("a"), Duration.ZERO);
            dispatching.admin().runDueWork();
            assertThat(texts(dispatching.replay(Topics.of("dispatched"), Since.all())))
                    .containsExactly("m");
        }
    }

    /** The first attempt at each write is made under the old settings, and taken back. */
    @ParameterizedTest
    @EnumSource
    void settingsThatChangedAfterItsSnapshotLeaveItHoldingUpNobody(HostMode mode) throws SQLException {
        TopicCache other = manualNode(database.open(clock));
        Connection host = begin(mode);
        changeSettings(other);
        outbox.publish(host, Draft.of("t", "host"));
        changeSettings(other);
        outbox.cancel(host, "t", "a");

        other.schedules().add(Draft.of("t", "node"), Duration.ZERO);
        assertThat(fired()).containsExactly("node");

        Sql.execute(host, "COMMIT");
        assertThat(fired()).containsExactly("node", "host");
    }

    @ParameterizedTest
    @EnumSource
    void aRefusedAcknowledgementHoldsUpNobody(HostMode mode) throws SQLException {
        cache.publish("jobs", "m");
        Delivery old = consumer(cache, "c").fetch(1, Duration.ZERO).get(0);
        Connection host = begin(mode);
        clock.advance(HOUR);
        Delivery next = consumer(cache, "c").fetch(1, Duration.ZERO).get(0);

        assertThat(outbox.ack(host, old)).isFalse();

        assertThat(outbox.ack(closing(database.sql().connect()), next)).isTrue();
        assertThat(cache.consumers().info("c").unacknowledged()).isZero();
    }

    /** The second insert finds the first one's note, and keeps a lock on it. */
    @ParameterizedTest
    @EnumSource
    void aRepeatedAcknowledgementHoldsUpNobody(HostMode mode) throws SQLException {
        cache.publishAll(drafts("jobs", numbered("job", 2)));
        List<Delivery> jobs = consumer(cache, "c").fetch(2, Duration.ZERO);
        Connection first = begin(mode);
        assertThat(outbox.ack(first, jobs.get(0))).isTrue();
        Sql.execute(first, "COMMIT");
        Connection host = begin(mode);

        assertThat(outbox.ack(host, jobs.get(0))).isFalse();

        clock.advance(HOUR);
        assertThat(consumer(cache, "c").fetch(2, Duration.ZERO))
                .extracting(delivery -> delivery.message().id())
                .containsExactly(jobs.get(1).message().id());
        assertThat(cache.consumers().info("c").unacknowledged()).isOne();
        Sql.execute(host, "COMMIT");
        closing(database.open(clock)).hostAcks().orElseThrow().settleAll();
        assertThat(database.sql().number("SELECT count(*) FROM topiccache_acks"))
                .isZero();
    }

    /** At REPEATABLE READ, InnoDB turns the lock on an undone row into one on its gap, where the next row belongs. */
    @Test
    void atReadCommittedARollbackToItsOwnSavepointHoldsUpNobody() throws SQLException {
        Connection host = begin(HostMode.READ_COMMITTED);
        Sql.execute(host, "SAVEPOINT mine");
        outbox.publish(host, Draft.of("t", "undone"));
        Sql.execute(host, "ROLLBACK TO SAVEPOINT mine");

        cache.schedules().add(Draft.of("t", "node"), Duration.ZERO);

        assertThat(fired()).containsExactly("node");
    }

    @ParameterizedTest
    @EnumSource
    void aRollbackTakesEverythingWithIt(HostMode mode) throws SQLException {
        cache.publish("jobs", "m");
        Delivery job = consumer(cache, "c").fetch(1, Duration.ZERO).get(0);
        cache.schedules().add(keyed("kept", "a"), HOUR);
        Connection host = begin(mode);
        outbox.publish(host, Draft.of("t", "undone"));
        outbox.cancel(host, "t", "a");
        outbox.ack(host, job);

        Sql.execute(host, "ROLLBACK");

        clock.advance(HOUR);
        assertThat(fired()).containsExactly("kept");
        assertThat(consumer(cache, "c").fetch(1, Duration.ZERO)).hasSize(1);
    }

    @Test
    void inAutoCommitModeItLeavesNoTransactionAndNoSettingBehind() throws SQLException {
        Connection host = closing(database.sql().connect());
        Sql.execute(host, "SET SESSION completion_type = 'CHAIN'", "CREATE TABLE orders (id int)");

        outbox.publish(host, Draft.of("t", "m"));

        Sql.execute(host, "INSERT INTO orders VALUES (1)");
        assertThat(database.sql().rows("SELECT id FROM orders")).containsExactly("1");
        assertThat(fired()).containsExactly("m");
        Sql.execute(host, "START TRANSACTION", "SELECT id FROM orders");
        database.sql().execute("INSERT INTO orders VALUES (2)");
        assertThat(Sql.rows(host, "SELECT id FROM orders"))
                .as("still a repeatable read")
                .containsExactly("1");
    }

    /** A trigger makes the outbox's insert need a row that a heavier transaction holds, so the host's is the victim. */
    @ParameterizedTest
    @EnumSource
    void aDeadlockThatEndsItIsReportedAndNothingIsWrittenInItsPlace(HostMode mode) throws SQLException {
        database.sql()
                .execute(
                        "CREATE TABLE orders (id int PRIMARY KEY, state int)",
                        "INSERT INTO orders VALUES (1, 0), (2, 0)",
                        "CREATE TRIGGER collide AFTER INSERT ON topiccache_tally FOR EACH ROW"
                                + " UPDATE orders SET state = 1 WHERE id = 2");
        Connection host = begin(mode);
        Connection heavy = begin(mode);
        Sql.execute(host, "UPDATE orders SET state = 1 WHERE id = 1");
        Sql.execute(heavy, "UPDATE orders SET state = 2 WHERE id = 2");
        for (int id = 3; id < 100; id++) {
            Sql.execute(heavy, "INSERT INTO orders VALUES (" + id + ", 2)");
        }
        Future<Boolean> winner = inBackground(() -> {
            Sql.execute(heavy, "UPDATE orders SET state = state + 2 WHERE id = 1", "COMMIT");
            return true;
        });

        assertThatThrownBy(() -> outbox.publish(host, Draft.of("t", "m")))
                .isInstanceOf(TopicCacheException.class)
                .hasMessageContaining("1213");

        Await.result(winner);
        Sql.execute(host, "COMMIT");
        assertThat(database.sql().rows("SELECT DISTINCT state FROM orders")).containsExactly("2");
        assertThat(fired()).isEmpty();
    }

    @Test
    void hostsThatFillThePoolTheyShareWithTheStoreDoNotStarve() {
        int hosts = 12;
        HikariDataSource pool = closing(new HikariDataSource());
        pool.setJdbcUrl(database.address());
        // The node keeps one connection.
        pool.setMaximumPoolSize(hosts + 1);
        cache.publishAll(drafts("jobs", numbered("job", hosts)));
        TopicCache node = manualNode(MySqlStore.builder(pool).clock(clock).open());
        Outbox shared = Outbox.of(node);
        CyclicBarrier full = new CyclicBarrier(hosts, () -> changeSettings(cache));
        List<Future<Boolean>> acknowledged = new ArrayList<>();

        for (Delivery job : consumer(node, "c").fetch(hosts, Duration.ZERO)) {
            acknowledged.add(inBackground(() -> {
                try (Connection host = HostMode.REPEATABLE_READ.begin(pool.getConnection())) {
                    full.await();
                    String text = job.message().text();
                    shared.publish(host, Draft.of("t", text));
                    shared.schedule(host, keyed("cancelled", text), HOUR);
                    shared.cancel(host, "t", text);
                    boolean held = shared.ack(host, job);
                    full.await();
                    host.commit();
                    return held;
                }
            }));
        }

        assertThat(acknowledged).hasSize(hosts).allMatch(Await::result);
        clock.advance(HOUR);
        assertThat(fired()).containsExactlyInAnyOrderElementsOf(numbered("job", hosts));
        assertThat(cache.consumers().info("c").unacknowledged()).isZero();
    }
}
