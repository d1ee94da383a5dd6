package dev.topiccache.sqlite;

import java.sql.SQLException;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/**
 * Copies large commits from the write-ahead log into the file on a thread of its own, while the writer goes on with its
 * next batch. It only saves the writer work: that one still makes the checkpoint after which the log starts over, and
 * so the log stays bounded whatever happens here.
 */
final class BackgroundCheckpoints {
    private static final long JOIN_MILLIS = 500;

    private final SqliteDatabase database;
    // SQLite fails a second checkpoint at once, rather than make it wait.
    private final ReentrantLock running = new ReentrantLock(true);
    private volatile @Nullable Thread thread;
    private volatile boolean wanted;
    private volatile boolean closed;

    BackgroundCheckpoints(SqliteDatabase database) {
        this.database = database;
    }

    /** Asks for a checkpoint. It never fails, as it follows a commit. */
    synchronized void request() {
        wanted = true;
        try {
            if (thread == null && !closed) {
                Thread made = new Thread(null, this::run, "topiccache-sqlite-checkpoints", 0, false);
                made.setDaemon(true);
                made.start();
                thread = made;
            }
            LockSupport.unpark(thread);
        } catch (OutOfMemoryError e) {
            // The next request tries again.
        }
    }

    /** Makes a checkpoint on the writer, once the one that is under way here has ended. */
    boolean checkpointOn(SqliteSession writer, String mode) throws SQLException {
        running.lock();
        try {
            return writer.checkpoint(mode);
        } finally {
            running.unlock();
        }
    }

    private void run() {
        while (awaitRequest()) {
            try {
                SqliteSession session = database.openReader();
                try {
                    session.script("PRAGMA synchronous = FULL; PRAGMA fullfsync = ON");
                    do {
                        checkpointOn(session, "PASSIVE");
                    } while (awaitRequest());
                } finally {
                    session.close();
                }
            } catch (SQLException | RuntimeException | Error e) {
                // The writer meets a full or failing disk by itself, and reports it.
            }
        }
    }

    /** Returns false once this is closed. */
    private boolean awaitRequest() {
        while (!wanted && !closed) {
            boolean unused = Thread.interrupted();
            LockSupport.park(this);
        }
        wanted = false;
        return !closed;
    }

    void close() {
        Thread started;
        synchronized (this) {
            closed = true;
            started = thread;
        }
        if (started != null) {
            LockSupport.unpark(started);
            try {
                started.join(JOIN_MILLIS);
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
            }
        }
    }
}
