package dev.topiccache.testing.suite;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.topiccache.CancelResult;
import dev.topiccache.Draft;
import dev.topiccache.Message;
import dev.topiccache.RetentionRule;
import dev.topiccache.TopicCache;
import dev.topiccache.TopicCacheException;
import dev.topiccache.sql.Outbox;
import dev.topiccache.testing.Sql;
import dev.topiccache.testkit.RecordingSubscriber;
import dev.topiccache.testkit.TestClock;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Savepoint;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;

/** Publishing inside a host's own transaction. */
public abstract class OutboxSuite extends SqlSuite {
    protected final TestDatabase database = newDatabase();
    private final TestClock clock = new TestClock();
    private final TopicCache cache = manualNode(database.open(clock));
    private final Outbox outbox = Outbox.of(cache);
    private final Connection host = transactionOn(database);

    private Connection transactionOn(TestDatabase place) {
        try {
            Connection connection = closing(place.sql().connect());
            Sql.execute(connection, "CREATE TABLE IF NOT EXISTS orders (name text)");
            connection.setAutoCommit(false);
            return connection;
        } catch (SQLException e) {
            throw new IllegalStateException(e);
        }
    }

    private List<String> fired() {
        cache.admin().runDueWork();
        return texts(cache);
    }

    @Test
    void aKeyedMessageReplacesOneThatWaitsForItsNextAttempt() throws SQLException {
        TopicCache failing = closing(TopicCache.builder(database.open(clock))
                .manualDueWork()
                .dispatcher(message -> {
                    throw new IllegalStateException();
                })
                .open());
        failing.schedules().add(Draft.of("t", "old").withScheduleKey("k"), Duration.ZERO);
        failing.admin().runDueWork();

        outbox.publish(host, Draft.of("t", "new").withScheduleKey("k"));
        host.commit();

        assertThat(fired()).containsExactly("new");
        assertThat(cache.admin().stats().waiting()).isZero();
    }

    @Test
    void itTakesATombstoneButNoExpectedSequence() throws SQLException {
        assertThatThrownBy(() -> outbox.publish(host, Draft.of("t", "m").withExpectedSequence(0)))
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessageContaining("expected sequence");
        assertThatThrownBy(() -> outbox.publish(host, Draft.tombstone("t")))
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessageContaining("compacted");
        cache.admin()
                .updateRetention(
                        rules -> rules.withRule(RetentionRule.matching("t").compacted()));

        outbox.publish(host, Draft.tombstone("t"));
        host.commit();
        cache.admin().runDueWork();

        assertThat(log(cache)).singleElement().matches(Message::isTombstone);
    }

    @Test
    void aMessageAppearsWholeWithTheHostsCommit() throws SQLException {
        Draft draft = Draft.of("orders.1", new byte[] {0, -1, '\''})
                .withHeader("type", "it's; paid")
                .withTtl(Duration.ofHours(1));
        Sql.execute(host, "INSERT INTO orders VALUES ('one')");
        outbox.publish(host, draft);
        assertThat(texts(cache)).isEmpty();
        assertThat(cache.admin().stats().waiting()).isZero();

        host.commit();
        clock.advance(Duration.ofHours(2));
        cache.admin().runDueWork();

        assertThat(log(cache)).singleElement().satisfies(message -> {
            assertThat(message.id()).isEqualTo(draft.id());
            assertThat(message.topic()).isEqualTo("orders.1");
            assertThat(message.payload()).isEqualTo(draft.payload());
            assertThat(message.headers()).isEqualTo(draft.headers());
            assertThat(message.expiresAt()).isEqualTo(clock.instant().plus(Duration.ofHours(1)));
        });
        assertThat(database.sql().rows("SELECT name FROM orders")).containsExactly("one");
    }

    @Test
    void aRollbackLeavesNothing() throws SQLException {
        outbox.publish(host, Draft.of("t", "now"));
        outbox.schedule(host, Draft.of("t", "later"), Duration.ofSeconds(1));
        host.rollback();
        clock.advance(Duration.ofMinutes(1));

        assertThat(fired()).isEmpty();
        assertThat(cache.admin().stats().waiting()).isZero();
    }

    @Test
    void aRollbackToASavepointUndoesOnlyWhatFollowedIt() throws SQLException {
        outbox.publish(host, Draft.of("t", "before"));
        Savepoint savepoint = host.setSavepoint();
        outbox.publish(host, Draft.of("t", "undone"));
        host.rollback(savepoint);
        outbox.publish(host, Draft.of("t", "after"));
        host.commit();

        assertThat(fired()).containsExactly("before", "after");
    }

    @Test
    void messagesEnterInTheOrderOfInsertionNotOfTheirIds() throws SQLException {
        List<Draft> drafts = new ArrayList<>(drafts("t", numbered("m", 30)));
        Collections.shuffle(drafts, new Random(1));
        drafts.forEach(draft -> outbox.publish(host, draft));
        host.commit();

        cache.admin().runDueWork();

        assertThat(log(cache).stream().map(Message::id))
                .isEqualTo(drafts.stream().map(Draft::id).toList());
    }

    @Test
    void theOrderOfInsertionHoldsWhenTheClockIsSetBack() throws SQLException {
        outbox.publish(host, Draft.of("t", "first"));
        clock.advance(Duration.ofSeconds(-5));
        outbox.publish(host, Draft.of("t", "second"));
        host.commit();
        clock.advance(Duration.ofSeconds(10));

        assertThat(fired()).containsExactly("first", "second");
    }

    @Test
    void aScheduledMessageWaitsForItsTime() throws SQLException {
        outbox.schedule(host, Draft.of("t", "at"), clock.instant().plusSeconds(20));
        outbox.schedule(host, Draft.of("t", "after"), Duration.ofSeconds(10));
        host.commit();

        clock.advance(Duration.ofSeconds(9));
        assertThat(fired()).isEmpty();
        clock.advance(Duration.ofSeconds(1));
        assertThat(fired()).containsExactly("after");
        clock.advance(Duration.ofSeconds(10));
        assertThat(fired()).containsExactly("after", "at");
    }

    @Test
    void theDispatcherIsNotAsked() throws SQLException {
        List<String> dispatched = new CopyOnWriteArrayList<>();
        TopicCache dispatching = node(
                database.open(clock),
                builder -> builder.manualDueWork().dispatcher(message -> dispatched.add(message.text())));
        Outbox.of(dispatching).publish(host, Draft.of("t", "m"));
        host.commit();

        dispatching.admin().runDueWork();

        assertThat(texts(cache)).containsExactly("m");
        assertThat(dispatched).isEmpty();
    }

    @Test
    void aScheduleKeyReplacesOnlyIfTheHostCommits() throws SQLException {
        cache.schedules().add(Draft.of("t", "kept").withScheduleKey("a"), Duration.ofSeconds(10));
        cache.schedules().add(Draft.of("t", "replaced").withScheduleKey("b"), Duration.ofSeconds(10));
        cache.schedules().add(Draft.of("t", "overtaken").withScheduleKey("c"), Duration.ofSeconds(10));
        outbox.schedule(host, Draft.of("t", "rolled back").withScheduleKey("a"), Duration.ofSeconds(20));
        host.rollback();
        outbox.schedule(host, Draft.of("t", "first try").withScheduleKey("b"), Duration.ofSeconds(15));
        outbox.schedule(host, Draft.of("t", "replacement").withScheduleKey("b"), Duration.ofSeconds(20));
        outbox.publish(host, Draft.of("t", "at once").withScheduleKey("c"));
        host.commit();

        clock.advance(Duration.ofMinutes(1));

        assertThat(fired()).containsExactly("at once", "kept", "replacement");
    }

    @Test
    void aCommittedMessageCanBeCancelledOrReplacedByItsKey() throws SQLException {
        outbox.schedule(host, Draft.of("t", "cancelled").withScheduleKey("a"), Duration.ofSeconds(10));
        outbox.schedule(host, Draft.of("t", "replaced").withScheduleKey("b"), Duration.ofSeconds(10));
        host.commit();

        assertThat(cache.schedules().cancel("t", "a")).isEqualTo(CancelResult.CANCELLED);
        cache.schedules().add(Draft.of("t", "replacement").withScheduleKey("b"), Duration.ofSeconds(20));
        clock.advance(Duration.ofMinutes(1));

        assertThat(fired()).containsExactly("replacement");
    }

    @Test
    void aRepeatedDraftOrIdempotencyKeyGivesOneMessage() throws SQLException {
        cache.publish(Draft.of("t", "original").withIdempotencyKey("k"));
        Draft draft = Draft.of("t", "once");
        outbox.publish(host, Draft.of("t", "same key").withIdempotencyKey("k"));
        outbox.publish(host, draft);
        outbox.publish(host, draft);
        host.commit();
        assertThat(fired()).containsExactly("original", "once");

        outbox.publish(host, draft);
        host.commit();

        assertThat(fired()).containsExactly("original", "once");
        assertThat(cache.admin().stats().waiting()).isZero();
    }

    @Test
    void aScheduleThatRepeatsAWaitingMessageReplacesNothing() throws SQLException {
        Draft sameId = Draft.of("t", "same id").withScheduleKey("y");
        cache.schedules().add(Draft.of("t", "first").withScheduleKey("z").withIdempotencyKey("i"), Duration.ofHours(1));
        outbox.schedule(
                host, Draft.of("t", "repeat").withScheduleKey("z").withIdempotencyKey("i"), Duration.ofHours(2));
        outbox.schedule(host, sameId, Duration.ofHours(1));
        outbox.schedule(host, sameId, Duration.ofHours(2));
        host.commit();
        assertThat(fired()).isEmpty();

        clock.advance(Duration.ofHours(1));

        assertThat(fired()).containsExactly("first", "same id");
        assertThat(cache.admin().stats().waiting()).isZero();
    }

    @Test
    void publishingAScheduledDraftSendsItAtOnce() throws SQLException {
        Draft draft = Draft.of("t", "early").withScheduleKey("z").withIdempotencyKey("i");
        cache.schedules().add(draft, Duration.ofHours(1));

        outbox.publish(host, draft);
        host.commit();

        assertThat(fired()).containsExactly("early");
        assertThat(cache.admin().stats().waiting()).isZero();
    }

    @Test
    void runningNodesDeliverEachCommittedMessageOnce() throws SQLException {
        node(database.open(clock));
        RecordingSubscriber subscriber = follow(node(database.open(clock)));
        for (String text : numbered("m", 60)) {
            outbox.publish(host, Draft.of("t", text));
            host.commit();
        }

        assertThat(subscriber.awaitTexts(60)).isEqualTo(numbered("m", 60));
        assertThat(fired()).isEqualTo(numbered("m", 60));
    }

    @Test
    void theHostsConnectionIsNeitherCommittedNorClosedNorChanged() throws SQLException {
        List<String> calls = new ArrayList<>();
        Connection watched = (Connection) Proxy.newProxyInstance(
                getClass().getClassLoader(), new Class<?>[] {Connection.class}, (proxy, method, arguments) -> {
                    calls.add(method.getName());
                    return method.invoke(host, arguments);
                });

        outbox.publish(watched, Draft.of("t", "now").withScheduleKey("a"));
        outbox.schedule(watched, Draft.of("t", "later"), Duration.ZERO);

        assertThat(calls).isNotEmpty().noneMatch(name -> name.matches("set.*|commit|rollback|close|abort"));
        host.rollback();
        assertThat(fired()).isEmpty();
    }

    @Test
    void aConnectionInAutoCommitModeCommitsAtOnce() throws SQLException {
        host.setAutoCommit(true);

        outbox.publish(host, Draft.of("t", "m"));

        assertThat(host.getAutoCommit()).isTrue();
        assertThat(fired()).containsExactly("m");
    }

    @Test
    void aBadArgumentIsRefusedAndLeavesTheTransactionUsable() throws SQLException {
        Draft draft = Draft.of("t", "m");

        assertThatIllegalArgumentException()
                .isThrownBy(() -> outbox.publish(host, Draft.of("t", new byte[(1 << 20) + 1])))
                .withMessageContaining("payload");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> outbox.schedule(host, draft, Duration.ofSeconds(-1)))
                .withMessageContaining("delay");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> outbox.schedule(host, draft, Instant.MAX))
                .withMessageContaining("100 years");

        outbox.publish(host, draft);
        host.commit();
        assertThat(fired()).containsExactly("m");
    }

    @Test
    void aClosedConnectionFailsWithoutShowingTheMessage() throws SQLException {
        host.close();

        assertThatThrownBy(() -> outbox.publish(host, Draft.of("t", "s3cret").withHeader("h", "s3cret")))
                .isInstanceOf(TopicCacheException.class)
                .hasMessageContaining("closed")
                .satisfies(failure -> assertThat(stackTrace(failure)).doesNotContain("s3cret"));
    }

    /** A place in a database that no connection to {@link #newDatabase} reaches. */
    protected abstract TestDatabase newDatabaseElsewhere();

    @Test
    void aConnectionToADatabaseWithoutAStoreIsRefusedAndStaysUsable() throws SQLException {
        Connection stranger = transactionOn(newDatabaseElsewhere());

        assertThatThrownBy(() -> outbox.publish(stranger, Draft.of("t", "m")))
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessageContaining("not to this cache's database");

        assertThat(Sql.rows(stranger, "SELECT count(*) FROM orders")).containsExactly("0");
    }

    @Test
    void aConnectionToAnotherStoreIsRefusedAndChangesNothingThere() throws SQLException {
        TestDatabase elsewhere = newDatabaseElsewhere();
        TopicCache other = manualNode(elsewhere.open(clock));
        other.schedules().add(Draft.of("t", "theirs").withScheduleKey("a"), Duration.ZERO);
        Connection stranger = transactionOn(elsewhere);

        assertThatThrownBy(() -> outbox.publish(stranger, Draft.of("t", "ours").withScheduleKey("a")))
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessageContaining("not to this cache's database");

        stranger.commit();
        other.admin().runDueWork();
        assertThat(texts(other)).containsExactly("theirs");
        assertThat(fired()).isEmpty();
    }
}
