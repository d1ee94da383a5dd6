package dev.topiccache.internal.read;

import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/**
 * The sequences of each topic's newest message up to a head: 8 bytes a topic, and no name. Immutable.
 *
 * <p>The pick of a compacted topic is a <em>value</em>. If a value goes before it is read, the reader has missed
 * nothing: either a newer one follows, or the store has none either.
 */
final class Picks {
    // Rising. Each is a sequence times two, plus one for a value.
    private final long[] coded;
    private final long through;
    private final boolean lacksValue;

    private Picks(long[] coded, long through, boolean lacksValue) {
        this.coded = coded;
        this.through = through;
        this.lacksValue = lacksValue;
    }

    /** Returns the head as of which they were picked. */
    long through() {
        return through;
    }

    /** Tells whether a compacted topic had no message up to the head, so that its value may just have been replaced. */
    boolean lacksValue() {
        return lacksValue;
    }

    /** Returns the first picks of a range. */
    long[] within(long after, long last, int limit) {
        int from = indexAfter(after);
        int count = Math.max(0, Math.min(limit, indexAfter(last) - from));
        return IntStream.range(from, from + count)
                .mapToLong(index -> coded[index] >> 1)
                .toArray();
    }

    boolean isValue(long sequence) {
        return Arrays.binarySearch(coded, 2 * sequence + 1) >= 0;
    }

    /** Returns the picks of a range that a page, which was read for them, does not have. */
    long[] missingFrom(List<LogEntry> page, long after, long last) {
        long[] read = page.stream().mapToLong(LogEntry::sequence).toArray();
        return Arrays.stream(within(after, last, Integer.MAX_VALUE))
                .filter(sequence -> Arrays.binarySearch(read, sequence) < 0)
                .toArray();
    }

    private int indexAfter(long sequence) {
        int found = Arrays.binarySearch(coded, 2 * Math.min(sequence, through) + 1);
        return found >= 0 ? found + 1 : -found - 1;
    }

    /** Collects picks in any order. */
    static final class Builder {
        private final LongStream.Builder coded = LongStream.builder();
        private boolean lacksValue;

        void add(long sequence, boolean isValue) {
            coded.add(2 * sequence + (isValue ? 1 : 0));
        }

        void lackValue() {
            lacksValue = true;
        }

        Picks build(long through) {
            long[] sorted = coded.build().toArray();
            Arrays.sort(sorted);
            return new Picks(sorted, through, lacksValue);
        }
    }
}
