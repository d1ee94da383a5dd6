package dev.topiccache.testkit;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.topiccache.FlowEvent;
import dev.topiccache.Since;
import dev.topiccache.TopicCache;
import dev.topiccache.Topics;
import java.util.List;
import java.util.concurrent.Flow;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** A flow gives what a subscription does, as fast as its subscriber asks, and costs nothing while it does not ask. */
abstract class FlowContract extends Concern {
    FlowContract(Supplier<Storage> newStorage) {
        super(newStorage);
    }

    /** With one thread for turns, a new subscription catches up only after the turns that were already due. */
    private TopicCache oneThreadNode() {
        return node(options -> options.subscriberThreads(1));
    }

    private static void awaitTurns(TopicCache cache) {
        caughtUp(cache, Topics.of("elsewhere"), Since.now());
    }

    @Test
    void eachEventWaitsForItsRequest() {
        TopicCache cache = oneThreadNode();
        TopicCache other = node();
        publish(other, "t", "a", "b", "c");

        RecordingFlow flow = new RecordingFlow().on(cache.flow(T, Since.all()));
        awaitTurns(cache);
        assertEquals(List.of(), flow.signals());
        flow.request(2).await("a", "b");
        awaitTurns(cache);
        assertEquals(List.of("a", "b"), flow.signals());
        flow.request(2).await("a", "b", "c", "<caught up>");
        publish(other, "t", "d", "e");
        awaitTurns(cache);
        flow.request(1).await("a", "b", "c", "<caught up>", "d");
        cache.close();

        flow.await("a", "b", "c", "<caught up>", "d", "<complete>");
        assertEquals(List.of("e"), texts(other.replay(T, flow.marker())));
    }

    @Test
    void eachSubscriberStartsWhenItSubscribesAndNotWhenItFirstRequests() {
        TopicCache cache = node();
        Flow.Publisher<FlowEvent> publisher = cache.flow(T, Since.now());
        cache.publish("t", "before both");
        RecordingFlow first = new RecordingFlow().on(publisher);
        cache.publish("t", "a");
        RecordingFlow second = new RecordingFlow() {
            @Override
            public void onSubscribe(Flow.Subscription given) {
                super.onSubscribe(given);
                cache.publish("t", "b");
            }
        }.on(publisher);

        first.request(Long.MAX_VALUE);
        second.request(Long.MAX_VALUE);

        Await.equal(List.of("a", "b"), () -> messages(first));
        Await.equal(List.of("b"), () -> messages(second));
    }

    private static List<String> messages(RecordingFlow flow) {
        return flow.signals().stream()
                .filter(text -> !text.equals("<caught up>"))
                .toList();
    }

    @Test
    void whatIsRemovedDuringAStallStaysGoneAndIsAGap() {
        TopicCache cache = oneThreadNode();
        publish(cache, "t", "a", "b", "c");
        RecordingFlow flow = new RecordingFlow().on(cache.flow(T, Since.all()));
        flow.request(1).await("a");

        cache.admin().purge(T);
        cache.publish("t", "d");
        awaitTurns(cache);

        flow.request(1).await("a", "<GAP>");
        flow.request(2);
        Await.equal(List.of("a", "<GAP>", "d"), () -> messages(flow));
    }

    @Test
    void whatExpiresDuringAStallIsAGap() {
        TopicCache cache = oneThreadNode();
        RecordingFlow flow = new RecordingFlow().on(cache.flow(T, Since.now()));
        flow.request(1).await("<caught up>");
        publish(cache, "t", "brief", MINUTE);
        cache.publish("t", "lasting");
        awaitTurns(cache);

        clock.advance(HOUR);

        flow.request(2).await("<caught up>", "<GAP>", "lasting");
    }

    @Test
    void aStallLongerThanTheBufferLosesAndRepeatsNothing() {
        TopicCache cache = node(options -> options.liveBuffer(16, 1 << 20));
        RecordingFlow flow = new RecordingFlow().on(cache.flow(T, Since.now()));
        flow.request(1).await("<caught up>");
        List<String> texts = numbered("m", 100);
        for (int from = 0; from < texts.size(); from += 20) {
            publish(cache, "t", texts.subList(from, from + 20));
            flow.request(7);
            Await.equal(texts.subList(0, 7 * (from / 20 + 1)), () -> messages(flow));
        }

        flow.request(65);

        Await.equal(texts, () -> messages(flow));
    }

    @Test
    void aSnapshotGoesOnWhereItStalled() {
        TopicCache cache = oneThreadNode();
        publish(cache, "a", "a1", "a2");
        publish(cache, "b", "b1", "b2");
        RecordingFlow flow = new RecordingFlow().on(cache.flow(ALL, Since.lastPerTopic()));
        flow.request(1).await("a2");

        cache.publish("a", "a3");
        awaitTurns(cache);

        flow.request(3);
        Await.equal(List.of("a2", "b2", "a3"), () -> messages(flow));
    }

    @Test
    void aFlowThatStaysBehindStillReachesItsCaughtUpPoint() {
        TopicCache cache = oneThreadNode();
        publish(cache, "t", numbered("stored", 5));
        RecordingFlow flow = new RecordingFlow().on(cache.flow(T, Since.all()));
        awaitTurns(cache);

        for (int events = 1; events <= 6; events++) {
            publish(cache, "t", "later", "later");
            awaitTurns(cache);
            flow.request(1);
            Await.equal(events, () -> flow.signals().size());
        }

        flow.await("stored0", "stored1", "stored2", "stored3", "stored4", "<caught up>");
    }

    @Test
    @Tag(CORE_THREADS)
    void twentyThousandStalledFlowsHoldNoThreadAndReadNothing() {
        FaultInjector store = new FaultInjector();
        TopicCache cache = nodes().open(
                        store::wrap,
                        options -> options.manualDueWork().subscriberThreads(1).pollingInterval(HOUR));
        Flow.Publisher<FlowEvent> publisher = cache.flow(T, head(cache));
        cache.publish("t", "first");
        RecordingSubscriber quick = caughtUp(cache, T, Since.now());
        List<RecordingFlow> stalled = Stream.generate(
                        () -> new RecordingFlow().on(publisher).request(1))
                .limit(20_000)
                .toList();
        stalled.forEach(flow -> flow.await("first"));
        long reads = store.steps("LogReader");

        List<String> texts = numbered("m", 500);
        texts.forEach(text -> cache.publish("t", text));

        assertEquals(texts, quick.awaitTexts(texts.size()));
        assertTrue(store.steps("LogReader") - reads < 50, () -> "read " + store.steps());
        assertTrue(cache.admin().health().healthy());
        stalled.forEach(flow -> assertEquals(List.of("first"), flow.signals()));
        RecordingFlow resumed = stalled.get(0).request(501);
        Await.equal(texts, () -> messages(resumed).stream().skip(1).toList());
    }

    @Test
    @Tag(CORE_THREADS)
    void aSubscriberThatThrowsOrRequestsNothingEndsWithAnErrorAndNoOtherDoes() {
        TopicCache cache = node();
        cache.publish("t", "a");
        Flow.Publisher<FlowEvent> publisher = cache.flow(T, Since.all());
        RecordingFlow inOnSubscribe = new RecordingFlow() {
            @Override
            public void onSubscribe(Flow.Subscription given) {
                given.request(1);
                throw new IllegalStateException();
            }
        };
        RecordingFlow inOnNext = new RecordingFlow() {
            @Override
            public void onNext(FlowEvent event) {
                throw new StackOverflowError();
            }
        };

        inOnSubscribe.on(publisher).await("<IllegalStateException>");
        inOnNext.on(publisher).request(5).await("<StackOverflowError>");
        new RecordingFlow().on(publisher).request(0).await("<IllegalArgumentException>");
        new RecordingFlow().on(publisher).request(5).await("a", "<caught up>");
    }

    @Test
    @Tag(CORE_THREADS)
    void aCancelledFlowGetsNoSignalAndAClosedCacheFailsNewOnes() {
        TopicCache cache = oneThreadNode();
        Flow.Publisher<FlowEvent> publisher = cache.flow(T, Since.all());
        RecordingFlow flow = new RecordingFlow().on(publisher);
        flow.request(5).await("<caught up>");

        flow.cancel();
        cache.publish("t", "late");
        awaitTurns(cache);
        cache.close();

        assertEquals(List.of("<caught up>"), flow.request(1).signals());
        new RecordingFlow().on(publisher).await("<TopicCacheException>");
    }
}
