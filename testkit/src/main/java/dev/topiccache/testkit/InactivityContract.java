package dev.topiccache.testkit;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.topiccache.ConsumerInfo;
import dev.topiccache.ConsumerOptions;
import dev.topiccache.Delivery;
import dev.topiccache.DurableConsumer;
import dev.topiccache.StoreMove;
import dev.topiccache.TopicCache;
import dev.topiccache.spi.ConsumerActivity;
import dev.topiccache.spi.MessageStore;
import dev.topiccache.spi.StoreException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;

/** Consumers that are deleted when nobody uses them. */
@NeedsEveryRole
abstract class InactivityContract extends ConsumerConcern {
    private static final ConsumerOptions LIMITED = DEFAULTS.withInactivityLimit(HOUR);
    private static final Duration ALMOST = HOUR.minus(MICROSECOND);

    InactivityContract(Supplier<Storage> newStorage) {
        super(newStorage);
    }

    @Test
    void itGoesAtItsLimitAndLeavesItsDeadLettersAndOtherConsumers() {
        TopicCache cache = node();
        publish(cache, "t", "a");
        DurableConsumer consumer = open(cache, LIMITED);
        cache.consumers().open("lasting", T);
        fetch(consumer).get(0).deadLetter("refused");

        assertEquals(List.of("c", "lasting"), namesAfter(ALMOST, cache));
        assertEquals(List.of("lasting"), namesAfter(MICROSECOND, cache));
        assertEquals(List.of("a#1 refused"), describeLetters(cache));
        assertFails(() -> fetch(consumer), "deleted");
    }

    @Test
    void openingFetchingSettlingAndChangingAreUseButLookingIsNot() {
        TopicCache cache = node();
        TopicCache other = node();
        publish(cache, "t", "a");
        DurableConsumer consumer = open(cache, LIMITED);
        Delivery delivery = fetch(consumer).get(0);
        List<Runnable> uses = List.of(
                delivery::ack,
                () -> fetch(consumer),
                () -> open(cache),
                () -> cache.consumers().ensure("c", T, LIMITED),
                () -> cache.consumers().pause("c"));
        for (Runnable use : uses) {
            assertEquals(List.of("c"), namesAfter(ALMOST, other));
            use.run();
        }
        assertEquals(List.of("c"), namesAfter(ALMOST, other));
        cache.consumers().info("c");
        cache.consumers().pending("c", 1, null);
        assertEquals(List.of(), namesAfter(MICROSECOND, other));
    }

    @Test
    void anIdleWorkerKeepsItForAllNodesUntilItIsClosed() {
        TopicCache cache = node();
        TopicCache other = node();
        MessageStore store = nodes().store();
        DurableConsumer.Worker worker = open(cache, LIMITED).handle(1, delivery -> {});
        for (int i = 0; i < 3; i++) {
            clock.advance(HOUR);
            Await.until("a mark", () -> usedAt(store) >= store.now());
            assertEquals(List.of("c"), namesAfter(Duration.ZERO, other));
        }
        worker.close();
        assertEquals(List.of(), namesAfter(HOUR.plus(MINUTE), other));
    }

    @Test
    void aWorkerMarksItOftenEnoughForALimitThatWasShortened() {
        TopicCache other = node();
        MessageStore store = nodes().store();
        open(node(), LIMITED).handle(1, delivery -> {});
        Await.until("a mark", () -> usedAt(store) > store.now());
        other.consumers().update("c", T, DEFAULTS.withInactivityLimit(SECOND));

        clock.advance(SECOND);
        Await.until("a mark for the new limit", () -> usedAt(store) == store.now() + 100_000);
        assertEquals(List.of("c"), namesAfter(Duration.ZERO, other));
    }

    private static long usedAt(MessageStore store) {
        return store.consumerActivity()
                .orElseThrow()
                .toCheck(Long.MAX_VALUE, 1)
                .get(0)
                .usedAt();
    }

    @Test
    void aLeapOfTheClockDoesNotTakeItFromTheNodeThatWorksOnIt() {
        TopicCache cache = unpollingNode();
        open(cache, LIMITED).handle(1, delivery -> {});
        assertEquals(List.of("c"), namesAfter(DAY, cache));
    }

    @Test
    void afterTheClockWasFarAheadItsTimeStartsAnewAlsoForANewNode() {
        clock.advance(DAY.multipliedBy(365));
        TopicCache misled = node();
        open(misled, LIMITED);
        misled.consumers().open("lasting", T);
        assertEquals(List.of("c", "lasting"), namesAfter(Duration.ZERO, misled));
        misled.close();
        clock.advance(DAY.multipliedBy(-365));

        TopicCache cache = node();
        assertEquals(List.of("c", "lasting"), namesAfter(Duration.ZERO, cache));
        assertEquals(List.of("c", "lasting"), namesAfter(ALMOST, cache));
        assertEquals(List.of("lasting"), namesAfter(MICROSECOND, cache));
    }

    @Test
    void aLimitCanBeAddedShortenedAndRemovedUnderAnOpenHandle() {
        TopicCache cache = node();
        TopicCache other = node();
        DurableConsumer consumer = open(cache);
        other.consumers().open("shortened", T, DEFAULTS.withInactivityLimit(DAY.multipliedBy(9)));
        other.consumers().open("freed", T, DEFAULTS.withInactivityLimit(DAY.plus(HOUR)));
        assertEquals(List.of("c", "freed", "shortened"), namesAfter(DAY, other));

        other.consumers().update("c", T, LIMITED);
        other.consumers().update("shortened", T, LIMITED);
        other.consumers().update("freed", T, DEFAULTS);
        clock.advance(ALMOST);
        fetch(consumer);
        assertEquals(List.of("c", "freed"), namesAfter(ALMOST, other));
        assertEquals(List.of("freed"), namesAfter(MICROSECOND, other));
    }

    @Test
    void aUseOrAChangeAfterTheCheckPreventsTheDeletion() {
        TopicCache cache = node();
        MessageStore store = nodes().store();
        ConsumerActivity activity = store.consumerActivity().orElseThrow();
        open(cache, LIMITED);
        ConsumerActivity.Entry beforeUse = activity.toCheck(0, 10).get(0);
        activity.markUsed(Map.of("c", store.now() + 1, "missing", 1L), false);
        activity.postpone(Map.of(beforeUse, Long.MAX_VALUE));
        assertFalse(activity.deleteIfUnchanged(beforeUse));

        ConsumerActivity.Entry beforeChange = activity.toCheck(0, 10).get(0);
        cache.consumers().update("c", T, DEFAULTS);
        assertFalse(activity.deleteIfUnchanged(beforeChange));
        assertTrue(activity.deleteIfUnchanged(activity.toCheck(0, 10).get(0)));
    }

    @Test
    void aRunningNodeDeletesItByItself() {
        TopicCache cache = runningNode(options -> options);
        open(cache, LIMITED);
        clock.advance(HOUR);
        Await.equal(0L, () -> cache.consumers().list(1, null).total());
    }

    @Test
    void afterAMoveItsTimeStartsAnew() {
        TopicCache cache = node();
        open(cache, LIMITED);
        cache.close();
        clock.advance(ALMOST);
        MessageStore source = nodes().store();
        recreateStorage();
        StoreMove.between(source, nodes().store()).run();

        TopicCache moved = node();
        assertEquals(List.of("c"), namesAfter(MINUTE, moved));
        assertEquals(List.of("c"), namesAfter(ALMOST, moved));
        assertEquals(List.of(), namesAfter(MICROSECOND, moved));
    }

    @Test
    void aLimitMustBePositive() {
        assertRefused("inactivityLimit", () -> DEFAULTS.withInactivityLimit(Duration.ZERO));
    }

    private List<String> namesAfter(Duration time, TopicCache cache) {
        clock.advance(time);
        cache.admin().runDueWork();
        return cache.consumers().list(10, null).items().stream()
                .map(ConsumerInfo::name)
                .toList();
    }

    @Test
    void aDeletionThatKeepsFailingShowsInHealthBetweenItsAttempts() {
        FaultInjector faults = new FaultInjector();
        TopicCache cache = nodes().open(
                        faults::wrap,
                        options -> options.maintenanceInterval(Duration.ofMillis(20))
                                .pollingInterval(Duration.ofMillis(20)));
        open(cache, LIMITED);
        AtomicInteger attempts = new AtomicInteger();
        List<Boolean> healthyAtRetries = new CopyOnWriteArrayList<>();
        faults.always("ConsumerActivity.deleteIfUnchanged", step -> {
            if (attempts.incrementAndGet() > 1) {
                healthyAtRetries.add(cache.admin().health().healthy());
            }
            throw new StoreException(StoreException.Kind.PERMANENT, "no right to delete", null);
        });
        clock.advance(HOUR);

        Await.until("a second attempt", () -> !healthyAtRetries.isEmpty());
        assertFalse(healthyAtRetries.get(0));
        faults.heal();
        Await.until("health to recover", () -> cache.admin().health().healthy());
    }
}
