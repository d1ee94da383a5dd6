package dev.topiccache.testing.suite;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.topiccache.ConsumerOptions;
import dev.topiccache.DeadLetter;
import dev.topiccache.Delivery;
import dev.topiccache.Draft;
import dev.topiccache.DurableConsumer;
import dev.topiccache.StoreMove;
import dev.topiccache.TopicCache;
import dev.topiccache.TopicCacheException;
import dev.topiccache.Topics;
import dev.topiccache.spi.MessageStore;
import dev.topiccache.spi.SettingsTable;
import dev.topiccache.sql.Outbox;
import dev.topiccache.testkit.Await;
import dev.topiccache.testkit.FaultInjector;
import dev.topiccache.testkit.TestClock;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Clock;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Acknowledging inside a host's own transaction. The consumer is named {@code c} and reads {@code t}. */
public abstract class OutboxAckSuite extends NodeFixture {
    protected static final Duration ACK_WAIT = Duration.ofSeconds(30);
    protected static final ConsumerOptions OPTIONS =
            ConsumerOptions.defaults().withAckWait(ACK_WAIT).withMaxDeliveries(2);

    protected final TestClock clock = new TestClock();

    private final FaultInjector faults = new FaultInjector();

    @SuppressWarnings("NullAway.Init")
    protected TopicCache cache;

    @SuppressWarnings("NullAway.Init")
    protected Outbox outbox;

    @SuppressWarnings("NullAway.Init")
    protected Connection host;

    /** Opens a handle on the test's one store. */
    protected abstract MessageStore open(Clock storeClock);

    /** Connects to that store's database. */
    protected abstract Connection connect() throws SQLException;

    /** Makes another instance, for its store and its connections. */
    protected abstract OutboxAckSuite elsewhere();

    /** Connects to a database that does not hold this test's store. */
    protected Connection connectElsewhere(OutboxAckSuite other) throws SQLException {
        return other.connect();
    }

    @BeforeEach
    final void openCacheAndTransaction() throws SQLException {
        cache = manualNode(faults.wrap(open(clock)));
        outbox = Outbox.of(cache);
        host = transaction();
    }

    protected final Connection transaction() throws SQLException {
        Connection connection = closing(connect());
        connection.setAutoCommit(false);
        return connection;
    }

    protected static DurableConsumer consumer(TopicCache node) {
        return node.consumers().open("c", Topics.of("t"), OPTIONS);
    }

    protected final List<Delivery> delivered(String... texts) {
        cache.publishAll(drafts("t", List.of(texts)));
        return consumer(cache).fetch(100, Duration.ZERO);
    }

    /** Fetches on another node, and gives each delivery as its text, {@code #} and its attempt. */
    protected final List<String> fetchedElsewhere(int max) {
        try (TopicCache other = manualNode(open(clock))) {
            return consumer(other).fetch(max, Duration.ZERO).stream()
                    .map(OutboxAckSuite::describe)
                    .toList();
        }
    }

    private static String describe(Delivery delivery) {
        return delivery.message().text() + "#" + delivery.attempt();
    }

    protected final List<DeadLetter> letters() {
        return cache.consumers().deadLetters().read("c", 10, null).items();
    }

    /** Keeps the node from settling on its own, as if it had died right after the host's commit. */
    protected final void nobodyLooks() {
        faults.always("HostAcks.settle", step -> false);
    }

    @Test
    void itIsUseOfAConsumerWithAnInactivityLimit() throws SQLException {
        Duration limit = Duration.ofSeconds(20);
        cache.publish("t", "a");
        Delivery delivery = cache.consumers()
                .open("c", Topics.of("t"), OPTIONS.withInactivityLimit(limit))
                .fetch(1, Duration.ZERO)
                .get(0);
        clock.advance(limit.minusSeconds(1));
        assertThat(outbox.ack(host, delivery)).isTrue();
        host.commit();

        clock.advance(limit.minusSeconds(1));
        cache.admin().runDueWork();
        assertThat(cache.consumers().list(1, null).total()).isOne();
        clock.advance(Duration.ofSeconds(1));
        cache.admin().runDueWork();
        assertThat(cache.consumers().list(1, null).total()).isZero();
    }

    @Test
    void aCommitSettlesAndARollbackDoesNot() throws SQLException {
        nobodyLooks();
        List<Delivery> batch = delivered("committed", "rolled back", "untouched");

        assertThat(outbox.ack(host, batch.get(0))).isTrue();
        assertThat(outbox.ack(host, batch.get(0))).isFalse();
        host.commit();
        assertThat(outbox.ack(host, batch.get(1))).isTrue();
        host.rollback();

        assertThat(manualNode(open(clock)).consumers().info("c").unacknowledged())
                .isEqualTo(2);
        assertThat(outbox.ack(host, batch.get(0))).isFalse();
        host.commit();
        clock.advance(ACK_WAIT);
        assertThat(fetchedElsewhere(10)).containsExactly("rolled back#2", "untouched#2");
    }

    @Test
    void aDeliveryThatLostItsLeaseIsRefusedAndSettlesNothing() throws SQLException {
        Delivery old = delivered("m").get(0);
        clock.advance(ACK_WAIT);
        Delivery next = consumer(cache).fetch(1, Duration.ZERO).get(0);

        assertThat(outbox.ack(host, old)).isFalse();
        host.commit();

        assertThat(cache.consumers().info("c").unacknowledged()).isOne();
        assertThat(next.ack()).isTrue();
    }

    @Test
    void nothingUndoesACommitAndEverythingCanFollowARollback() throws SQLException {
        List<Delivery> batch = delivered("acked again", "retried", "given up", "rolled back");
        for (Delivery delivery : batch.subList(1, 3)) {
            assertThat(outbox.ack(host, delivery)).isTrue();
        }
        nobodyLooks();
        host.commit();
        assertThat(batch.get(1).retry(Duration.ZERO)).isFalse();
        assertThat(batch.get(2).deadLetter("late")).isFalse();
        faults.heal();
        outbox.ack(host, batch.get(0));
        host.commit();
        assertThat(batch.get(0).ack()).isFalse();
        outbox.ack(host, batch.get(3));
        host.rollback();
        assertThat(batch.get(3).retry(Duration.ZERO)).isTrue();

        clock.advance(ACK_WAIT);
        assertThat(fetchedElsewhere(10)).containsExactly("rolled back#2");
        assertThat(letters()).isEmpty();
    }

    @Test
    void inAutoCommitModeItSettlesAtOnce() throws SQLException {
        Delivery delivery = delivered("m").get(0);
        host.setAutoCommit(true);

        assertThat(outbox.ack(host, delivery)).isTrue();

        assertThat(cache.consumers().info("c").unacknowledged()).isZero();
        assertThat(outbox.ack(host, delivery)).isFalse();
    }

    @Test
    void aRedrivenLetterGoesWithTheCommit() throws SQLException {
        delivered("m").get(0).deadLetter("no good");
        cache.consumers().deadLetters().redriveAll("c");

        assertThat(outbox.ack(host, consumer(cache).fetch(1, Duration.ZERO).get(0)))
                .isTrue();
        host.commit();

        clock.advance(ACK_WAIT);
        assertThat(fetchedElsewhere(10)).isEmpty();
        cache.consumers().delete("c");
        consumer(cache).close();
        assertThat(letters()).isEmpty();
    }

    @Test
    void deletingTheConsumerDoesNotBringAnAcknowledgedLetterBack() throws SQLException {
        delivered("m").get(0).deadLetter("no good");
        cache.consumers().deadLetters().redriveAll("c");
        nobodyLooks();
        outbox.ack(host, consumer(cache).fetch(1, Duration.ZERO).get(0));
        host.commit();

        cache.consumers().delete("c");

        assertThat(cache.consumers().deadLetters().queues(10, null).items()).isEmpty();
    }

    @Test
    void aManagedHandlersMessageIsSettledByItsCommitAlone() {
        cache.publishAll(drafts("t", List.of("commits", "commits and throws", "rolls back")));
        List<String> handled = new CopyOnWriteArrayList<>();
        consumer(cache).handle(1, delivery -> {
            String text = delivery.message().text();
            handled.add(describe(delivery) + " " + outbox.ack(host, delivery));
            if (text.startsWith("commits")) {
                host.commit();
            } else {
                host.rollback();
            }
            if (text.endsWith("throws")) {
                throw new IllegalStateException("after the commit");
            }
        });

        cache.admin().runDueWork();
        clock.advance(Duration.ofHours(1));
        cache.admin().runDueWork();

        assertThat(handled)
                .containsExactly(
                        "commits#1 true", "commits and throws#1 true", "rolls back#1 true", "rolls back#2 true");
        assertThat(letters()).singleElement().satisfies(letter -> {
            assertThat(letter.message().text()).isEqualTo("rolls back");
            assertThat(letter.lastError()).contains("without committing");
        });
        assertThat(cache.consumers().info("c").unacknowledged()).isZero();
    }

    @Test
    void aHandlerThatHasTimedOutCannotCommitHalfOfItsWork() {
        cache.publish("t", "m");
        List<Boolean> acknowledged = new CopyOnWriteArrayList<>();
        ConsumerOptions options = OPTIONS.withMaxDeliveries(1).withHandlerTimeout(Duration.ofMillis(300));
        cache.consumers().open("c", Topics.of("t"), options).handle(1, delivery -> {
            // On SQLite, this write keeps the worker from recording the failure first.
            outbox.publish(host, Draft.of("half", "done"));
            while (!Thread.interrupted()) {
                LockSupport.park();
            }
            boolean held = outbox.ack(host, delivery);
            host.rollback();
            acknowledged.add(held);
        });

        Await.equal(1, acknowledged::size);

        assertThat(acknowledged).containsExactly(false);
        Await.equal(1, () -> letters().size());
        assertThat(letters().get(0).lastError()).contains("timed out");
    }

    @Test
    void aTopicsNextMessageFollowsTheCommitWithoutAPoll() throws SQLException {
        DurableConsumer ordered = cache.consumers().open("c", Topics.of("t"), OPTIONS.withOrderPerTopic());
        cache.publishAll(drafts("t", List.of("first", "second")));
        Delivery first = ordered.fetch(10, Duration.ZERO).get(0);
        Future<List<Delivery>> next = inBackground(() -> ordered.fetch(10, NEVER));

        outbox.ack(host, first);
        host.commit();

        assertThat(Await.result(next)).map(OutboxAckSuite::describe).containsExactly("second#1");
    }

    @Test
    void itStopsNodesThatWouldNotSeeIt() throws SQLException {
        MessageStore store = closing(open(clock));
        Delivery delivery = delivered("m").get(0);
        assertThat(store.settings().read().values()).doesNotContainKey(SettingsTable.NEEDS_FORMAT_2);

        outbox.ack(host, delivery);
        host.commit();

        Await.asserted(() -> assertThat(store.settings().read().values()).containsKey(SettingsTable.NEEDS_FORMAT_2));
    }

    @Test
    void aMoveTakesCommittedAcknowledgementsAlongAndTheSourceRefusesLaterOnes() throws SQLException {
        nobodyLooks();
        List<Delivery> batch = delivered("committed", "late");
        outbox.ack(host, batch.get(0));
        host.commit();
        MessageStore source = closing(open(clock));
        Await.until(
                "the settings to come to rest",
                () -> source.settings().read().values().containsKey(SettingsTable.NEEDS_FORMAT_2));
        OutboxAckSuite destination = elsewhere();

        StoreMove.between(source, closing(destination.open(destination.clock))).run();

        assertThatThrownBy(() -> outbox.ack(host, batch.get(1)))
                .isInstanceOf(TopicCacheException.class)
                .hasMessageContaining("moved");
        host.rollback();
        destination.clock.advance(ACK_WAIT);
        assertThat(consumer(manualNode(destination.open(destination.clock))).fetch(10, Duration.ZERO))
                .map(OutboxAckSuite::describe)
                .containsExactly("late#2");
    }

    @Test
    @SuppressWarnings("NullAway") // As a host without null checks could.
    void badInputIsRefused() throws SQLException {
        Delivery delivery = delivered("m").get(0);
        OutboxAckSuite elsewhere = elsewhere();
        Outbox other = Outbox.of(manualNode(elsewhere.open(clock)));
        Connection foreign = closing(connectElsewhere(elsewhere));
        foreign.setAutoCommit(false);

        assertThatIllegalArgumentException()
                .isThrownBy(() -> outbox.ack(null, delivery))
                .withMessageContaining("connection");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> outbox.ack(host, null))
                .withMessageContaining("delivery");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> outbox.ack(foreign, delivery))
                .withMessageContaining("not to this cache's database");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> other.ack(foreign, delivery))
                .withMessageContaining("not handed out");
        assertThat(delivery.ack()).isTrue();
    }

    /** For stores on which others can write while a host's transaction is open. */
    public abstract static class BesideOtherWriters extends OutboxAckSuite {
        @Test
        void anOpenTransactionKeepsItsMessagePastTheLeaseAndHoldsUpNoOther() throws SQLException {
            List<Delivery> batch = delivered("held", "acked", "lapses");
            assertThat(outbox.ack(host, batch.get(0))).isTrue();

            assertThat(batch.get(1).ack()).isTrue();
            assertThat(batch.get(0).extend()).isTrue();
            clock.advance(ACK_WAIT);
            assertThat(fetchedElsewhere(1)).containsExactly("lapses#2");
            cache.publish("t", "new");
            assertThat(fetchedElsewhere(10)).containsExactly("new#1");
            host.commit();

            clock.advance(ACK_WAIT.dividedBy(2));
            assertThat(fetchedElsewhere(10)).isEmpty();
            assertThat(cache.consumers().info("c").unacknowledged()).isEqualTo(2);
        }

        @Test
        void aLateRollbackGivesTheMessageToTheNextWorker() throws SQLException {
            Delivery delivery = delivered("m").get(0);
            outbox.ack(host, delivery);
            assertThat(delivery.release(Duration.ZERO)).isFalse();
            clock.advance(ACK_WAIT);
            assertThat(fetchedElsewhere(10)).isEmpty();

            host.rollback();
            clock.advance(Duration.ofSeconds(1));

            assertThat(fetchedElsewhere(10)).containsExactly("m#2");
        }

        @Test
        void aLastAttemptThatIsBeingCommittedBecomesNoDeadLetter() throws SQLException {
            delivered("m").get(0).retry(Duration.ZERO);
            outbox.ack(host, consumer(cache).fetch(1, Duration.ZERO).get(0));
            clock.advance(ACK_WAIT);

            assertThat(fetchedElsewhere(10)).isEmpty();
            host.commit();

            assertThat(cache.consumers().info("c").unacknowledged()).isZero();
            assertThat(letters()).isEmpty();
        }
    }
}
