package dev.topiccache.testkit;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.topiccache.Delivery;
import dev.topiccache.DurableConsumer;
import dev.topiccache.Since;
import dev.topiccache.TopicCache;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;

/** Fetching and settling: leases, fencing, the limits across nodes, and what ends a wait. */
abstract class FetchingContract extends ConsumerConcern {
    private static final String APPLY = "ConsumerTable.apply";

    FetchingContract(Supplier<Storage> newStorage) {
        super(newStorage);
    }

    @Test
    void aThreadWithItsInterruptFlagSetSettlesItsDeliveriesAndKeepsTheFlag() {
        TopicCache cache = node();
        DurableConsumer consumer = open(cache);
        publish(cache, "t", "a", "b", "c");
        List<Delivery> out = fetch(consumer);

        Await.result(inBackground(() -> {
            Thread.currentThread().interrupt();
            assertTrue(out.get(0).extend());
            assertTrue(out.get(0).ack());
            assertTrue(out.get(1).deadLetter("no"));
            assertEquals(1, consumer.ack(out));
            assertTrue(Thread.interrupted());
        }));
        assertInfo(cache, 3, 0, 0, 0);
    }

    @Test
    void nodesShareTheMessagesAndTheFloorFollowsTheAcknowledgements() {
        TopicCache cache = node();
        DurableConsumer one = open(cache);
        publish(cache, "t", "a", "b", "c", "d");
        List<Delivery> first = one.fetch(2, Duration.ZERO);
        assertEquals(List.of("a#1", "b#1"), describe(first));
        assertInfo(cache, 0, 2, 0, 2);

        DurableConsumer other = open(node());
        assertEquals(2, other.ack(assertFetch(other, "c#1", "d#1")));
        assertTrue(first.get(1).ack());
        assertInfo(cache, 0, 1, 0, 0);
        assertEquals(1, one.ack(first));
        assertFalse(first.get(0).ack());
        assertInfo(cache, 4, 0, 0, 0);
        clock.advance(HOUR);
        assertFetch(one);
    }

    @Test
    void theDeliveriesOfOneLargeFetchAreSettledInAnyGroups() {
        TopicCache cache = node();
        DurableConsumer consumer = open(cache);
        publish(cache, "t", numbered("m", 350));
        List<Delivery> out = fetch(consumer);
        assertInfo(cache, 0, 350, 0, 0);

        assertEquals(130, consumer.ack(out.subList(0, 130)));
        assertTrue(out.get(250).ack());
        assertTrue(out.get(260).retry(Duration.ZERO));
        assertInfo(cache, 130, 219, 0, 0);
        assertTrue(assertFetch(consumer, "m260#2").get(0).ack());
        assertEquals(171 - 2, consumer.ack(out.subList(120, 301)));
        assertInfo(cache, 301, 49, 0, 0);

        clock.advance(ACK_WAIT);
        assertEquals(List.of("m301#2", "m302#2"), describe(consumer.fetch(2, Duration.ZERO)));
        assertInfo(cache, 301, 49, 2, 0);
        assertEquals(numbered("m", 350).subList(303, 350), textsOf(fetch(consumer)));
    }

    @Test
    void aRetryCountsItsAttemptAndAReleaseDoesNot() {
        TopicCache cache = node();
        DurableConsumer consumer = open(cache);
        publish(cache, "t", "a", "b");
        List<Delivery> out = fetch(consumer);
        assertTrue(out.get(0).retry(MINUTE));
        assertTrue(out.get(1).release(MINUTE));
        assertFalse(out.get(0).ack());

        clock.advance(MINUTE.minus(MICROSECOND));
        assertFetch(consumer);
        clock.advance(MICROSECOND);
        publish(cache, "t", "c");
        assertFetch(consumer, "a#2", "b#1", "c#1");
        assertInfo(cache, 0, 3, 1, 0);
    }

    @Test
    void aLeaseLastsForTheAckWaitUnlessItIsExtended() {
        TopicCache cache = node();
        DurableConsumer consumer = open(cache);
        publish(cache, "t", "plain", "renewed", "long", "late");
        List<Delivery> out = fetch(consumer);
        clock.advance(ACK_WAIT.minus(MICROSECOND));
        assertFetch(consumer);
        assertTrue(out.get(1).extend());
        assertTrue(out.get(2).extend(HOUR));

        clock.advance(MICROSECOND);
        assertTrue(out.get(3).ack(), "nobody has taken it yet");
        consumer.ack(assertFetch(consumer, "plain#2"));
        clock.advance(ACK_WAIT);
        consumer.ack(assertFetch(consumer, "renewed#2"));
        clock.advance(HOUR);
        assertFetch(consumer, "long#2");
    }

    @Test
    void aStaleWorkerIsRefusedAndLeavesItsSuccessorAlone() {
        TopicCache cache = node();
        DurableConsumer stale = open(cache);
        publish(cache, "t", "a", "b", "c", "d", "e");
        List<Delivery> lost = fetch(stale);
        clock.advance(ACK_WAIT);
        DurableConsumer successor = open(node());
        List<Delivery> taken = assertFetch(successor, "a#2", "b#2", "c#2", "d#2", "e#2");

        assertFalse(lost.get(0).ack());
        assertFalse(lost.get(1).retry(Duration.ZERO));
        assertFalse(lost.get(2).extend(HOUR));
        assertFalse(lost.get(3).deadLetter("stale"));
        assertFalse(lost.get(4).release(Duration.ZERO));

        assertFetch(stale);
        assertEquals(List.of(), letters(cache));
        assertInfo(cache, 0, 5, 5, 0);
        assertEquals(5, successor.ack(taken));
    }

    @Test
    void aBatchWithTwoDeliveriesOfOneMessageAcknowledgesTheLater() {
        TopicCache cache = node();
        DurableConsumer consumer = open(cache);
        publish(cache, "t", "a");
        Delivery forgotten = fetch(consumer).get(0);
        cache.consumers().seek("c", Since.all());
        Delivery holding = assertFetch(consumer, "a#1").get(0);

        assertEquals(1, consumer.ack(List.of(holding, forgotten)));
        assertInfo(cache, 1, 0, 0, 0);
    }

    @Test
    void lapsedLeasesCountAsDeliveries() {
        TopicCache cache = node();
        List<DurableConsumer> workers = List.of(open(cache, DEFAULTS.withMaxDeliveries(3)), open(node()));
        publish(cache, "t", "a");
        for (int attempt = 1; attempt <= 3; attempt++) {
            assertFetch(workers.get(attempt % 2), "a#" + attempt);
            clock.advance(ACK_WAIT);
        }
        workers.forEach(worker -> assertFetch(worker));
        assertEquals(List.of("a#3 its lease lapsed"), describeLetters(cache));
        assertInfo(cache, 1, 0, 0, 0);
    }

    @Test
    void theTenthDeliveryIsTheLastUnlessTheyAreUnlimited() {
        TopicCache cache = node();
        DurableConsumer limited = open(cache);
        DurableConsumer unlimited = cache.consumers().open("u", T, DEFAULTS.withUnlimitedDeliveries());
        publish(cache, "t", "a");
        for (int attempt = 1; attempt <= 10; attempt++) {
            assertTrue(assertFetch(limited, "a#" + attempt).get(0).retry(Duration.ZERO));
            assertTrue(assertFetch(unlimited, "a#" + attempt).get(0).retry(Duration.ZERO));
        }
        assertEquals(List.of("a#10 its worker asked for a retry"), describeLetters(cache));
        assertFetch(limited);
        assertFetch(unlimited, "a#11");
    }

    @Test
    void theLimitOnUnacknowledgedHoldsForRacingNodes() {
        TopicCache cache = node();
        List<DurableConsumer> workers =
                List.of(open(cache, DEFAULTS.withMaxUnacknowledged(7)), open(node()), open(node()), open(cache));
        List<String> texts = numbered("m", 70);
        publish(cache, "t", texts);
        for (int done = 0; done < texts.size(); done += 7) {
            List<List<Delivery>> shares = concurrently(workers, worker -> worker.fetch(3, Duration.ZERO));
            List<Delivery> out = new ArrayList<>();
            shares.forEach(out::addAll);
            out.sort((a, b) -> Long.compare(a.message().sequence(), b.message().sequence()));
            assertEquals(texts.subList(done, done + 7), textsOf(out));
            for (int i = 0; i < workers.size(); i++) {
                workers.get(i).ack(shares.get(i));
            }
        }
    }

    @Test
    void withOneUnacknowledgedOrderIsStrictThroughRetries() {
        TopicCache cache = node();
        List<DurableConsumer> workers = List.of(open(cache, DEFAULTS.withMaxUnacknowledged(1)), open(node()));
        publish(cache, "t", "a", "b");
        Delivery first = assertFetch(workers.get(0), "a#1").get(0);
        assertFetch(workers.get(1));
        assertTrue(first.retry(MINUTE));
        assertFetch(workers.get(1));
        clock.advance(MINUTE);
        assertTrue(assertFetch(workers.get(1), "a#2").get(0).ack());
        assertFetch(workers.get(0), "b#1");
    }

    @Test
    void aWaitingFetchWakesForEveryKindOfWork() {
        TopicCache cache = unpollingNode();
        DurableConsumer consumer = open(cache, DEFAULTS.withMaxUnacknowledged(1).withAckWait(HOUR));

        Delivery published = wokenBy(consumer, "a#1", () -> publish(node(), "t", "a", "b"));
        Delivery released = wokenBy(consumer, "a#1", () -> published.release(Duration.ZERO));
        Delivery next = wokenBy(consumer, "b#1", released::ack);
        assertTrue(next.deadLetter("no"));
        wokenBy(consumer, "b#1", () -> cache.consumers().deadLetters().redriveAll("c"))
                .ack();
        wokenBy(consumer, "a#1", () -> cache.consumers().seek("c", Since.all())).ack();
        cache.consumers().pause("c");
        wokenBy(consumer, "b#1", () -> cache.consumers().resume("c"));
    }

    @Test
    void aShortRetryIsNotHeldUpByALongOne() {
        TopicCache cache = unpollingNode();
        DurableConsumer consumer = open(cache, DEFAULTS.withAckWait(HOUR));
        publish(cache, "t", "a", "b");
        List<Delivery> out = fetch(consumer);
        assertTrue(out.get(0).retry(HOUR));
        Future<List<Delivery>> waiting = waitingFetch(consumer);

        assertTrue(out.get(1).retry(Duration.ofMillis(50)));
        clock.advance(Duration.ofMillis(50));
        assertEquals(List.of("b#2"), describe(Await.result(waiting)));
    }

    @Test
    void acknowledgingDoesNotSendIdleFetchesToTheStore() {
        faults.always("MessageStore.watch", step -> null);
        TopicCache cache = unpollingNode();
        DurableConsumer consumer = open(cache, DEFAULTS.withAckWait(HOUR));
        publish(cache, "t", numbered("m", 20));
        List<Delivery> out = fetch(consumer);
        Future<List<Delivery>> waiting = waitingFetch(consumer, 3);
        long before = faults.steps("ConsumerTable.find");

        out.forEach(Delivery::ack);
        consumer.close();
        assertEquals(List.of(), Await.result(waiting));
        assertEquals(before, faults.steps("ConsumerTable.find"));
    }

    @Test
    void closingTheCacheEndsAFetchThatIsReading() {
        TopicCache cache = unpollingNode();
        DurableConsumer consumer = open(cache);
        Gate reading = gate();
        faults.once("ConsumerTable.find", step -> {
            reading.pass();
            return step.call();
        });
        CompletableFuture<List<Delivery>> result = new CompletableFuture<>();
        Future<?> fetching = inBackground(() -> result.complete(consumer.fetch(1, HOUR)));
        reading.awaitArrivals(1);
        cache.close();
        reading.open();

        Await.result(fetching);
        assertEquals(List.of(), Await.result(result));
    }

    @Test
    void aFetchWhoseAnswerIsLostCostsNoAttemptAndHidesNoGap() {
        TopicCache cache = unpollingNode();
        AtomicInteger gaps = new AtomicInteger();
        DurableConsumer consumer = open(cache, DEFAULTS.withMaxDeliveries(1)).onGap(gap -> gaps.incrementAndGet());
        cache.admin().deleteThrough(T, publish(cache, "t", "gone", "a", "b").get(0));
        faults.once(APPLY, FaultInjector.lostAnswer());

        assertFetch(consumer, "a#1", "b#1");
        assertEquals(1, gaps.get());
    }

    @Test
    void aFetchAndItsAcknowledgementCostOneTransactionEach() {
        TopicCache cache = unpollingNode();
        DurableConsumer consumer = open(cache);
        publish(cache, "t", numbered("m", 1001));
        assertEquals(1001, head(cache).sequence());
        long before = faults.steps("ConsumerTable.") + faults.steps("LogReader.");

        assertEquals(1000, consumer.ack(consumer.fetch(2000, Duration.ZERO)));
        assertEquals(2, faults.steps(APPLY));
        assertEquals(5, faults.steps("ConsumerTable.") + faults.steps("LogReader.") - before);
    }

    @Test
    void aFetchEndsAtThePagesByteLimit() {
        TopicCache cache = node(options -> options.pageLimit(1000, 2500));
        DurableConsumer consumer = open(cache);
        publish(cache, "t", Collections.nCopies(5, "x".repeat(1000)));
        assertEquals(
                List.of(3, 2), List.of(fetch(consumer).size(), fetch(consumer).size()));
        clock.advance(ACK_WAIT);
        assertEquals(
                List.of(3, 2), List.of(fetch(consumer).size(), fetch(consumer).size()));
    }

    private Delivery wokenBy(DurableConsumer consumer, String expected, Runnable cause) {
        Future<List<Delivery>> waiting = waitingFetch(consumer);
        cause.run();
        List<Delivery> deliveries = Await.result(waiting);
        assertEquals(List.of(expected), describe(deliveries));
        return deliveries.get(0);
    }

    /** Starts a fetch, and returns once it has found nothing and waits for a wake-up. */
    private Future<List<Delivery>> waitingFetch(DurableConsumer consumer) {
        return waitingFetch(consumer, 1);
    }

    /** A node's first wait reads the state three times: for its round, for the watch, and for the round after that. */
    private Future<List<Delivery>> waitingFetch(DurableConsumer consumer, int reads) {
        CompletableFuture<Thread> started = new CompletableFuture<>();
        CompletableFuture<List<Delivery>> result = new CompletableFuture<>();
        long before = faults.steps("LogReader.state");
        Future<?> unused = inBackground(() -> {
            started.complete(Thread.currentThread());
            result.complete(consumer.fetch(10, HOUR));
        });
        Thread thread = Await.result(started);
        Await.until(
                "the fetch to wait",
                () -> faults.steps("LogReader.state") >= before + reads
                        && thread.getState() == Thread.State.TIMED_WAITING);
        assertFalse(result.isDone());
        return result;
    }
}
