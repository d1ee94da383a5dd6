package dev.topiccache.testkit;

import static dev.topiccache.Continuity.GAP;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.topiccache.Draft;
import dev.topiccache.Marker;
import dev.topiccache.Message;
import dev.topiccache.Since;
import dev.topiccache.Subscription;
import dev.topiccache.TopicCache;
import dev.topiccache.TopicCacheException;
import dev.topiccache.Topics;
import dev.topiccache.spi.StoreException;
import java.time.Duration;
import java.util.List;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Random;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** A subscription's topics change from the head as of the call, wherever the subscriber stands. */
abstract class UpdatingContract extends Concern {
    private static final Topics BEFORE = Topics.of("stays", "left");
    private static final Topics AFTER = Topics.matching("stays", "joined.*");

    private final FaultInjector faults = new FaultInjector();

    UpdatingContract(Supplier<Storage> newStorage) {
        super(newStorage);
    }

    @Test
    void theChangeAppliesFromTheHeadThatItReturns() {
        TopicCache other = node();
        RecordingSubscriber subscriber = new RecordingSubscriber();
        Subscription subscription = node().subscribe(BEFORE, Since.now(), subscriber);
        subscriber.awaitCaughtUp();
        Marker last = publishToEach(other, "1");

        assertEquals(last, subscription.update(AFTER));
        publishToEach(other, "2");

        subscriber.awaitTexts(4);
        assertEquals(List.of("<caught up>", "stays 1", "left 1", "stays 2", "joined 2"), subscriber.events());
    }

    @Test
    void aSubscriberThatIsBehindGetsEachStretchByItsOwnTopics() {
        TopicCache cache = node(options -> options.liveBuffer(4, 1 << 20));
        publishToEach(cache, "1");
        Gate gate = gate();
        RecordingSubscriber subscriber = new RecordingSubscriber(message -> gate.pass());
        Subscription subscription = cache.subscribe(BEFORE, Since.all(), subscriber);
        gate.awaitArrivals(1);

        publishToEach(cache, "2");
        subscription.update(AFTER);
        publishToEach(cache, "3");
        subscription.update(ALL);
        subscription.update(Topics.of("left"));
        Marker last = cache.publish("left", "left 4").marker();
        publishToEach(cache, "5");
        gate.open();

        assertEquals(
                List.of("stays 1", "left 1", "stays 2", "left 2", "stays 3", "joined 3", "left 4", "left 5"),
                subscriber.awaitTexts(8));
        Await.until("the marker to move on", () -> subscription.marker().isAfter(last));
        assertEquals(List.of(), subscriber.gaps());
    }

    @Test
    void itMayComeBeforeTheStartIsFoundAndFromACallback() {
        TopicCache cache = node();
        Marker start = head(cache);
        publishToEach(cache, "1");
        CompletableFuture<Subscription> self = new CompletableFuture<>();
        RecordingSubscriber subscriber = new RecordingSubscriber(message -> {
            if (message.text().equals("left 2")) {
                self.join().update(AFTER);
                publishToEach(cache, "3");
            }
        });

        self.complete(cache.subscribe(Topics.of("stays"), start, subscriber));
        self.join().update(BEFORE);
        publishToEach(cache, "2");

        assertEquals(List.of("stays 1", "stays 2", "left 2", "stays 3", "joined 3"), subscriber.awaitTexts(5));
        subscriber.awaitCaughtUp();
    }

    @Test
    void whatIsPublishedWhileTheHeadIsOnItsWayFollowsTheNewTopics() {
        TopicCache cache = nodes().open(faults::wrap, TopicCache.Builder::manualDueWork);
        RecordingSubscriber subscriber = new RecordingSubscriber();
        Subscription subscription = cache.subscribe(BEFORE, Since.now(), subscriber);
        RecordingSubscriber witness = caughtUp(cache, ALL, Since.now());
        Thread caller = Thread.currentThread();
        faults.always("LogReader.state", step -> {
            Object state = step.call();
            if (Thread.currentThread().equals(caller)) {
                faults.heal();
                publishToEach(cache, "1");
                witness.awaitTexts(3);
            }
            return state;
        });

        subscription.update(AFTER);

        assertEquals(List.of("stays 1", "joined 1"), subscriber.awaitTexts(2));
    }

    @Test
    void onlyWhatANewTopicLosesAfterTheChangeIsAGap() {
        assertEquals(List.of("stays 1", "left 1", "stays 2", "joined 2", "end"), afterLosingJoined(false));
        assertEquals(List.of("stays 1", "left 1", "<" + GAP + ">", "stays 2", "end"), afterLosingJoined(true));
    }

    /** The subscriber has seen the removal, with its old topics, before it gets to the change. */
    private List<String> afterLosingJoined(boolean alsoLater) {
        recreateStorage();
        TopicCache cache = node(options -> options.liveBuffer(2, 1 << 20));
        Gate gate = gate();
        RecordingSubscriber subscriber = new RecordingSubscriber(message -> gate.pass());
        Subscription subscription = cache.subscribe(BEFORE, Since.now(), subscriber);
        subscriber.awaitCaughtUp();
        publishToEach(cache, "1");
        gate.awaitArrivals(1);
        Marker joined = subscription.update(AFTER);
        Marker later = publishToEach(cache, "2");

        cache.admin().deleteThrough(Topics.of("joined.x"), alsoLater ? later : joined);
        cache.publish("stays", "end");
        caughtUp(cache, T, Since.now());
        gate.open();

        Await.until("the last message", () -> subscriber.texts().contains("end"));
        return subscriber.events().stream().skip(1).toList();
    }

    @Test
    void changesUnderConstantPublishingLoseAndRepeatNothing() {
        TopicCache other = node();
        TopicCache cache = node(options -> options.liveBuffer(16, 1 << 20));
        List<Topics> choices = List.of(BEFORE, AFTER, Topics.of("stays"), ALL);
        NavigableMap<Long, Topics> byHead = new TreeMap<>();
        byHead.put(0L, BEFORE);
        RecordingSubscriber subscriber = new RecordingSubscriber();
        Subscription subscription = cache.subscribe(BEFORE, Since.now(), subscriber);
        Future<?> publishing = inBackground(() -> {
            for (int i = 0; i < 100; i++) {
                publishToEach(i % 2 == 0 ? other : cache, Integer.toString(i));
            }
        });

        Random random = new Random(3);
        while (!publishing.isDone()) {
            Topics next = choices.get(random.nextInt(choices.size()));
            byHead.put(subscription.update(next).sequence(), next);
        }
        Await.result(publishing);
        other.publish("stays", "end");

        Await.until("the last message", () -> subscriber.texts().contains("end"));
        assertEquals(
                log(other).stream()
                        .filter(message -> Objects.requireNonNull(byHead.lowerEntry(message.sequence()))
                                .getValue()
                                .matches(message.topic()))
                        .map(Message::text)
                        .toList(),
                subscriber.texts());
        assertEquals(List.of(), subscriber.gaps());
    }

    @Test
    @Tag(CORE_THREADS)
    void aChangeThatFailsLeavesTheTopicsAsTheyWere() {
        TopicCache cache =
                nodes().open(faults::wrap, options -> options.manualDueWork().operationTimeout(Duration.ofMillis(100)));
        RecordingSubscriber subscriber = new RecordingSubscriber();
        Subscription subscription = cache.subscribe(BEFORE, Since.now(), subscriber);
        subscriber.awaitCaughtUp();

        faults.always("LogReader.state", FaultInjector.failure(StoreException.Kind.TRANSIENT));
        assertThrows(TopicCacheException.class, () -> subscription.update(AFTER));
        faults.heal();
        publishToEach(cache, "1");

        assertEquals(List.of("stays 1", "left 1"), subscriber.awaitTexts(2));
    }

    @Test
    @Tag(CORE_THREADS)
    @SuppressWarnings("NullAway")
    void nullIsRefusedAndAnEndedSubscriptionOnlyTellsTheHead() {
        TopicCache cache = node();
        Subscription subscription = cache.subscribe(BEFORE, Since.now(), new RecordingSubscriber());
        assertRefused("topics", () -> subscription.update(null));

        subscription.close();
        assertEquals(publishToEach(cache, "1"), subscription.update(AFTER));

        cache.close();
        assertFails(() -> subscription.update(AFTER), "closed");
    }

    @Test
    @Tag(CORE_THREADS)
    void onlySoManyChangesWaitForABlockedSubscriber() {
        TopicCache cache = node();
        Gate gate = gate();
        RecordingSubscriber subscriber = new RecordingSubscriber(message -> gate.pass());
        Subscription subscription = cache.subscribe(T, Since.now(), subscriber);
        cache.publish("t", "blocks");
        gate.awaitArrivals(1);
        for (int i = 0; i < 10_000; i++) {
            cache.publish("other", "m");
            subscription.update(T);
        }

        cache.publish("other", "m");
        assertFails(() -> subscription.update(ALL), "10000 changes", "not changed");

        cache.publish("other", "m");
        cache.publish("t", "end");
        gate.open();
        assertEquals(List.of("blocks", "end"), subscriber.awaitTexts(2));
    }

    private static Marker publishToEach(TopicCache cache, String round) {
        return cache.publishAll(Stream.of("stays", "left", "joined.x")
                        .map(topic -> Draft.of(topic, topic.replace(".x", "") + " " + round))
                        .toList())
                .get(2)
                .marker();
    }
}
