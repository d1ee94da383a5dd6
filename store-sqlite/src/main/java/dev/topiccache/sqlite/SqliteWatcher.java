package dev.topiccache.sqlite;

import dev.topiccache.sql.internal.jdbc.ResultRow;
import dev.topiccache.sql.internal.jdbc.Sql;
import dev.topiccache.sql.internal.log.StateQuery;
import java.sql.SQLException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.LongConsumer;

/**
 * Notices other connections' commits by polling {@code data_version} on one connection of its own. That reads only
 * shared memory, so it can look five times a millisecond while the file is busy, and it slows down when the file is not.
 */
final class SqliteWatcher {
    private static final long SHORTEST_PAUSE_NANOS = TimeUnit.MICROSECONDS.toNanos(200);
    private static final long LONGEST_PAUSE_NANOS = TimeUnit.MILLISECONDS.toNanos(20);
    private static final long FAILURE_PAUSE_NANOS = TimeUnit.SECONDS.toNanos(1);
    private static final Sql DATA_VERSION = Sql.of("PRAGMA data_version");
    private static final int QUIET_PER_PAUSE = 100;

    private final SqliteDatabase database;
    private final StateQuery state;
    private final SqliteAppender appender;
    private final LongConsumer listener;
    private final Thread thread;
    private volatile boolean stopped;

    SqliteWatcher(SqliteDatabase database, StateQuery state, SqliteAppender appender, LongConsumer listener) {
        this.database = database;
        this.state = state;
        this.appender = appender;
        this.listener = listener;
        this.thread = new Thread(null, this::run, "topiccache-sqlite-watcher", 0, false);
        thread.setDaemon(true);
    }

    void start() {
        thread.start();
    }

    private void run() {
        // The first call loads classes, which a full heap would not allow.
        pause(0);
        while (!stopped) {
            try {
                SqliteSession session = database.openReader();
                try {
                    watch(session);
                } finally {
                    session.close();
                }
            } catch (SQLException | RuntimeException | Error e) {
                // Core's own polling meets the same failure, and reports it. Nothing here may need memory.
                pause(FAILURE_PAUSE_NANOS);
            }
        }
    }

    private void watch(SqliteSession session) throws SQLException {
        String seen = "";
        long told = 0;
        long changedAt = System.nanoTime();
        while (!stopped) {
            String version = session.call(DATA_VERSION).one(ResultRow::onlyText);
            if (!version.equals(seen)) {
                seen = version;
                long head = state.read(session).head();
                // This node learns of its own commits from their answers.
                if (head != told && head != appender.ownHead()) {
                    changedAt = System.nanoTime();
                    listener.accept(head);
                }
                told = head;
            }
            long quiet = System.nanoTime() - changedAt;
            pause(Math.max(SHORTEST_PAUSE_NANOS, Math.min(LONGEST_PAUSE_NANOS, quiet / QUIET_PER_PAUSE)));
        }
    }

    /** Only {@link #stop} ends the thread. An interrupt flag that stayed set would make it spin. */
    private void pause(long nanos) {
        boolean unused = Thread.interrupted();
        if (!stopped) {
            LockSupport.parkNanos(nanos);
        }
    }

    void stop() {
        stopped = true;
        LockSupport.unpark(thread);
        try {
            thread.join(1000);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }
}
