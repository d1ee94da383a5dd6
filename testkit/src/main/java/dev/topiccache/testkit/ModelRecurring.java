package dev.topiccache.testkit;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.topiccache.Draft;
import dev.topiccache.Recurrence;
import dev.topiccache.RecurringSchedule;
import dev.topiccache.TopicCache;
import dev.topiccache.Topics;
import dev.topiccache.spi.MessageStore;
import dev.topiccache.spi.RecurringTable;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/** The model's one recurring schedule, and what it adds to the expected log. */
final class ModelRecurring {
    private static final String NAME = "r";
    private static final Duration SMALL_STEP = Duration.ofHours(1);
    private static final Duration BETWEEN_CHECKS = Duration.ofHours(1);

    private record Expected(Draft draft, Duration interval, Instant nextAt) {
        boolean isTooFarAhead(Instant now) {
            return nextAt.isAfter(now.plus(SMALL_STEP).plus(interval));
        }
    }

    private final TestClock clock;
    private final ExpectedLog log;
    /** When each open node last did its due work. */
    private final Map<TopicCache, Instant> lastRuns = new HashMap<>();
    /** When each open node last checked whether the next time is too far ahead. */
    private final Map<TopicCache, Instant> lastChecks = new HashMap<>();

    private @Nullable Expected expected;
    private volatile String lastId = "";

    ModelRecurring(TestClock clock, ExpectedLog log) {
        this.clock = clock;
        this.log = log;
    }

    /** Wraps a store to learn each occurrence's id, which is random, and may be swept before anyone can read it. */
    MessageStore watching(MessageStore store) {
        Optional<RecurringTable> table = store.recurring()
                .map(real -> forwarding(RecurringTable.class, real, (method, arguments) -> {
                    if (method.equals("advance")) {
                        ((List<?>) arguments[1])
                                .forEach(step -> ((RecurringTable.Step) step)
                                        .occurrence()
                                        .ifPresent(row -> lastId = row.content().id()));
                    }
                    return Optional.empty();
                }));
        return forwarding(
                MessageStore.class,
                store,
                (method, arguments) -> method.equals("recurring") ? Optional.of(table) : Optional.empty());
    }

    /** Forwards the calls to which {@code answers} has none. */
    private static <T> T forwarding(Class<T> role, T real, BiFunction<String, Object[], Optional<Object>> answers) {
        return role.cast(Proxy.newProxyInstance(
                role.getClassLoader(), new Class<?>[] {role}, (self, method, arguments) -> {
                    Optional<Object> answer = answers.apply(method.getName(), arguments);
                    try {
                        return answer.isPresent() ? answer.get() : method.invoke(real, arguments);
                    } catch (InvocationTargetException e) {
                        throw Objects.requireNonNullElse(e.getCause(), e);
                    }
                }));
    }

    void repeat(TopicCache cache, Draft draft, Duration interval) {
        Instant now = clock.instant();
        Instant nextAt = Optional.ofNullable(expected)
                .filter(old -> !old.nextAt.isAfter(now) || (old.interval.equals(interval) && !old.isTooFarAhead(now)))
                .map(Expected::nextAt)
                .orElse(now.plus(interval));
        expected = new Expected(draft, interval, nextAt);
        assertEquals(
                nextAt,
                cache.schedules()
                        .repeat(NAME, draft, Recurrence.every(interval))
                        .nextAt());
    }

    void stop(TopicCache cache) {
        assertEquals(expected != null, cache.schedules().stop(NAME));
        expected = null;
    }

    void purged(Topics topics) {
        if (expected != null && topics.matches(expected.draft.topic())) {
            expected = null;
        }
    }

    /** Runs a node's due work, in the model and for real, with the occurrence that is due. */
    void around(TopicCache cache, Runnable dueWork) {
        Instant now = clock.instant();
        boolean checks = checksNextTime(cache, now);
        Expected old = expected;
        if (old == null || old.nextAt.isAfter(now)) {
            if (old != null && checks && old.isTooFarAhead(now)) {
                expected = new Expected(old.draft, old.interval, now.plus(old.interval));
            }
            dueWork.run();
            return;
        }
        long runs = Duration.between(old.nextAt, now).dividedBy(old.interval) + 1;
        expected = new Expected(old.draft, old.interval, old.nextAt.plus(old.interval.multipliedBy(runs)));
        Draft occurrence = old.draft.withHeader(Recurrence.DUE_HEADER, old.nextAt.toString());
        log.schedule(occurrence, old.nextAt);
        dueWork.run();
        log.entries.stream().filter(entry -> entry.id.equals(occurrence.id())).forEach(entry -> entry.id = lastId);
    }

    /** A node checks at its first run, after a step back that it sees, and once an hour. */
    private boolean checksNextTime(TopicCache cache, Instant now) {
        Instant lastRun = lastRuns.put(cache, now);
        boolean checks = lastRun == null
                || lastRun.isAfter(now.plus(SMALL_STEP))
                || !now.isBefore(lastChecks.getOrDefault(cache, now).plus(BETWEEN_CHECKS));
        if (checks) {
            lastChecks.put(cache, now);
        }
        return checks;
    }

    /** Checks the list, and returns its length. */
    int check(TopicCache cache) {
        List<Instant> times =
                Optional.ofNullable(expected).map(Expected::nextAt).stream().toList();
        assertEquals(
                times,
                cache.schedules().listRecurring(10, null).items().stream()
                        .map(RecurringSchedule::nextAt)
                        .toList());
        return times.size();
    }
}
