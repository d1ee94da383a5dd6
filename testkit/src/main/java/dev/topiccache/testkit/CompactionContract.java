package dev.topiccache.testkit;

import static dev.topiccache.Continuity.COMPLETE;
import static dev.topiccache.Continuity.GAP;
import static dev.topiccache.Retention.WhenFull.DROP_OLDEST;
import static dev.topiccache.Retention.WhenFull.REFUSE_NEW;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.topiccache.ConsumerOptions;
import dev.topiccache.Delivery;
import dev.topiccache.Draft;
import dev.topiccache.DurableConsumer;
import dev.topiccache.Gap;
import dev.topiccache.Marker;
import dev.topiccache.Mirror;
import dev.topiccache.MirrorOptions;
import dev.topiccache.Retention;
import dev.topiccache.RetentionRule;
import dev.topiccache.Since;
import dev.topiccache.TopicCache;
import dev.topiccache.Topics;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** A compacted topic keeps its newest message, and losing the others is no gap. */
@NeedsEveryRole
abstract class CompactionContract extends Concern {
    private static final Topics KEYS = Topics.matching("key.*");
    private static final RetentionRule RULE = RetentionRule.matching("key.*").compacted();
    private static final Retention COMPACTED = Retention.defaults().withRule(RULE);

    private final FaultInjector faults = new FaultInjector();

    CompactionContract(Supplier<Storage> newStorage) {
        super(newStorage);
    }

    @Test
    void aReaderFromAnyMarkerEndsWithTheValuesAndNoGap() {
        TopicCache cache = node(COMPACTED);
        List<Marker> markers = new ArrayList<>(List.of(head(cache)));
        markers.addAll(publish(cache, "key.a", "a1", "a2"));
        markers.addAll(publish(cache, "key.b", "b1", "b2", "b3"));
        publish(cache, "key.a", "a3");

        cache.admin().runDueWork();

        assertStats(cache, 2, 4, 2, 6);
        for (Marker marker : markers.subList(0, 5)) {
            assertReplay(cache.replay(KEYS, marker), COMPLETE, "b3", "a3");
        }
        assertReplay(cache.replay(KEYS, markers.get(5)), COMPLETE, "a3");
        RecordingSubscriber subscriber = caughtUp(node(), KEYS, markers.get(0));
        assertEquals(List.of("b3", "a3"), texts(subscriber.messages()));
        assertEquals(List.of(), subscriber.gaps());
    }

    @Test
    void aConsumerMissesNothingWhenWhatItHoldsOrHasNotReadIsReplaced() {
        TopicCache cache = node(COMPACTED);
        DurableConsumer consumer = cache.consumers().open("c", KEYS);
        publish(cache, "key.a", "held");
        consumer.fetch(1, Await.PATIENCE).get(0).retry(SECOND);
        publish(cache, "key.a", "unread", "value");

        clock.advance(SECOND);
        cache.admin().runDueWork();

        assertEquals(
                List.of("value"),
                texts(consumer.fetch(10, Await.PATIENCE).stream()
                        .map(Delivery::message)
                        .toList()));
        assertEquals(0, cache.consumers().info("c").gaps());
        assertEquals(1, cache.consumers().info("c").unacknowledged());
    }

    @Test
    void aMirrorThatWasAwayGetsTheValuesAndNoGap() {
        TopicCache source = node(COMPACTED);
        recreateStorage();
        TopicCache copy = node(COMPACTED);
        List<Gap> gaps = new CopyOnWriteArrayList<>();
        for (String round : List.of("a", "b")) {
            publish(source, "key.a", round + 1, round + 2);
            source.admin().runDueWork();
            try (Mirror mirror = copy.mirrors()
                    .start("m", source, KEYS, MirrorOptions.defaults().withGapListener(gaps::add))) {
                assertTrue(mirror.awaitCaughtUp(Await.PATIENCE));
                assertEquals(List.of(), gaps);
            }
        }

        clock.advance(DAY.multipliedBy(3650));
        copy.admin().runDueWork();
        assertLog(copy, "b2");
    }

    @Test
    void aValueHasNoAgeUnlessItsRuleOrItsDraftGivesOne() {
        TopicCache cache = node(COMPACTED.withRule(
                RetentionRule.matching("session.*").withMaxAge(HOUR).compacted()));
        Marker start = head(cache);
        publish(cache, "key.a", "ageless");
        publish(cache, "key.b", "draft", MINUTE);
        publish(cache, "session.a", "rule");

        clock.advance(MINUTE);
        assertLog(cache, "ageless", "rule");
        clock.advance(DAY.multipliedBy(29));
        cache.admin().runDueWork();
        assertReplay(cache.replay(ALL, start), GAP, "ageless");

        clock.advance(DAY.multipliedBy(30_000));
        cache.admin().runDueWork();
        assertLog(cache, "ageless");
    }

    @Test
    void anOlderValueGoesNoLaterThanTheNewestThatExpires() {
        TopicCache cache = faultyNode(COMPACTED);
        Marker start = head(cache);
        publish(cache, "key.a", "1", "2");
        publish(cache, "key.a", "3", MINUTE);
        clock.advance(MINUTE);
        faults.always("Sweeps.remove", step -> {
            Object removed = step.call();
            assertEquals(Optional.empty(), cache.latest("key.a"));
            return removed;
        });

        cache.admin().runDueWork();

        assertStats(cache, 0, 0, 0, 3);
        assertReplay(cache.replay(KEYS, start), GAP);
    }

    @Test
    void aReplacedValueThatHasExpiredIsSweptWithoutAGap() {
        TopicCache cache = node(COMPACTED);
        Marker start = head(cache);
        publish(cache, "key.a", "brief", MINUTE);
        publish(cache, "key.a", "value");

        clock.advance(MINUTE);
        cache.admin().runDueWork();

        assertStats(cache, 1, 5, 1, 2);
        assertReplay(cache.replay(KEYS, start), COMPLETE, "value");
    }

    @Test
    void noReaderGetsAnOlderValueBehindOneThatHasExpiredButIsNotSwept() {
        TopicCache cache = node(options -> options.retention(COMPACTED).pageLimit(1, 1 << 20));
        Marker start = head(cache);
        DurableConsumer consumer = cache.consumers().open("c", KEYS);
        String old = cache.publish("key.a", "old").id();
        consumer.fetch(1, Await.PATIENCE).get(0).retry(SECOND);
        publish(cache, "key.b", "value");
        publish(cache, "key.a", "new", MINUTE);

        clock.advance(MINUTE);

        assertLog(cache, "value");
        assertReplay(cache.replay(KEYS, start), GAP, "value");
        assertEquals(List.of("value"), caughtUp(cache, KEYS, Since.all()).texts());
        assertEquals(List.of("value"), texts(cache.history(KEYS, null, 10).messages()));
        assertEquals(1, cache.count(KEYS, start, 10));
        assertEquals(Optional.empty(), cache.get(old));
        assertEquals("value", consumer.fetch(1, Await.PATIENCE).get(0).message().text());
    }

    @Test
    void aReplacedDeliveryIsNoGapThoughAnotherTopicHasLostALaterMessage() {
        TopicCache cache = node(COMPACTED);
        List<Consumer<Delivery>> failures = List.of(
                delivery -> {},
                delivery -> delivery.retry(SECOND),
                delivery -> delivery.release(SECOND),
                delivery -> delivery.extend(SECOND));
        for (int i = 0; i < failures.size(); i++) {
            DurableConsumer consumer = cache.consumers()
                    .open("c" + i, KEYS, ConsumerOptions.defaults().withStart(Since.now()));
            failures.get(i).accept(holdWhileAnotherTopicIsErased(cache, consumer));
            publish(cache, "key.a", "value");
            cache.admin().runDueWork();
            cache.admin().erase(Topics.of("key.b"));
            clock.advance(MINUTE);

            assertEquals(
                    "value", consumer.fetch(1, Await.PATIENCE).get(0).message().text());
            assertEquals(0, cache.consumers().info("c" + i).gaps());
        }
    }

    @Test
    void aReplacedDeliveryThatIsRefusedIsNoGap() {
        TopicCache cache = node(COMPACTED);
        DurableConsumer consumer = cache.consumers().open("c", KEYS);
        Delivery held = holdWhileAnotherTopicIsErased(cache, consumer);
        publish(cache, "key.a", "value");
        cache.admin().runDueWork();

        held.deadLetter("refused");

        assertEquals("value", consumer.fetch(1, Await.PATIENCE).get(0).message().text());
        assertEquals(0, cache.consumers().info("c").gaps());
    }

    @Test
    void aHeldValueThatIsPurgedOrErasedIsAGap() {
        TopicCache cache = node(COMPACTED);
        DurableConsumer consumer = cache.consumers().open("c", KEYS);
        List<Consumer<Topics>> removals = List.of(cache.admin()::purge, cache.admin()::erase);
        for (int i = 0; i < removals.size(); i++) {
            holdWhileAnotherTopicIsErased(cache, consumer).retry(SECOND);
            assertEquals(
                    "its worker asked for a retry",
                    cache.consumers().pending("c", 1, null).items().get(0).lastError());
            removals.get(i).accept(Topics.of("key.a"));
            clock.advance(SECOND);

            assertEquals(List.of(), consumer.fetch(1, Duration.ZERO));
            assertEquals(i + 1, cache.consumers().info("c").gaps());
        }
    }

    @Test
    void aReplacedDeliveryThatHasExpiredFreesItsSlotWithoutAGap() {
        TopicCache cache = node(COMPACTED);
        DurableConsumer consumer =
                cache.consumers().open("c", KEYS, ConsumerOptions.defaults().withMaxUnacknowledged(1));
        publish(cache, "key.a", "held", MINUTE);
        consumer.fetch(1, Await.PATIENCE).get(0).retry(HOUR);
        publish(cache, "key.a", "value");

        clock.advance(MINUTE);

        assertEquals("value", consumer.fetch(1, Await.PATIENCE).get(0).message().text());
        assertEquals(0, cache.consumers().info("c").gaps());
    }

    /** Returns a delivery of {@code key.a}, after a later one of {@code key.b} was acknowledged and erased. */
    private static Delivery holdWhileAnotherTopicIsErased(TopicCache cache, DurableConsumer consumer) {
        publish(cache, "key.a", "held");
        publish(cache, "key.b", "done");
        List<Delivery> out = consumer.fetch(2, Await.PATIENCE);
        out.get(1).ack();
        cache.admin().erase(Topics.of("key.b"));
        return out.get(0);
    }

    @Test
    void aReplacedValueThatHasExpiredIsNoGapBeforeTheSweep() {
        TopicCache cache = node(options -> options.retention(COMPACTED).pageLimit(1, 1 << 20));
        Marker start = head(cache);
        DurableConsumer consumer = cache.consumers().open("c", KEYS);
        publish(cache, "key.a", "held", MINUTE);
        consumer.fetch(1, Await.PATIENCE).get(0).retry(SECOND);
        publish(cache, "key.a", "unread", MINUTE);
        publish(cache, "key.a", "value");

        clock.advance(MINUTE);

        assertReplay(cache.replay(KEYS, start), COMPLETE, "value");
        assertEquals(List.of(), caughtUp(cache, KEYS, start).gaps());
        assertEquals("value", consumer.fetch(1, Await.PATIENCE).get(0).message().text());
        assertEquals(0, cache.consumers().info("c").gaps());
    }

    @Test
    void retractingTheNewestValueLeavesNoOlderOne() {
        TopicCache earlier = node();
        TopicCache cache = node(COMPACTED);
        Marker start = head(cache);
        publish(cache, "key.a", "1");
        String replaced = cache.publish("key.a", "2").id();
        publish(cache, "key.a", "3");

        assertTrue(earlier.admin().delete(replaced));
        assertTrue(earlier.admin().delete(cache.publish("key.a", "4").id()));

        assertStats(cache, 0, 0, 0, 4);
        assertReplay(cache.replay(KEYS, start), COMPLETE);
    }

    @Test
    void aTombstoneLivesForTheDefaultAgeAndIsThenAGap() {
        TopicCache cache = node(COMPACTED.withDefaultAge(DAY));
        Marker value = cache.publish("key.a", "value").marker();
        Marker tombstone = cache.publish(Draft.tombstone("key.a")).marker();

        clock.advance(DAY.minus(MICROSECOND));
        cache.admin().runDueWork();
        assertReplay(cache.replay(KEYS, value), COMPLETE, "");

        clock.advance(MICROSECOND);
        cache.admin().runDueWork();
        assertStats(cache, 0, 0, 0, 2);
        assertReplay(cache.replay(KEYS, value), GAP);
        assertReplay(cache.replay(KEYS, tombstone), COMPLETE);
    }

    @Test
    void aNewRuleCompactsWhatIsStoredAndARemovedOneStops() {
        TopicCache cache = node();
        Marker start = head(cache);
        publish(cache, "key.a", "1", "2");
        cache.admin().runDueWork();

        cache.admin().updateRetention(retention -> retention.withRule(RULE));
        cache.admin().runDueWork();
        assertReplay(cache.replay(KEYS, start), COMPLETE, "2");

        cache.admin().updateRetention(retention -> retention.withoutRule("key.*"));
        publish(cache, "key.a", "3", "4");
        cache.admin().runDueWork();
        assertLog(cache, "2", "3", "4");
    }

    @Test
    void aSweepThatChoseUnderARuleRemovesNothingOnceTheRuleIsGone() {
        TopicCache other = node(COMPACTED);
        publish(other, "key.a", "1", "2");
        faults.once("Sweeps.remove", step -> {
            other.admin().setRetention(Retention.defaults());
            return step.call();
        });

        faultyNode(COMPACTED).admin().runDueWork();

        assertEquals(1, faults.steps("Sweeps.remove"));
        assertLog(other, "1", "2");
    }

    @Test
    void aSweepThatBeganUnderPlainRulesBringsNoOlderValueBack() {
        TopicCache other = node();
        publish(other, "key.a", "old");
        publish(other, "key.a", "new", MINUTE);
        clock.advance(MINUTE);
        faults.once("Sweeps.removeExpired", step -> {
            other.admin().setRetention(COMPACTED);
            return step.call();
        });

        faultyNode(Retention.defaults()).admin().runDueWork();

        assertStats(other, 0, 0, 0, 2);
    }

    @Test
    void aFullStoreTakesAValueThatReplacesOneAsLarge() {
        TopicCache cache = node(COMPACTED.withMaxBytes(1000, REFUSE_NEW));
        cache.publishAll(values(10, "a"));
        assertNotStored(() -> cache.publish("key.new", "x"));

        for (int i = 0; i < 30; i++) {
            cache.publish("key.0", "b".repeat(100));
        }
        cache.publishAll(values(10, "c"));
        assertNotStored(() -> cache.publish("key.0", "d".repeat(101)));
        assertNotStored(() -> cache.publish("other", "x"));
        assertStats(cache, 10, 1000, 10, 50);

        cache.publish(Draft.tombstone("key.0"));
        cache.publish("key.new", "e".repeat(100));
    }

    @Test
    void replacingValuesKeepsAFullStoreNearItsLimitWithoutASweep() {
        TopicCache cache = node(COMPACTED.withMaxBytes(1000, REFUSE_NEW));
        cache.publishAll(values(10, "a"));

        for (int i = 0; i < 20; i++) {
            cache.publish("key.0", "b".repeat(100));
            assertTrue(cache.admin().stats().bytes() <= 1250 + 100);
        }
    }

    @Test
    void aStoreThatDropsItsOldestTakesReplacedValuesFirstAndLiveOnesLast() {
        TopicCache cache = node(COMPACTED.withMaxBytes(1000, DROP_OLDEST));
        Marker start = head(cache);
        cache.publishAll(values(5, "a"));
        publish(cache, "chat", "1".repeat(250), "2".repeat(250));
        for (int i = 0; i < 5; i++) {
            cache.publishAll(values(5, "b"));
        }
        cache.admin().runDueWork();
        assertStats(cache, 7, 1000, 6, 32);

        publish(cache, "chat", "3".repeat(250), "4".repeat(250), "5".repeat(250));
        cache.admin().runDueWork();
        assertReplay(cache.replay(Topics.of("chat"), start), GAP, "4".repeat(250), "5".repeat(250));
        assertEquals(COMPLETE, cache.replay(KEYS, start).continuity());
        assertEquals(5, cache.count(KEYS, start, 100));

        cache.publishAll(values(11, "c"));
        cache.admin().runDueWork();
        assertStats(cache, 10, 1000, 10, 46);
        assertReplay(cache.replay(Topics.of("key.0"), start), GAP);
    }

    private static List<Draft> values(int keys, String letter) {
        return IntStream.range(0, keys)
                .mapToObj(i -> Draft.of("key." + i, letter.repeat(100)))
                .toList();
    }

    private TopicCache node(Retention retention) {
        return node(options -> options.retention(retention));
    }

    private TopicCache faultyNode(Retention retention) {
        return nodes().open(faults::wrap, options -> options.manualDueWork().retention(retention));
    }
}
