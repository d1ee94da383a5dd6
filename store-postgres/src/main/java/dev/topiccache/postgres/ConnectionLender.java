package dev.topiccache.postgres;

import dev.topiccache.spi.StoreException;
import dev.topiccache.sql.internal.server.CallerIsolation;
import dev.topiccache.sql.internal.server.StoreThreads;
import dev.topiccache.sql.internal.server.Watchdog;
import java.sql.SQLException;
import java.time.Duration;
import javax.sql.DataSource;

/** Takes connections, and keeps them under watch while they are out. */
final class ConnectionLender {
    final StoreThreads threads = new StoreThreads("postgres");
    final CallerIsolation isolation = new CallerIsolation(threads);
    final PostgresErrors errors;

    private final Watchdog watchdog;

    /** Takes the shortest timeout that a connection will have. */
    ConnectionLender(PostgresErrors errors, Duration shortestTimeout) {
        this.errors = errors;
        this.watchdog = new Watchdog(threads, shortestTimeout);
    }

    void start() {
        watchdog.start();
    }

    boolean isClosed() {
        return watchdog.isClosed();
    }

    /** Takes a connection, within a step of {@link CallerIsolation} or on a thread of ours. Its failure has sent nothing. */
    BorrowedConnection take(DataSource source, PostgresSession.Style style, Duration timeout) {
        if (isClosed()) {
            throw StoreException.closed();
        }
        try {
            BorrowedConnection borrowed =
                    BorrowedConnection.ready(source.getConnection(), style, timeout, watchdog, threads);
            if (isClosed()) {
                borrowed.giveBack();
                throw StoreException.closed();
            }
            return borrowed;
        } catch (SQLException e) {
            throw isClosed() ? StoreException.closed() : errors.translateLogin(e);
        }
    }

    void close() {
        watchdog.close();
        isolation.close();
    }
}
