package dev.topiccache.testkit;

import static dev.topiccache.spi.StoreException.Kind.TRANSIENT;
import static dev.topiccache.testkit.FaultInjector.failure;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.topiccache.Delivery;
import dev.topiccache.DurableConsumer;
import dev.topiccache.TopicCache;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Managed handlers: concurrency, retries, lease extension and shutdown. */
abstract class HandlingContract extends ConsumerConcern {
    private final List<Delivery> handled = new CopyOnWriteArrayList<>();

    HandlingContract(Supplier<Storage> newStorage) {
        super(newStorage);
    }

    @Test
    @Tag(CORE_THREADS)
    void takesNoMoreThanItsConcurrencyAndAcknowledgesOnReturn() {
        TopicCache cache = node();
        Gate gate = gate();
        publish(cache, "t", numbered("m", 40));
        open(cache).handle(5, delivery -> {
            gate.pass();
            handled.add(delivery);
        });
        gate.awaitArrivals(5);
        assertInfo(cache, 0, 5, 0, 35);

        gate.open();
        Await.asserted(() -> assertInfo(cache, 40, 0, 0, 0));
        assertEquals(40, handled.size());
    }

    @Test
    void inABacklogOneTransactionAcknowledgesAndLeases() {
        TopicCache cache = unpollingNode();
        AtomicInteger commits = countCommits();
        publish(cache, "t", numbered("m", 30));
        open(cache).handle(1, handled::add);
        Await.asserted(() -> assertInfo(cache, 30, 0, 0, 0));
        assertEquals(numbered("m", 30), textsOf(handled));
        Await.equal(31, commits::get);
    }

    @Test
    void aRoundThatKeepsFailingHoldsUpNoAcknowledgement() {
        TopicCache cache = unpollingNode();
        TopicCache other = node();
        publish(cache, "t", "a", "b");
        open(cache).handle(1, delivery -> faults.always("ConsumerTable.find", failure(TRANSIENT)));
        Await.asserted(() -> assertInfo(other, 1, 0, 0, 1));
    }

    @Test
    void workersOnTwoNodesKeepStrictOrderWithOneUnacknowledged() {
        TopicCache cache = node();
        open(cache, DEFAULTS.withMaxUnacknowledged(1)).handle(4, handled::add);
        open(node()).handle(4, handled::add);
        publish(cache, "t", numbered("m", 30));
        Await.asserted(() -> assertInfo(cache, 30, 0, 0, 0));
        assertEquals(numbered("m", 30), textsOf(handled));
    }

    @Test
    void aFailureIsRetriedWithADoublingBackoffUpToItsCap() {
        TopicCache cache = nodes().open(faults::wrap, TopicCache.Builder::manualDueWork);
        AtomicInteger commits = countCommits();
        DurableConsumer consumer =
                open(cache, DEFAULTS.withMaxDeliveries(4).withBackoff(MINUTE, MINUTE.multipliedBy(3)));
        publish(cache, "t", "a");
        consumer.handle(1, delivery -> {
            handled.add(delivery);
            throw new AssertionError("attempt " + delivery.attempt());
        });
        for (int attempt = 1; attempt <= 3; attempt++) {
            Await.equal(2 * attempt, commits::get);
            clock.advance(MINUTE.multipliedBy(attempt).minus(MICROSECOND));
            assertFetch(consumer);
            assertEquals(2 * attempt, commits.get());
            clock.advance(MICROSECOND);
        }
        Await.equal(List.of("a#4 java.lang.AssertionError: attempt 4"), () -> describeLetters(cache));
        assertEquals(List.of("a#1", "a#2", "a#3", "a#4"), describe(handled));
    }

    @Test
    void anyFailureTextMakesOneDeadLetter() {
        TopicCache cache = node();
        publish(cache, "t", "nul", "mute", "good");
        open(cache, DEFAULTS.withMaxDeliveries(1)).handle(1, delivery -> {
            switch (delivery.message().text()) {
                case "nul" -> throw new IllegalStateException("a\0b\uD800");
                case "mute" -> throw new Mute();
                default -> handled.add(delivery);
            }
        });
        Await.asserted(() -> assertInfo(cache, 3, 0, 0, 0));
        assertEquals(
                List.of("nul#1 java.lang.IllegalStateException: a\\u0000b\\uD800", "mute#1 " + Mute.class.getName()),
                describeLetters(cache));
        assertEquals(List.of("good#1"), describe(handled));
    }

    @Test
    void aHandlerMaySettleItsDeliveryItself() {
        TopicCache cache = node();
        publish(cache, "t", "later", "dead", "done");
        open(cache).handle(1, delivery -> {
            switch (delivery.message().text()) {
                case "later" -> delivery.release(HOUR);
                case "dead" -> delivery.deadLetter("refused");
                default -> {
                    delivery.ack();
                    throw new IllegalStateException("after the acknowledgement");
                }
            }
        });
        Await.asserted(() -> assertInfo(cache, 0, 1, 0, 0));
        assertEquals(List.of("dead#1 refused"), describeLetters(cache));
    }

    @Test
    void closingExtendsTheLeaseOfARunningHandlerAndStoresItsAcknowledgement() {
        TopicCache cache =
                nodes().open(faults::wrap, options -> options.manualDueWork().closeTimeout(Await.PATIENCE));
        AtomicInteger commits = countCommits();
        Gate gate = gate();
        publish(cache, "t", "a");
        open(cache, DEFAULTS.withAckWait(SECOND)).handle(2, delivery -> {
            gate.pass();
            handled.add(delivery);
            cache.publish("results", "from a");
        });
        TopicCache other = node();
        DurableConsumer rival = open(other);
        gate.awaitArrivals(1);

        Future<?> closing = inBackground(cache::close);
        for (int step = 0; step < 4; step++) {
            int before = commits.get();
            clock.advance(Duration.ofMillis(750));
            Await.until("the lease to be extended", () -> commits.get() > before);
            assertFetch(rival);
        }
        assertFalse(closing.isDone());
        gate.open();
        Await.result(closing);

        assertEquals(List.of("a#1"), describe(handled));
        assertLog(other, "a", "from a");
        clock.advance(HOUR);
        assertFetch(rival);
        assertInfo(other, 2, 0, 0, 0);
    }

    @Test
    void aHandlerThatOutlastsTheGraceIsInterruptedAndItsMessageReleased() {
        TopicCache cache = node();
        Gate never = gate();
        CountDownLatch interrupted = new CountDownLatch(1);
        publish(cache, "t", "a", "b");
        DurableConsumer consumer = open(cache);
        DurableConsumer.Worker worker = consumer.handle(1, delivery -> {
            try {
                never.pass();
            } finally {
                interrupted.countDown();
            }
        });
        never.awaitArrivals(1);

        worker.close(Duration.ofMillis(10));
        Await.latch("the interrupt", interrupted);
        Await.asserted(() -> assertEquals(List.of("a#1"), describe(consumer.fetch(1, Duration.ZERO))));
    }

    @Test
    @Tag(CORE_THREADS)
    void aHandlerMayCloseItsOwnWorker() {
        TopicCache cache = node();
        publish(cache, "t", "a", "b");
        CompletableFuture<DurableConsumer.Worker> self = new CompletableFuture<>();
        self.complete(open(cache).handle(1, delivery -> self.get().close(HOUR)));
        Await.asserted(() -> assertInfo(cache, 1, 0, 0, 1));
        Await.until(
                "the worker to end",
                () -> cache.admin().health().jobs().stream()
                        .noneMatch(job -> job.name().equals("consumer c")));
    }

    @Test
    @Tag(CORE_THREADS)
    void closingAWorkerAfterItsCacheDoesNotWait() {
        TopicCache cache = node();
        publish(cache, "t", "a");
        CountDownLatch closed = new CountDownLatch(1);
        DurableConsumer.Worker worker = open(cache).handle(1, delivery -> {
            cache.close();
            closed.countDown();
        });
        Await.latch("the handler to close the cache", closed);
        Await.result(inBackground(() -> worker.close(HOUR)));
    }

    @Test
    void aWorkerKeepsItsResultsThroughAnOutage() {
        TopicCache cache = nodes().open(faults::wrap, TopicCache.Builder::manualDueWork);
        Gate gate = gate();
        publish(cache, "t", "a", "b");
        open(cache).handle(1, delivery -> {
            gate.pass();
            handled.add(delivery);
        });
        gate.awaitArrivals(1);
        faults.outage();
        gate.open();
        Await.until(
                "the worker to fail",
                () -> cache.admin().health().jobs().stream()
                        .anyMatch(job -> job.name().equals("consumer c") && job.failing()));

        faults.heal();
        Await.asserted(() -> assertInfo(cache, 2, 0, 0, 0));
        assertEquals(List.of("a#1", "b#1"), describe(handled));
        assertTrue(letters(cache).isEmpty());
    }

    private AtomicInteger countCommits() {
        AtomicInteger commits = new AtomicInteger();
        faults.always("ConsumerTable.apply", step -> {
            Object applied = step.call();
            commits.incrementAndGet();
            return applied;
        });
        return commits;
    }

    /** A failure that cannot describe itself. */
    private static final class Mute extends Exception {
        private static final long serialVersionUID = 1L;

        @Override
        public String getMessage() {
            throw new IllegalStateException("no message");
        }
    }
}
