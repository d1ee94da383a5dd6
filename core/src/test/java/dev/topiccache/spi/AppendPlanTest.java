package dev.topiccache.spi;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.topiccache.Marker;
import dev.topiccache.spi.Appender.Batch;
import dev.topiccache.spi.Appender.Dropped;
import dev.topiccache.spi.Appender.Duplicate;
import dev.topiccache.spi.Appender.MirrorAdvance;
import dev.topiccache.spi.Appender.NewMessage;
import dev.topiccache.spi.Appender.Skipped;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import net.jqwik.api.Example;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.LongRange;
import net.jqwik.api.constraints.Size;
import org.jspecify.annotations.Nullable;

class AppendPlanTest {
    private static final long HOUR = 3_600_000_000L;
    private static final long NOW = 100 * HOUR;
    private static final long HEAD = 40;
    private static final long EPOCH = -7;
    private static final long VERSION = 3;
    private static final long WINDOW = 500;
    private static final long REMOVED_THROUGH = 20;
    private static final Duplicate ORIGINAL = new Duplicate("original", new Marker(EPOCH, 5, 6));

    /** What the store knows of a message, and why it must then be skipped. */
    enum Situation {
        NEW(false, false, false, null),
        REPEATED(false, false, true, ORIGINAL),
        FIRED(true, true, false, null),
        FIRED_AND_REPEATED(true, true, true, ORIGINAL),
        CANCELLED(true, false, false, Dropped.TAKEN),
        FIRED_BY_ANOTHER_NODE(true, false, true, Dropped.TAKEN);

        final boolean waited;
        final boolean rowIsThere;
        final boolean repeats;

        @SuppressWarnings("ImmutableEnumChecker") // Each reason is a record or an enum.
        final @Nullable Skipped reason;

        Situation(boolean waited, boolean rowIsThere, boolean repeats, @Nullable Skipped reason) {
            this.waited = waited;
            this.rowIsThere = rowIsThere;
            this.repeats = repeats;
            this.reason = reason;
        }
    }

    /** A message's id is its index among the situations. */
    private static final class KnownStore implements AppendPlan.Lookups<RuntimeException> {
        final List<Situation> situations;
        final List<NewMessage> messages;
        final List<NewMessage> takes = new ArrayList<>();

        KnownStore(List<Situation> situations) {
            this.situations = situations;
            this.messages = IntStream.range(0, situations.size())
                    .mapToObj(i -> message(i, 1000, Long.MAX_VALUE, situations.get(i).waited ? i + 1 : 0))
                    .toList();
        }

        Situation of(NewMessage message) {
            return situations.get(Integer.parseInt(message.id()));
        }

        @Override
        public String mirrorPosition(String name) {
            return name.equals("known") ? "here" : "";
        }

        @Override
        public boolean takeWaitingRow(NewMessage message) {
            takes.add(message);
            return of(message).rowIsThere;
        }

        @Override
        public Optional<Duplicate> original(NewMessage message) {
            return of(message).repeats ? Optional.of(ORIGINAL) : Optional.empty();
        }

        AppendPlan plan(long version, long doubtAfter, @Nullable MirrorAdvance mirror) {
            return AppendPlan.of(new Batch(version, messages, WINDOW, doubtAfter, mirror), state(NOW), false, this);
        }
    }

    private static NewMessage message(int index, long lifetime, long notAfter, long waitingPosition) {
        Body body = new Body(null, new byte[0], null);
        return new NewMessage(
                Integer.toString(index), "t", body, 0, lifetime, notAfter, null, null, waitingPosition, 0);
    }

    private static LogReader.State state(long headTime) {
        return new LogReader.State(HEAD, headTime, NOW, EPOCH, 1, REMOVED_THROUGH, 0, 0, VERSION);
    }

    private static AppendPlan planOf(Situation situation, long headTime, boolean mayHaveLostData) {
        KnownStore store = new KnownStore(List.of(situation));
        Batch batch = new Batch(VERSION, store.messages, WINDOW, Appender.NO_DOUBT, null);
        return AppendPlan.of(batch, state(headTime), mayHaveLostData, store);
    }

    @Property(seed = "1", tries = 200)
    void eachMessageIsSkippedForItsFirstReasonAndTheRestFollowTheHead(
            @ForAll @Size(max = 12) List<Situation> situations, @ForAll boolean removedSinceTheAttempt) {
        KnownStore store = new KnownStore(situations);
        Map<Integer, Skipped> skipped = new HashMap<>();
        List<NewMessage> kept = new ArrayList<>();
        for (int i = 0; i < situations.size(); i++) {
            Skipped reason = situations.get(i).reason;
            if (reason != null || removedSinceTheAttempt) {
                skipped.put(i, reason != null ? reason : Dropped.IN_DOUBT);
            } else {
                kept.add(store.messages.get(i));
            }
        }

        AppendPlan plan = store.plan(VERSION, removedSinceTheAttempt ? REMOVED_THROUGH - 1 : REMOVED_THROUGH, null);

        assertThat(plan.result()).isEqualTo(new Appender.Appended(HEAD, NOW, EPOCH, skipped));
        assertThat(plan.messages()).isEqualTo(kept);
        assertThat(List.of(plan.sequence(0), plan.sequence(5))).containsExactly(41L, 46L);
        assertThat(plan.withoutSkipped(situations))
                .isEqualTo(kept.stream().map(store::of).toList());
        assertThat(plan.withoutSkipped(List.of())).isEmpty();
        assertThat(store.takes)
                .isEqualTo(store.messages.stream()
                        .filter(message -> store.of(message).waited)
                        .toList());
    }

    @Example
    void aBatchThatOnlyAsksForRepeatsAppendsNothingThoughNothingWasEverRemoved() {
        KnownStore store = new KnownStore(List.of(Situation.NEW, Situation.REPEATED));
        Batch batch = new Batch(VERSION, store.messages, WINDOW, Appender.ONLY_REPEATS, null);

        AppendPlan plan =
                AppendPlan.of(batch, new LogReader.State(HEAD, NOW, NOW, EPOCH, 0, 0, 0, 0, VERSION), true, store);

        assertThat(plan.result())
                .isEqualTo(new Appender.Appended(HEAD, NOW, EPOCH, Map.of(0, Dropped.IN_DOUBT, 1, ORIGINAL)));
    }

    @Example
    void aStaleBatchTakesNoWaitingRow() {
        KnownStore store = new KnownStore(List.of(Situation.FIRED));
        List<Runnable> stale = List.of(
                () -> store.plan(VERSION - 1, Appender.NO_DOUBT, null),
                () -> store.plan(VERSION, Appender.NO_DOUBT, new MirrorAdvance("known", "", "next")),
                () -> store.plan(VERSION, Appender.NO_DOUBT, new MirrorAdvance("new", "here", "next")));

        for (Runnable attempt : stale) {
            assertThatThrownBy(attempt::run)
                    .isInstanceOfSatisfying(
                            StoreException.class, e -> assertThat(e.kind()).isEqualTo(StoreException.Kind.STALE));
        }

        assertThat(store.takes).isEmpty();
        assertThat(store.plan(VERSION, Appender.NO_DOUBT, new MirrorAdvance("known", "here", "next"))
                        .messages())
                .isEqualTo(store.messages);
    }

    @Property(seed = "1", tries = 200)
    void timeStandsStillForAStepBackOfUpToAnHourButLifetimesFollowTheClock(
            @ForAll @LongRange(min = -HOUR, max = HOUR) long stepBack) {
        AppendPlan plan = planOf(Situation.NEW, NOW + stepBack, false);

        assertThat(plan.time()).isEqualTo(stepBack > 0 ? NOW + stepBack : NOW);
        assertThat(plan.newEpoch()).isEmpty();
        assertThat(plan.keysLapseAt()).isEqualTo(NOW + WINDOW);
        assertThat(plan.expiresAt(message(0, 1000, NOW + 1001, 0))).isEqualTo(NOW + 1000);
        assertThat(plan.expiresAt(message(0, 1000, NOW + 999, 0))).isEqualTo(NOW + 999);
    }

    @Property(seed = "1", tries = 50)
    void aLongerStepBackOpensAnEpochThatShowsIt(
            @ForAll @LongRange(min = HOUR + 1, max = 1000 * HOUR) long stepBack, @ForAll boolean mayHaveLostData) {
        AppendPlan plan = planOf(Situation.NEW, NOW + stepBack, mayHaveLostData);

        LogReader.Epoch epoch = plan.newEpoch().orElseThrow();
        assertThat(epoch.firstSequence()).isEqualTo(HEAD + 1);
        assertThat(LogTime.mayFallAt(epoch)).isTrue();
        assertThat(plan.result()).isEqualTo(new Appender.Appended(HEAD, NOW, epoch.id(), Map.of()));
        assertThat(planOf(Situation.REPEATED, NOW + stepBack, mayHaveLostData).newEpoch())
                .isEmpty();
    }

    @Example
    void aStoreThatMayHaveLostDataOpensAnEpochWithItsFirstMessage() {
        AppendPlan plan = planOf(Situation.NEW, NOW, true);

        assertThat(plan.newEpoch()).contains(new LogReader.Epoch(plan.result().epoch(), HEAD + 1));
        assertThat(planOf(Situation.CANCELLED, NOW, true).newEpoch()).isEmpty();
    }
}
