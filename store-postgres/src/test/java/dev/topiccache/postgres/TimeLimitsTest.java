package dev.topiccache.postgres;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.topiccache.Draft;
import dev.topiccache.PublishException;
import dev.topiccache.Receipt;
import dev.topiccache.TopicCache;
import dev.topiccache.spi.MessageStore;
import dev.topiccache.spi.StoreException;
import dev.topiccache.spi.Transfer;
import dev.topiccache.sql.Outbox;
import dev.topiccache.testing.Sql;
import dev.topiccache.testing.suite.NodeFixture;
import dev.topiccache.testkit.Await;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The server ends each statement before the client gives up on it. */
class TimeLimitsTest extends NodeFixture {
    private static final Duration SHORT = Duration.ofSeconds(1);

    // The short timeout is for statements, not for logging in.
    private final PostgresSchema schema =
            PostgresSchema.create().with("loginTimeout=30&connectTimeout=30&socketTimeout=30");

    enum Way {
        OWN_POOL,
        HOSTS_POOL,
        FORCED_PREPARE
    }

    private PostgresStore.Builder builder(Way way) {
        return switch (way) {
            case OWN_POOL -> schema.builder();
            case FORCED_PREPARE -> schema.with("prepareThreshold=-1").builder();
            case HOSTS_POOL ->
                PostgresStore.builder(closing(new PlainPool(schema.sql(), connection -> {}))
                                .dataSource())
                        .schema(schema.name());
        };
    }

    private long running() {
        return schema.sql()
                .number("SELECT count(*) FROM pg_stat_activity WHERE state = 'active'"
                        + " AND pid <> pg_backend_pid() AND query LIKE '%" + schema.name() + "%'");
    }

    private void beforeEachAppend(String statement) {
        schema.sql()
                .execute(
                        "CREATE FUNCTION hook() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN " + statement
                                + "; RETURN NULL; END $$",
                        "CREATE TRIGGER hook BEFORE INSERT ON topiccache_messages EXECUTE FUNCTION hook()");
    }

    @ParameterizedTest
    @EnumSource
    void everyReadCarriesTheLimitsAlsoOnceItIsPrepared(Way way) {
        MessageStore store = closing(builder(way).open());
        schema.sql()
                .execute(
                        "DROP TABLE topiccache_mirrors",
                        "CREATE VIEW topiccache_mirrors AS SELECT current_setting('lock_timeout') AS name,"
                                + " current_setting('statement_timeout') AS position");

        for (int i = 0; i < 8; i++) {
            assertThat(store.transfer().read(Transfer.Section.MIRRORS, null, 1, 1))
                    .containsExactly(new Transfer.MirrorItem("5s", "7500ms"));
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"OWN_POOL", "HOSTS_POOL"})
    void aLockedLogLeavesNoReadAndNoAppendWaiting(Way way) throws SQLException {
        MessageStore store = builder(way).networkTimeout(SHORT).open();
        TopicCache cache = node(store, builder -> builder.manualDueWork().publishTimeout(SHORT));
        Connection holder = closing(schema.sql().connect());
        Sql.execute(holder, "BEGIN", "LOCK topiccache_messages");

        Future<Receipt> receipt = cache.publishAsync(Draft.of("t", "m"));
        assertThatThrownBy(store.log()::state).isInstanceOf(StoreException.class);
        Await.failure(PublishException.class, receipt);

        Await.equal(0L, this::running);
    }

    @ParameterizedTest
    @EnumSource(names = {"OWN_POOL", "HOSTS_POOL"})
    void anAppendThatRunsTooLongIsEndedOnTheServer(Way way) {
        TopicCache cache = node(
                builder(way).networkTimeout(SHORT).open(),
                builder -> builder.manualDueWork().publishTimeout(SHORT));
        beforeEachAppend("PERFORM pg_sleep(100)");

        Await.failure(PublishException.class, cache.publishAsync(Draft.of("t", "m")));

        Await.equal(0L, this::running);
    }

    @Test
    void theTimeForABatchFollowsItsMessages() {
        TopicCache cache = manualNode(schema.open());
        schema.sql().execute("CREATE TABLE seen (n serial, limits text)");
        beforeEachAppend("INSERT INTO seen (limits) VALUES"
                + " (current_setting('statement_timeout') || ' ' || current_setting('lock_timeout'))");

        cache.publish("t", "m");
        cache.publishAll(drafts("t", numbered("m", 10_000)));
        cache.publish("t", "m");

        assertThat(schema.sql().rows("SELECT limits FROM seen ORDER BY n"))
                .containsExactly("7500ms 5s", "9s 5s", "7500ms 5s");
    }

    @Test
    void theOutboxLeavesTheSettingsOfTheHostsTransactionAlone() throws SQLException {
        TopicCache cache = manualNode(schema.open());
        Connection host = closing(schema.sql().connect());
        // PL/pgSQL's own settings appear when a session first runs a trigger.
        String settings = "SELECT name, setting FROM pg_settings WHERE name NOT LIKE 'plpgsql.%' ORDER BY 1";
        host.setAutoCommit(false);
        List<String> before = Sql.rows(host, settings);

        Outbox.of(cache).publish(host, Draft.of("t", "m"));

        assertThat(Sql.rows(host, settings)).isEqualTo(before);
    }
}
