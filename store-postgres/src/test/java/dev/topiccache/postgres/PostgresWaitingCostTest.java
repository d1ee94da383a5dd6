package dev.topiccache.postgres;

import static org.assertj.core.api.Assertions.assertThat;

import dev.topiccache.Draft;
import dev.topiccache.TopicCache;
import dev.topiccache.spi.MessageStore;
import dev.topiccache.sql.Outbox;
import dev.topiccache.testing.Sql;
import dev.topiccache.testing.suite.TestDatabase;
import dev.topiccache.testing.suite.WaitingCostSuite;
import java.sql.Connection;
import java.sql.SQLException;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Tag("slow")
class PostgresWaitingCostTest extends WaitingCostSuite {
    @Override
    protected TestDatabase newDatabase() {
        return PostgresSchema.createIn(Observed.SERVER.database());
    }

    @Override
    protected Cost measure(MessageStore store, Runnable work) {
        String sums =
                "SELECT sum(calls) || ' ' || sum(shared_blks_hit + shared_blks_read) FROM pg_stat_statements WHERE query ~ 'topiccache_'";
        Observed.SERVER.sql().execute("SELECT pg_stat_statements_reset()");
        work.run();
        String[] both = Observed.SERVER.sql().rows(sums).get(0).split(" ");
        return new Cost(Long.parseLong(both[0]), Long.parseLong(both[1]));
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void anOpenTransactionMakesNobodyWalkOverDeadRows(boolean itUsedTheOutbox) throws SQLException {
        assertAboutTheSame(
                "outbox messages",
                outboxBesideDeadRows(1000, itUsedTheOutbox),
                outboxBesideDeadRows(10_000, itUsedTheOutbox));
    }

    /** Leaves that many dead rows in each queue, and measures a new node. */
    private Cost outboxBesideDeadRows(int rows, boolean usesTheOutbox) throws SQLException {
        TestDatabase database = newDatabase();
        TopicCache old = manualNode(database.open());
        Connection open = closing(database.sql().connect());
        open.setAutoCommit(false);
        Sql.execute(open, "SELECT pg_current_xact_id()");
        if (usesTheOutbox) {
            Outbox.of(old).publish(open, Draft.of("late", "late").withScheduleKey("k"));
        }
        database.sql().execute("""
                INSERT INTO topiccache_waiting (due_at, available_at, ttl, dispatch, unsettled, topic, id, payload)
                SELECT q.time, q.time, 0, q.dispatch, 1, 'dead', 'dead' || i, 'x'
                FROM generate_series(1, %d) i, (VALUES (0, 0), (0, 5), (1, 5), (2, 5), (3, 5)) q (dispatch, time)""".formatted(rows), "DELETE FROM topiccache_waiting WHERE topic = 'dead'");
        old.admin().runDueWork();

        MessageStore store = database.open();
        TopicCache cache = node(store, builder -> builder.manualDueWork().dispatcher(message -> {}));
        Connection host = closing(database.sql().connect());
        Cost cost = measure(store, () -> {
            for (String text : numbered("m", 10)) {
                Outbox.of(cache).publish(host, Draft.of("t", text).withScheduleKey(text));
                cache.admin().runDueWork();
            }
        });

        open.commit();
        cache.admin().runDueWork();
        assertThat(texts(cache)).hasSize(usesTheOutbox ? 11 : 10);
        assertThat(cache.admin().stats().waiting()).isZero();
        return cost;
    }
}
