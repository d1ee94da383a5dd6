package dev.topiccache.internal.live;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * The ranges of sequences that may hold a message or a gap for one subscription, in order. The {@link Router} adds them
 * and the subscription reads them, skipping what lies between. There are at most 32: after that the last one grows, so
 * a slow subscriber costs no more memory. Thread-safe.
 */
final class UnreadRanges {
    private static final int MAX_RANGES = 32;

    /** The sequences in (after, through]. */
    record Range(long after, long through) {}

    private long[] bounds = new long[2];
    private int size;
    private boolean readSinceAdd;

    /**
     * Adds a range, and returns whether the reader must be woken. It need not be if it was woken for an earlier range
     * and has not called {@link #firstAfter} since.
     */
    synchronized boolean add(long after, long through) {
        boolean wake = readSinceAdd;
        readSinceAdd = false;
        if (size > 0 && (after <= bounds[size - 1] || size == 2 * MAX_RANGES)) {
            bounds[size - 1] = Math.max(bounds[size - 1], through);
            return wake;
        }
        if (size == bounds.length) {
            bounds = Arrays.copyOf(bounds, 2 * size);
        }
        bounds[size++] = after;
        bounds[size++] = through;
        return wake;
    }

    /** Replaces all ranges with one that covers the whole log up to a sequence. */
    synchronized void reset(long through) {
        size = 0;
        boolean unused = add(0, through);
    }

    /** Forgets the ranges that a reader has passed, and returns the first that it has not. */
    synchronized @Nullable Range firstAfter(long sequence) {
        readSinceAdd = true;
        int passed = 0;
        while (passed < size && bounds[passed + 1] <= sequence) {
            passed += 2;
        }
        size -= passed;
        System.arraycopy(bounds, passed, bounds, 0, size);
        return size == 0 ? null : new Range(bounds[0], bounds[1]);
    }
}
