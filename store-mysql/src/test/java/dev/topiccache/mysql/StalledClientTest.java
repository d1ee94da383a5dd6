package dev.topiccache.mysql;

import static org.assertj.core.api.Assertions.assertThat;

import dev.topiccache.Draft;
import dev.topiccache.Receipt;
import dev.topiccache.Since;
import dev.topiccache.TopicCache;
import dev.topiccache.Topics;
import dev.topiccache.testing.Sql;
import dev.topiccache.testing.TestMySql;
import dev.topiccache.testkit.Await;
import dev.topiccache.testkit.FaultProxy;
import dev.topiccache.testkit.Gate;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import org.junit.jupiter.api.Test;

/** A node stops in the middle of its work, with its connection open. */
class StalledClientTest extends ServerFixture {
    /** A store with one node that stalls just before it sends a statement, and another that goes on. */
    private final class Stall {
        final TestMySql database = server().database().newDatabase();
        final TopicCache other = manualNode(MySqlStore.open(database.url()));
        final Gate gate = new Gate();
        final Future<?> work;

        Stall(String statement, Function<TopicCache, ?> step) {
            AtomicBoolean armed = new AtomicBoolean();
            other.publish("old", "before");
            TopicCache stalled = node(
                    MySqlStore.builder(TappedSource.of(database, text -> {
                                if (text.contains(statement) && armed.getAndSet(false)) {
                                    gate.pass();
                                }
                            }))
                            .networkTimeout(Duration.ofMinutes(1))
                            .open(),
                    builder -> patient(builder).manualDueWork().maintenanceInterval(NEVER));
            closing(gate::open);
            armed.set(true);
            work = inBackground(() -> step.apply(stalled));
            gate.awaitArrivals(1);
        }

        void assertLogIsFree() {
            assertThat(database.sql()
                            .text("SELECT count(*) FROM topiccache_locks WHERE name = 'log' FOR UPDATE NOWAIT"))
                    .isEqualTo("1");
            other.publish("t", "other");
        }

        /** Nobody gets this lock while any transaction has used one of the tables. */
        void awaitEndOfTransaction() {
            database.sql()
                    .execute(
                            "SET lock_wait_timeout = 30",
                            "LOCK TABLES topiccache_uploads WRITE, topiccache_locks WRITE");
        }

        void resume() {
            gate.open();
            Await.result(work);
        }
    }

    private static TopicCache.Builder patient(TopicCache.Builder builder) {
        return builder.publishTimeout(Duration.ofMinutes(2)).operationTimeout(Duration.ofMinutes(2));
    }

    @Test
    void anAppendWhoseAnswerIsNeverReadHasLeftTheLogFree() throws SQLException {
        TestMySql database = server().database().newDatabase();
        FaultProxy proxy = closing(FaultProxy.to(server().port()));
        TopicCache stalled = node(
                MySqlStore.builder(database.urlThrough(proxy.port()))
                        .networkTimeout(NEVER)
                        .open(),
                StalledClientTest::patient);
        Connection holder = closing(database.sql().connect());
        Sql.execute(holder, "BEGIN", "SELECT * FROM topiccache_locks WHERE name = 'log' FOR UPDATE");
        Future<Receipt> receipt = stalled.publishAsync(Draft.of("t", "stalled"));
        Await.equal(
                1L,
                () -> database.sql()
                        .number("SELECT count(*) FROM information_schema.processlist"
                                + " WHERE db = database() AND info LIKE 'SELECT name INTO%''log''%'"));

        proxy.freeze();
        Sql.execute(holder, "COMMIT");

        TopicCache other = manualNode(MySqlStore.open(database.url()));
        other.publish("t", "other");
        assertThat(receipt).isNotDone();
        proxy.thaw();
        Await.result(receipt);
        assertThat(texts(other)).containsExactlyInAnyOrder("stalled", "other");
    }

    /** The three stalls share one wait for the server's ten seconds. */
    @Test
    void aStalledTransactionLeavesTheLogFreeAndIsEndedByTheServer() {
        set("max_allowed_packet", Integer.toString(256 << 10));
        Stall upload = new Stall("topiccache_append", cache -> cache.publishAll(noise("large", 40, 20_000)));
        upload.assertLogIsFree();
        Stall purge = new Stall("topiccache_end", cache -> cache.admin().purge(Topics.of("old")));
        purge.assertLogIsFree();
        Stall settings = new Stall(
                "topiccache_end(true, true",
                cache -> cache.admin().updateRetention(retention -> retention.withDefaultAge(Duration.ofDays(3))));
        settings.assertLogIsFree();

        for (Stall stall : List.of(upload, purge, settings)) {
            stall.awaitEndOfTransaction();
            assertThat(stall.other.admin().purge(Topics.of("old"))).isEqualTo(1);
            stall.resume();
        }

        assertThat(upload.other.count(Topics.of("large"), Since.all(), 100)).isEqualTo(40);
        assertThat(settings.other.admin().retention().defaultAge()).isEqualTo(Duration.ofDays(3));
    }
}
