package dev.topiccache.testkit;

import static dev.topiccache.CancelResult.CANCELLED;
import static dev.topiccache.CancelResult.TOO_LATE;
import static dev.topiccache.Retention.WhenFull.REFUSE_NEW;
import static dev.topiccache.ScheduledMessage.State.DISPATCHING;
import static dev.topiccache.ScheduledMessage.State.SET_ASIDE;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.topiccache.Dispatcher;
import dev.topiccache.Draft;
import dev.topiccache.Page;
import dev.topiccache.Retention;
import dev.topiccache.ScheduledMessage;
import dev.topiccache.Since;
import dev.topiccache.TopicCache;
import dev.topiccache.Topics;
import dev.topiccache.spi.ClaimStrategy;
import dev.topiccache.spi.Micros;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Claims, leases and the host's dispatcher. */
abstract class DispatchingContract extends Concern {
    private static final Duration LEASE = Duration.ofMinutes(2);

    private final List<String> dispatched = new CopyOnWriteArrayList<>();

    DispatchingContract(Supplier<Storage> newStorage) {
        super(newStorage);
    }

    @Test
    void theDispatcherRunsBeforeTheMessageEntersTheLogAndHoldsNoLock() {
        TopicCache plain = node();
        Gate gate = gate();
        TopicCache cache = dispatching(message -> gate.pass());
        cache.schedules().add(Draft.of("t", "s"), Duration.ZERO);
        plain.admin().runDueWork();
        assertLog(plain);

        Future<?> work = inBackground(cache.admin()::runDueWork);
        gate.awaitArrivals(1);
        cache.publish("t", "meanwhile");
        assertLog(plain, "meanwhile");
        ScheduledMessage listed = plain.schedules().list(T, 1, null).items().get(0);
        assertEquals(List.of(DISPATCHING, 1), List.of(listed.state(), listed.attempts()));

        gate.open();
        Await.result(work);
        assertLog(plain, "meanwhile", "s");
        clock.advance(HOUR);
        cache.admin().runDueWork();
        assertEquals(List.of("s"), dispatched);
        assertEquals(List.of(), waiting(cache));
    }

    @Test
    void aMessageAddedWithoutADispatcherIsNotDispatched() {
        node().schedules().add(Draft.of("t", "plain"), Duration.ZERO);
        TopicCache cache = dispatching(message -> {});
        cache.admin().runDueWork();
        assertLog(cache, "plain");
        assertEquals(List.of(), dispatched);
    }

    @Test
    void sixConcurrentClaimersOfFortyGetDisjointSets() {
        Gate gate = gate();
        List<TopicCache> claimers = Stream.generate(() -> node(options ->
                        options.claim(7, LEASE).dispatchConcurrency(7).dispatcher(recording(message -> gate.pass()))))
                .limit(6)
                .toList();
        List<String> texts = numbered("s", 40);
        claimers.get(0).schedules().addAll(drafts("t", texts), clock.instant());

        Future<?> work = inBackground(() -> runDueWorkConcurrently(claimers));
        gate.awaitArrivals(40);
        assertEachOnce(texts, dispatched);
        gate.open();
        Await.result(work);

        assertEachOnce(texts, dispatched);
        assertEachOnce(texts, texts(log(claimers.get(0))));
    }

    @Test
    void aClaimHidesItsMessageUntilItLapses() {
        Gate gate = gate();
        TopicCache stuck = dispatching(message -> gate.pass());
        TopicCache other = dispatching(message -> {});
        stuck.schedules().add(Draft.of("t", "s"), Duration.ZERO);
        Future<?> work = inBackground(stuck.admin()::runDueWork);
        gate.awaitArrivals(1);

        clock.advance(LEASE.minus(MICROSECOND));
        other.admin().runDueWork();
        assertEquals(List.of("s"), dispatched);
        assertLog(other);

        clock.advance(MICROSECOND);
        other.admin().runDueWork();
        assertEquals(List.of("s", "s"), dispatched);
        assertLog(other, "s");

        // Even with its first copy gone, the late node must not bring the message back.
        other.admin().purge(T);
        gate.open();
        Await.result(work);
        assertLog(other);
    }

    @Test
    void aNodeWhoseLeaseLapsedCanNeitherFinishNorFailARowThatAnotherHolds() {
        Gate staleGate = gate();
        Gate holderGate = gate();
        TopicCache stale = dispatching(message -> {
            staleGate.pass();
            if (message.text().equals("fails")) {
                throw new IOException();
            }
        });
        TopicCache holder = dispatching(message -> holderGate.pass());
        stale.schedules().addAll(drafts("t", List.of("succeeds", "fails")), clock.instant());
        Future<?> staleWork = inBackground(stale.admin()::runDueWork);
        staleGate.awaitArrivals(2);
        clock.advance(LEASE);
        Future<?> holderWork = inBackground(holder.admin()::runDueWork);
        holderGate.awaitArrivals(2);

        staleGate.open();
        Await.result(staleWork);
        clock.advance(MINUTE);
        stale.admin().runDueWork();

        assertLog(stale);
        assertEquals(4, dispatched.size());
        holderGate.open();
        Await.result(holderWork);
        assertEachOnce(List.of("succeeds", "fails"), texts(log(holder)));
    }

    @Test
    void onceItsDispatchHasBegunAMessageIsNeitherCancelledNorReplaced() {
        Gate gate = gate();
        TopicCache cache = dispatching(message -> gate.pass());
        String id = cache.schedules()
                .add(SchedulingContract.keyed("t", "k", "v1"), Duration.ZERO)
                .id();
        Future<?> work = inBackground(cache.admin()::runDueWork);
        gate.awaitArrivals(1);

        assertEquals(TOO_LATE, cache.schedules().cancel("t", "k"));
        assertEquals(TOO_LATE, cache.schedules().cancelById(id));
        cache.publish(SchedulingContract.keyed("t", "k", "published"));
        cache.schedules().add(SchedulingContract.keyed("t", "k", "v2"), HOUR);
        gate.open();
        Await.result(work);

        assertEquals(List.of("v2"), waiting(cache));
        clock.advance(HOUR);
        cache.admin().runDueWork();
        assertLog(cache, "published", "v1", "v2");
        assertEquals(List.of("v1", "v2"), dispatched);
    }

    @Test
    void aCancelledMessageIsNeverDispatchedAndAnyOtherOnce() {
        TopicCache cache =
                node(options -> options.claim(2, LEASE).dispatchConcurrency(2).dispatcher(recording(message -> {})));
        TopicCache canceller = node();
        List<String> keys = numbered("k", 150);
        cache.schedules()
                .addAll(
                        keys.stream()
                                .map(key -> SchedulingContract.keyed("t", key, key))
                                .toList(),
                        clock.instant());

        Future<?> work = inBackground(cache.admin()::runDueWork);
        List<String> notCancelled = keys.stream()
                .filter(key -> canceller.schedules().cancel("t", key) != CANCELLED)
                .toList();
        Await.result(work);

        assertEachOnce(notCancelled, dispatched);
        assertEachOnce(notCancelled, texts(log(cache)));
    }

    @Test
    void aSlowOrFailingMessageHoldsUpNoOther() {
        Gate gate = gate();
        TopicCache cache = runningNode(options -> options.dispatcher(message -> {
            if (message.text().equals("slow")) {
                gate.pass();
            } else if (message.text().equals("failing")) {
                throw new AssertionError("from the dispatcher");
            }
        }));
        RecordingSubscriber subscriber = caughtUp(cache, T, Since.all());

        cache.schedules().addAll(drafts("t", List.of("slow", "failing", "same claim")), clock.instant());
        subscriber.awaitTexts(1);
        cache.schedules().add(Draft.of("t", "later claim"), Duration.ZERO);
        subscriber.awaitTexts(2);
        gate.open();

        assertEquals(List.of("same claim", "later claim", "slow"), subscriber.awaitTexts(3));
    }

    @Test
    void failuresBackOffAndTheTenthSetsTheMessageAsideUntilItIsRetried() {
        AtomicBoolean broken = new AtomicBoolean(true);
        List<Integer> attempts = new CopyOnWriteArrayList<>();
        TopicCache cache = dispatching(message -> {
            attempts.add(message.attempts());
            if (broken.get()) {
                throw new IOException("mail server \0 down");
            }
        });
        String id = cache.schedules().add(Draft.of("t", "s"), Duration.ZERO).id();
        assertFalse(cache.schedules().retry(id));

        for (int attempt = 1; attempt <= 12; attempt++) {
            cache.admin().runDueWork();
            cache.admin().runDueWork();
            assertEquals(Math.min(attempt, 10), attempts.size());
            clock.advance(SECOND.multipliedBy(Math.min(300, 1L << (attempt - 1))));
        }

        assertEquals(IntStream.rangeClosed(1, 10).boxed().toList(), attempts);
        Page<ScheduledMessage> setAside = cache.schedules().listSetAside(10, null);
        assertEquals(1, setAside.total());
        ScheduledMessage message = setAside.items().get(0);
        assertEquals(List.of(id, SET_ASIDE, 10), List.of(message.id(), message.state(), message.attempts()));
        assertTrue(message.lastError().orElseThrow().contains("IOException"), message.lastError()::toString);
        assertEquals(1, cache.admin().stats().waiting());
        assertLog(cache);

        broken.set(false);
        assertTrue(cache.schedules().retry(id));
        cache.admin().runDueWork();
        assertLog(cache, "s");
        assertEquals(1, attempts.get(10));
        assertEquals(0, cache.schedules().listSetAside(10, null).total());
    }

    @Test
    void messagesThatWereSetAsideCanBeCancelledOrPurged() {
        TopicCache cache = dispatching(message -> {
            throw new IOException();
        });
        List<ScheduledMessage> added = cache.schedules()
                .addAll(
                        List.of(SchedulingContract.keyed("t", "k", "a"), Draft.of("t", "b"), Draft.of("u", "c")),
                        clock.instant());
        for (int attempt = 0; attempt < 10; attempt++) {
            cache.admin().runDueWork();
            clock.advance(HOUR);
        }
        Page<ScheduledMessage> first = cache.schedules().listSetAside(2, null);
        Page<ScheduledMessage> second =
                cache.schedules().listSetAside(2, first.nextToken().orElseThrow());
        assertEquals(
                List.of("a", "b", "c"),
                Stream.concat(first.items().stream(), second.items().stream())
                        .map(ScheduledMessage::text)
                        .toList());

        assertEquals(CANCELLED, cache.schedules().cancel("t", "k"));
        assertEquals(CANCELLED, cache.schedules().cancelById(added.get(1).id()));
        cache.admin().purge(Topics.of("u"));

        assertEquals(List.of(), waiting(cache));
        assertEquals(0, cache.admin().stats().waiting());
    }

    @Test
    void aDispatchThatOutlastsItsLeaseIsInterruptedAndTriedAgain() {
        Gate neverOpens = gate();
        TopicCache cache = runningNode(options -> options.dispatcher(message -> {
            if (message.attempts() == 1) {
                neverOpens.pass();
            }
        }));
        cache.schedules().add(Draft.of("t", "s"), Duration.ZERO);
        neverOpens.awaitArrivals(1);

        clock.advance(LEASE);

        Await.until(
                "the stuck dispatch to end",
                () -> cache.admin().health().queues().stream().allMatch(queue -> queue.inProgress() == 0));
        // If it was recorded as a failure, it waits for its backoff.
        Await.equal(List.of("s"), () -> {
            clock.advance(SECOND);
            return texts(log(cache));
        });
    }

    @Test
    void aDispatchedMessageWaitsForRoomInAFullStore() {
        TopicCache cache = dispatching(message -> {});
        cache.admin().setRetention(Retention.defaults().withMaxBytes(4, REFUSE_NEW));
        publish(cache, "t", "full", MINUTE);
        cache.schedules().add(Draft.of("t", "s"), Duration.ZERO);
        cache.admin().runDueWork();
        assertLog(cache, "full");

        clock.advance(MINUTE);
        cache.admin().runDueWork();

        assertLog(cache, "s");
        assertEquals(List.of("s"), dispatched);
    }

    @Test
    @NeedsEveryRole
    void aClaimEndsWithTheRowThatReachesItsBytes() {
        dispatching(message -> {}).schedules().addAll(drafts("t", numbered("s", 5)), clock.instant());
        ClaimStrategy claims = nodes().store().claims();

        List<Integer> sizes = Stream.of(1, 4, 5)
                .map(bytes -> claims.claim(1, 10, bytes, Micros.of(LEASE)).size())
                .toList();

        assertEquals(List.of(1, 2, 2), sizes);
    }

    private TopicCache dispatching(Dispatcher dispatcher) {
        return node(options -> options.dispatcher(recording(dispatcher)));
    }

    private Dispatcher recording(Dispatcher dispatcher) {
        return message -> {
            dispatched.add(message.text());
            dispatcher.dispatch(message);
        };
    }

    /** Dispatches run side by side, so they have no order. */
    private static void assertEachOnce(List<String> expected, List<String> actual) {
        assertEquals(
                expected.stream().collect(Collectors.toMap(text -> text, text -> 1L)),
                actual.stream().collect(Collectors.groupingBy(text -> text, Collectors.counting())));
    }

    @Test
    void aMessageThatIsReplacedDuringItsDispatchGivesUpItsIdempotencyKey() {
        Gate gate = gate();
        TopicCache cache = dispatching(message -> gate.pass());
        cache.schedules().add(SchedulingContract.keyed("t", "k", "v1").withIdempotencyKey("i"), Duration.ZERO);
        Future<?> work = inBackground(cache.admin()::runDueWork);
        gate.awaitArrivals(1);

        cache.schedules().add(SchedulingContract.keyed("t", "k", "v2"), HOUR);
        cache.schedules().add(SchedulingContract.keyed("t", "k", "v3").withIdempotencyKey("i"), HOUR);
        gate.open();
        Await.result(work);

        assertEquals(List.of("v3"), waiting(cache));
    }
}
