package dev.topiccache.mysql;

import dev.topiccache.spi.StoreException;
import dev.topiccache.sql.internal.server.CallerIsolation;
import dev.topiccache.sql.internal.server.StoreThreads;
import dev.topiccache.sql.internal.server.Watchdog;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Clock;
import java.time.Duration;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;

/** Takes a store's connections, gives them its session variables, and keeps them under watch while they are out. */
final class Connections {
    final StoreThreads threads = new StoreThreads("mysql");
    final CallerIsolation isolation = new CallerIsolation(threads);
    final MySqlErrors errors;

    private final Watchdog watchdog;
    private final @Nullable Clock clock;

    /** Where a connection comes from, which decides what becomes of its session variables. */
    enum Origin {
        /** Our pool, which has set them. */
        OWN_POOL,
        /** The driver. */
        DRIVER,
        /** The host, which gets its own back. */
        HOST
    }

    /** Work on a connection of ours. */
    @FunctionalInterface
    interface Work<T> {
        T run(MySqlSession session) throws SQLException;
    }

    Connections(MySqlErrors errors, Duration shortestTimeout, @Nullable Clock clock) {
        this.errors = errors;
        this.clock = clock;
        this.watchdog = new Watchdog(threads, shortestTimeout);
    }

    void start() {
        watchdog.start();
    }

    boolean isClosed() {
        return watchdog.isClosed();
    }

    static String setting(Map<String, String> variables) {
        return "set " + each(variables, name -> "@@session." + name + " = " + variables.get(name));
    }

    private static String each(Map<String, String> variables, UnaryOperator<String> assignment) {
        return variables.keySet().stream().map(assignment).collect(Collectors.joining(", "));
    }

    /**
     * Takes a connection, within a step of {@link CallerIsolation} or on a thread of ours. Its failure has sent nothing.
     *
     * @param server asks the connection about its server, or knows already
     */
    Lent take(DataSource source, Origin origin, Duration timeout, ServerFinder server) {
        if (isClosed()) {
            throw StoreException.closed();
        }
        Lent lent = null;
        try {
            lent = new Lent(source.getConnection());
            lent.ready(origin, timeout, server);
            if (isClosed()) {
                throw StoreException.closed();
            }
            Lent ready = lent;
            lent = null;
            return ready;
        } catch (SQLException e) {
            if (lent != null) {
                lent.discard();
            }
            throw isClosed() ? StoreException.closed() : errors.translateLogin(e);
        } finally {
            if (lent != null) {
                lent.giveBack();
            }
        }
    }

    @FunctionalInterface
    interface ServerFinder {
        MySqlServer behind(Connection connection) throws SQLException;
    }

    void close() {
        watchdog.close();
        isolation.close();
    }

    /** A connection that is out. It goes back as it came, or is ended for good. */
    final class Lent implements Watchdog.Watched {
        final Connection connection;

        private final AtomicBoolean ended = new AtomicBoolean();
        private volatile boolean aborted;
        private volatile long patienceNanos = Long.MAX_VALUE;
        private volatile @Nullable MySqlSession session;
        private @Nullable String restoring;
        private boolean autoCommit = true;
        private int networkTimeout = -1;

        private Lent(Connection connection) {
            this.connection = connection;
        }

        private void ready(Origin origin, Duration timeout, ServerFinder finder) throws SQLException {
            if (!connection.getAutoCommit()) {
                if (!StoreThreads.isCurrent()) {
                    throw new CallerIsolation.MayBeCallersConnection();
                }
                // A pool's test query can leave a transaction open.
                connection.rollback();
                connection.setAutoCommit(true);
                autoCommit = false;
            }
            watchdog.add(this);
            networkTimeout = connection.getNetworkTimeout();
            timeout(timeout);
            MySqlServer server = finder.behind(connection);
            session = new MySqlSession(connection, server, clock, false);
            if (origin == Origin.OWN_POOL) {
                return;
            }
            Map<String, String> variables = server.sessionVariables(timeout);
            if (origin == Origin.DRIVER) {
                session().execute(setting(variables));
                return;
            }
            // The server works out all values before it sets any.
            session()
                    .execute(setting(variables) + ", "
                            + each(variables, name -> "@topiccache_" + name + " = @@session." + name));
            restoring = "set " + each(variables, name -> "@@session." + name + " = @topiccache_" + name);
        }

        MySqlSession session() {
            return Objects.requireNonNull(session);
        }

        void timeout(Duration timeout) throws SQLException {
            connection.setNetworkTimeout(Runnable::run, (int) Math.min(Integer.MAX_VALUE, timeout.toMillis()));
            patienceNanos = 2 * timeout.toNanos();
        }

        boolean isSound() {
            MySqlSession used = session;
            return !aborted && !ended.get() && (used == null || !used.mayBeHalfRead());
        }

        void giveBack() {
            boolean restored = false;
            try {
                if (isSound()) {
                    if (restoring != null) {
                        session().execute(restoring);
                    }
                    if (!autoCommit) {
                        connection.setAutoCommit(false);
                    }
                    if (networkTimeout >= 0) {
                        connection.setNetworkTimeout(Runnable::run, networkTimeout);
                    }
                    restored = !aborted && ended.compareAndSet(false, true);
                }
            } catch (SQLException | RuntimeException e) {
                // The step's own outcome stands.
            } finally {
                if (restored) {
                    release();
                } else {
                    discard();
                }
            }
        }

        /** Ends the connection for good, and with it whatever transaction it has. */
        void discard() {
            if (ended.compareAndSet(false, true)) {
                closeSocket();
                try {
                    // A pool learns from this failure that the connection is dead.
                    connection.createStatement().close();
                } catch (SQLException | RuntimeException e) {
                    // As expected.
                }
                release();
            }
        }

        private void release() {
            watchdog.remove(this);
            try {
                connection.close();
            } catch (SQLException | RuntimeException e) {
                // A pool may rethrow what made it evict the connection.
            }
        }

        /** No read timeout explains twice its time, but a write can be stuck. */
        @Override
        public void endIfOverdue(long nanoTime) {
            MySqlSession used = session;
            if (used != null && used.busyNanos(nanoTime) > patienceNanos) {
                abort();
            }
        }

        /** Aborting can block, as a driver may connect to do it, so it has a thread of its own. */
        @Override
        public void abort() {
            if (!aborted && !ended.get()) {
                aborted = true;
                threads.create("abort", this::closeSocket).start();
            }
        }

        private void closeSocket() {
            try {
                connection.abort(Runnable::run);
            } catch (SQLException | RuntimeException e) {
                // It was closed already.
            }
        }
    }
}
