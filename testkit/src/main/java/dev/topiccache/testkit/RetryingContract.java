package dev.topiccache.testkit;

import static dev.topiccache.CancelResult.CANCELLED;
import static dev.topiccache.CancelResult.TOO_LATE;
import static dev.topiccache.ScheduledMessage.State.SET_ASIDE;
import static dev.topiccache.testkit.SchedulingContract.keyed;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.topiccache.Draft;
import dev.topiccache.ScheduledMessage;
import dev.topiccache.TopicCache;
import dev.topiccache.spi.Micros;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;

/** Scheduled messages between their attempts, and after the last. */
abstract class RetryingContract extends Concern {
    private final List<String> sent = new CopyOnWriteArrayList<>();
    private volatile boolean down = true;

    RetryingContract(Supplier<Storage> newStorage) {
        super(newStorage);
    }

    @Test
    void aMessageBetweenItsAttemptsIsCancelledAndReplaced() {
        TopicCache cache = sending();
        List<Draft> drafts = List.of(
                keyed("t", "a", "cancelled by key"),
                Draft.of("t", "cancelled by id"),
                keyed("t", "b", "replaced by add"),
                keyed("t", "c", "replaced by publish"));
        cache.schedules().addAll(drafts, clock.instant());
        cache.admin().runDueWork();

        assertEquals(CANCELLED, cache.schedules().cancel("t", "a"));
        assertEquals(CANCELLED, cache.schedules().cancelById(drafts.get(1).id()));
        cache.schedules().add(keyed("t", "b", "added"), MINUTE);
        cache.publish(keyed("t", "c", "published"));

        assertEquals(List.of("added"), waiting(cache));
        recover(cache);
        assertEquals(List.of("added"), sent);
        assertLog(cache, "published", "added");
    }

    @Test
    void aMessageThatIsReplacedDuringADispatchThatFailsIsNotTriedAgain() {
        Gate gate = gate();
        TopicCache failing = node(options -> options.dispatcher(message -> {
            gate.pass();
            throw new IOException();
        }));
        failing.schedules().addAll(List.of(keyed("t", "a", "old a"), keyed("t", "b", "old b")), clock.instant());
        Future<?> work = inBackground(failing.admin()::runDueWork);
        gate.awaitArrivals(2);

        failing.schedules().add(keyed("t", "a", "added"), MINUTE);
        failing.publish(keyed("t", "b", "published"));
        gate.open();
        Await.result(work);

        assertEquals(List.of("added"), waiting(failing));
        recover(sending());
        assertEquals(List.of("added"), sent);
        assertLog(failing, "published", "added");
    }

    @Test
    void aMessageWhoseNodeDiedIsCancelledOnceItsLeaseLapsesAndIsNotSentAfterItsReplacement() {
        TopicCache cache = sending();
        cache.schedules()
                .addAll(
                        List.of(keyed("t", "a", "old a"), keyed("t", "b", "old b"), keyed("t", "c", "old c")),
                        clock.instant());
        assertEquals(3, nodes().store().claims().claim(1, 3, Micros.of(MINUTE)).size());
        cache.publish(keyed("t", "a", "within the lease"));

        clock.advance(MINUTE.minus(MICROSECOND));
        assertEquals(TOO_LATE, cache.schedules().cancel("t", "c"));
        clock.advance(MICROSECOND);
        assertEquals(CANCELLED, cache.schedules().cancel("t", "c"));
        cache.schedules().add(keyed("t", "b", "after the lease"), MINUTE);

        assertEquals(List.of("after the lease"), waiting(cache));
        recover(cache);
        assertEquals(List.of("after the lease"), sent);
        assertLog(cache, "within the lease", "after the lease");
    }

    @Test
    void aSetAsideMessageThatWasReplacedIsDroppedByRetry() {
        TopicCache cache = sending();
        List<Draft> old = List.of(keyed("t", "a", "old a"), keyed("t", "b", "old b"));
        setAside(cache, old);
        cache.schedules().add(keyed("t", "a", "added"), Duration.ZERO);
        cache.publish(keyed("t", "b", "published"));
        recover(cache);
        assertEquals(List.of("old a", "old b"), waiting(cache));

        assertFalse(cache.schedules().retry(old.get(0).id()));
        assertFalse(cache.schedules().retry(old.get(1).id()));

        assertEquals(List.of(), waiting(cache));
        recover(cache);
        assertEquals(List.of("added"), sent);
        assertLog(cache, "published", "added");
    }

    @Test
    void aSetAsideMessageGivesUpItsIdempotencyKeyAndRetryMakesNoSecondCopy() {
        TopicCache cache = sending();
        List<Draft> old = List.of(once("fired", "old 1"), once("waits", "old 2"), once("free", "old 3"));
        setAside(cache, old);
        cache.schedules().add(once("fired", "new 1"), Duration.ZERO);
        cache.schedules().add(once("waits", "new 2"), DAY);
        down = false;
        cache.admin().runDueWork();

        assertFalse(cache.schedules().retry(old.get(0).id()));
        assertFalse(cache.schedules().retry(old.get(1).id()));
        assertTrue(cache.schedules().retry(old.get(2).id()));
        cache.schedules().add(once("free", "new 3"), Duration.ZERO);
        cache.admin().runDueWork();

        assertEquals(List.of("new 1", "old 3"), sent);
        assertLog(cache, "new 1", "old 3");
        assertEquals(List.of("new 2"), waiting(cache));
    }

    @Test
    void addingASetAsideDraftAgainSaysThatItIsSetAside() {
        TopicCache cache = sending();
        Draft draft = once("i", "s");
        setAside(cache, List.of(draft));

        ScheduledMessage again = cache.schedules().add(draft, Duration.ZERO);

        assertEquals(List.of(SET_ASIDE, 10, "s"), List.of(again.state(), again.attempts(), again.text()));
        assertEquals(List.of("s"), waiting(cache));
    }

    @Test
    void aMessageThatIsPurgedDuringItsDispatchStaysGoneHoweverThatEnds() {
        Gate gate = gate();
        TopicCache cache = node(options -> options.dispatcher(message -> {
            gate.pass();
            if (message.text().equals("fails")) {
                throw new IOException();
            }
        }));
        cache.schedules().addAll(drafts("t", List.of("succeeds", "fails")), clock.instant());
        Future<?> work = inBackground(cache.admin()::runDueWork);
        gate.awaitArrivals(2);

        cache.admin().purge(T);
        gate.open();
        Await.result(work);

        assertEquals(List.of(), waiting(cache));
        assertLog(cache);
    }

    private TopicCache sending() {
        return node(options -> options.dispatcher(message -> {
            if (down) {
                throw new IOException();
            }
            sent.add(message.text());
        }));
    }

    private void setAside(TopicCache cache, List<Draft> drafts) {
        cache.schedules().addAll(drafts, clock.instant());
        for (int attempt = 0; attempt < 10; attempt++) {
            cache.admin().runDueWork();
            clock.advance(MINUTE.multipliedBy(5));
        }
        assertEquals(drafts.size(), cache.schedules().listSetAside(1, null).total());
    }

    /** Lets dispatches succeed, and runs those that are due after any backoff. */
    private void recover(TopicCache cache) {
        down = false;
        clock.advance(MINUTE.multipliedBy(5));
        cache.admin().runDueWork();
    }

    private static Draft once(String key, String text) {
        return Draft.of("t", text).withIdempotencyKey(key);
    }
}
