package dev.topiccache.testkit;

import static dev.topiccache.Retention.WhenFull.REFUSE_NEW;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.topiccache.Draft;
import dev.topiccache.KeyRing;
import dev.topiccache.Retention;
import dev.topiccache.ScheduledMessage;
import dev.topiccache.TopicCache;
import dev.topiccache.TopicCacheException;
import dev.topiccache.Topics;
import dev.topiccache.spi.StoreException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Waiting messages that are too many or too large for one step, or that a store or a node cannot take. */
abstract class FiringContract extends Concern {
    FiringContract(Supplier<Storage> newStorage) {
        super(newStorage);
    }

    @Test
    void dispatchedMessagesOfManyBatchesAllEnterTheLog() {
        TopicCache cache = node(options -> options.batchLimit(100, 1).dispatcher(message -> {}));
        List<String> texts = numbered("s", 12);
        cache.schedules().addAll(drafts("t", texts), clock.instant());

        cache.admin().runDueWork();

        assertEquals(texts, texts(log(cache)));
    }

    @Test
    void aMessageLargerThanARefusingStoreIsSetAsideAndHoldsUpNoOther() {
        setsAsideWhatCanNeverFit(node());
    }

    @Test
    void aDispatchedMessageLargerThanARefusingStoreIsSetAsideAndHoldsUpNoOther() {
        setsAsideWhatCanNeverFit(node(options -> options.dispatcher(message -> {})));
    }

    private void setsAsideWhatCanNeverFit(TopicCache cache) {
        cache.admin().setRetention(Retention.defaults().withMaxBytes(10, REFUSE_NEW));
        cache.schedules().addAll(drafts("t", List.of("a", "eleven long", "b")), clock.instant());

        cache.admin().runDueWork();

        assertLog(cache, "a", "b");
        ScheduledMessage aside = cache.schedules().listSetAside(1, null).items().get(0);
        assertTrue(aside.lastError().orElseThrow().contains("limit of 10"), aside.lastError()::toString);

        cache.admin().setRetention(Retention.defaults());
        assertTrue(cache.schedules().retry(aside.id()));
        cache.admin().runDueWork();
        assertLog(cache, "a", "b", "eleven long");
    }

    @Test
    void aMessageThatTheDatabaseRefusesIsSetAsideAndHoldsUpNoOther() {
        setsAsideWhatIsRefused(options -> options);
    }

    @Test
    void aDispatchedMessageThatTheDatabaseRefusesIsSetAsideAndHoldsUpNoOther() {
        setsAsideWhatIsRefused(options -> options.dispatcher(message -> {}));
    }

    private void setsAsideWhatIsRefused(UnaryOperator<TopicCache.Builder> options) {
        FaultInjector faults = new FaultInjector();
        TopicCache cache = nodes().open(faults::wrap, builder -> options.apply(builder.manualDueWork()));
        Draft refused = Draft.of("refused", "b");
        cache.schedules().addAll(List.of(Draft.of("t", "a"), refused), clock.instant());
        cache.schedules().addAll(drafts("t", numbered("c", 60)), clock.instant());
        faults.refuseTopic("refused");

        cache.admin().runDueWork();

        assertEquals(61, log(cache).size());
        assertTrue(faults.steps("Appender.append") < 20, "batches grow again behind the refused message");
        ScheduledMessage aside = cache.schedules().listSetAside(1, null).items().get(0);
        assertEquals("the store refused it: injected fault", aside.lastError().orElseThrow());

        faults.heal();
        assertTrue(cache.schedules().retry(refused.id()));
        cache.admin().runDueWork();
        assertEquals(62, cache.get(refused.id()).orElseThrow().sequence());
    }

    @Test
    void aDispatchedMessageWaitsOnlyForItsOwnRoom() {
        TopicCache cache = node(options -> options.dispatcher(message -> {}));
        cache.admin().setRetention(Retention.defaults().withMaxBytes(10, REFUSE_NEW));
        publish(cache, "t", "22", MINUTE);
        cache.schedules().addAll(drafts("t", List.of("666666", "333")), clock.instant());
        cache.admin().runDueWork();
        assertLog(cache, "22", "666666");

        clock.advance(MINUTE);
        cache.admin().runDueWork();

        assertLog(cache, "666666", "333");
    }

    @Test
    void aNodeThatLacksTheStoresKeyTakesNoMessageFromOneThatHasIt() {
        List<Integer> attempts = new CopyOnWriteArrayList<>();
        TopicCache keyless = node(options -> options.dispatcher(message -> {}));
        TopicCache keyed = node(options -> options.keyRing(KeyRing.of("k1", new byte[32]))
                .dispatcher(message -> attempts.add(message.attempts())));
        keyed.schedules().add(Draft.of("t", "s"), Duration.ZERO);

        TopicCacheException failure = assertThrows(TopicCacheException.class, keyless.admin()::runDueWork);
        keyed.admin().runDueWork();

        assertTrue(String.valueOf(failure.getMessage()).contains("k1"), failure::getMessage);
        assertLog(keyed, "s");
        assertEquals(List.of(1), attempts);
    }

    @Test
    void aPurgeTakesMoreWaitingMessagesThanOneStepByNameAndByPattern() {
        TopicCache cache = node();
        cache.schedules()
                .addAll(
                        IntStream.range(0, 4200)
                                .mapToObj(i -> Draft.of(i % 2 == 0 ? "named" : "room." + i % 7, "x"))
                                .toList(),
                        clock.instant().plus(HOUR));
        cache.schedules().add(Draft.of("t", "stays"), HOUR);

        cache.admin().purge(Topics.of("named"));
        assertEquals(2101, cache.admin().stats().waiting());
        cache.admin().purge(Topics.matching("room.*"));

        assertEquals(List.of("stays"), waiting(cache));
    }

    @Test
    void aPurgeTakesMoreWaitingBytesThanOneStep() {
        TopicCache cache = node();
        byte[] mebibyte = new byte[1 << 20];
        for (Topics topics : List.of(T, ALL)) {
            cache.schedules()
                    .addAll(
                            IntStream.range(0, 17)
                                    .mapToObj(i -> Draft.of("t", mebibyte))
                                    .toList(),
                            clock.instant().plus(HOUR));

            cache.admin().purge(topics);

            assertEquals(0, cache.admin().stats().waiting());
        }
    }

    @Test
    void aRunningNodeFiresABacklogInOrderWhileItReadsAhead() {
        FaultInjector faults = new FaultInjector();
        List<String> texts = numbered("m", 55);
        node().schedules().addAll(drafts("t", texts), clock.instant());
        faults.once("WaitingTable.dueExcept", FaultInjector.failure(StoreException.Kind.TRANSIENT));

        TopicCache cache = nodes().open(faults::wrap, options -> options.claim(10, MINUTE));

        Await.equal(texts, () -> texts(log(cache)));
        assertEquals(6, faults.steps("Appender.append"));
        assertEquals(5, faults.steps("WaitingTable.dueExcept"));
    }

    @Test
    void aDispatcherThatCannotRecordItsBacklogStopsClaiming() {
        FaultInjector faults = new FaultInjector();
        List<String> dispatched = new CopyOnWriteArrayList<>();
        node(options -> options.dispatcher(message -> {}))
                .schedules()
                .addAll(drafts("t", numbered("m", 40)), clock.instant());
        faults.always("Appender.append", FaultInjector.failure(StoreException.Kind.TRANSIENT));

        TopicCache cache = nodes().open(
                        faults::wrap,
                        options ->
                                options.dispatchConcurrency(4).dispatcher(message -> dispatched.add(message.text())));

        Await.equal(true, () -> faults.steps("Appender.append") >= 4);
        assertTrue(dispatched.size() <= 8, "one batch is being recorded, and one more was claimed beside it");
        faults.heal();
        Await.equal(40, () -> log(cache).size());
        assertEquals(40, dispatched.size());
    }
}
