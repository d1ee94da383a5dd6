package dev.topiccache.internal.live;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * The stretches of the log that hold something for one subscription, in order. What lies between them is known to hold
 * nothing for it. When there are too many the last one grows instead, so a slow subscriber costs no more memory.
 */
final class UnreadRanges {
    private static final int MAX_RANGES = 32;

    /** The sequences in (after, through]. */
    record Range(long after, long through) {}

    private long[] bounds = new long[2];
    private int size;
    private boolean looked;

    /** Adds a range, and returns whether the reader must be woken, which it need not be twice between two looks. */
    synchronized boolean add(long after, long through) {
        boolean wake = looked;
        looked = false;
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

    /** Forgets all ranges, and wants everything up to a sequence. */
    synchronized void reset(long through) {
        size = 0;
        boolean unused = add(0, through);
    }

    /** Forgets the ranges that a reader has passed, and returns the first that it has not. */
    synchronized @Nullable Range firstAfter(long sequence) {
        looked = true;
        int passed = 0;
        while (passed < size && bounds[passed + 1] <= sequence) {
            passed += 2;
        }
        size -= passed;
        System.arraycopy(bounds, passed, bounds, 0, size);
        return size == 0 ? null : new Range(bounds[0], bounds[1]);
    }
}
