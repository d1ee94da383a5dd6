package dev.topiccache.testkit;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;

import dev.topiccache.Marker;
import dev.topiccache.Subscription;
import dev.topiccache.TopicCache;
import dev.topiccache.Topics;
import dev.topiccache.testkit.ExpectedLog.Entry;
import java.util.List;
import java.util.concurrent.CountDownLatch;

/** A subscription under the model's eye. A held one stays in its first callback while the run goes on. */
final class ModelSubscription {
    final int node;
    final Topics topics;

    private final ExpectedLog log;
    private final ExpectedReader expected;
    private final CountDownLatch hold;
    private final RecordingSubscriber subscriber;
    private final Subscription subscription;
    private long settledThrough;
    private int settledGaps;

    ModelSubscription(TopicCache cache, int node, ExpectedLog log, Topics topics, ExpectedStart start, boolean held) {
        this.node = node;
        this.topics = topics;
        this.log = log;
        expected = new ExpectedReader("the subscription", log, topics, start);
        hold = new CountDownLatch(held ? 1 : 0);
        subscriber = new RecordingSubscriber(message -> hold.await());
        subscription = cache.subscribe(topics, start.since, subscriber);
        if (!held) {
            subscriber.awaitCaughtUp();
        }
    }

    void release() {
        hold.countDown();
    }

    /** Unless it is held, waits until the subscriber has got, or been told about, everything up to the head. */
    void settle() {
        if (hold.getCount() > 0) {
            return;
        }
        subscriber.awaitCaughtUp();
        Await.asserted(() -> {
            // A node's buffer may hold a message for a moment after its removal, even one from before the start.
            List<Entry> got = subscriber.messages().stream()
                    .map(log::entryOf)
                    .filter(entry -> entry.fate == ExpectedLog.Fate.STORED
                            || expected.start().allows(entry))
                    .toList();
            List<Entry> missed = expected.missed(got, entry -> entry.sequence > settledThrough);
            if (subscriber.gaps().size() == settledGaps) {
                assertEquals(List.of(), missed, () -> expected + " lost these in silence");
            }
        });
        subscriber
                .gaps()
                .forEach(gap -> expected.told(gap.continuity(), gap.after().sequence()));
        assertEquals(List.of(), subscriber.errors());
        settledThrough = log.head();
        settledGaps = subscriber.gaps().size();
    }

    /** Lets it catch up, closes it, and returns where to resume. */
    Marker close() {
        release();
        settle();
        subscription.close();
        subscriber.awaitClosed();
        Marker marker = subscription.marker();
        subscriber
                .messages()
                .forEach(message -> assertFalse(message.marker().isAfter(marker), "a resume would repeat"));
        return marker;
    }
}
