package dev.topiccache.sqlite;

import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.sqlite.BusyHandler;

/**
 * Waits for another connection's lock in short pauses. SQLite's own handler sleeps up to 100 ms at a time, and so would
 * never see the gaps of a busy writer.
 */
final class LockWait extends BusyHandler {
    private static final long PATIENCE_NANOS = TimeUnit.MILLISECONDS.toNanos(500);
    private static final long PAUSE_NANOS = TimeUnit.MICROSECONDS.toNanos(200);

    private long since;

    @Override
    protected int callback(int earlierCalls) {
        if (earlierCalls == 0) {
            since = System.nanoTime();
        }
        pause(PAUSE_NANOS);
        return System.nanoTime() - since < PATIENCE_NANOS ? 1 : 0;
    }

    /** Pauses for the whole time. An interrupt would end each park at once, so the flag is set aside meanwhile. */
    static void pause(long nanos) {
        boolean interrupted = false;
        long end = System.nanoTime() + nanos;
        for (long left = nanos; left > 0; left = end - System.nanoTime()) {
            interrupted |= Thread.interrupted();
            LockSupport.parkNanos(left);
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }
}
