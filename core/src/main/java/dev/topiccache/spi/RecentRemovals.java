package dev.topiccache.spi;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.StringJoiner;
import java.util.stream.IntStream;

/**
 * Where the last few removals took their messages from, so that a node can correct its buffer without reading all of it
 * again. A store keeps this as one short text. Each removal puts its {@link #entry} in front, and cuts the text to
 * {@link #MAX_LENGTH}. Immutable.
 *
 * <p>An entry names the removal version before it and after it. So a step that left no entry, as a node of format 1 does
 * not, shows as a break, and {@link #between} then has no answer.
 */
public final class RecentRemovals {
    /** The most characters to keep. It leaves a row on one page of any database. */
    public static final int MAX_LENGTH = 1600;

    private static final int MAX_RANGES = 8;
    private static final int RADIX = Character.MAX_RADIX;
    private static final String RETRACTED = "=";
    private static final String WITHIN = "~";

    private final String text;

    /**
     * Takes what a store has read.
     *
     * @param text the entries, newest first; empty if none is known
     */
    public RecentRemovals(String text) {
        this.text = text;
    }

    /**
     * {@return the text for one removal}
     *
     * @param before {@link LogReader.State#removals()} before it
     * @param version the same after it
     * @param removed its messages, at least one
     * @param retraction whether it left all watermarks alone
     */
    public static String entry(long before, long version, List<LogReader.Key> removed, boolean retraction) {
        long[] sorted =
                removed.stream().mapToLong(LogReader.Key::sequence).sorted().toArray();
        // The ranges part at the widest holes.
        int[] starts = IntStream.concat(
                        IntStream.of(0, sorted.length),
                        IntStream.range(1, sorted.length)
                                .filter(i -> sorted[i] - sorted[i - 1] > 1)
                                .boxed()
                                .sorted(Comparator.comparingLong(i -> sorted[i - 1] - sorted[i]))
                                .limit(MAX_RANGES - 1)
                                .mapToInt(Integer::intValue))
                .sorted()
                .toArray();
        StringJoiner ranges = new StringJoiner(" ");
        long covered = 0;
        for (int i = 1; i < starts.length; i++) {
            long first = sorted[starts[i - 1]];
            long count = sorted[starts[i] - 1] - first + 1;
            ranges.add(Long.toString(first, RADIX)).add(Long.toString(count, RADIX));
            covered += count;
        }
        String kind = retraction && covered == sorted.length ? RETRACTED : WITHIN;
        return String.join(" ", kind, Long.toString(before, RADIX), Long.toString(version, RADIX), ranges + ";");
    }

    /**
     * {@return these removals and a later one}
     *
     * @param entry what {@link #entry} gave for it
     */
    public RecentRemovals with(String entry) {
        String longer = entry + text;
        return new RecentRemovals(longer.substring(0, Math.min(longer.length(), MAX_LENGTH)));
    }

    /**
     * {@return what was removed after one version and up to another, unless some of those steps are not known}
     *
     * @param afterVersion the earlier version
     * @param throughVersion the later one
     */
    public Optional<Removed> between(long afterVersion, long throughVersion) {
        List<long[]> ranges = new ArrayList<>();
        boolean retracted = true;
        long version = throughVersion;
        String[] entries = text.split(";", -1);
        // What follows the last semicolon was cut off.
        for (int i = 0; i < entries.length - 1 && version > afterVersion; i++) {
            String[] words = entries[i].split(" ");
            long[] numbers = Arrays.stream(words, 1, words.length)
                    .mapToLong(word -> Long.parseLong(word, RADIX))
                    .toArray();
            if (numbers[1] == version) {
                version = numbers[0];
                retracted &= words[0].equals(RETRACTED);
                for (int at = 2; at < numbers.length; at += 2) {
                    ranges.add(new long[] {numbers[at], numbers[at] + numbers[at + 1] - 1});
                }
            }
        }
        return version == afterVersion ? Optional.of(new Removed(ranges, retracted)) : Optional.empty();
    }

    /** The places that some removals have touched. Immutable. */
    public static final class Removed {
        private final List<long[]> ranges;
        private final boolean retracted;

        private Removed(List<long[]> ranges, boolean retracted) {
            this.ranges = ranges;
            this.retracted = retracted;
        }

        /** {@return whether all of the {@link #sequences} were removed, and no watermark was raised} */
        public boolean allRetracted() {
            return retracted;
        }

        /**
         * {@return the sequences of a range that may have been removed, rising}
         *
         * @param after the sequence before the range
         * @param through its last sequence, fewer than 2^31 later
         */
        public long[] sequences(long after, long through) {
            BitSet touched = new BitSet();
            for (long[] range : ranges) {
                long first = Math.max(range[0], after + 1);
                long last = Math.min(range[1], through);
                if (first <= last) {
                    touched.set((int) (first - after - 1), (int) (last - after));
                }
            }
            return touched.stream().mapToLong(offset -> after + 1 + offset).toArray();
        }
    }
}
