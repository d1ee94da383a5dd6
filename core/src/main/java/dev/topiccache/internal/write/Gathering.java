package dev.topiccache.internal.write;

import java.util.concurrent.TimeUnit;

/**
 * Holds the next batch back for a moment, for the callers that a commit has just released. Threads that publish in a
 * loop would otherwise split into two halves that take turns, and need twice the commits. The first publish after a
 * lone one never waits. Where callers do not come back in time, it seldom waits for them. Not thread-safe.
 */
final class Gathering {
    static final long LONGEST_NANOS = TimeUnit.MICROSECONDS.toNanos(500);
    static final int PAUSE_COMMITS = 32;

    private int released;
    private int missing;
    private long patience;
    private long until;
    private int commitsToSkip;

    /** Notes a commit whose blocked callers are about to be released. It is worth waiting half as long as it took. */
    void committed(int callers, long tookNanos) {
        boolean skips = commitsToSkip > 0;
        commitsToSkip -= skips ? 1 : 0;
        released = skips ? 0 : callers;
        missing = released;
        patience = Math.min(LONGEST_NANOS, tookNanos / 2);
    }

    /** Starts the wait, once all are released. */
    void begin(long now) {
        until = now + patience;
    }

    void arrived() {
        missing = Math.max(0, missing - 1);
    }

    /** Returns how much longer the next batch should wait, or 0. */
    long nanosLeft(long now) {
        if (missing > 0 && now - until >= 0) {
            commitsToSkip = 2 * missing > released ? PAUSE_COMMITS : 0;
            missing = 0;
        }
        return missing == 0 ? 0 : until - now;
    }
}
