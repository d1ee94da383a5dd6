package dev.topiccache.postgres;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.topiccache.Draft;
import dev.topiccache.Message;
import dev.topiccache.Receipt;
import dev.topiccache.TopicCache;
import dev.topiccache.testing.PgBouncer;
import dev.topiccache.testing.Sql;
import dev.topiccache.testing.TestPostgres;
import dev.topiccache.testing.suite.NodeFixture;
import dev.topiccache.testkit.Await;
import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Notifications fail no publish, and are never lost in silence. */
class NotificationTest extends NodeFixture {
    private static final Duration SHORT = Duration.ofSeconds(1);
    // The short timeout is for the wait for a notification, not for logging in.
    private static final String SLOW_LOGIN = "loginTimeout=30&connectTimeout=30&socketTimeout=30";

    private final TestPostgres server = Observed.SERVER.database().with(SLOW_LOGIN);
    private final PostgresSchema schema = PostgresSchema.createIn(server);

    @Test
    void aPublishSucceedsThoughItsRoleMayNotNotify() {
        TestPostgres database = server.newDatabase();
        String role = database.database();
        database.sql()
                .execute(
                        "CREATE ROLE " + role + " LOGIN PASSWORD '" + server.password() + "'",
                        "GRANT ALL ON SCHEMA public TO " + role,
                        "REVOKE EXECUTE ON FUNCTION pg_notify FROM PUBLIC");
        String url = database.url().replace("user=" + server.user(), "user=" + role);
        Draft first = Draft.of("t", "first");

        // A node's first append always notifies by itself.
        Receipt alone = manualNode(PostgresStore.open(url)).publish(first);
        TopicCache cache = manualNode(PostgresStore.open(url));
        List<Receipt> mixed = cache.publishAll(List.of(first, Draft.of("t", "second")));

        assertThat(texts(cache)).containsExactly("first", "second");
        assertThat(List.of(alone.marker(), mixed.get(1).marker()))
                .isEqualTo(log(cache).stream().map(Message::marker).toList());
        assertThat(alone.duplicate()).isFalse();
    }

    @Test
    void aFailureInReadingTheAnswerIsNotTakenForABatchThatWasNotStored() {
        PlainPool pool = closing(new PlainPool(schema.sql(), connection -> {}));
        TopicCache cache = manualNode(
                PostgresStore.builder(pool.dataSource()).schema(schema.name()).open());
        pool.failOnce("getWarnings", new SQLException("the statement is closed", "55000"));

        assertThat(cache.publish("t", "m").sequence()).isEqualTo(1);

        assertThat(texts(cache)).containsExactly("m");
    }

    private void assertHearsOfAPublish(PostgresStore.Builder builder) {
        Queue<Long> heads = watch(builder);
        Await.equal(Long.MAX_VALUE, heads::poll);

        manualNode(schema.open()).publish("t", "m");

        Await.equal(1L, heads::poll);
    }

    private Queue<Long> watch(PostgresStore.Builder builder) {
        Queue<Long> heads = new ConcurrentLinkedQueue<>();
        closing(builder.open()).watch(heads::add);
        return heads;
    }

    private void assertWarnsAndDoesNotListen(PostgresStore.Builder builder) {
        PrintStream original = System.err;
        ByteArrayOutputStream logged = new ByteArrayOutputStream();
        closing(() -> System.setErr(original));
        System.setErr(new PrintStream(logged, true, UTF_8));

        Queue<Long> heads = watch(builder.networkTimeout(SHORT));

        Await.until("a warning", () -> logged.toString(UTF_8).contains("a test notification did not arrive"));
        assertThat(heads).isEmpty();
    }

    @Test
    @Tag("external")
    void listeningWorksBehindAPoolerInSessionMode() {
        assertHearsOfAPublish(
                schema.at(closing(PgBouncer.inSessionMode(server)).url()).builder());
    }

    @Test
    @Tag("external")
    void aPoolerInTransactionModeIsLogged() {
        assertWarnsAndDoesNotListen(
                schema.at(closing(PgBouncer.inTransactionMode(server)).url()).builder());
    }

    @Test
    void aUrlForListeningThatLeadsToAnotherDatabaseIsLogged() {
        assertWarnsAndDoesNotListen(
                schema.builder().listenUrl(server.newDatabase().url()));
    }

    @Test
    void listeningWorksWithADriverFromAnotherClassLoader() throws ReflectiveOperationException {
        assertHearsOfAPublish(PostgresStore.builder(closing(new ForeignDriver()).dataSource(server.url()))
                .schema(schema.name()));
    }

    @Test
    void aSessionThatWasResetListensAgain() throws SQLException {
        Queue<Connection> all = new ConcurrentLinkedQueue<>();
        PlainPool pool = closing(new PlainPool(schema.sql(), all::add));
        Queue<Long> heads = watch(
                PostgresStore.builder(pool.dataSource()).schema(schema.name()).networkTimeout(SHORT));
        Await.equal(Long.MAX_VALUE, heads::poll);

        for (Connection connection : List.copyOf(all)) {
            if (!connection.isClosed()) {
                Sql.execute(connection, "UNLISTEN *");
            }
        }

        Await.equal(Long.MAX_VALUE, heads::poll);
    }
}
