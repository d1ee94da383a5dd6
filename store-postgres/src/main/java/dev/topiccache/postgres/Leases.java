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
final class Leases {
    final Daemons daemons = new Daemons();
    final Callers callers = new Callers(daemons);
    final PostgresErrors errors;

    private final Set<Lease> out = ConcurrentHashMap.newKeySet();
    private final Thread watchdog = daemons.create("watchdog", this::watch);
    private final long watchNanos;
    private volatile boolean closed;

    /** Takes the shortest timeout that a connection will have. */
    Leases(PostgresErrors errors, Duration shortestTimeout) {
        this.errors = errors;
        this.watchNanos = Math.min(shortestTimeout.toNanos() / 20, 500_000_000);
    }

    void start() {
        watchdog.start();
    }

    boolean isClosed() {
        return closed;
    }

    /** Takes a connection, within a step of {@link Callers} or on a thread of ours. Its failure has sent nothing. */
    Lease take(DataSource source, PostgresSession.Style style, Duration timeout) {
        if (closed) {
            throw StoreException.closed();
        }
        try {
            Lease lease = Lease.ready(source.getConnection(), style, timeout, out, daemons);
            if (closed) {
                lease.giveBack();
                throw StoreException.closed();
            }
            return lease;
        } catch (SQLException e) {
            throw closed ? StoreException.closed() : errors.translateLogin(e);
        }
    }

    private void watch() {
        Runnable turn = () -> {
            LockSupport.parkNanos(watchNanos);
            long now = System.nanoTime();
            for (Lease lease : out) {
                lease.endIfOverdue(now);
            }
        };
        while (!closed) {
            Daemons.survive(turn);
        }
    }

    void close() {
        closed = true;
        LockSupport.unpark(watchdog);
        out.forEach(Lease::abort);
        callers.close();
        Daemons.join(watchdog, Duration.ofMillis(200));
    }
}
