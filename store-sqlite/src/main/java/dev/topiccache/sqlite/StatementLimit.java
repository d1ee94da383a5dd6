package dev.topiccache.sqlite;

import java.time.Duration;
import org.sqlite.ProgressHandler;

/**
 * Stops one connection's statement when it has run too long, or when nobody waits for its step any more. The driver's
 * query timeout bounds only the wait for a lock.
 */
final class StatementLimit extends ProgressHandler {
    /** How many instructions of SQLite's machine run between two checks: well under a millisecond's worth. */
    static final int INSTRUCTIONS = 10_000;

    private final long limitNanos;
    private boolean timed;
    private long startedAt;
    private volatile boolean aborted;

    StatementLimit(Duration limit) {
        this.limitNanos = limit.toNanos();
    }

    void beginStep() {
        aborted = false;
    }

    void beginStatement() {
        timed = true;
        startedAt = System.nanoTime();
    }

    /** A script may be a migration, which takes as long as it must. */
    void beginScript() {
        timed = false;
    }

    /** Stops the step that is under way. Any thread may call it. */
    void abort() {
        aborted = true;
    }

    @Override
    protected int progress() {
        return aborted || (timed && System.nanoTime() - startedAt > limitNanos) ? 1 : 0;
    }
}
