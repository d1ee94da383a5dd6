package dev.topiccache.postgres;

import static org.assertj.core.api.Assertions.assertThat;

import dev.topiccache.Delivery;
import dev.topiccache.DurableConsumer;
import dev.topiccache.TopicCache;
import dev.topiccache.Topics;
import dev.topiccache.testing.Sql;
import dev.topiccache.testing.suite.NodeFixture;
import dev.topiccache.testkit.Await;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.concurrent.Future;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A purge beside a transaction that has written a dead letter and has not committed it yet. */
class PurgeRaceTest extends NodeFixture {
    private static final Topics T = Topics.of("t");

    private final PostgresSchema schema = PostgresSchema.create();

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void thePurgeWaitsForTheLetterAndRemovesIt(boolean redriven) throws SQLException {
        TopicCache cache = manualNode(schema.open());
        DurableConsumer consumer = cache.consumers().open("c", T);
        cache.publish("t", "personal data");
        if (redriven) {
            consumer.fetch(1, Duration.ZERO).get(0).deadLetter("no");
            cache.consumers().deadLetters().redriveAll("c");
        }
        Delivery out = consumer.fetch(1, Duration.ZERO).get(0);
        Connection holder = holdNewLetters();
        String holderPid = Sql.rows(holder, "SELECT pg_backend_pid()").get(0);

        Future<Boolean> burial = inBackground(() -> out.deadLetter("no"));
        Await.equal(1, () -> schema.sql().rows(blockedBy(holderPid)).size());
        String burialPid = schema.sql().text(blockedBy(holderPid));
        Future<Long> purge = inBackground(() -> cache.admin().purge(T));
        Await.until(
                "the purge to wait or end",
                () -> purge.isDone() || !schema.sql().rows(blockedBy(burialPid)).isEmpty());
        holder.rollback();

        assertThat(Await.result(burial)).isTrue();
        assertThat(Await.result(purge)).isEqualTo(1);
        assertThat(schema.sql().number("SELECT count(*) FROM topiccache_letters"))
                .isZero();
    }

    /** Makes whoever inserts a letter wait, before its commit, until the returned transaction ends. */
    private Connection holdNewLetters() throws SQLException {
        schema.sql()
                .execute(
                        "CREATE TABLE gate ()",
                        "CREATE FUNCTION pass_gate() RETURNS trigger LANGUAGE plpgsql SET search_path FROM CURRENT"
                                + " AS 'BEGIN LOCK gate; RETURN NULL; END'",
                        "CREATE TRIGGER gated AFTER INSERT ON topiccache_letters EXECUTE FUNCTION pass_gate()");
        Connection holder = closing(schema.sql().connect());
        holder.setAutoCommit(false);
        Sql.execute(holder, "LOCK gate");
        return holder;
    }

    private static String blockedBy(String pid) {
        return "SELECT pid FROM pg_stat_activity WHERE " + pid + " = ANY (pg_blocking_pids(pid))";
    }
}
