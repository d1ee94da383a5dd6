package dev.topiccache.postgres;

import static org.assertj.core.api.Assertions.assertThat;

import dev.topiccache.Draft;
import dev.topiccache.TopicCache;
import dev.topiccache.spi.MessageStore;
import dev.topiccache.sql.Outbox;
import dev.topiccache.testing.Sql;
import dev.topiccache.testing.suite.NodeFixture;
import dev.topiccache.testkit.Await;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;

/** An outbox row and a publish replace by one schedule key at once, while an older message is being dispatched. */
class ReplacementRaceTest extends NodeFixture {
    private final PostgresSchema schema = PostgresSchema.create();

    @Test
    void theWaitingRowIsLockedBeforeTheClaimedOneAsAPublishDoes() throws SQLException {
        MessageStore store = schema.open();
        TopicCache cache = node(store, builder -> builder.manualDueWork().dispatcher(message -> {}));
        cache.schedules().add(Draft.of("t", "claimed").withScheduleKey("k"), Duration.ZERO);
        assertThat(store.claims().claim(1, 1, Long.MAX_VALUE / 4)).hasSize(1);
        Connection host = closing(schema.sql().connect());
        Outbox.of(cache).schedule(host, Draft.of("t", "waits").withScheduleKey("k"), Duration.ofHours(1));
        host.setAutoCommit(false);
        String pid = Sql.rows(host, "SELECT pg_backend_pid() FROM topiccache_waiting WHERE claim = 1 FOR UPDATE")
                .get(0);

        Future<Boolean> replacing = inBackground(() -> {
            store.waiting().settle();
            return true;
        });
        Await.equal(
                1L,
                () -> schema.sql()
                        .number("SELECT count(*) FROM pg_stat_activity WHERE " + pid
                                + " = ANY (pg_blocking_pids(pid))"));

        assertThat(schema.sql().rows("SELECT position FROM topiccache_waiting FOR UPDATE SKIP LOCKED"))
                .isEmpty();
        host.rollback();
        assertThat(Await.result(replacing)).isTrue();
    }
}
