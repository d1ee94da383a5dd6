package dev.topiccache.postgres;

import dev.topiccache.spi.StoreException;
import dev.topiccache.sql.internal.server.ReadPool;
import dev.topiccache.sql.internal.server.StoreThreads;
import java.sql.SQLException;
import java.time.Duration;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.locks.LockSupport;
import java.util.function.LongConsumer;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Listens for other nodes' commits on a connection of its own. That only spares waiting for the next poll.
 *
 * <p>{@code LISTEN} succeeds even where nothing will ever arrive, as behind a pooler in transaction mode or in the wrong
 * database. So each connection must first hear a notification that this node sends through another. That test has a
 * channel of its own, since behind such a pooler the {@code LISTEN} stays on a session that other clients get next.
 */
final class PostgresListener {
    private static final Logger log = LoggerFactory.getLogger(PostgresListener.class);
    private static final int WAIT_MILLIS = 100;
    private static final Duration LONGEST_SILENCE = Duration.ofSeconds(5);
    private static final Duration FIRST_REST = Duration.ofSeconds(5);
    private static final int FAILURES_BEFORE_WARNING = 10;

    private final PostgresDatabase database;
    private final Supplier<BorrowedConnection> connector;
    private final String channel;
    private final String testChannel;
    private final String node;
    private final LongConsumer listener;
    private final long silenceNanos;
    private final Thread thread;
    private volatile boolean stopped;
    private long restNanos = FIRST_REST.toNanos();
    private int failures;
    private boolean warned;

    PostgresListener(
            PostgresDatabase database,
            StoreThreads threads,
            Supplier<BorrowedConnection> connector,
            String node,
            LongConsumer listener) {
        this.database = database;
        this.connector = connector;
        this.channel = database.schema().channel();
        this.testChannel = "topiccache_test_" + node.replace(":", "");
        this.node = node;
        this.listener = listener;
        this.silenceNanos =
                Math.min(LONGEST_SILENCE.toNanos(), database.timeout().toNanos());
        this.thread = threads.create("listener", this::run);
    }

    void start() {
        thread.start();
    }

    private void run() {
        Runnable turn = this::connectAndListen;
        while (!stopped) {
            StoreThreads.survive(turn);
        }
    }

    private void connectAndListen() {
        try {
            BorrowedConnection borrowed = connector.get();
            boolean hears;
            try {
                DriverConnection driver = borrowed.session.driver;
                hears = driver != null && passesTest(borrowed.session, driver);
                if (hears && driver != null) {
                    listen(borrowed.session, driver);
                }
                borrowed.giveBack();
            } finally {
                borrowed.discard();
            }
            if (borrowed.session.driver == null) {
                rest("the DataSource's connections do not unwrap to the driver's. Set listenUrl");
            } else if (!hears) {
                rest(
                        "a test notification did not arrive. Behind a pooler in transaction mode, set listenUrl to a direct"
                                + " connection to the same database");
            }
        } catch (SQLException e) {
            failed(database.errors().translate(e, false));
        } catch (StoreException e) {
            failed(e);
        }
    }

    private void failed(StoreException failure) {
        if (!failure.retryable()) {
            rest(String.valueOf(failure.getMessage()));
            return;
        }
        log.debug("Listening failed, and is tried again: {}", failure.getMessage());
        if (++failures == FAILURES_BEFORE_WARNING) {
            warn(String.valueOf(failure.getMessage()));
        }
        pause(ThreadLocalRandom.current().nextLong(200_000_000, 1_000_000_000));
    }

    /** Waits longer each time, as what is wrong is likely to last. */
    private void rest(String cause) {
        warn(cause);
        pause(restNanos);
        restNanos = Math.min(4 * restNanos, ReadPool.CONNECTION_LIFETIME.toNanos());
    }

    private void warn(String cause) {
        if (!warned && !stopped) {
            warned = true;
            log.warn("LISTEN does not work, so other nodes' messages are found only by polling: {}", cause);
        }
    }

    private void pause(long nanos) {
        long end = System.nanoTime() + nanos;
        while (!stopped && end - System.nanoTime() > 0 && !Thread.interrupted()) {
            LockSupport.parkNanos(end - System.nanoTime());
        }
    }

    private boolean passesTest(PostgresSession session, DriverConnection driver) throws SQLException {
        session.execute("LISTEN " + testChannel);
        database.announce(testChannel, "");
        long sentAt = System.nanoTime();
        boolean heard = false;
        while (!heard && !stopped && System.nanoTime() - sentAt < silenceNanos) {
            heard = driver.notifications(WAIT_MILLIS).stream()
                    .anyMatch(notification -> notification.channel().equals(testChannel));
        }
        unlisten(session, driver, testChannel);
        return heard;
    }

    private void listen(PostgresSession session, DriverConnection driver) throws SQLException {
        session.execute("LISTEN " + channel);
        if (warned) {
            log.info("LISTEN works again");
        }
        warned = false;
        failures = 0;
        restNanos = FIRST_REST.toNanos();
        // What was committed before this will not be announced.
        listener.accept(Long.MAX_VALUE);
        long connectedAt = System.nanoTime();
        long heardAt = connectedAt;
        while (!stopped && heardAt - connectedAt < ReadPool.CONNECTION_LIFETIME.toNanos()) {
            for (DriverConnection.Notification notification : driver.notifications(WAIT_MILLIS)) {
                heardAt = System.nanoTime();
                if (notification.channel().equals(channel)
                        && !notification.text().startsWith(node)) {
                    listener.accept(head(notification.text()));
                }
            }
            // Waiting sends nothing, so only asking tells a quiet store from a dead peer or a session that was reset.
            if (System.nanoTime() - heardAt > silenceNanos) {
                if (!session.execute("SELECT count(*) FROM pg_listening_channels() c WHERE c = '" + channel + "'")
                        .equals("1")) {
                    throw new SQLException("the session has stopped listening", "08006");
                }
                heardAt = System.nanoTime();
            }
        }
        unlisten(session, driver, channel);
    }

    private static void unlisten(PostgresSession session, DriverConnection driver, String channel) throws SQLException {
        session.execute("UNLISTEN " + channel);
        driver.notifications(-1);
    }

    /** A hint is the sender's name, which ends with a colon, and the head. */
    private static long head(String hint) {
        try {
            return Long.parseLong(hint.substring(hint.indexOf(':') + 1));
        } catch (NumberFormatException e) {
            return Long.MAX_VALUE;
        }
    }

    void stop() {
        stopped = true;
        LockSupport.unpark(thread);
        StoreThreads.join(thread, Duration.ofMillis(3 * WAIT_MILLIS));
    }
}
