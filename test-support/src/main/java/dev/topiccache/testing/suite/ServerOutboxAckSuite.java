package dev.topiccache.testing.suite;

import static org.assertj.core.api.Assertions.assertThat;

import dev.topiccache.ConsumerOptions;
import dev.topiccache.Delivery;
import dev.topiccache.DurableConsumer;
import dev.topiccache.StoreMove;
import dev.topiccache.TopicCache;
import dev.topiccache.Topics;
import dev.topiccache.spi.MessageStore;
import dev.topiccache.spi.SettingsTable;
import dev.topiccache.sql.Outbox;
import dev.topiccache.testing.Sql;
import dev.topiccache.testkit.Await;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Clock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;

/** Acknowledging inside a host's transaction on a database server, where it has a snapshot and others write beside it. */
public abstract class ServerOutboxAckSuite extends OutboxAckSuite.BesideOtherWriters {
    private final TestDatabase database = newDatabase();

    protected abstract TestDatabase newDatabase();

    @Override
    protected final MessageStore open(Clock storeClock) {
        return database.open(storeClock);
    }

    @Override
    protected final Connection connect() throws SQLException {
        return database.sql().connect();
    }

    @Test
    void anOldSnapshotIsJudgedByThePresentLease() throws SQLException {
        Delivery old = delivered("m").get(0);
        host.setTransactionIsolation(Connection.TRANSACTION_REPEATABLE_READ);
        Sql.execute(host, "SELECT count(*) FROM topiccache_settings");
        clock.advance(ACK_WAIT);
        Delivery next = consumer(cache).fetch(1, Duration.ZERO).get(0);

        assertThat(outbox.ack(host, old)).isFalse();
        assertThat(outbox.ack(host, next)).isTrue();
        host.commit();

        assertThat(cache.consumers().info("c").unacknowledged()).isZero();
    }

    @Test
    void aMoveWaitsForAnOpenAcknowledgement() throws SQLException {
        outbox.ack(host, delivered("m").get(0));
        MessageStore source = closing(open(clock));
        Await.until(
                "the settings to come to rest",
                () -> source.settings().read().values().containsKey(SettingsTable.NEEDS_FORMAT_2));
        nobodyLooks();
        TestDatabase destination = newDatabase();
        CountDownLatch waits = new CountDownLatch(1);
        StoreMove move = StoreMove.between(source, closing(destination.open(clock)))
                .onProgress(step -> {
                    if (step.phase().startsWith("waiting")) {
                        waits.countDown();
                    }
                });
        Future<Duration> moved = inBackground(move::run);

        Await.latch("the move to wait", waits);
        host.commit();
        Await.result(moved);

        assertThat(manualNode(destination.open(clock)).consumers().info("c").unacknowledged())
                .isZero();
    }

    @Test
    void aNoteWhoseConsumerWasDeletedMeanwhileIsDropped() throws SQLException {
        outbox.ack(host, delivered("m").get(0));
        cache.consumers().delete("c");
        host.commit();

        closing(open(clock)).hostAcks().orElseThrow().settleAll();

        assertThat(database.sql().number("SELECT count(*) FROM topiccache_acks"))
                .isZero();
    }

    /** The workers move the clock, so that leases keep lapsing before, during and after each other's transactions. */
    @Test
    void aProjectionIsExactWhileLeasesLapse() {
        List<String> texts = numbered("m", 100);
        cache.publishAll(drafts("t", texts));
        database.sql().execute("CREATE TABLE projection (name text)");
        ConsumerOptions options = OPTIONS.withMaxDeliveries(1000);
        List<Future<Boolean>> workers = new ArrayList<>();
        for (int seed = 0; seed < 3; seed++) {
            TopicCache node = manualNode(open(clock));
            DurableConsumer consumer = node.consumers().open("c", Topics.of("t"), options);
            Random random = new Random(seed);
            workers.add(inBackground(() -> project(node, consumer, random)));
        }

        workers.forEach(Await::result);

        assertThat(database.sql().rows("SELECT name FROM projection")).containsExactlyInAnyOrderElementsOf(texts);
    }

    private boolean project(TopicCache node, DurableConsumer consumer, Random random) throws SQLException {
        Connection own = transaction();
        while (node.consumers().info("c").floor() < 100) {
            for (Delivery delivery : consumer.fetch(3, Duration.ZERO)) {
                Sql.execute(
                        own,
                        "INSERT INTO projection VALUES ('" + delivery.message().text() + "')");
                if (Outbox.of(node).ack(own, delivery) && random.nextInt(5) > 0) {
                    own.commit();
                } else {
                    own.rollback();
                }
            }
            clock.advance(ACK_WAIT);
        }
        return true;
    }
}
