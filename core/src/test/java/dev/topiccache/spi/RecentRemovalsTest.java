package dev.topiccache.spi;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class RecentRemovalsTest {
    private static final RecentRemovals NONE = new RecentRemovals("");

    private static String entry(long before, long version, boolean retraction, long... sequences) {
        List<LogReader.Key> removed = Arrays.stream(sequences)
                .mapToObj(sequence -> new LogReader.Key(sequence, "t", 0, 0, 0))
                .toList();
        return RecentRemovals.entry(before, version, removed, retraction);
    }

    @Test
    void itGivesOnlyTheStepsBetweenTwoVersions() {
        RecentRemovals removals = NONE.with(entry(0, 10, false, 1))
                .with(entry(10, 20, true, 9, 5, 6))
                .with(entry(20, 30, true, 100))
                .with(entry(30, 40, false, 7));

        RecentRemovals.Removed middle = removals.between(10, 30).orElseThrow();
        assertThat(middle.sequences(0, 1000)).containsExactly(5, 6, 9, 100);
        assertThat(middle.sequences(5, 99)).containsExactly(6, 9);
        assertThat(middle.allRetracted()).isTrue();
        assertThat(removals.between(10, 40).orElseThrow().allRetracted()).isFalse();
    }

    @Test
    void aStepThatLeftNoEntryLeavesItWithoutAnAnswer() {
        RecentRemovals removals = NONE.with(entry(0, 10, true, 1)).with(entry(20, 30, true, 2));

        assertThat(removals.between(0, 30)).isEmpty();
        assertThat(removals.between(20, 31)).isEmpty();
        assertThat(removals.between(30, 20)).isEmpty();
        assertThat(removals.between(25, 30)).isEmpty();
        assertThat(removals.between(20, 30)).isPresent();
    }

    @Test
    void whereverTheTextIsCutAnAnswerCoversAllThatWasRemoved() {
        Random random = new Random(1);
        RecentRemovals removals = NONE;
        long[][] steps = new long[200][];
        for (int step = 0; step < steps.length; step++) {
            steps[step] =
                    random.longs(1 + random.nextInt(12), 1, 3000).distinct().toArray();
            removals = removals.with(entry(step, step + 1, true, steps[step]));

            assertThat(removals.between(step, step + 1)).isPresent();
            for (int from = Math.max(0, step - 60); from <= step; from++) {
                long[] removed = Arrays.stream(steps, from, step + 1)
                        .flatMapToLong(LongStream::of)
                        .distinct()
                        .sorted()
                        .toArray();
                removals.between(from, step + 1).ifPresent(answer -> {
                    long[] touched = answer.sequences(0, 3000);
                    assertThat(Arrays.stream(removed).allMatch(gone -> Arrays.binarySearch(touched, gone) >= 0))
                            .isTrue();
                    assertThat(!answer.allRetracted() || touched.length == removed.length)
                            .isTrue();
                });
            }
        }
        assertThat(removals.between(0, steps.length)).isEmpty();
    }
}
