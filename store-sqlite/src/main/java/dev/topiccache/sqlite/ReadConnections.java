package dev.topiccache.sqlite;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** The turns at reading a file, and the connections that are idle between them. A turn may find none, and open its own. */
final class ReadConnections {
    private final int size;
    private final Semaphore turns;
    // Guarded by itself. It has room for all, so that giving one back needs no memory.
    private final Deque<SqliteSession> idle;

    ReadConnections(int size) {
        this.size = size;
        this.turns = new Semaphore(size, true);
        this.idle = new ArrayDeque<>(size + 1);
    }

    boolean awaitTurn(long time, TimeUnit unit) throws InterruptedException {
        return turns.tryAcquire(time, unit);
    }

    boolean tryTurn() {
        return turns.tryAcquire();
    }

    @Nullable
    SqliteSession takeIdle() {
        synchronized (idle) {
            return idle.poll();
        }
    }

    /** Ends a turn, and keeps its connection if it had one. */
    void endTurn(@Nullable SqliteSession used) {
        if (used != null) {
            synchronized (idle) {
                idle.push(used);
            }
        }
        turns.release();
    }

    /** Runs an action while nobody reads, unless somebody does now. Returns whether it ran. */
    boolean whileUnused(Runnable action) {
        if (!turns.tryAcquire(size)) {
            return false;
        }
        try {
            action.run();
            return true;
        } finally {
            turns.release(size);
        }
    }

    void closeIdle() {
        for (SqliteSession session = takeIdle(); session != null; session = takeIdle()) {
            session.close();
        }
    }
}
