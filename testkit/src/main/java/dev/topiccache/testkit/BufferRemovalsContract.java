package dev.topiccache.testkit;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.topiccache.Marker;
import dev.topiccache.Receipt;
import dev.topiccache.Since;
import dev.topiccache.Subscription;
import dev.topiccache.TopicCache;
import dev.topiccache.Topics;
import dev.topiccache.spi.LogReader;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BiConsumer;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;

/** A node takes what another has removed out of its buffer, at a cost that follows the removal and not the buffer. */
abstract class BufferRemovalsContract extends Concern {
    private static final Topics FEW = Topics.of("few");

    BufferRemovalsContract(Supplier<Storage> newStorage) {
        super(newStorage);
    }

    @Test
    @NeedsEveryRole
    void deletingOneMessageReadsNoOther() {
        BiConsumer<TopicCache, List<Receipt>> delete =
                (cache, few) -> cache.admin().delete(few.get(1).id());
        List<String> left = List.of("first", "last", "<caught up>");

        assertEquals(new Cost(0, 0), cost(500, delete, left));
        assertEquals(new Cost(0, 0), cost(5000, delete, left));
    }

    @Test
    @NeedsEveryRole
    void purgingASmallTopicLooksOnlyAtItsPlacesAndItsWatermark() {
        BiConsumer<TopicCache, List<Receipt>> purge =
                (cache, few) -> cache.admin().purge(FEW);
        List<String> left = List.of("<GAP>", "<caught up>");

        assertEquals(new Cost(2, 1), cost(500, purge, left));
        assertEquals(new Cost(2, 1), cost(5000, purge, left));
    }

    @Test
    void aNodeThatMissedMoreRemovalsThanTheStoreRemembersChecksItsWholeBuffer() {
        TopicCache other = node();
        Marker start = head(other);
        List<Receipt> receipts = other.publishAll(drafts("few", numbered("", 130)));
        FaultInjector faults = new FaultInjector();
        TopicCache cache = nodes().open(faults::wrap, TopicCache.Builder::manualDueWork);
        RecordingSubscriber live = caughtUp(cache, T, Since.now());

        faults.silence();
        receipts.stream().skip(1).forEach(receipt -> other.admin().delete(receipt.id()));
        other.publish("t", "after");
        faults.heal();
        live.awaitTexts(1);

        assertEquals(List.of("0", "<caught up>"), caughtUp(cache, FEW, start).events());
    }

    @Test
    void whatThisNodeHasRemovedIsNotDeliveredEvenFromAPageInHand() {
        Map<String, BiConsumer<TopicCache, Receipt>> removals = Map.of(
                "delete", (cache, last) -> cache.admin().delete(last.id()),
                "deleteThrough", (cache, last) -> cache.admin().deleteThrough(ALL, last.marker()),
                "purge", (cache, last) -> cache.admin().purge(ALL));
        TopicCache cache = node();
        removals.forEach((topic, removal) -> {
            cache.publish(topic, "first");
            Receipt last = cache.publish(topic, "removed");
            List<String> delivered = new CopyOnWriteArrayList<>();
            try (Subscription subscription = cache.subscribe(Topics.of(topic), Since.all(), message -> {
                delivered.add(message.text());
                removal.accept(cache, last);
            })) {
                assertTrue(subscription.awaitCaughtUp(Await.PATIENCE));
            }
            assertEquals(List.of("first"), delivered, topic);
        });
    }

    /** The reads of summaries and watermarks, and the rows that they gave. */
    private record Cost(long reads, long rows) {}

    /** Spreads three messages over a buffer, removes some on another node, and checks what a resume then gets. */
    private Cost cost(int buffered, BiConsumer<TopicCache, List<Receipt>> removal, List<String> left) {
        recreateStorage();
        TopicCache other = node();
        Marker start = head(other);
        Receipt first = other.publish("few", "first");
        publish(other, "many", numbered("", buffered / 2));
        Receipt middle = other.publish("few", "middle");
        publish(other, "many", numbered("", buffered / 2));
        Receipt last = other.publish("few", "last");
        FaultInjector faults = new FaultInjector();
        TopicCache cache = nodes().open(faults::wrap, TopicCache.Builder::manualDueWork);
        RecordingSubscriber live = caughtUp(cache, T, Since.now());
        AtomicLong reads = new AtomicLong();
        AtomicLong rows = new AtomicLong();
        for (String read : List.of("keys", "keysAt", "watermarks")) {
            faults.always("LogReader." + read, step -> {
                Object answer = step.call();
                reads.incrementAndGet();
                Object items = answer instanceof LogReader.Slice<?> slice ? slice.items() : answer;
                rows.addAndGet(items instanceof List<?> list ? list.size() : 0);
                return answer;
            });
        }

        removal.accept(other, List.of(first, middle, last));
        other.publish("t", "after");
        live.awaitTexts(1);

        Cost cost = new Cost(reads.get(), rows.get());
        assertEquals(left, caughtUp(cache, FEW, start).events());
        return cost;
    }
}
