package dev.topiccache.testkit;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.topiccache.ConsumerOptions;
import dev.topiccache.Delivery;
import dev.topiccache.Health;
import dev.topiccache.TopicCache;
import dev.topiccache.spi.MessageStore;
import java.io.IOException;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeoutException;
import java.util.function.Supplier;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Managed handlers that fail or hang: the timeout, the listener and health. */
abstract class HandlerFailuresContract extends ConsumerConcern {
    private static final ConsumerOptions TIMED =
            DEFAULTS.withAckWait(HOUR).withHandlerTimeout(MINUTE).withBackoff(SECOND, SECOND);

    private final List<Delivery> handled = new CopyOnWriteArrayList<>();
    private final List<Throwable> failures = new CopyOnWriteArrayList<>();

    HandlerFailuresContract(Supplier<Storage> newStorage) {
        super(newStorage);
    }

    @Test
    void aTimeoutInterruptsTheHandlerAndCountsAsAnAttempt() {
        TopicCache cache = unpollingNode();
        Gate never = gate();
        publish(cache, "t", "a");
        open(cache, TIMED.withMaxDeliveries(2))
                .onFailure((delivery, failure) -> failures.add(failure))
                .handle(1, delivery -> never.pass());
        for (int attempt = 1; attempt <= 2; attempt++) {
            never.awaitArrivals(attempt);
            clock.advance(MINUTE);
            cache.admin().runDueWork();
            assertEquals(attempt, failures.size());
            clock.advance(SECOND);
            // This wakes the worker without waiting for its handler.
            cache.consumers().resume("c");
        }
        assertEquals(List.of("a#2 its handler timed out after PT1M"), describeLetters(cache));
        assertInstanceOf(TimeoutException.class, failures.get(0));
        assertTrue(Arrays.toString(failures.get(0).getStackTrace()).contains("Gate.pass"));
    }

    @Test
    @Tag(CORE_THREADS)
    void aTimeoutNeedsNoMoveOfTheStoresClockAndALateReturnIsNoSuccess() {
        TopicCache cache = unpollingNode();
        Gate never = gate();
        publish(cache, "t", "a");
        open(cache, DEFAULTS.withHandlerTimeout(Duration.ofMillis(50)).withMaxDeliveries(1))
                .handle(1, delivery -> {
                    try {
                        never.pass();
                    } catch (InterruptedException e) {
                        handled.add(delivery);
                    }
                });
        Await.equal(List.of("a#1 its handler timed out after PT0.05S"), () -> describeLetters(cache));
        Await.equal(1, handled::size);
    }

    @Test
    void aHandlerThatIgnoresItsInterruptLosesTheMessageKeepsItsSlotAndShowsInHealth() {
        TopicCache cache = node();
        CompletableFuture<Boolean> release = new CompletableFuture<>();
        publish(cache, "t", "a", "b");
        open(cache, TIMED.withBackoff(Duration.ZERO, Duration.ZERO)).handle(1, delivery -> {
            handled.add(delivery);
            release.join();
        });
        try {
            Await.equal(1, handled::size);
            clock.advance(MINUTE);
            MessageStore store = nodes().store();
            Await.until(
                    "the retry", () -> store.consumers().find("c").orElseThrow().nextAvailable() <= store.now());
            assertEquals(List.of("a#2"), describe(open(node()).fetch(1, Duration.ZERO)));
            assertTrue(cache.admin().health().healthy());

            clock.advance(MINUTE);
            assertFalse(cache.admin().health().healthy());
            assertEquals(1, handled.size());
        } finally {
            release.complete(true);
        }
        Await.equal(List.of("a#1", "b#1"), () -> describe(handled));
        assertTrue(cache.admin().health().healthy());
    }

    @Test
    @Tag(CORE_THREADS)
    void withNoTimeoutALongHandlerShowsInHealthAndRunsOn() {
        TopicCache cache = node();
        Gate gate = gate();
        publish(cache, "t", "a");
        open(cache, DEFAULTS.withAckWait(HOUR)).handle(2, delivery -> gate.pass());
        gate.awaitArrivals(1);
        assertEquals(Map.of(), cache.admin().health().longRunningHandlers());

        clock.advance(MINUTE.multipliedBy(10));
        Health health = cache.admin().health();
        assertEquals(Map.of("c", MINUTE.multipliedBy(10)), health.longRunningHandlers());
        assertTrue(health.healthy());

        gate.open();
        cache.admin().runDueWork();
        assertInfo(cache, 1, 0, 0, 0);
        assertEquals(Map.of(), cache.admin().health().longRunningHandlers());
    }

    @Test
    void theListenerGetsEachFailureAndMaySettleItOrThrow() {
        TopicCache cache = node();
        IOException failure = new IOException("down");
        publish(cache, "t", "hopeless", "unlucky", "good");
        open(cache, DEFAULTS.withMaxDeliveries(2).withBackoff(Duration.ZERO, Duration.ZERO))
                .onFailure((delivery, thrown) -> {
                    handled.add(delivery);
                    failures.add(thrown);
                    if (delivery.message().text().equals("hopeless")) {
                        delivery.deadLetter("no use");
                    }
                    throw new AssertionError();
                })
                .handle(1, delivery -> {
                    if (!delivery.message().text().equals("good")) {
                        throw failure;
                    }
                });
        cache.admin().runDueWork();

        assertEquals(List.of("hopeless#1", "unlucky#1", "unlucky#2"), describe(handled));
        assertEquals(List.of(failure, failure, failure), failures);
        assertEquals(List.of("hopeless#1 no use", "unlucky#2 java.io.IOException: down"), describeLetters(cache));
    }

    @Test
    @Tag(CORE_THREADS)
    void aListenerThatHangsIsTimedOutToo() {
        TopicCache cache = node();
        Gate never = gate();
        publish(cache, "t", "a");
        open(cache, TIMED.withMaxDeliveries(1))
                .onFailure((delivery, failure) -> {
                    try {
                        never.pass();
                    } catch (InterruptedException e) {
                        failures.add(failure);
                    }
                })
                .handle(1, delivery -> {
                    throw new IOException("down");
                });
        never.awaitArrivals(1);
        clock.advance(MINUTE);
        cache.admin().runDueWork();

        assertEquals(List.of("a#1 java.io.IOException: down"), describeLetters(cache));
        assertEquals(1, failures.size());
    }

    @Test
    void aTimeoutMustBePositive() {
        assertRefused("handlerTimeout", () -> DEFAULTS.withHandlerTimeout(Duration.ZERO));
    }
}
