package dev.topiccache.testkit;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;

import dev.topiccache.Delivery;
import dev.topiccache.DurableConsumer;
import dev.topiccache.Marker;
import dev.topiccache.Retention;
import dev.topiccache.RetentionRule;
import dev.topiccache.Since;
import dev.topiccache.TopicCache;
import dev.topiccache.Topics;
import java.util.List;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;

/** Order per topic: what happens when held-back messages go. */
abstract class OrderedRemovalContract extends OrderingConcern {
    private static final Topics A = Topics.of("a");

    OrderedRemovalContract(Supplier<Storage> newStorage) {
        super(newStorage);
    }

    @Test
    void aPurgeOfAStuckTopicIsAGapAndFreesItAtOnce() {
        TopicCache cache = node();
        DurableConsumer consumer = consumer(cache, ORDERED);
        send(cache, "b1", "a1", "a2", "a3");
        List<Delivery> out = assertFetch(consumer, "b1#1", "a1#1");
        out.get(0).ack();
        out.get(1).retry(DAY);

        cache.admin().purge(A);
        send(cache, "a4");
        assertEquals(List.of("a4"), drain(consumer));
        assertEquals(List.of("GAP after 1"), gaps);
        assertInfo(cache, 5, 0, 0, 0);
    }

    @Test
    void aDeliveryWhoseMessageWentKeepsItsTurnAndItsSlotUntilItIsSettled() {
        TopicCache cache = node();
        DurableConsumer consumer = consumer(cache, ORDERED.withMaxUnacknowledged(1));
        send(cache, "a1");
        Delivery out = assertFetch(consumer, "a1#1").get(0);
        cache.admin().purge(A);
        send(cache, "a2", "b1");
        assertFetch(consumer);

        out.ack();
        assertEquals(List.of("a2", "b1"), drain(consumer));
        assertEquals(List.of(), gaps);
    }

    @Test
    void aRetryOfAMessageThatWentWhileItWasOutDoesNotHoldItsTopicUp() {
        TopicCache cache = node();
        DurableConsumer consumer = consumer(cache, ORDERED);
        send(cache, "a1");
        Delivery out = assertFetch(consumer, "a1#1").get(0);
        cache.admin().purge(A);
        send(cache, "a2");
        assertFetch(consumer);

        out.retry(DAY);
        assertEquals(List.of("a2"), drain(consumer));
        assertEquals(List.of("GAP after 0"), gaps);
    }

    @Test
    void aPurgedLetterThatWaitsForARetryDoesNotHoldItsTopicUp() {
        TopicCache cache = node();
        DurableConsumer consumer = consumer(cache, ORDERED);
        send(cache, "a1", "b1", "c1");
        fetch(consumer).forEach(delivery -> delivery.deadLetter("no"));
        cache.consumers().deadLetters().redriveAll("c");
        List<Delivery> redriven = assertFetch(consumer, "a1#1", "b1#1", "c1#1");
        redriven.get(0).retry(DAY);
        redriven.get(2).retry(DAY);

        cache.admin().purge(Topics.of("a", "b"));
        send(cache, "a2", "b2", "c2");
        assertEquals(List.of("a2"), drain(consumer));
        redriven.get(1).retry(DAY);
        assertEquals(List.of("b2"), drain(consumer));
        assertEquals(List.of(), gaps);
    }

    @Test
    void aRemovalIsAGapOnlyIfItTookWhatIsHeldBack() {
        TopicCache cache = node();
        DurableConsumer consumer = consumer(cache, ORDERED);
        List<Marker> markers = publish(cache, "a", "a1", "a2", "a3", "a4", "a5");
        assertTurn(consumer, "a1#1");
        assertTurn(consumer, "a2#1");

        cache.admin().deleteThrough(A, markers.get(1));
        Delivery out = assertFetch(consumer, "a3#1").get(0);
        assertEquals(List.of(), gaps);
        cache.admin().deleteThrough(A, markers.get(3));
        assertFetch(consumer);
        out.ack();
        assertEquals(List.of("a5"), drain(consumer));
        assertEquals(List.of("GAP after 3"), gaps);
    }

    @Test
    void aRemovalBetweenTheReadsOfARoundIsAGap() {
        TopicCache cache = node();
        DurableConsumer consumer = consumer(unpollingNode(), ORDERED);
        List<Marker> markers = publish(cache, "a", "a1", "a2", "a3");
        assertTurn(consumer, "a1#1");

        faults.once("LogReader.keys", step -> {
            cache.admin().deleteThrough(A, markers.get(1));
            return step.call();
        });
        assertEquals(List.of("a3"), drain(consumer));
        assertEquals(List.of("GAP after 1"), gaps);
    }

    @Test
    void anExpiredMessageIsAGapBeforeItIsSwept() {
        TopicCache cache = node();
        DurableConsumer consumer = consumer(cache, ORDERED);
        send(cache, "a1");
        publish(cache, "a", "a2", MINUTE);
        send(cache, "a3");
        assertTurn(consumer, "a1#1");

        clock.advance(MINUTE);
        assertEquals(List.of("a3"), drain(consumer));
        assertEquals(List.of("GAP after 1"), gaps);
    }

    @Test
    void sweepingWhatHadExpiredBeforeTheStartIsNoGap() {
        TopicCache cache = node();
        send(cache, "a1", "a2");
        publish(cache, "a", "a3", MINUTE);
        send(cache, "a4", "a5");
        clock.advance(MINUTE);
        DurableConsumer consumer = consumer(cache, ORDERED.withStart(Since.all()));
        assertTurn(consumer, "a1#1");

        cache.admin().runDueWork();
        assertTurn(consumer, "a2#1");
        assertEquals(List.of(), gaps);
        cache.admin().deleteThrough(A, log(cache).get(2).marker());
        assertEquals(List.of("a5"), drain(consumer));
        assertEquals(List.of("GAP after 2"), gaps);
    }

    @Test
    void aRemovalOfWhatIsHeldBackIsAGapThoughTheClockWentBackBeforeTheStart() {
        TopicCache cache = node();
        send(cache, "a1", "a2");
        clock.advance(MINUTE);
        DurableConsumer consumer = consumer(cache, ORDERED.withStart(Since.all()));
        assertTurn(consumer, "a1#1");

        clock.advance(MINUTE.negated());
        cache.admin().purge(A);
        assertFetch(consumer);
        assertEquals(List.of("GAP after 1"), gaps);
    }

    @Test
    @NeedsEveryRole
    void anErasureIsNoGapIfWhatWasHeldBackHadBeenRetracted() {
        TopicCache cache = node();
        DurableConsumer consumer = consumer(cache, ORDERED);
        send(cache, "a1", "a2", "b1");
        assertTurn(consumer, "a1#1", "b1#1");

        cache.admin().delete(log(cache).get(1).id());
        cache.admin().erase(A);
        assertFetch(consumer);
        assertEquals(List.of(), gaps);
    }

    @Test
    void aRetractedMessageIsPassedOverWithoutAGap() {
        TopicCache cache = node();
        DurableConsumer consumer = consumer(cache, ORDERED);
        send(cache, "a1", "a2", "a3", "a4", "a5");
        assertTurn(consumer, "a1#1");
        assertTurn(consumer, "a2#1");

        cache.admin().delete(log(cache).get(4).id());
        cache.admin().delete(log(cache).get(2).id());
        assertEquals(List.of("a4"), drain(consumer));
        assertEquals(List.of(), gaps);
        assertInfo(cache, 5, 0, 0, 0);
    }

    @Test
    @NeedsEveryRole
    void aCompactedBacklogShrinksToItsNewestValueWithoutAGap() {
        TopicCache cache = node(options -> options.retention(
                Retention.defaults().withRule(RetentionRule.matching("a").compacted())));
        DurableConsumer consumer = consumer(cache, ORDERED);
        send(cache, "a1");
        Delivery first = assertFetch(consumer, "a1#1").get(0);
        send(cache, "a2", "a3", "a4");
        assertFetch(consumer);
        first.retry(DAY);

        cache.admin().runDueWork();
        assertEquals(List.of("a4"), drain(consumer));
        assertEquals(List.of(), gaps);
    }

    @Test
    @NeedsEveryRole
    void aBacklogThatIsKeptUntilAcknowledgedOutlivesItsAge() {
        TopicCache cache = node(options -> options.retention(
                Retention.defaults().withRule(RetentionRule.matching("a").untilAcknowledged())));
        DurableConsumer consumer = consumer(cache, ORDERED);
        send(cache, "a1", "a2", "a3");
        assertFetch(consumer, "a1#1").get(0).retry(DAY);

        clock.advance(DAY.multipliedBy(30));
        cache.admin().runDueWork();
        assertEquals(List.of("a1", "a2", "a3"), drain(consumer));
        assertEquals(List.of(), gaps);
    }

    @Test
    void aStartAtEachTopicsNewestMessageHoldsBackOnlyLaterOnes() {
        TopicCache cache = node();
        send(cache, "a1", "a2", "b1");
        DurableConsumer consumer = consumer(cache, ORDERED.withStart(Since.lastPerTopic()));
        send(cache, "a3", "a4");

        assertEquals(List.of("a2", "b1", "a3", "a4"), drain(consumer));
    }

    @Test
    @NeedsEveryRole
    void anErasureTakesTheNameFromTheConsumerWhichStillReportsTheGap() {
        TopicCache cache = node();
        DurableConsumer consumer = consumer(cache, ORDERED);
        publish(cache, "user.secret", "s1", "s2");
        send(cache, "b1", "b2");
        assertTurn(consumer, "s1#1", "b1#1");

        cache.admin().erase(Topics.of("user.secret"));
        assertFalse(nodes().store()
                .consumers()
                .find("c")
                .orElseThrow()
                .row()
                .progress()
                .contains("secret"));
        assertEquals(List.of("b2"), drain(consumer));
        assertEquals(List.of("GAP after 1"), gaps);
    }

    @Test
    void aBacklogWhoseLossTheStoreHasForgottenIsUncertain() {
        TopicCache cache = node();
        DurableConsumer consumer = consumer(cache, ORDERED);
        send(cache, "a1", "a2");
        assertTurn(consumer, "a1#1");

        cache.admin().purge(A);
        clock.advance(DAY.multipliedBy(31));
        cache.admin().runDueWork();
        assertFetch(consumer);
        assertEquals(List.of("UNCERTAIN after 1"), gaps);
    }
}
