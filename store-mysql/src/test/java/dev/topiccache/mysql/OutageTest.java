package dev.topiccache.mysql;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import dev.topiccache.Continuity;
import dev.topiccache.Draft;
import dev.topiccache.Marker;
import dev.topiccache.Receipt;
import dev.topiccache.Replay;
import dev.topiccache.TopicCache;
import dev.topiccache.Topics;
import dev.topiccache.sql.internal.server.ServerErrors;
import dev.topiccache.testing.MySqlProcess;
import dev.topiccache.testing.Sql;
import dev.topiccache.testing.TestMySql;
import dev.topiccache.testkit.Await;
import dev.topiccache.testkit.FaultProxy;
import dev.topiccache.testkit.RecordingSubscriber;
import dev.topiccache.testkit.TestClock;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The database is away, full or read-only for a while, and everything resumes unaided. */
class OutageTest extends ServerFixture {
    private final TestMySql admin = withStore(server().database().newDatabase());
    private final TestMySql database = login(admin, TO_RUN);
    private final TestClock clock = new TestClock();

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void connectionsAreRefused(boolean otherDriver) throws Exception {
        FaultProxy proxy = closing(FaultProxy.to(server().port()));
        resumesAfter(through(database, otherDriver).urlThrough(proxy.port()), "MySQL", () -> {
            proxy.refuse();
            proxy.cut();
            return proxy::accept;
        });
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void theServerHasTooManyConnections(boolean otherDriver) throws Exception {
        resumesAfter(through(database, otherDriver).url(), "1040", () -> {
            List<Connection> crowd = new ArrayList<>();
            // One more than the limit is kept for an administrator.
            while (crowd.size() < 11) {
                crowd.add(closing(server().sql().connect()));
            }
            Connection inside = crowd.get(0);
            String lift = "SET GLOBAL max_connections = " + admin.sql().number("SELECT @@max_connections");
            AutoCloseable end = closing(() -> Sql.execute(inside, lift));
            Sql.execute(inside, "SET GLOBAL max_connections = 10");
            Sql.rows(inside, "SELECT id FROM information_schema.processlist WHERE user = '" + admin.database() + "'")
                    .forEach(id -> kill(inside, id));
            return end;
        });
    }

    private static void kill(Connection connection, String id) {
        try {
            Sql.execute(connection, "KILL " + id);
        } catch (SQLException e) {
            assertThat(e.getMessage()).contains("Unknown thread");
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void theServerIsReadOnly(boolean otherDriver) throws Exception {
        resumesAfter(through(database, otherDriver).url(), "1290", () -> set("read_only", "ON"));
    }

    @Test
    void notEvenAnAdministratorWritesToAReadOnlyServer() throws Exception {
        resumesAfter(admin.url(), "1290", () -> set("read_only", "ON"));
    }

    /** This takes MariaDB's driver, as the pool would see the state through Connector/J, and undo it. */
    @Test
    void transactionsAreReadOnly() throws Exception {
        resumesAfter(through(database, !MySqlProcess.isMariaDb()).url(), "1792", () -> {
            AutoCloseable end = set(MySqlProcess.isMariaDb() ? "tx_read_only" : "transaction_read_only", "ON");
            killSessions(admin);
            return end;
        });
    }

    @Test
    void theServerRestartsWithItsStorageReadOnly() throws Exception {
        resumesAfter(database.url(), "read-only", () -> {
            closing(() -> {
                if (!server().sql().text("SELECT @@innodb_read_only + 0").equals("0")) {
                    server().restart();
                }
            });
            server().stop();
            server().start("--innodb-read-only");
            // The store's procedures refuse before the server does, so its own refusals are provoked here.
            assertThat(refusalOf("DELETE FROM topiccache_locks")).isIn(1015, 1036, 1836);
            assertThat(refusalOf("ALTER TABLE topiccache_locks ADD more int"))
                    .isEqualTo(MySqlProcess.isMariaDb() ? 1036 : 1836);
            return server()::restart;
        });
    }

    private int refusalOf(String statement) throws SQLException {
        try (Connection connection = admin.sql().connect()) {
            SQLException refusal = catchThrowableOfType(SQLException.class, () -> Sql.execute(connection, statement));
            assertThat(new MySqlErrors(failure -> false).classify(refusal))
                    .as(refusal.getMessage())
                    .isEqualTo(ServerErrors.Verdict.WRONG_SERVER);
            return refusal.getErrorCode();
        }
    }

    @Test
    void theServerCrashes() throws Exception {
        resumesAfter(database.url(), "MySQL", () -> {
            server().crash();
            return closing(() -> {
                if (server().process().isEmpty()) {
                    server().start();
                }
            });
        });
    }

    /** Takes what begins the outage, and returns what ends it. */
    private void resumesAfter(String url, String cause, Callable<AutoCloseable> outage) throws Exception {
        TopicCache cache = node(
                MySqlStore.builder(url).clock(clock).readConnections(2).open(),
                builder -> builder.publishTimeout(Duration.ofMinutes(2)));
        RecordingSubscriber subscriber = follow(cache);
        Marker before = cache.publish("t", "before").marker();
        cache.schedules().add(Draft.of("later", "scheduled"), Duration.ofMinutes(1));
        subscriber.awaitTexts(1);

        AutoCloseable end = outage.call();
        clock.advance(Duration.ofMinutes(2));
        List<CompletableFuture<Receipt>> receipts =
                drafts("t", numbered("m", 3)).stream().map(cache::publishAsync).toList();
        Await.asserted(
                () -> assertThat(cache.admin().health().problem().orElse("")).contains(cause));
        assertThat(receipts).noneMatch(Future::isDone);
        end.close();

        receipts.forEach(Await::result);
        Replay replay = cache.replay(Topics.of("t"), before);
        assertThat(texts(replay)).isEqualTo(numbered("m", 3));
        assertThat(replay.continuity()).isEqualTo(Continuity.COMPLETE);
        assertThat(subscriber.awaitTexts(5)).isEqualTo(texts(cache));
        assertThat(subscriber.gaps()).isEmpty();
        Await.until("health", () -> cache.admin().health().healthy());
        Await.asserted(() -> assertThat(sessions(admin)).hasSizeLessThanOrEqualTo(3));
        cache.close();
        Await.equal(List.of(), () -> sessions(admin));
    }
}
