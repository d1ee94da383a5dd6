package dev.topiccache.testkit;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.topiccache.Retention;
import dev.topiccache.RetentionRule;
import dev.topiccache.TopicCache;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;

/** A function changes the retention once, and loses no other node's change. */
abstract class RetentionChangesContract extends Concern {
    private final FaultInjector faults = new FaultInjector();

    RetentionChangesContract(Supplier<Storage> newStorage) {
        super(newStorage);
    }

    @Test
    void rulesThatNodesAddAtOnceAreAllKept() {
        List<TopicCache> caches = List.of(node(), node(), node());

        concurrently(
                numbered("rule", 9),
                name -> caches.get(name.charAt(4) % 3)
                        .admin()
                        .updateRetention(retention -> retention.withRule(RetentionRule.matching(name))));

        assertEquals(
                numbered("rule", 9),
                caches.get(0).admin().retention().rules().stream()
                        .map(RetentionRule::pattern)
                        .sorted()
                        .toList());
    }

    @Test
    void aChangeThatWasOvertakenRunsAgainOnTheNewRetention() {
        TopicCache cache = node();
        TopicCache other = node();
        AtomicInteger runs = new AtomicInteger();

        Retention result = cache.admin().updateRetention(retention -> {
            if (runs.incrementAndGet() == 1) {
                other.admin().updateRetention(present -> present.withIdempotencyWindow(MINUTE));
            }
            return retention.withDefaultAge(HOUR);
        });

        assertEquals(Retention.defaults().withDefaultAge(HOUR).withIdempotencyWindow(MINUTE), result);
        assertEquals(result, other.admin().retention());
        assertEquals(2, runs.get());
    }

    @Test
    void aChangeWhoseAnswerWasLostIsAppliedOnce() {
        TopicCache other = node();
        TopicCache cache = nodes().open(faults::wrap, TopicCache.Builder::manualDueWork);
        faults.once(
                "SettingsTable.replace",
                step -> FaultInjector.lostAnswer().around(() -> {
                    step.call();
                    return other.admin().updateRetention(present -> present.withIdempotencyWindow(MINUTE));
                }));

        Retention result = cache.admin()
                .updateRetention(retention ->
                        retention.withDefaultAge(retention.defaultAge().plus(DAY)));

        assertEquals(Duration.ofDays(8), result.defaultAge());
        assertEquals(result.withIdempotencyWindow(MINUTE), other.admin().retention());
    }

    @Test
    @SuppressWarnings("NullAway")
    void aChangeThatFailsLeavesTheRetentionAlone() {
        TopicCache cache = node();
        IllegalStateException failure = new IllegalStateException();

        assertSame(
                failure,
                assertThrows(
                        IllegalStateException.class,
                        () -> cache.admin().updateRetention(retention -> {
                            throw failure;
                        })));
        assertRefused("the result of the change", () -> cache.admin().updateRetention(retention -> null));
        assertRefused("change", () -> cache.admin().updateRetention(null));

        assertEquals(Retention.defaults(), cache.admin().retention());
    }
}
