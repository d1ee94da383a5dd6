package dev.topiccache.testkit;

import static dev.topiccache.Continuity.COMPLETE;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertIterableEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.topiccache.Marker;
import dev.topiccache.Since;
import dev.topiccache.Subscriber;
import dev.topiccache.Subscription;
import dev.topiccache.TopicCache;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** A subscriber that is slow, fails or leaves harms nobody else. */
abstract class SubscriberFaultsContract extends Concern {

    SubscriberFaultsContract(Supplier<Storage> newStorage) {
        super(newStorage);
    }

    @Test
    @Tag(CORE_THREADS)
    void aBlockedSubscriberHoldsNobodyUpAndThenGetsEverything() {
        TopicCache cache = node(options -> options.liveBuffer(500, 1 << 20));
        List<String> texts = numbered("m", 10_000);
        publish(cache, "t", texts.subList(0, 5000));
        Gate gate = gate();
        RecordingSubscriber slow = new RecordingSubscriber(message -> gate.pass());
        Subscription subscription = cache.subscribe(T, Since.all(), slow);
        gate.awaitArrivals(1);
        RecordingSubscriber quick = caughtUp(cache, T, Since.now());

        publish(cache, "t", texts.subList(5000, 10_000));

        assertIterableEquals(texts.subList(5000, 10_000), quick.awaitTexts(5000));
        assertFalse(subscription.awaitCaughtUp(Duration.ZERO));
        gate.open();
        assertIterableEquals(texts, slow.awaitTexts(10_000));
        assertEquals(List.of(), slow.gaps());
    }

    @Test
    void aLiveSubscriberThatFallsOutOfTheBufferIsToldOfWhatWasRemoved() {
        TopicCache cache = node(options -> options.liveBuffer(4, 1 << 20).pageLimit(4, 1 << 20));
        Gate gate = gate();
        RecordingSubscriber slow = new RecordingSubscriber(message -> gate.pass());
        assertTrue(cache.subscribe(T, Since.now(), slow).awaitCaughtUp(Await.PATIENCE));
        RecordingSubscriber quick = caughtUp(cache, T, Since.now());
        cache.publish("t", "first");
        gate.awaitArrivals(1);
        List<Marker> markers = publish(cache, "t", numbered("m", 20));
        quick.awaitTexts(21);
        node().admin().deleteThrough(T, markers.get(9));

        gate.open();

        slow.awaitTexts(11);
        assertEquals(
                List.of("<caught up>", "first", "<GAP>", "m10"), slow.events().subList(0, 4));
        assertEquals(numbered("m", 20).subList(10, 20), slow.texts().subList(1, 11));
    }

    @Test
    @Tag(CORE_THREADS)
    void aSubscriberThatFailsIsToldAndClosedWhileOthersGetEverything() {
        TopicCache cache = node(options -> options.subscriberThreads(1));
        AssertionError error = new AssertionError("from the subscriber");
        RecordingSubscriber throwing = failingAtB(message -> {
            throw error;
        });
        RecordingSubscriber checked = failingAtB(message -> {
            throw new IOException();
        });
        RecordingSubscriber interrupting =
                failingAtB(message -> Thread.currentThread().interrupt());
        RecordingSubscriber healthy = new RecordingSubscriber(
                message -> assertFalse(Thread.currentThread().isInterrupted()));
        List<Subscription> subscriptions = Stream.of(throwing, checked, interrupting, healthy)
                .map(subscriber -> cache.subscribe(T, Since.now(), subscriber))
                .toList();
        subscriptions.forEach(subscription -> assertTrue(subscription.awaitCaughtUp(Await.PATIENCE)));

        publish(cache, "t", "a", "b", "c");

        for (RecordingSubscriber failed : List.of(throwing, checked, interrupting)) {
            failed.awaitClosed();
            assertEquals(List.of("<caught up>", "a", "b", "<error>", "<closed>"), failed.events());
        }
        assertEquals(List.of(error), throwing.errors());
        assertReplay(cache.replay(T, subscriptions.get(0).marker()), COMPLETE, "b", "c");
        cache.publish("t", "d");
        assertEquals(List.of("a", "b", "c", "d"), healthy.awaitTexts(4));
    }

    @Test
    @Tag(CORE_THREADS)
    void closingLetsTheRunningCallbackFinishAndDeliversNoMore() {
        TopicCache cache = node();
        publish(cache, "t", "a", "b");
        Gate gate = gate();
        RecordingSubscriber subscriber = new RecordingSubscriber(message -> gate.pass());
        Subscription subscription = cache.subscribe(T, Since.all(), subscriber);
        gate.awaitArrivals(1);

        subscription.close();
        subscription.close();
        assertFalse(subscriber.closed());
        gate.open();

        subscriber.awaitClosed();
        assertEquals(List.of("a", "<closed>"), subscriber.events());
        assertFalse(subscription.awaitCaughtUp(HOUR));
        assertReplay(cache.replay(T, subscription.marker()), COMPLETE, "b");
    }

    @Test
    void aCallbackMayPublishReadAndCloseTheCache() {
        TopicCache cache = node();
        RecordingSubscriber subscriber = new RecordingSubscriber(message -> {
            if (message.text().equals("ping")) {
                cache.publish("t", "pong after " + texts(log(cache)));
            } else {
                cache.close();
            }
        });
        assertTrue(cache.subscribe(T, Since.now(), subscriber).awaitCaughtUp(Await.PATIENCE));

        cache.publish("t", "ping");

        subscriber.awaitClosed();
        assertEquals(List.of("<caught up>", "ping", "pong after [ping]", "<closed>"), subscriber.events());
    }

    @Test
    @Tag(CORE_THREADS)
    void callbacksRunOnTheHostsExecutorWhichOutlivesTheCache() {
        ExecutorService hosts = Executors.newFixedThreadPool(3, work -> new Thread(work, "host"));
        try {
            TopicCache cache = node(options -> options.subscriberExecutor(hosts));
            Set<String> threads = ConcurrentHashMap.newKeySet();
            RecordingSubscriber subscriber = new RecordingSubscriber(
                    message -> threads.add(Thread.currentThread().getName()));
            cache.subscribe(T, Since.all(), subscriber);
            List<String> texts = numbered("m", 300);
            drafts("t", texts).stream().map(cache::publishAsync).toList().forEach(Await::result);

            assertEquals(texts, subscriber.awaitTexts(300));
            cache.close();
            subscriber.awaitClosed();
            assertEquals(Set.of("host"), threads);
            assertFalse(hosts.isShutdown());
        } finally {
            hosts.shutdown();
        }
    }

    private static RecordingSubscriber failingAtB(Subscriber failure) {
        return new RecordingSubscriber(message -> {
            if (message.text().equals("b")) {
                failure.onMessage(message);
            }
        });
    }
}
