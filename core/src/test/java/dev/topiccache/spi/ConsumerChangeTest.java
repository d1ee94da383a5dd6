package dev.topiccache.spi;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatNoException;

import dev.topiccache.spi.ConsumerTable.Change;
import dev.topiccache.spi.ConsumerTable.Pending;
import dev.topiccache.spi.ConsumerTable.Step;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.constraints.LongRange;
import org.jspecify.annotations.Nullable;

class ConsumerChangeTest {
    private static final long NOW = 1000;
    private static final long EXPIRY = 9000;
    private static final long LEASE = 7;
    private static final DeadLetterTable.Letter LETTER = new DeadLetterTable.Letter(
            0,
            "c",
            new LogReader.Row(1, "id", "t", 1, EXPIRY, new Body(null, new byte[0], null)),
            1,
            3,
            "failed",
            0,
            false);

    /** A step, the item as it is stored, and what the store must write for it. */
    record Scenario(
            Step step,
            @Nullable Pending stored,
            boolean originalIsStored,
            @Nullable Step effect) {}

    private static List<Scenario> scenarios(long item, long delay) {
        Pending held = new Pending(item, 1, NOW + 1, EXPIRY, LEASE, "");
        Pending lapsed = new Pending(item, 1, NOW, EXPIRY, LEASE, "");
        Pending another = new Pending(item, 2, NOW, EXPIRY, LEASE + 1, "");
        Pending wanted = new Pending(item, 2, delay, EXPIRY, 9, "late");
        Pending written = new Pending(item, 2, NOW + delay, EXPIRY, 9, "late");
        Pending dueAgain = new Pending(item, 3, NOW, item > 0 ? EXPIRY : Long.MAX_VALUE, 0, "");
        Step fetch = new Step(item, ConsumerTable.ABSENT, false, wanted, null);
        Step renew = new Step(item, LEASE, false, wanted, null);
        Step takeOver = new Step(item, LEASE, true, wanted, null);
        Step acknowledge = new Step(item, LEASE, false, null, null);
        Step giveUp = new Step(item, LEASE, false, null, LETTER);
        return List.of(
                new Scenario(fetch, null, true, new Step(item, ConsumerTable.ABSENT, false, written, null)),
                new Scenario(fetch, held, true, null),
                new Scenario(renew, held, false, new Step(item, LEASE, false, written, null)),
                new Scenario(renew, another, true, null),
                new Scenario(renew, null, true, null),
                new Scenario(takeOver, lapsed, true, new Step(item, LEASE, true, written, null)),
                new Scenario(takeOver, held, true, null),
                new Scenario(takeOver, another, true, null),
                new Scenario(acknowledge, lapsed, false, acknowledge),
                new Scenario(acknowledge, another, true, null),
                new Scenario(giveUp, held, true, giveUp),
                new Scenario(giveUp, held, false, new Step(item, LEASE, false, dueAgain, null)),
                new Scenario(giveUp, null, false, null));
    }

    @Provide
    Arbitrary<List<Scenario>> changes() {
        return Combinators.combine(
                        Arbitraries.longs().between(-20, 20).filter(item -> item != 0),
                        Arbitraries.longs().between(0, 50))
                .flatAs((item, delay) -> Arbitraries.of(scenarios(item, delay)))
                .list()
                .uniqueElements(scenario -> scenario.step.item())
                .ofMaxSize(8);
    }

    @Property(seed = "13", tries = 300)
    void theStepsThatApplyAreWrittenInOrderOnTheStoresClock(@ForAll("changes") List<Scenario> scenarios) {
        Map<Long, Scenario> byItem =
                scenarios.stream().collect(Collectors.toMap(scenario -> scenario.step.item(), scenario -> scenario));
        Change change =
                new Change("c", 1, null, scenarios.stream().map(Scenario::step).toList());

        List<Step> effects = change.effects(
                item -> Objects.requireNonNull(byItem.get(item)).stored,
                item -> Objects.requireNonNull(byItem.get(item)).originalIsStored,
                NOW);

        assertThat(effects)
                .isEqualTo(scenarios.stream()
                        .map(Scenario::effect)
                        .filter(Objects::nonNull)
                        .toList());
    }

    @Property(seed = "13")
    void aReplacementNeedsTheVersionBeforeItsOwnAndALetterThePresentSettings(
            @ForAll boolean replaces,
            @ForAll boolean addsLetter,
            @ForAll @LongRange(min = 3, max = 6) long storedVersion,
            @ForAll @LongRange(min = 1, max = 3) long storedSettings) {
        Change change = new Change(
                "c",
                2,
                replaces ? new ConsumerTable.Row("c", 5, "d", "p") : null,
                List.of(
                        new Step(1, LEASE, false, null, null),
                        new Step(2, LEASE, false, null, addsLetter ? LETTER : null)));

        if ((!replaces || storedVersion == 4) && (!addsLetter || storedSettings == 2)) {
            assertThatNoException().isThrownBy(() -> change.checkCurrent(storedVersion, storedSettings));
        } else {
            assertThatExceptionOfType(StoreException.class)
                    .isThrownBy(() -> change.checkCurrent(storedVersion, storedSettings))
                    .extracting(StoreException::kind)
                    .isEqualTo(StoreException.Kind.STALE);
        }
    }
}
