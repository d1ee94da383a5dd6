package dev.topiccache.testing.suite;

import static org.assertj.core.api.Assertions.assertThat;

import dev.topiccache.CancelResult;
import dev.topiccache.TopicCache;
import dev.topiccache.spi.MessageStore;
import dev.topiccache.testing.Sql;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Clock;
import java.time.Duration;
import org.junit.jupiter.api.Test;

/** Cancelling inside a host's transaction on a database server, where it has a snapshot and others write beside it. */
public abstract class ServerOutboxCancelSuite extends OutboxCancelSuite.BesideOtherWriters {
    private final TestDatabase database = newDatabase();

    protected abstract TestDatabase newDatabase();

    @Override
    protected MessageStore open(Clock storeClock) {
        return database.open(storeClock);
    }

    @Override
    protected Connection connect() throws SQLException {
        return database.sql().connect();
    }

    @Test
    void anOldSnapshotCancelsAMessageThatItDoesNotShow() throws SQLException {
        host.setTransactionIsolation(Connection.TRANSACTION_REPEATABLE_READ);
        Sql.execute(host, "SELECT count(*) FROM topiccache_settings");
        cache.schedules().add(keyed("m", "a"), HOUR);

        assertThat(outbox.cancel(host, "t", "a")).isEqualTo(CancelResult.NOT_FOUND);
        host.commit();

        assertThat(firedAfter(HOUR)).isEmpty();
    }

    @Test
    void aMessageThatIsDueIsNotPromised() {
        cache.schedules().add(keyed("m", "a"), Duration.ZERO);

        assertThat(outbox.cancel(host, "t", "a")).isEqualTo(CancelResult.TOO_LATE);
    }

    @Test
    void anOldSnapshotThatShowsARunningDispatchCancelsItsSuccessor() throws SQLException {
        host.setTransactionIsolation(Connection.TRANSACTION_REPEATABLE_READ);
        TopicCache dispatching = node(
                open(clock),
                builder -> builder.manualDueWork()
                        .dispatcher(message -> Sql.execute(host, "SELECT count(*) FROM topiccache_settings")));
        dispatching.schedules().add(keyed("dispatched", "a"), Duration.ZERO);
        dispatching.admin().runDueWork();
        cache.schedules().add(keyed("successor", "a"), HOUR);

        outbox.cancel(host, "t", "a");
        host.commit();

        assertThat(firedAfter(HOUR)).containsExactly("dispatched");
    }
}
