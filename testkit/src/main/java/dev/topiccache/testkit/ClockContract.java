package dev.topiccache.testkit;

import static dev.topiccache.Continuity.COMPLETE;
import static dev.topiccache.Continuity.GAP;
import static dev.topiccache.Continuity.UNCERTAIN;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.topiccache.ConsumerOptions;
import dev.topiccache.Continuity;
import dev.topiccache.Delivery;
import dev.topiccache.Draft;
import dev.topiccache.DurableConsumer;
import dev.topiccache.Marker;
import dev.topiccache.Message;
import dev.topiccache.Receipt;
import dev.topiccache.Replay;
import dev.topiccache.Since;
import dev.topiccache.TopicCache;
import dev.topiccache.Topics;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;

/** What holds when the store's clock steps. */
abstract class ClockContract extends Concern {
    private static final Duration YEAR = Duration.ofDays(365);

    private final List<Continuity> gaps = new CopyOnWriteArrayList<>();

    ClockContract(Supplier<Storage> newStorage) {
        super(newStorage);
    }

    @Test
    void aRemovalUnderAClockThatSteppedBackIsAGap() {
        TopicCache cache = node();
        publish(cache, "t", "a", "b");
        Replay all = cache.replay(T, Since.all());
        Replay latest = cache.replay(T, Since.lastPerTopic());
        DurableConsumer consumer = consumer(cache, Since.all());

        clock.advance(MINUTE.negated());
        cache.admin().purge(T);
        clock.advance(MINUTE);
        cache.publish("t", "after");

        assertReplay(all, GAP);
        assertReplay(latest, GAP);
        assertEquals(List.of("after"), fetch(consumer));
        assertEquals(List.of(GAP), gaps);
    }

    @Test
    void aLaterMessageThatExpiresBeforeTheReadersStartIsAGapSweptOrNot() {
        TopicCache cache = node();
        clock.advance(DAY);
        DurableConsumer early = consumer(cache, Since.all());
        DurableConsumer late = cache.consumers().open("late", T).onGap(gap -> gaps.add(gap.continuity()));
        clock.advance(DAY.negated());
        publish(cache, "t", "missed", MINUTE);
        cache.publish("t", "kept");
        clock.advance(MINUTE);

        assertEquals(List.of("kept"), fetch(early));
        cache.admin().runDueWork();
        assertEquals(List.of("kept"), fetch(late));
        assertEquals(List.of(GAP, GAP), gaps);
    }

    @Test
    void aReaderFromATimeGetsWhatComesAfterAStepBack() {
        TopicCache cache = node();
        cache.publish("t", "old");
        clock.advance(HOUR);
        RecordingSubscriber subscriber = caughtUp(cache, T, Since.ago(SECOND));
        DurableConsumer consumer = consumer(cache, Since.ago(SECOND));

        clock.advance(MINUTE.negated());
        cache.publish("t", "new");

        assertEquals(List.of("new"), subscriber.awaitTexts(1));
        assertEquals(List.of("new"), fetch(consumer));
    }

    @Test
    void aReaderWhoseTimeHasComeGetsWhatComesAfterAStepBack() {
        TopicCache cache = node();
        DurableConsumer consumer = consumer(cache, Since.time(clock.instant().plus(SECOND)));
        RecordingSubscriber quiet =
                caughtUp(cache, Topics.of("quiet"), Since.time(clock.instant().plus(SECOND)));
        cache.publish("t", "too early");
        clock.advance(DAY);
        cache.publish("t", "in time");
        assertEquals(List.of("in time"), fetch(consumer));

        clock.advance(DAY.multipliedBy(-2));
        cache.publish("t", "after the step");

        cache.publish("quiet", "its first");
        assertEquals(List.of("after the step"), fetch(consumer));
        assertEquals(List.of("its first"), quiet.awaitTexts(1));
    }

    @Test
    void anOldPurgeDoesNotMakeALaterSweepAGap() {
        TopicCache cache = node();
        cache.publish("t", "purged");
        cache.admin().purge(T);
        publish(cache, "t", "expires before the start", MINUTE);
        cache.publish("t", "kept");
        clock.advance(MINUTE);
        Replay replay = cache.replay(T, Since.all());
        DurableConsumer consumer = consumer(cache, Since.lastPerTopic());

        cache.admin().runDueWork();

        assertReplay(replay, COMPLETE, "kept");
        assertEquals(List.of("kept"), fetch(consumer));
        assertEquals(List.of(), gaps);
    }

    @Test
    void aSubscriptionThatSawAClockFarAheadStillGetsLaterMessages() {
        TopicCache cache = node(options -> options.pollingInterval(HOUR));
        clock.advance(YEAR);
        RecordingSubscriber subscriber = caughtUp(cache, T, Since.now());
        clock.advance(YEAR.negated());
        cache.publish("other", "opens an epoch on some stores");

        publish(cache, "t", "live", MINUTE);

        assertEquals(List.of("live"), subscriber.awaitTexts(1));
        assertEquals(List.of(), subscriber.gaps());
    }

    @Test
    void lifetimesRunFromThePresentWhileTheLogsTimeStandsStill() {
        TopicCache cache = node();
        RecordingSubscriber subscriber = caughtUp(cache, T, Since.now());
        Instant ahead = cache.publish("other", "x").marker().time();
        clock.advance(HOUR.negated());
        Draft keyed = Draft.of("t", "a").withTtl(MINUTE).withIdempotencyKey("k");
        cache.publish(keyed);

        subscriber.awaitTexts(1);
        List<Instant> times = List.of(ahead, clock.instant().plus(MINUTE));
        for (Message message :
                List.of(subscriber.messages().get(0), cache.get(keyed.id()).orElseThrow())) {
            assertEquals(times, List.of(message.publishedAt(), message.expiresAt()));
        }
        clock.advance(DAY.minus(MICROSECOND));
        assertTrue(cache.publish(Draft.of("t", "b").withIdempotencyKey("k")).duplicate());
        clock.advance(MICROSECOND);
        assertFalse(cache.publish(Draft.of("t", "c").withIdempotencyKey("k")).duplicate());
    }

    @Test
    void oneReadingFarAheadSpoilsNoLaterMessage() {
        TopicCache cache = node();
        Marker before = cache.publish("t", "before").marker();
        clock.advance(YEAR);
        Marker wrong = cache.publish("t", "wrong").marker();
        cache.admin().stats();
        clock.advance(YEAR.minus(MINUTE).negated());

        Receipt first = cache.publish(Draft.of("t", "first").withIdempotencyKey("k"));
        assertEquals(clock.instant(), first.marker().time());
        publish(cache, "t", "brief", MINUTE);
        clock.advance(DAY);
        assertFalse(
                cache.publish(Draft.of("t", "second").withIdempotencyKey("k")).duplicate());

        assertReplay(cache.replay(T, Since.ago(MINUTE)), COMPLETE, "wrong", "second");
        assertReplay(cache.replay(T, before), GAP, "wrong", "first", "second");
        cache.admin().deleteThrough(T, wrong);
        assertReplay(node().replay(T, Since.ago(MINUTE)), COMPLETE, "second");

        cache.admin().purge(ALL);
        assertEquals(clock.instant(), head(cache).time());
    }

    @Test
    void oneReadingFarBehindHidesNoEarlierMessageFromAReaderByTime() {
        TopicCache cache = node();
        cache.publish("t", "too old");
        clock.advance(MINUTE);
        Instant since = clock.instant();
        cache.publish("t", "a");
        cache.publish("u", "b");
        clock.advance(DAY.negated());
        publish(cache, "t", numbered("wrong", 20));
        assertReplay(cache.replay(ALL, Since.time(since)), COMPLETE, "a", "b");

        clock.advance(DAY);
        cache.publish("t", "c");
        assertReplay(cache.replay(ALL, Since.time(since)), COMPLETE, "a", "b", "c");

        cache.admin().purge(Topics.of("u"));
        cache.admin().delete(log(cache).get(1).id());
        assertReplay(cache.replay(ALL, Since.time(since)), GAP, "c");
        assertReplay(cache.replay(T, Since.time(since)), COMPLETE, "c");
    }

    @Test
    void aConsumerThatWasAwayUntilItsLossWasForgottenIsToldEachTime() {
        TopicCache cache = node();
        cache.publish("t", "stored before its start");
        DurableConsumer consumer = consumer(cache, Since.all());
        for (int time = 0; time < 2; time++) {
            cache.admin().purge(T);
            clock.advance(Duration.ofDays(30));
            cache.admin().runDueWork();
            cache.publish("t", "back");

            assertEquals(List.of("back"), fetch(consumer));
            cache.publish("t", "lost next");
        }
        assertEquals(List.of(UNCERTAIN, UNCERTAIN), gaps);
    }

    private DurableConsumer consumer(TopicCache cache, Since start) {
        return cache.consumers()
                .open("c", T, ConsumerOptions.defaults().withStart(start))
                .onGap(gap -> gaps.add(gap.continuity()));
    }

    private static List<String> fetch(DurableConsumer consumer) {
        List<Delivery> deliveries = consumer.fetch(10, Await.PATIENCE);
        consumer.ack(deliveries);
        return texts(deliveries.stream().map(Delivery::message).toList());
    }
}
