package dev.topiccache.internal.transfer;

import dev.topiccache.spi.LogReader;
import java.util.concurrent.TimeUnit;

/**
 * How much of a live source is known to be in the destination.
 *
 * @param sequence the log is copied and verified through here
 * @param lapse the idempotency keys that are still to be copied lapse later than this, unless the clock is set back
 * @param takenAt this process's monotonic time from before the source's was read
 */
record Checkpoint(long sequence, long lapse, long takenAt) {
    /**
     * Reads an earlier run's checkpoint. Nobody has watched the clock since, so every idempotency key is copied again.
     */
    static Checkpoint parse(String text) {
        return new Checkpoint(Long.parseLong(text.split(" ", 2)[0]), Long.MIN_VALUE, System.nanoTime());
    }

    /**
     * Returns a time after which every idempotency key lapses that was used between this checkpoint and a state of the
     * source.
     */
    long lapsesAfter(LogReader.State state, long window) {
        return Math.min(lapse, state.now() - elapsed() + window - 1);
    }

    /** Returns a time by which all of those keys lapse. */
    long lapsesBy(LogReader.State state, long window) {
        return lapse == Long.MIN_VALUE ? Long.MAX_VALUE : Math.max(state.headTime() + window, lapse + 1 + elapsed());
    }

    private long elapsed() {
        return TimeUnit.NANOSECONDS.toMicros(System.nanoTime() - takenAt);
    }

    String format() {
        return sequence + " " + lapse;
    }
}
