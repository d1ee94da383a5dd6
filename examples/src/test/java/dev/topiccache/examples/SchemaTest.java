package dev.topiccache.examples;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.topiccache.Draft;
import dev.topiccache.DurableConsumer;
import dev.topiccache.KeyRing;
import dev.topiccache.Message;
import dev.topiccache.Retention;
import dev.topiccache.RetentionRule;
import dev.topiccache.Since;
import dev.topiccache.StoreMove;
import dev.topiccache.TopicCache;
import dev.topiccache.TopicCacheException;
import dev.topiccache.Topics;
import dev.topiccache.postgres.PostgresStore;
import dev.topiccache.spi.MessageStore;
import dev.topiccache.sql.Outbox;
import dev.topiccache.testing.Sql;
import dev.topiccache.testing.TestPostgres;
import dev.topiccache.testkit.Await;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.sql.DataSource;
import liquibase.Liquibase;
import liquibase.database.jvm.JdbcConnection;
import liquibase.resource.ClassLoaderResourceAccessor;
import liquibase.resource.CompositeResourceAccessor;
import liquibase.resource.DirectoryResourceAccessor;
import org.flywaydb.core.Flyway;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.postgresql.ds.PGSimpleDataSource;

/** Runs the recipes of docs/schema.md. Its YAML and SQL are read from the page; {@link ManualTest} compares its Java. */
class SchemaTest {
    private static final String SCRIPTS = "classpath:db/topiccache/postgres";
    private static final String HISTORY =
            "SELECT version, type FROM %s.flyway_topiccache_history WHERE version IS NOT NULL ORDER BY installed_rank";

    private final TestPostgres database = TestPostgres.shared().newDatabase();
    private final Sql sql = database.sql();
    private final DataSource owner = dataSource(database.url());

    @TempDir
    private Path folder;

    private static PostgresStore open(DataSource pool) {
        return PostgresStore.builder(pool).schema("topics").validateOnly().open();
    }

    private void flyway(String schema, String baseline) {
        Flyway.configure()
                .dataSource(owner)
                .locations("classpath:db/topiccache/postgres")
                .schemas(schema)
                .table("flyway_topiccache_history")
                .baselineOnMigrate(true)
                .baselineVersion(baseline)
                .load()
                .migrate();
    }

    @Test
    void flywayRunsBesideTheHostsOwnFirstScriptInItsSchemaAndInAnother() throws IOException {
        Files.writeString(folder.resolve("V1__orders.sql"), "CREATE TABLE orders (id text)");
        Flyway hosts = Flyway.configure()
                .dataSource(owner)
                .locations("filesystem:" + folder)
                .load();
        hosts.migrate();

        // Flyway keeps "public" on the search path, so the second store's scripts can see the first store.
        flyway("public", "0");
        flyway("topics", "0");

        assertThat(sql.rows(HISTORY.formatted("public"))).containsExactly("0|BASELINE", "1|SQL", "2|SQL");
        assertThat(sql.rows(HISTORY.formatted("topics"))).containsExactly("1|SQL", "2|SQL");
        assertServes(PostgresStore.builder(owner).validateOnly().open());
        assertServes(open(owner));
        Files.writeString(folder.resolve("V2__items.sql"), "CREATE TABLE items (id text)");
        assertThat(Flyway.configure()
                        .configuration(hosts.getConfiguration())
                        .load()
                        .migrate()
                        .migrationsExecuted)
                .isEqualTo(1);
    }

    @Test
    void flywayUpgradesAStoreThatItMade() {
        flywayToFormatOne();
        assertThatThrownBy(() -> open(owner))
                .isInstanceOf(TopicCacheException.class)
                .hasMessageContaining("the store has format 1");

        flyway("topics", "0");

        assertThat(sql.rows(HISTORY.formatted("topics"))).containsExactly("1|SQL", "2|SQL");
        assertServes(open(owner));
    }

    @Test
    void flywayTakesOverAndUpgradesAStoreThatMadeItsOwnTables() {
        formatOneWithNoHistory();

        flyway("topics", sql.text("SELECT max(version) FROM topics.topiccache_format"));

        assertThat(sql.rows(HISTORY.formatted("topics"))).containsExactly("1|BASELINE", "2|SQL");
        assertServes(open(owner));
    }

    @Test
    @Tag("slow")
    void liquibaseMakesTheStoreOnce() throws Exception {
        assertThat(liquibase()).containsExactly("topiccache-1|EXECUTED", "topiccache-2|EXECUTED");
        assertThat(liquibase()).containsExactly("topiccache-1|EXECUTED", "topiccache-2|EXECUTED");

        assertServes(open(owner));
    }

    @Test
    @Tag("slow")
    void liquibaseTakesOverAndUpgradesAStoreThatMadeItsOwnTables() throws Exception {
        formatOneWithNoHistory();

        assertThat(liquibase()).containsExactly("topiccache-1|MARK_RAN", "topiccache-2|EXECUTED");

        assertServes(open(owner));
    }

    @Test
    @Tag("slow")
    void theGrantsAreEnoughForEverythingAndOutlastAMigration() throws IOException, SQLException {
        // A role belongs to the whole server, so it takes this test's database's name.
        String role = database.database();
        sql.execute(
                "CREATE ROLE " + role + " LOGIN PASSWORD 'secret'",
                "ALTER DEFAULT PRIVILEGES REVOKE EXECUTE ON ROUTINES FROM PUBLIC");
        try {
            String grants = block("sql").replace("TO app", "TO " + role);
            flywayToFormatOne();
            sql.execute(grants);
            flyway("topics", "0");
            flyway("moved", "0");
            sql.execute(grants.replace("SCHEMA topics", "SCHEMA moved"));

            PGSimpleDataSource app = dataSource(database.url());
            app.setUser(role);
            app.setPassword("secret");
            useEverything(app);
        } finally {
            sql.execute("DROP OWNED BY " + role, "DROP ROLE " + role);
        }
    }

    private static void useEverything(DataSource app) throws SQLException {
        byte[] key = new byte[32];
        try (TopicCache cache = node(open(app), KeyRing.of("old", key));
                Connection transaction = app.getConnection()) {
            assertThatThrownBy(() -> Sql.execute(transaction, "CREATE TABLE topics.mine ()"))
                    .hasMessageContaining("permission denied");
            cache.publish(Draft.of("t", "published").withIdempotencyKey("once"));
            cache.schedules().add(Draft.of("t", "scheduled"), Duration.ZERO);
            cache.schedules().add(Draft.of("t", "tomorrow"), Duration.ofDays(1));
            cache.admin().runDueWork();
            transaction.setAutoCommit(false);
            Outbox.of(cache).publish(transaction, Draft.of("t", "committed"));
            transaction.commit();
            cache.admin().runDueWork();
            assertThat(texts(cache)).containsExactly("published", "scheduled", "committed");

            DurableConsumer consumer = cache.consumers().open("c", Topics.all());
            assertThat(consumer.fetch(1, Await.PATIENCE).get(0).deadLetter("refused"))
                    .isTrue();
            assertThat(consumer.fetch(1, Await.PATIENCE).get(0).ack()).isTrue();

            cache.admin()
                    .setRetention(Retention.defaults()
                            .withRule(RetentionRule.matching("t").withMaxMessages(1)));
            cache.admin().runDueWork();
            assertThat(texts(cache)).containsExactly("committed");
        }
        byte[] newKey = key.clone();
        newKey[0] = 1;
        try (TopicCache cache = node(open(app), KeyRing.of("new", Map.of("old", key, "new", newKey)))) {
            cache.admin().rotateKeys(step -> {});
            assertThat(cache.admin().keysInUse()).containsExactly("new");
        }
        PostgresStore.Builder moved = PostgresStore.builder(app).schema("moved").validateOnly();
        try (PostgresStore from = open(app);
                PostgresStore to = moved.open()) {
            StoreMove.between(from, to).run();
        }
        try (TopicCache cache = node(moved.open(), KeyRing.of("new", newKey))) {
            cache.publish("u", "moved");
            assertThat(texts(cache)).containsExactly("committed", "moved");
            assertThat(cache.admin().stats().waiting()).isEqualTo(1);
            assertThat(cache.consumers().deadLetters().redriveAll("c")).isEqualTo(1);
            assertThat(cache.admin().health().problem()).isEmpty();
            assertThat(cache.admin().purge(Topics.all())).isEqualTo(2);
        }
    }

    /** What the recipe did while the jar held one script. */
    private void flywayToFormatOne() {
        Flyway.configure()
                .dataSource(owner)
                .locations(SCRIPTS)
                .schemas("topics")
                .table("flyway_topiccache_history")
                .target("1")
                .load()
                .migrate();
    }

    private void formatOneWithNoHistory() {
        flywayToFormatOne();
        sql.execute("DROP TABLE topics.flyway_topiccache_history");
    }

    /** Runs the page's changelog, and returns Liquibase's history. */
    private List<String> liquibase() throws Exception {
        Files.writeString(folder.resolve("topiccache.yaml"), block("yaml"));
        var files =
                new CompositeResourceAccessor(new DirectoryResourceAccessor(folder), new ClassLoaderResourceAccessor());
        // Liquibase would otherwise report each run to its maker.
        System.setProperty("liquibase.analytics.enabled", "false");
        try (var tool = new Liquibase("topiccache.yaml", files, new JdbcConnection(sql.connect()))) {
            tool.update();
        }
        return sql.rows("SELECT id, exectype FROM databasechangelog ORDER BY orderexecuted");
    }

    private static void assertServes(PostgresStore store) {
        try (TopicCache cache = TopicCache.open(store)) {
            cache.publish("t", "published");
            assertThat(texts(cache)).containsExactly("published");
        }
    }

    private static TopicCache node(MessageStore store, KeyRing keys) {
        return TopicCache.builder(store).keyRing(keys).manualDueWork().open();
    }

    private static List<String> texts(TopicCache cache) {
        return cache.replay(Topics.all(), Since.all()).stream()
                .map(Message::text)
                .toList();
    }

    private static PGSimpleDataSource dataSource(String url) {
        PGSimpleDataSource source = new PGSimpleDataSource();
        source.setUrl(url);
        return source;
    }

    private static String block(String language) throws IOException {
        Matcher block = Pattern.compile("(?s)```" + language + "\n(.*?)```")
                .matcher(Files.readString(Path.of("../docs/schema.md")));
        assertThat(block.find()).as("a block of " + language).isTrue();
        return block.group(1);
    }
}
