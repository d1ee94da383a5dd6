package dev.topiccache.testing.roles;

import dev.topiccache.spi.MessageStore;
import dev.topiccache.testkit.Storage;
import dev.topiccache.testkit.TestClock;
import java.time.Clock;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;

/**
 * Calls each role of a store directly, with generated input, and makes the same calls on a memory store with the same
 * clock. Every result, every kind of failure and the contents at the end must be the same. This is what keeps a rule
 * that a store repeats in SQL, such as PostgreSQL's append procedure, equal to the one in Java. Waiting rows'
 * positions and letters' ids are compared as they are, since every store counts them from one.
 *
 * <p>A failure shows the fewest calls that were found to cause it. For a longer search, set the system property
 * {@code topiccache.roleRuns} to a number of runs for each test. {@code topiccache.roleShrinks} bounds the
 * runs that are spent on shortening a failure.
 */
public abstract class RolesSuite {
    private static final int RUNS = Integer.getInteger("topiccache.roleRuns", 1);
    private static final int MAX_SHRINKING_RUNS = Integer.getInteger("topiccache.roleShrinks", 120);

    /** Storage that holds nothing yet. */
    protected abstract Storage newStorage();

    /** A new memory store. This module cannot make one, as the memory store's own tests depend on it. */
    protected abstract MessageStore newMemoryStore(Clock clock);

    @Test
    final void appendsAsTheMemoryStoreDoes() {
        compare(1000, 900, Map.of(Role.APPENDER, 10, Role.CLOCK, 3, Role.WAITING, 4, Role.CLAIMS, 2, Role.REMOVALS, 2));
    }

    @Test
    final void readsAndRemovesAsTheMemoryStoreDoes() {
        compare(2000, 500, Map.of(Role.APPENDER, 4, Role.CLOCK, 2, Role.LOG, 8, Role.CATALOG, 4, Role.REMOVALS, 4));
    }

    @Test
    final void keepsWaitingRowsAsTheMemoryStoreDoes() {
        compare(3000, 700, Map.of(Role.APPENDER, 2, Role.CLOCK, 2, Role.WAITING, 12, Role.CLAIMS, 4));
    }

    @Test
    final void keepsConsumersAsTheMemoryStoreDoes() {
        compare(
                4000,
                700,
                Map.of(Role.APPENDER, 1, Role.CLOCK, 1, Role.REMOVALS, 1, Role.CONSUMERS, 12, Role.LETTERS, 5));
    }

    @Test
    final void sweepsErasesAndMergesEpochsAsTheMemoryStoreDoes() {
        compare(
                6000,
                500,
                Map.of(
                        Role.APPENDER,
                        5,
                        Role.CLOCK,
                        5,
                        Role.LOG,
                        1,
                        Role.CATALOG,
                        3,
                        Role.REMOVALS,
                        2,
                        Role.SWEEPS,
                        5,
                        Role.ERASURE,
                        4,
                        Role.EPOCHS,
                        2));
    }

    @Test
    final void keepsRecurringSchedulesAndConsumersUseAsTheMemoryStoreDoes() {
        compare(
                7000,
                400,
                Map.of(
                        Role.CLOCK,
                        1,
                        Role.WAITING,
                        3,
                        Role.CLAIMS,
                        1,
                        Role.RECURRING,
                        6,
                        Role.CONSUMERS,
                        3,
                        Role.ACTIVITY,
                        5));
    }

    @Test
    final void doesEverythingTogetherAsTheMemoryStoreDoes() {
        compare(5000, 700, Arrays.stream(Role.values()).collect(Collectors.toMap(role -> role, role -> 1)));
    }

    /** A call to be. Its arguments are drawn when its turn comes, so it still fits once earlier calls are left out. */
    private record Planned(Function<Inputs, StoreCall> maker, long seed) {}

    private void compare(long firstSeed, int calls, Map<Role, Integer> weights) {
        List<Role> roles = new TreeMap<>(weights)
                .entrySet().stream()
                        .flatMap(weight -> Collections.nCopies(weight.getValue(), weight.getKey()).stream())
                        .toList();
        for (long seed = firstSeed; seed < firstSeed + RUNS; seed++) {
            Random random = new Random(seed);
            List<Planned> plan = new ArrayList<>();
            for (int i = 0; i < calls; i++) {
                Role role = roles.get(random.nextInt(roles.size()));
                plan.add(new Planned(i == calls * 2 / 3 ? TransferCalls::move : role::call, random.nextLong()));
                if (i % 25 == 24) {
                    plan.add(new Planned(TransferCalls::readEverything, 0));
                }
            }
            plan.add(new Planned(TransferCalls::readEverything, 0));
            Optional<Difference> found = run(plan);
            if (found.isPresent()) {
                throw new AssertionError("With seed " + seed + ":\n" + shrink(plan, found.get()));
            }
        }
    }

    /** The calls that were made, and what the last of them gave. */
    private record Difference(List<String> calls, String expected, String actual) {
        @Override
        public String toString() {
            int same = Arrays.mismatch(expected.toCharArray(), actual.toCharArray());
            int from = expected.lastIndexOf('\n', same - 1) + 1;
            return calls.get(calls.size() - 1) + "\nThe memory store gave:\n" + firstLines(expected.substring(from))
                    + "\nThe store under test gave:\n" + firstLines(actual.substring(from)) + "\nAll the calls:\n"
                    + String.join("\n", calls);
        }

        private static String firstLines(String text) {
            return text.lines().limit(2).collect(Collectors.joining("\n"));
        }
    }

    private Optional<Difference> run(List<Planned> plan) {
        TestClock clock = new TestClock(Instant.parse("2026-01-01T00:00:00Z"));
        try (ComparedStore expected = new ComparedStore(() -> this::newMemoryStore, clock);
                ComparedStore actual = new ComparedStore(this::newStorage, clock)) {
            List<String> calls = new ArrayList<>();
            for (Planned planned : plan) {
                StoreCall call = planned.maker().apply(new Inputs(new Random(planned.seed()), expected.store(), clock));
                calls.add(call.name() + expected.describe(call.arguments()));
                String wanted = expected.outcomeOf(call);
                String given = actual.outcomeOf(call);
                if (!given.equals(wanted)) {
                    return Optional.of(new Difference(calls, wanted, given));
                }
            }
            return Optional.empty();
        }
    }

    /** Leaves out ever shorter stretches of the plan, for as long as the stores still differ. */
    private Difference shrink(List<Planned> whole, Difference first) {
        Difference shortest = first;
        List<Planned> plan = whole.subList(0, first.calls().size());
        int runs = 0;
        for (int stretch = plan.size() / 2; stretch > 0; stretch /= 2) {
            for (int from = 0; from + stretch < plan.size() && runs++ < MAX_SHRINKING_RUNS; ) {
                List<Planned> shorter = new ArrayList<>(plan);
                shorter.subList(from, from + stretch).clear();
                Optional<Difference> found = run(shorter);
                if (found.isPresent()) {
                    shortest = found.get();
                    plan = shorter.subList(0, shortest.calls().size());
                } else {
                    from += stretch;
                }
            }
        }
        return shortest;
    }
}
