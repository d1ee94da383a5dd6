package dev.topiccache.internal.live;

import static org.assertj.core.api.Assertions.assertThat;

import dev.topiccache.internal.live.UnreadRanges.Range;
import java.util.BitSet;
import java.util.List;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.Example;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.Size;

class UnreadRangesTest {
    private final UnreadRanges ranges = new UnreadRanges();

    /** A range that begins some way past the last one, or within it; and how far the reader then goes on. */
    record Addition(int gap, int length, int read) {}

    @Provide
    Arbitrary<List<Addition>> additions() {
        return Combinators.combine(
                        Arbitraries.integers().between(-1, 3),
                        Arbitraries.integers().between(1, 4),
                        Arbitraries.of(0, 0, 1, 3, 9))
                .as(Addition::new)
                .list()
                .ofMaxSize(32);
    }

    @Property(seed = "1", tries = 200)
    void offersTheFirstRunOfSequencesThatWasAddedAndNotPassed(@ForAll("additions") List<Addition> additions) {
        UnreadRanges unread = new UnreadRanges();
        BitSet added = new BitSet();
        int end = 1;
        int reached = 0;
        for (Addition addition : additions) {
            int after = end + addition.gap();
            end = after + addition.length();
            boolean unused = unread.add(after, end);
            added.set(after + 1, end + 1);
            reached = Math.min(end - 1, reached + addition.read());

            int first = added.nextSetBit(reached + 1);
            assertThat(unread.firstAfter(reached))
                    .isEqualTo(new Range(added.previousClearBit(first), added.nextClearBit(first) - 1));
        }
        assertThat(unread.firstAfter(end)).isNull();
    }

    @Property(seed = "1", tries = 30)
    void keepsAtMost32RangesAndLosesNoSequence(@ForAll @IntRange(min = 32, max = 100) int count) {
        UnreadRanges unread = new UnreadRanges();
        for (int i = 0; i < count; i++) {
            boolean unused = unread.add(10L * i, 10L * i + 1);
        }

        for (int i = 0; i < 31; i++) {
            assertThat(unread.firstAfter(10L * i)).isEqualTo(new Range(10L * i, 10L * i + 1));
        }
        assertThat(unread.firstAfter(301)).isEqualTo(new Range(310, 10L * (count - 1) + 1));
    }

    @Property(seed = "1", tries = 50)
    void wakesTheReaderOnceAfterEachRead(@ForAll @Size(max = 20) List<Boolean> readsFirst) {
        UnreadRanges unread = new UnreadRanges();
        long end = 0;
        for (boolean reads : readsFirst) {
            if (reads) {
                unread.firstAfter(0);
            }
            end += 2;
            assertThat(unread.add(end - 1, end)).isEqualTo(reads);
        }
    }

    @Example
    void aResetCoversTheWholeLog() {
        boolean unused = ranges.add(20, 30);

        ranges.reset(25);

        assertThat(ranges.firstAfter(0)).isEqualTo(new Range(0, 25));
        assertThat(ranges.firstAfter(25)).isNull();
    }
}
