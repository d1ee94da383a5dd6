package dev.topiccache.testkit;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;

import dev.topiccache.Continuity;
import dev.topiccache.Gap;
import dev.topiccache.Marker;
import dev.topiccache.Subscription;
import dev.topiccache.TopicCache;
import dev.topiccache.Topics;
import dev.topiccache.testkit.ExpectedLog.Entry;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.concurrent.CountDownLatch;
import java.util.function.Predicate;

/** A subscription under the model's eye. A held one stays in its first callback while the run goes on. */
final class ModelSubscription {
    final int node;
    Topics topics;

    private final ExpectedLog log;
    private final ExpectedReader expected;
    // The topics of the messages after each head.
    private final NavigableMap<Long, Topics> topicsAfter = new TreeMap<>();
    private final List<ExpectedReader> replaced = new ArrayList<>();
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
        topicsAfter.put(-1L, topics);
        hold = new CountDownLatch(held ? 1 : 0);
        subscriber = new RecordingSubscriber(message -> hold.await());
        subscription = cache.subscribe(topics, start.since, subscriber);
        if (!held) {
            subscriber.awaitCaughtUp();
        }
    }

    void update(Topics next) {
        assertEquals(log.head(), subscription.update(next).sequence());
        topics = next;
        // A change that no message followed may still have been applied, and so explain a gap.
        replaced.add(expected(topicsAfter.lastEntry().getValue()));
        topicsAfter.put(log.head(), next);
    }

    private ExpectedReader expected(Topics of) {
        return new ExpectedReader(expected.name(), log, of, expected.start());
    }

    /** Checks each stretch between two changes by its own topics. */
    private List<Entry> missed(List<Entry> got) {
        assertEquals(
                got.stream()
                        .sorted(Comparator.comparingLong(entry -> entry.sequence))
                        .toList(),
                got,
                "the order");
        List<Entry> missed = new ArrayList<>();
        topicsAfter.forEach((head, followed) -> {
            Predicate<Entry> within = entry -> head.equals(topicsAfter.lowerKey(entry.sequence));
            missed.addAll(expected(followed)
                    .missed(
                            got.stream().filter(within).toList(),
                            within.and(entry -> entry.sequence > settledThrough)));
        });
        return missed;
    }

    /** What the present topics lost before they applied is no reason for a gap. */
    private void told(Gap gap) {
        long after = gap.after().sequence();
        if (gap.continuity() != Continuity.GAP || replaced.stream().noneMatch(former -> former.explains(after))) {
            expected(topics).told(gap.continuity(), Math.max(after, topicsAfter.lastKey()));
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
            List<Entry> missed = missed(got);
            if (subscriber.gaps().size() == settledGaps) {
                assertEquals(List.of(), missed, () -> expected + " lost these in silence");
            }
        });
        subscriber.gaps().forEach(this::told);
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
