package dev.topiccache.internal.consume;

import dev.topiccache.internal.read.Cursor;
import dev.topiccache.internal.read.LogEntry;
import java.time.Duration;
import java.util.HashSet;
import java.util.Set;
import java.util.function.Predicate;

/**
 * Decides when an idle worker of an ordered consumer should not look further for a free topic. If many topics are out and
 * come back quickly, it would pass over the whole backlog, and each message would then be searched for and read by itself.
 * Waiting ends as soon as those topics stop getting on, so it delays another topic no more than having no order would.
 * Not thread-safe.
 */
final class Patience {
    /** How long to wait before looking again. */
    static final Duration PAUSE = Duration.ofMillis(25);

    private static final long LIMIT_NANOS = 4 * PAUSE.toNanos();
    private static final int MANY_TOPICS = 100;

    private long progress;
    private long progressedAt;
    private long callerWaitedAt = System.nanoTime() - LIMIT_NANOS;
    private boolean mayWait;
    private boolean waits;

    /**
     * Begins a round.
     *
     * @param last whether its caller is about to stop. One that has never waited is shown all that there is
     */
    void begin(boolean last, Cursor cursor, Lanes lanes) {
        long now = System.nanoTime();
        long sum = cursor.position().sequence();
        for (Lane lane : lanes.all()) {
            sum += lane.next();
        }
        if (sum != progress) {
            progress = sum;
            progressedAt = now;
        }
        callerWaitedAt = last ? callerWaitedAt : now;
        mayWait = now - callerWaitedAt < LIMIT_NANOS && now - progressedAt < LIMIT_NANOS;
        waits = false;
    }

    /** Tells whether to leave the cursor's page for later, given the topics that are free and those that get on. */
    boolean waitsAt(Cursor cursor, Predicate<String> isFree, Predicate<String> getsOn) {
        if (!mayWait) {
            return false;
        }
        Set<String> busy = new HashSet<>();
        for (LogEntry entry : cursor.pageInHand()) {
            if (isFree.test(entry.topic())) {
                return false;
            }
            if (getsOn.test(entry.topic())) {
                busy.add(entry.topic());
            }
        }
        waits = busy.size() >= MANY_TOPICS;
        return waits;
    }

    /** Tells whether this round has left a page for later. */
    boolean waits() {
        return waits;
    }
}
