package dev.topiccache.testkit;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.topiccache.ConsumerOptions;
import dev.topiccache.Delivery;
import dev.topiccache.DurableConsumer;
import dev.topiccache.Marker;
import dev.topiccache.Retention;
import dev.topiccache.RetentionRule;
import dev.topiccache.TopicCache;
import dev.topiccache.Topics;
import dev.topiccache.spi.Body;
import dev.topiccache.spi.MessageStore;
import dev.topiccache.spi.Transfer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;

/** What consumers do when their messages are removed or damaged under them. */
abstract class ConsumerRemovalContract extends ConsumerConcern {
    private static final Topics U = Topics.of("u");

    /** Each reported gap, as its continuity and the sequence that it follows. */
    private final List<String> gaps = new CopyOnWriteArrayList<>();

    ConsumerRemovalContract(Supplier<Storage> newStorage) {
        super(newStorage);
    }

    @Test
    void aPurgedDeliveryLeavesAGapAndNoLetterHoweverItFails() {
        TopicCache cache = node();
        DurableConsumer consumer = watched(cache, DEFAULTS.withMaxDeliveries(1));
        publish(cache, "t", "refused", "retried", "lapsed");
        List<Delivery> out = fetch(consumer);
        assertEquals(3, node().admin().purge(T));

        assertTrue(out.get(0).deadLetter("no"));
        assertFalse(out.get(0).deadLetter("no"));
        assertTrue(out.get(1).retry(HOUR));
        assertFetch(consumer);
        assertInfo(cache, 2, 0, 0, 0);
        clock.advance(ACK_WAIT);
        assertFetch(consumer);

        assertEnd(cache, 3, "GAP after 0", "GAP after 2");
    }

    @Test
    void aHandlerThatFailsAfterAPurgeLeavesAGapAndNoLetter() {
        TopicCache cache = unpollingNode();
        publish(cache, "t", "a");
        watched(cache, DEFAULTS.withMaxDeliveries(1)).handle(1, delivery -> {
            cache.admin().purge(T);
            throw new IllegalStateException("no such user");
        });
        Await.asserted(() -> assertEnd(cache, 1, "GAP after 0"));
    }

    @Test
    void aLetterThatWasPlannedBeforeAPurgeIsNotWrittenAfterIt() {
        TopicCache cache = node();
        DurableConsumer consumer = watched(unpollingNode(), DEFAULTS.withMaxDeliveries(1));
        publish(cache, "t", "a");
        assertFetch(consumer, "a#1");
        clock.advance(ACK_WAIT);
        faults.once("ConsumerTable.apply", step -> {
            cache.admin().purge(T);
            return step.call();
        });

        assertFetch(consumer);
        assertEnd(cache, 1, "GAP after 0");
    }

    @Test
    void deliveriesThatFailBetweenThePurgesStepsLeaveNoLetter() {
        TopicCache cache = node();
        DurableConsumer consumer = watched(cache, DEFAULTS);
        publish(cache, "t", "r0", "r1", "r2");
        fetch(consumer).forEach(delivery -> delivery.deadLetter("no"));
        cache.consumers().deadLetters().redriveAll("c");
        publish(cache, "t", "m0", "m1", "m2");
        List<Delivery> out = assertFetch(consumer, "r0#1", "r1#1", "r2#1", "m0#1", "m1#1", "m2#1");
        List<String> steps = List.of("Removals.remove", "DeadLetterTable.purge");
        for (int i = 0; i < steps.size(); i++) {
            List<Delivery> failing = List.of(out.get(i), out.get(3 + i));
            faults.once(steps.get(i), step -> {
                failing.forEach(delivery -> assertTrue(delivery.deadLetter("no")));
                return step.call();
            });
        }

        assertEquals(6, unpollingNode().admin().purge(T));
        assertTrue(out.get(2).deadLetter("no"));
        assertTrue(out.get(5).deadLetter("no"));

        assertFetch(consumer);
        assertEnd(cache, 6, "GAP after 4");
    }

    @Test
    void aRetractedDeliveryLeavesNeitherLetterNorGap() {
        TopicCache cache = node();
        DurableConsumer consumer = watched(cache, DEFAULTS);
        publish(cache, "t", "a", SECOND);
        Delivery out = fetch(consumer).get(0);
        cache.admin().delete(out.message().id());
        clock.advance(SECOND);

        assertTrue(out.deadLetter("no"));
        assertFetch(consumer);
        assertEnd(cache, 1);
    }

    @Test
    void aDeliveryThatWasDeletedTrimmedOrSweptLeavesAGapAndNoLetter() {
        TopicCache cache = node();
        DurableConsumer consumer = watched(cache, DEFAULTS);
        Marker deleted = publish(cache, "t", "deleted").get(0);
        publish(cache, "t", "swept", SECOND);
        publish(cache, "t", "trimmed", "handled");
        List<Delivery> out = fetch(consumer);
        List<Runnable> removals = List.of(
                () -> cache.admin().deleteThrough(T, deleted),
                () -> clock.advance(SECOND),
                () -> cache.admin()
                        .setRetention(Retention.defaults()
                                .withRule(RetentionRule.matching("t").withMaxMessages(1))));
        for (int i = 0; i < removals.size(); i++) {
            removals.get(i).run();
            cache.admin().runDueWork();
            assertTrue(out.get(i).deadLetter("no"));
            assertFetch(consumer);
        }
        cache.admin().purge(T);
        assertTrue(out.get(3).ack());

        assertFetch(consumer);
        assertEnd(cache, 4, "GAP after 0", "GAP after 1", "GAP after 2");
    }

    @Test
    void anExpiredDeliveryThatIsStillStoredBecomesALetter() {
        TopicCache cache = node();
        DurableConsumer consumer = watched(cache, DEFAULTS);
        publish(cache, "t", "a", SECOND);
        Delivery out = fetch(consumer).get(0);
        clock.advance(SECOND);

        assertTrue(out.deadLetter("no"));
        assertFetch(consumer);
        assertEquals(List.of("a#1 no"), describeLetters(cache));
        assertEquals(List.of(), gaps);
    }

    @Test
    void aClockThatStepsBackDuringAFetchHidesNoExpiry() {
        TopicCache cache = unpollingNode();
        DurableConsumer consumer = watched(cache, DEFAULTS);
        publish(cache, "t", "a", SECOND);
        assertFetch(consumer, "a#1");
        clock.advance(MINUTE);
        faults.once("LogReader.rowsAt", step -> {
            clock.set(clock.instant().minus(MINUTE));
            return step.call();
        });

        assertFetch(consumer);
        assertEnd(cache, 1, "GAP after 0");
    }

    @Test
    void aRemovedDeliveryOfAFormerTopicIsAGap() {
        TopicCache cache = node();
        DurableConsumer consumer = watched(cache, DEFAULTS);
        publish(cache, "t", "old");
        assertFetch(consumer, "old#1").get(0).retry(MINUTE);
        cache.consumers().update("c", U, DEFAULTS);
        assertFetch(consumer);
        cache.consumers().pause("c");
        cache.consumers().update("c", Topics.of("v"), DEFAULTS);
        cache.consumers().resume("c");
        cache.admin().purge(T);
        clock.advance(MINUTE);

        assertFetch(consumer);
        assertEnd(cache, 1, "GAP after 0");
    }

    @Test
    void laterRemovalsFromAFormerTopicDoNotMakeARetractionAGap() {
        TopicCache cache = node();
        DurableConsumer consumer = watched(cache, DEFAULTS);
        cache.consumers().update("c", U, DEFAULTS);
        publish(cache, "u", "new");
        publish(cache, "t", "unwanted");
        cache.admin().delete(assertFetch(consumer, "new#1").get(0).message().id());
        cache.admin().purge(T);
        clock.advance(ACK_WAIT);

        assertFetch(consumer);
        assertEnd(cache, 2);
    }

    @Test
    void addingATopicThatLostMessagesPastThePlaceIsOneGap() {
        TopicCache cache = node();
        DurableConsumer consumer = watched(cache, DEFAULTS);
        publish(cache, "v", "before the place");
        publish(cache, "t", "a", "b", "c", "d");
        publish(cache, "u", "past the place");
        cache.admin().purge(Topics.of("u", "v"));
        consumer.ack(consumer.fetch(1, Duration.ZERO));
        cache.consumers().update("c", Topics.of("t", "v"), DEFAULTS);
        consumer.ack(consumer.fetch(1, Duration.ZERO));
        assertEquals(List.of(), gaps);

        cache.consumers().update("c", Topics.of("t", "u"), DEFAULTS);
        cache.consumers().update("c", Topics.of("t", "u", "w"), DEFAULTS);
        consumer.ack(consumer.fetch(1, Duration.ZERO));
        cache.consumers().update("c", Topics.of("t", "u", "x"), DEFAULTS);
        consumer.ack(assertFetch(consumer, "d#1"));

        assertEnd(cache, 6, "GAP after 3");
    }

    @Test
    void seekingBackOverARemovalIsAGap() {
        TopicCache cache = node();
        DurableConsumer consumer = watched(cache, DEFAULTS);
        List<Marker> markers = publish(cache, "t", "a", "b", "c");
        consumer.ack(fetch(consumer));
        cache.admin().deleteThrough(T, markers.get(1));
        assertFetch(consumer);

        cache.consumers().seek("c", markers.get(0));
        consumer.ack(assertFetch(consumer, "c#1"));
        assertEnd(cache, 3, "GAP after 1");
    }

    @Test
    void aDueMessageComesBeforeANewOneThoughAnEarlierOneWasRemoved() {
        TopicCache cache = node();
        DurableConsumer consumer = open(cache);
        publish(cache, "t", "retracted", "due");
        cache.admin().delete(fetch(consumer).get(0).message().id());
        publish(cache, "t", "new");
        clock.advance(ACK_WAIT);

        assertEquals(List.of("due#2"), describe(consumer.fetch(1, Duration.ZERO)));
        assertFetch(consumer, "new#1");
    }

    @Test
    void aRedrivenLetterThatIsDamagedStaysOneLetterAndLetsNoNewMessageOvertake() {
        List<MessageStore> opened = new ArrayList<>();
        TopicCache cache = nodes().open(
                        store -> {
                            opened.add(store);
                            return store;
                        },
                        TopicCache.Builder::manualDueWork);
        MessageStore store = opened.get(0);
        publish(cache, "t", "damaged", "sound");
        cache.admin().stats();
        store.transfer()
                .rewrite(
                        store.settings().read().version(),
                        Transfer.Section.MESSAGES,
                        Map.of(1L, new Body(new byte[] {-1, -1, -1}, new byte[5], null)));
        DurableConsumer consumer = open(cache);
        assertFetch(consumer, "sound#1").get(0).deadLetter("no");
        assertEquals(2, cache.consumers().deadLetters().redriveAll("c"));
        publish(cache, "t", "new");

        assertEquals(List.of("sound#1"), describe(consumer.fetch(1, Duration.ZERO)));
        assertFetch(consumer, "new#1");
        assertEquals(1, letters(cache).size());
        assertInfo(cache, 2, 2, 0, 0);
    }

    private DurableConsumer watched(TopicCache cache, ConsumerOptions options) {
        return open(cache, options)
                .onGap(gap ->
                        gaps.add(gap.continuity() + " after " + gap.after().sequence()));
    }

    /** Asserts that nothing is left, neither delivery nor letter, and that these gaps were told and counted. */
    private void assertEnd(TopicCache cache, long floor, String... told) {
        assertEquals(List.of(), describeLetters(cache));
        assertEquals(List.of(told), gaps);
        assertEquals(told.length, cache.consumers().info("c").gaps());
        assertInfo(cache, floor, 0, 0, 0);
    }
}
