package dev.topiccache.spi;

import static org.assertj.core.api.Assertions.assertThat;

import dev.topiccache.CancelResult;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;

class ScheduleChangeTest {
    private static final long NOW = 1000;

    /** Every situation that a row can be in. */
    enum Situation {
        WAITING(500, 0, false, false),
        UNSCHEDULED(WaitingTable.AT_ONCE, 0, false, false),
        UNSCHEDULED_AND_SET_ASIDE(WaitingTable.AT_ONCE, 0, true, false),
        RUNNING(500, 7, false, false),
        RUNNING_AND_MARKED(500, 7, false, true),
        LAPSED(500, 7, false, false),
        LAPSED_AND_MARKED(500, 7, false, true),
        SET_ASIDE(500, 0, true, false),
        SET_ASIDE_AND_MARKED(500, 0, true, true);

        private final long dueAt;
        private final long claim;
        private final boolean setAside;
        private final boolean marked;

        Situation(long dueAt, long claim, boolean setAside, boolean marked) {
            this.dueAt = dueAt;
            this.claim = claim;
            this.setAside = setAside;
            this.marked = marked;
        }

        /** A lease has lapsed at the very time that it ends, and no other row's time matters. */
        SampleRow row(long distance) {
            long availableAt = switch (this) {
                case RUNNING, RUNNING_AND_MARKED -> NOW + 1 + Math.abs(distance);
                case LAPSED, LAPSED_AND_MARKED -> NOW - Math.abs(distance);
                default -> NOW + distance;
            };
            return new SampleRow(this, dueAt, availableAt, claim, setAside, marked);
        }
    }

    record SampleRow(
            Situation situation, long dueAt, long availableAt, long claim, boolean isSetAside, boolean isMarked)
            implements ScheduleChange.Candidate {}

    @Provide
    Arbitrary<SampleRow> row() {
        return Combinators.combine(
                        Arbitraries.of(Situation.class), Arbitraries.longs().between(-2, 2))
                .as(Situation::row);
    }

    @Provide
    Arbitrary<List<SampleRow>> rows() {
        return row().list().ofMaxSize(4);
    }

    private static List<SampleRow> those(List<SampleRow> rows, Set<Situation> situations) {
        return rows.stream().filter(row -> situations.contains(row.situation)).toList();
    }

    @Property(seed = "13", tries = 300)
    void aReplacementDeletesWhatWaitsAndMarksWhatIsClaimedOrSetAside(@ForAll("rows") List<SampleRow> rows) {
        ScheduleChange<SampleRow> change = ScheduleChange.replace(rows);

        assertThat(change.deleted()).isEqualTo(those(rows, EnumSet.of(Situation.WAITING)));
        assertThat(change.marked())
                .isEqualTo(those(rows, EnumSet.of(Situation.RUNNING, Situation.LAPSED, Situation.SET_ASIDE)));
        assertThat(change.revived()).isEmpty();
    }

    @Property(seed = "13", tries = 300)
    void aCancellationSparesOnlyWhatRunsOrIsAboutToEnterTheLog(@ForAll("rows") List<SampleRow> rows) {
        List<SampleRow> cancellable = those(
                rows,
                EnumSet.complementOf(
                        EnumSet.of(Situation.UNSCHEDULED, Situation.RUNNING, Situation.RUNNING_AND_MARKED)));

        ScheduleChange<SampleRow> change = ScheduleChange.cancel(rows, NOW);

        assertThat(change.deleted()).isEqualTo(cancellable);
        assertThat(change.marked()).isEmpty();
        assertThat(change.revived()).isEmpty();
        assertThat(change.cancelResult())
                .isEqualTo(
                        rows.isEmpty()
                                ? CancelResult.NOT_FOUND
                                : cancellable.isEmpty() ? CancelResult.TOO_LATE : CancelResult.CANCELLED);
    }

    @Property(seed = "13", tries = 300)
    void aRetryRevivesASetAsideRowUnlessAnotherHasTakenItsPlace(@ForAll("row") SampleRow row, @ForAll boolean taken) {
        List<SampleRow> unmarked =
                those(List.of(row), EnumSet.of(Situation.SET_ASIDE, Situation.UNSCHEDULED_AND_SET_ASIDE));
        List<SampleRow> marked = those(List.of(row), EnumSet.of(Situation.SET_ASIDE_AND_MARKED));

        ScheduleChange<SampleRow> change = ScheduleChange.retry(row, taken);

        assertThat(change.revived()).isEqualTo(taken ? List.of() : unmarked);
        assertThat(change.deleted()).isEqualTo(taken && marked.isEmpty() ? unmarked : marked);
        assertThat(change.marked()).isEmpty();
    }
}
