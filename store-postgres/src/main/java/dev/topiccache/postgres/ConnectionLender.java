package dev.topiccache.postgres;

import dev.topiccache.spi.StoreException;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.LockSupport;
import javax.sql.DataSource;

/**
 * Takes connections, and knows all that are out. So a watchdog can end a statement that no timeout of the server's or
 * the driver's covers, and closing can end them all.
 */
final class ConnectionLender {
    final StoreThreads threads = new StoreThreads();
    final CallerIsolation isolation = new CallerIsolation(threads);
    final PostgresErrors errors;

    private final Set<BorrowedConnection> out = ConcurrentHashMap.newKeySet();
    private final Thread watchdog = threads.create("watchdog", this::watch);
    private final long watchNanos;
    private volatile boolean closed;

    /** Takes the shortest timeout that a connection will have. */
    ConnectionLender(PostgresErrors errors, Duration shortestTimeout) {
        this.errors = errors;
        this.watchNanos = Math.min(shortestTimeout.toNanos() / 20, 500_000_000);
    }

    void start() {
        watchdog.start();
    }

    boolean isClosed() {
        return closed;
    }

    /** Takes a connection, within a step of {@link CallerIsolation} or on a thread of ours. Its failure has sent nothing. */
    BorrowedConnection take(DataSource source, PostgresSession.Style style, Duration timeout) {
        if (closed) {
            throw StoreException.closed();
        }
        try {
            BorrowedConnection borrowed =
                    BorrowedConnection.ready(source.getConnection(), style, timeout, out, threads);
            if (closed) {
                borrowed.giveBack();
                throw StoreException.closed();
            }
            return borrowed;
        } catch (SQLException e) {
            throw closed ? StoreException.closed() : errors.translateLogin(e);
        }
    }

    private void watch() {
        Runnable turn = () -> {
            LockSupport.parkNanos(watchNanos);
            long now = System.nanoTime();
            for (BorrowedConnection borrowed : out) {
                borrowed.endIfOverdue(now);
            }
        };
        while (!closed) {
            StoreThreads.survive(turn);
        }
    }

    void close() {
        closed = true;
        LockSupport.unpark(watchdog);
        out.forEach(BorrowedConnection::abort);
        isolation.close();
        StoreThreads.join(watchdog, Duration.ofMillis(200));
    }
}
