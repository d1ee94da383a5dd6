package dev.topiccache.testing.suite;

import static dev.topiccache.CancelResult.CANCELLED;
import static dev.topiccache.CancelResult.NOT_FOUND;
import static dev.topiccache.CancelResult.TOO_LATE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.topiccache.CancelResult;
import dev.topiccache.Draft;
import dev.topiccache.TopicCache;
import dev.topiccache.TopicCacheException;
import dev.topiccache.Topics;
import dev.topiccache.spi.MessageStore;
import dev.topiccache.sql.Outbox;
import dev.topiccache.testkit.TestClock;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Savepoint;
import java.time.Clock;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Cancelling inside a host's own transaction. */
@SuppressWarnings("NullAway.Init")
public abstract class OutboxCancelSuite extends NodeFixture {
    protected static final Duration HOUR = Duration.ofHours(1);

    protected final TestClock clock = new TestClock();
    protected TopicCache cache;
    protected Outbox outbox;
    protected Connection host;

    /** Opens another node on this test's store. */
    protected abstract MessageStore open(Clock storeClock);

    protected abstract Connection connect() throws SQLException;

    @BeforeEach
    final void beginATransaction() throws SQLException {
        cache = manualNode(open(clock));
        outbox = Outbox.of(cache);
        host = closing(connect());
        host.setAutoCommit(false);
    }

    protected static Draft keyed(String text, String key) {
        return Draft.of("t", text).withScheduleKey(key);
    }

    protected final List<String> firedAfter(Duration time) {
        clock.advance(time);
        cache.admin().runDueWork();
        return texts(cache);
    }

    @Test
    void aCancellationCountsOnlyIfTheHostCommits() throws SQLException {
        cache.schedules().add(keyed("rolled back", "a"), HOUR);
        cache.schedules().add(keyed("undone", "b"), HOUR);
        cache.schedules().add(keyed("cancelled", "c"), HOUR);

        assertThat(outbox.cancel(host, "t", "a")).isEqualTo(CANCELLED);
        host.rollback();
        assertThat(outbox.cancel(host, "t", "c")).isEqualTo(CANCELLED);
        Savepoint savepoint = host.setSavepoint();
        assertThat(outbox.cancel(host, "t", "b")).isEqualTo(CANCELLED);
        host.rollback(savepoint);
        assertThat(outbox.cancel(host, "t", "c")).isEqualTo(NOT_FOUND);
        assertThat(outbox.cancel(host, "other", "a")).isEqualTo(NOT_FOUND);
        host.commit();

        assertThat(firedAfter(HOUR)).containsExactly("rolled back", "undone");
        assertThat(cache.admin().stats().waiting()).isZero();
    }

    @Test
    void schedulingAndCancellingInOneTransactionGoInOrder() throws SQLException {
        cache.schedules().add(keyed("old", "b"), HOUR);

        outbox.schedule(host, keyed("taken back", "a"), HOUR);
        assertThat(outbox.cancel(host, "t", "a")).isEqualTo(CANCELLED);
        assertThat(outbox.cancel(host, "t", "b")).isEqualTo(CANCELLED);
        outbox.schedule(host, keyed("new", "b"), HOUR);
        outbox.publish(host, keyed("published", "c"));
        assertThat(outbox.cancel(host, "t", "c")).isEqualTo(TOO_LATE);
        host.commit();

        assertThat(firedAfter(HOUR)).containsExactly("published", "new");
        assertThat(cache.admin().stats().waiting()).isZero();
    }

    @Test
    void aCancelledOrReplacedMessageIsNotTheOriginalOfALaterOne() throws SQLException {
        Draft same = keyed("same draft", "a");
        cache.schedules().add(same, HOUR);
        cache.schedules().add(keyed("cancelled", "b").withIdempotencyKey("1"), HOUR);
        cache.schedules().add(keyed("replaced", "c").withIdempotencyKey("2"), HOUR);
        cache.schedules().add(keyed("stays", "d").withIdempotencyKey("3"), HOUR);

        outbox.cancel(host, "t", "a");
        outbox.schedule(host, same, HOUR);
        outbox.cancel(host, "t", "b");
        outbox.schedule(host, keyed("same key", "b").withIdempotencyKey("1"), HOUR);
        outbox.schedule(host, keyed("repeats that", "b").withIdempotencyKey("1"), HOUR);
        outbox.schedule(host, keyed("replaces", "c"), HOUR);
        outbox.schedule(host, keyed("freed key", "c").withIdempotencyKey("2"), HOUR);
        outbox.schedule(host, keyed("repeats", "d").withIdempotencyKey("3"), HOUR);
        outbox.schedule(host, keyed("repeats again", "d").withIdempotencyKey("3"), HOUR);
        host.commit();

        assertThat(firedAfter(HOUR)).containsExactly("stays", "same draft", "same key", "freed key");
    }

    @Test
    void aReplacedDraftStillRepeatsTheMessageThatHasTakenItsIdempotencyKey() throws SQLException {
        Draft first = keyed("first", "a").withIdempotencyKey("1");
        cache.schedules().add(first, HOUR);

        outbox.schedule(host, keyed("frees the key", "a"), HOUR);
        outbox.schedule(host, keyed("takes the key", "a").withIdempotencyKey("1"), HOUR);
        outbox.schedule(host, first, HOUR);
        host.commit();

        assertThat(firedAfter(HOUR)).containsExactly("takes the key");
    }

    @Test
    void aDraftCanBeAddedAgainAsSoonAsItsCancellationIsCommitted() throws SQLException {
        Draft draft = keyed("again", "a");
        cache.schedules().add(draft, HOUR);
        cache.schedules().add(keyed("cancelled", "b").withIdempotencyKey("1"), HOUR);

        outbox.cancel(host, "t", "a");
        host.commit();
        assertThat(cache.schedules().add(draft, HOUR).duplicate()).isFalse();
        outbox.cancel(host, "t", "b");
        host.commit();
        assertThat(cache.schedules()
                        .add(Draft.of("t", "same key").withIdempotencyKey("1"), HOUR)
                        .duplicate())
                .isFalse();

        assertThat(firedAfter(HOUR)).containsExactly("again", "same key");
    }

    @Test
    void aConnectionInAutoCommitModeCancelsAtOnce() throws SQLException {
        cache.schedules().add(keyed("m", "a"), HOUR);
        host.setAutoCommit(true);

        assertThat(outbox.cancel(host, "t", "a")).isEqualTo(CANCELLED);

        assertThat(cache.schedules().list(Topics.all(), 10, null).items()).isEmpty();
        assertThat(firedAfter(HOUR)).isEmpty();
    }

    @Test
    void aMessageThatWasDueAlreadyIsStillCancelledIfNoNodeHasTakenIt() throws SQLException {
        cache.schedules().add(keyed("m", "a"), Duration.ZERO);

        assertThat(outbox.cancel(host, "t", "a")).isIn(CANCELLED, TOO_LATE);
        host.commit();

        assertThat(firedAfter(HOUR)).isEmpty();
    }

    @Test
    void aRunningDispatchIsTooLateAndKeepsItsAttempts() throws SQLException {
        List<CancelResult> answers = new CopyOnWriteArrayList<>();
        TopicCache dispatching = node(
                open(clock),
                builder -> builder.manualDueWork().dispatcher(message -> {
                    if (message.attempts() == 1) {
                        answers.add(outbox.cancel(host, "t", "a"));
                        host.commit();
                        throw new IllegalStateException();
                    }
                }));
        dispatching.schedules().add(keyed("m", "a"), Duration.ZERO);

        dispatching.admin().runDueWork();
        clock.advance(HOUR);
        dispatching.admin().runDueWork();

        assertThat(answers).containsExactly(TOO_LATE);
        assertThat(texts(cache)).containsExactly("m");
    }

    @Test
    void aMessageThatIsSetAsideIsDeleted() throws SQLException {
        MessageStore store = closing(open(clock));
        cache.schedules().add(keyed("m", "a"), Duration.ZERO);
        store.waiting().setAside(store.waiting().due(1, 1).get(0).position(), 0, 1, "failed");

        assertThat(outbox.cancel(host, "t", "a")).isEqualTo(CANCELLED);
        host.commit();

        assertThat(cache.schedules().listSetAside(10, null).items()).isEmpty();
        assertThat(cache.admin().stats().waiting()).isZero();
    }

    @Test
    void aBadArgumentIsRefusedAndLeavesTheTransactionUsable() throws SQLException {
        cache.schedules().add(keyed("m", "a"), HOUR);

        assertThatIllegalArgumentException()
                .isThrownBy(() -> outbox.cancel(host, "t.*", "a"))
                .withMessageContaining("wildcard");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> outbox.cancel(host, "t", ""))
                .withMessageContaining("schedule key");

        assertThat(outbox.cancel(host, "t", "a")).isEqualTo(CANCELLED);
    }

    @Test
    void aClosedConnectionFails() throws SQLException {
        host.close();

        assertThatThrownBy(() -> outbox.cancel(host, "t", "a"))
                .isInstanceOf(TopicCacheException.class)
                .hasMessageContaining("closed");
    }

    /** For the stores whose nodes can write beside a host's open transaction. */
    public abstract static class BesideOtherWriters extends OutboxCancelSuite {
        @Test
        void aMessageThatFallsDueWaitsForTheOutcomeAndHoldsUpNobody() throws SQLException {
            List<String> dispatched = new CopyOnWriteArrayList<>();
            TopicCache dispatching = node(
                    open(clock),
                    builder -> builder.manualDueWork().dispatcher(message -> dispatched.add(message.text())));
            for (String text : List.of("cancelled", "kept", "other")) {
                cache.schedules().add(keyed(text, text), HOUR);
                dispatching.schedules().add(keyed(text + " dispatch", text + " dispatch"), HOUR);
            }
            Connection undecided = closing(connect());
            undecided.setAutoCommit(false);
            for (String suffix : List.of("", " dispatch")) {
                assertThat(outbox.cancel(host, "t", "cancelled" + suffix)).isEqualTo(CANCELLED);
                assertThat(outbox.cancel(undecided, "t", "kept" + suffix)).isEqualTo(CANCELLED);
            }

            clock.advance(HOUR);
            dispatching.admin().runDueWork();
            assertThat(texts(cache)).containsExactly("other", "other dispatch");
            host.commit();
            undecided.rollback();
            dispatching.admin().runDueWork();

            assertThat(texts(cache)).containsExactly("other", "other dispatch", "kept", "kept dispatch");
            assertThat(dispatched).containsExactly("other dispatch", "kept dispatch");
        }

        @Test
        void aPublishWithTheSameKeyDoesNotWaitForTheHost() throws SQLException {
            cache.schedules().add(keyed("old", "a"), HOUR);
            assertThat(outbox.cancel(host, "t", "a")).isEqualTo(CANCELLED);

            cache.publish(keyed("new", "a"));
            host.rollback();

            assertThat(firedAfter(HOUR)).containsExactly("new");
        }

        @Test
        void aCommittedCancellationHidesItsRowBeforeAnyNodeHasSettledIt() throws SQLException {
            MessageStore store = closing(open(clock));
            cache.schedules().add(keyed("m", "a"), HOUR);
            outbox.cancel(host, "t", "a");
            clock.advance(HOUR);
            host.commit();

            assertThat(store.waiting().due(10, 1000)).isEmpty();
        }
    }
}
