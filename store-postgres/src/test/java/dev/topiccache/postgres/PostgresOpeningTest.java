package dev.topiccache.postgres;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.topiccache.Continuity;
import dev.topiccache.Draft;
import dev.topiccache.Marker;
import dev.topiccache.Replay;
import dev.topiccache.Since;
import dev.topiccache.TopicCache;
import dev.topiccache.TopicCacheException;
import dev.topiccache.Topics;
import dev.topiccache.spi.MessageStore;
import dev.topiccache.testing.ChildJvm;
import dev.topiccache.testing.TestPostgres;
import dev.topiccache.testing.suite.NodeFixture;
import dev.topiccache.testkit.Await;
import dev.topiccache.testkit.FaultProxy;
import dev.topiccache.testkit.RecordingSubscriber;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.postgresql.PGConnection;

/** What can go wrong when a store is opened, and schemas as tenants. */
class PostgresOpeningTest extends NodeFixture {
    private static final String SECRET = "hunter2-s3cret";

    private final TestPostgres server = Observed.SERVER.database();

    private static void assertRefused(Supplier<MessageStore> opening, Class<?> type, String... words) {
        Throwable failure = catchThrowable(opening::get);
        assertThat(failure).isInstanceOf(type).hasMessageContainingAll(words);
        assertThat(stackTrace(failure)).doesNotContain(SECRET);
    }

    private String urlWithWrongPassword() {
        return server.url().replace(server.password(), SECRET);
    }

    @Test
    void aWrongPasswordFailsWithoutRetriesAndIsNotShown() {
        int logged = Observed.SERVER.log().length();

        assertRefused(() -> PostgresStore.open(urlWithWrongPassword()), TopicCacheException.class, "password");

        assertThat(Observed.SERVER.log().substring(logged)).containsOnlyOnce("password authentication failed");
    }

    @Test
    void aFirstUseLogsOnlyThePoolsStartAndEnd() {
        try (ChildJvm child = ChildJvm.of(FirstUse.class)
                .flags("-Dorg.slf4j.simpleLogger.defaultLogLevel=info")
                .start(server.url(), server.newSchema())) {
            assertThat(child.awaitExit()).isZero();
            assertThat(child.lines())
                    .hasSize(5)
                    .filteredOn(line -> !line.matches(".* INFO \\S*HikariDataSource - topiccache-pool - .*"))
                    .containsExactly("hello");
        }
    }

    static final class FirstUse {
        public static void main(String[] arguments) {
            System.setErr(System.out);
            try (TopicCache cache = TopicCache.open(
                    PostgresStore.builder(arguments[0]).schema(arguments[1]).open())) {
                cache.publish("t", "hello");
                cache.subscribe(Topics.all(), Since.all(), message -> System.out.println(message.text()))
                        .awaitCaughtUp(Await.PATIENCE);
            }
        }
    }

    @Test
    void credentialsCanBeGivenApartFromTheUrl() {
        String bare = server.url().replaceFirst("\\?.*", "");
        PostgresStore.Builder builder = PostgresStore.builder(bare).schema(server.newSchema());
        assertRefused(() -> builder.credentials(server.user(), SECRET).open(), TopicCacheException.class, "password");

        MessageStore store =
                builder.credentials(server.user(), server.password()).open();
        TopicCache cache = manualNode(store);

        assertThat(cache.publish("t", "m").sequence()).isEqualTo(1);
        assertThat(store.toString()).doesNotContain(server.password());
    }

    @Test
    void anUnreachableServerIsNamed() {
        FaultProxy closed = closing(FaultProxy.to(server.port()));
        closed.refuse();
        String url = server.urlThrough(closed.port()).replace(server.password(), SECRET);

        assertRefused(() -> PostgresStore.open(url), TopicCacheException.class, "127.0.0.1:" + closed.port());
    }

    @Test
    void aServerThatNeverAnswersEndsTheOpening() throws IOException {
        ServerSocket mute = closing(new ServerSocket(0, 50, InetAddress.getLoopbackAddress()));
        PostgresStore.Builder builder =
                PostgresStore.builder(server.urlThrough(mute.getLocalPort())).networkTimeout(Duration.ofSeconds(1));

        Await.failure(TopicCacheException.class, inBackground(builder::open));
    }

    @Test
    void aMissingDatabaseIsNamed() {
        assertRefused(
                () -> PostgresStore.open(server.url().replace("/postgres?", "/absent?")),
                TopicCacheException.class,
                "absent");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "",
                "postgres://me:" + SECRET + "@127.0.0.1:1/db",
                "jdbc:mysql://127.0.0.1:1/db?password=" + SECRET,
                "jdbc:postgresql://127.0.0.1:port/db?password=" + SECRET,
                "jdbc:postgresql://127.0.0.1:1?password=" + SECRET
            })
    void aMalformedUrlIsRefusedWithoutBeingShown(String url) {
        assertRefused(() -> PostgresStore.open(url), IllegalArgumentException.class, "jdbc:postgresql:");
    }

    @Test
    void aRoleThatMayNotCreateTablesIsToldSoAndCanUseAMigratedStore() {
        PostgresSchema schema = PostgresSchema.createIn(server);
        String role = schema.name();
        server.sql()
                .execute(
                        "CREATE ROLE " + role + " LOGIN PASSWORD '" + SECRET + "'",
                        "GRANT USAGE ON SCHEMA " + role + " TO " + role);
        PostgresSchema limited = schema.at(urlWithWrongPassword().replace("user=" + server.user(), "user=" + role));
        assertRefused(limited::open, TopicCacheException.class, "permission denied");

        schema.migrateByHand();
        server.sql()
                .execute(
                        "GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA " + role + " TO " + role,
                        "GRANT USAGE ON ALL SEQUENCES IN SCHEMA " + role + " TO " + role);
        TopicCache cache = manualNode(limited.open());
        cache.publish("t", "published");
        cache.schedules().add(Draft.of("t", "scheduled"), Duration.ZERO);
        cache.admin().runDueWork();

        assertThat(texts(cache)).containsExactly("published", "scheduled");
        assertThat(cache.admin().purge(Topics.all())).isEqualTo(2);
    }

    @Test
    void aDatabaseThatCannotHoldAllTextIsRefused() {
        server.sql().execute("CREATE DATABASE latin ENCODING 'LATIN1' TEMPLATE template0");

        assertRefused(
                () -> PostgresStore.open(server.url().replace("/postgres?", "/latin?")),
                TopicCacheException.class,
                "UTF8");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "",
                "a\"; DROP TABLE x; --",
                "nul\0",
                "a123456789b123456789c123456789d123456789e123456789f123456789g123"
            })
    void aBadSchemaNameIsRefusedAtTheCall(String name) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> PostgresStore.builder(server.url()).schema(name))
                .withMessageContaining("schema");
    }

    @Test
    void schemasAreSeparateTenantsAndAreCreatedWhenMissing() {
        TestPostgres database = server.newDatabase();
        TopicCache plain = node(PostgresStore.open(database.url()));
        TopicCache keyword =
                node(PostgresStore.builder(database.url()).schema("order").open());
        RecordingSubscriber subscriber = follow(keyword);

        Marker foreign =
                plain.publish(Draft.of("t", "plain").withIdempotencyKey("k")).marker();
        keyword.publish(Draft.of("t", "keyword").withIdempotencyKey("k"));
        plain.admin().purge(Topics.all());

        assertThat(subscriber.awaitTexts(1)).containsExactly("keyword");
        Replay replay = keyword.replay(Topics.all(), foreign);
        assertThat(texts(replay)).containsExactly("keyword");
        assertThat(replay.continuity()).isEqualTo(Continuity.UNCERTAIN);
        assertThat(database.sql()
                        .rows("SELECT schemaname FROM pg_tables WHERE tablename = 'topiccache_messages' ORDER BY 1"))
                .containsExactly("order", "public");
    }

    @Test
    void aNewSchemaAheadOfTheStoresIsRefusedUntilOneIsChosen() {
        PostgresSchema old = PostgresSchema.createIn(server);
        manualNode(old.open()).publish("t", "kept");
        PostgresSchema ahead = PostgresSchema.createIn(server);
        String url =
                server.with("currentSchema=" + ahead.name() + "," + old.name()).url();

        assertRefused(() -> PostgresStore.open(url), TopicCacheException.class, ahead.name(), old.name());

        assertThat(ahead.tables()).isEmpty();
        manualNode(PostgresStore.builder(url).schema(ahead.name()).open()).publish("t", "new");
        assertThat(texts(manualNode(PostgresStore.open(url)))).containsExactly("new");
    }

    @Test
    void aDriverThatPreparesEverythingAtOnceWorksAndKeepsItsSetting() throws SQLException {
        PostgresSchema schema = PostgresSchema.createIn(server);
        PlainPool pool =
                closing(new PlainPool(schema.with("prepareThreshold=-1").sql(), connection -> {}));
        TopicCache cache = manualNode(PostgresStore.open(pool.dataSource()));

        cache.schedules().add(Draft.of("t", "m"), Duration.ZERO);
        cache.admin().runDueWork();

        assertThat(texts(cache)).containsExactly("m");
        cache.close();
        assertThat(pool.idle()).isNotEmpty();
        for (Connection connection : pool.idle()) {
            assertThat(connection.unwrap(PGConnection.class).getPrepareThreshold())
                    .isEqualTo(-1);
        }
    }

    @Test
    void withoutTheSchemaOptionTheConnectionsOwnSchemaIsUsed() {
        PostgresSchema schema = PostgresSchema.createIn(server);

        manualNode(PostgresStore.open(
                        server.with("currentSchema=" + schema.name()).url()))
                .publish("t", "m");

        assertThat(texts(manualNode(schema.open()))).containsExactly("m");
    }
}
