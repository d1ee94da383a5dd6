package dev.topiccache.testkit;

import static dev.topiccache.PublishException.Outcome.NOT_STORED;
import static dev.topiccache.PublishException.Outcome.UNKNOWN;
import static dev.topiccache.testkit.ValuesContract.COMPACTED;
import static dev.topiccache.testkit.ValuesContract.value;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.topiccache.Draft;
import dev.topiccache.Message;
import dev.topiccache.PublishException;
import dev.topiccache.Receipt;
import dev.topiccache.Recurrence;
import dev.topiccache.TopicCache;
import dev.topiccache.spi.StoreException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;

/** A publish with an expected sequence is a compare-and-set. */
@NeedsEveryRole
abstract class ExpectedSequenceContract extends Concern {
    private final FaultInjector faults = new FaultInjector();

    ExpectedSequenceContract(Supplier<Storage> newStorage) {
        super(newStorage);
    }

    private TopicCache faultyNode() {
        return nodes().open(faults::wrap, options -> options.manualDueWork().retention(COMPACTED));
    }

    private static Draft set(String topic, String text, long expected) {
        return Draft.of(topic, text).withExpectedSequence(expected);
    }

    private static void assertConflict(Executable publish) {
        PublishException failure = assertThrows(PublishException.class, publish);
        assertEquals(NOT_STORED + " true", failure.outcome() + " " + failure.conflict(), failure.getMessage());
    }

    @Test
    void itIsStoredOnlyAfterTheMessageThatItExpects() {
        TopicCache cache = node();
        TopicCache other = node();
        assertConflict(() -> cache.publish(set("t", "none yet", 1)));
        long first = cache.publish(set("t", "first", 0)).sequence();
        long elsewhere = cache.publish("u", "elsewhere").sequence();
        long second = other.publish(set("t", "second", first)).sequence();

        for (long wrong : new long[] {0, first, elsewhere, second + 1, Long.MAX_VALUE}) {
            assertConflict(() -> cache.publish(set("t", "wrong", wrong)));
        }
        assertFails(() -> cache.publish(set("t", "wrong", first)), "\"t\"", "sequence " + first);
        assertLog(cache, "first", "elsewhere", "second");
        assertEquals(second + 1, cache.publish(set("t", "third", second)).sequence());
        assertTrue(cache.admin().health().writable());
    }

    @Test
    void zeroMeansThatLatestIsEmpty() {
        TopicCache cache = node(options -> options.retention(COMPACTED).keyRing(Keys.ring("k1")));
        long old = cache.publish("kv.expired", "old").sequence();
        long expired = publish(cache, "kv.expired", "new", MINUTE).sequence();
        long lasting = cache.publish("t", "lasting").sequence();
        publish(cache, "t", "brief", MINUTE);
        long deleted = cache.publish("kv.deleted", "old").sequence();
        cache.publish(Draft.tombstone("kv.deleted").withExpectedSequence(deleted));
        long tombstone = cache.publish(Draft.tombstone("kv.watched")).sequence();
        cache.publish("kv.blank", "");
        clock.advance(MINUTE);

        assertConflict(() -> cache.publish(set("kv.expired", "wrong", old)));
        assertConflict(() -> cache.publish(set("kv.expired", "wrong", expired)));
        assertConflict(() -> cache.publish(set("kv.deleted", "wrong", deleted)));
        assertConflict(() -> cache.publish(set("kv.blank", "wrong", 0)));
        assertConflict(() -> cache.publish(set("t", "wrong", 0)));
        List<Draft> right = List.of(
                set("kv.expired", "right", 0),
                set("kv.deleted", "right", 0),
                set("kv.watched", "right", tombstone),
                set("t", "right", lasting));
        cache.publishAll(right);
        right.forEach(draft -> assertEquals("right", value(cache, draft.topic())));
    }

    @Test
    void aConflictFailsAllOfItsOwnPublishAndLeavesNoTrace() {
        TopicCache cache = node();
        cache.schedules().add(Draft.of("u", "waits").withScheduleKey("s"), HOUR);
        Draft beside = Draft.of("u", "beside").withIdempotencyKey("k").withScheduleKey("s");

        assertConflict(() -> cache.publishAll(List.of(beside, set("t", "a", 0), set("t", "b", 0), Draft.of("v", "c"))));

        assertLog(cache);
        assertEquals(List.of("waits"), waiting(cache));
        List<Receipt> receipts = cache.publishAll(List.of(beside, set("t", "a", 0), set("t", "b", 2)));
        assertFalse(receipts.get(0).duplicate());
        assertLog(cache, "beside", "a", "b");
    }

    @Test
    void withinABatchItSeesEarlierMessagesAndFailsNoOtherCaller() {
        TopicCache cache = faultyNode();
        Gate gate = holdTheWriter(cache);
        List<CompletableFuture<Receipt>> results = new ArrayList<>();
        results.add(cache.publishAsync(set("kv.a", "wins", 0)));
        results.add(cache.publishAsync(set("kv.a", "loses", 0)));
        Future<?> group = inBackground(() -> cache.publishAll(List.of(Draft.of("kv.b", "undone"), set("kv.a", "", 0))));
        awaitQueued(cache, 4);
        results.add(cache.publishAsync(set("kv.b", "first of b", 0)));
        results.add(cache.publishAsync(Draft.of("kv.c", "plain")));
        results.add(cache.publishAsync(set("kv.c", "after plain", 0)));
        results.add(cache.publishAsync(Draft.tombstone("kv.a").withExpectedSequence(2)));
        results.add(cache.publishAsync(set("kv.a", "anew", 0)));
        gate.open();

        assertEquals(List.of("2", "conflict", "3", "4", "conflict", "5", "6"), outcomes(results));
        assertTrue(Await.failure(PublishException.class, group).conflict());
        assertEquals(2, faults.steps("Appender.append"));
    }

    @Test
    void aRepeatOfAPublishThatHadAConflictIsJudgedByItself() {
        TopicCache cache = faultyNode();
        Gate gate = holdTheWriter(cache);
        List<CompletableFuture<Receipt>> results = List.of(
                cache.publishAsync(set("t", "loses", 7).withIdempotencyKey("k")),
                cache.publishAsync(set("t", "wins", 0).withIdempotencyKey("k")),
                cache.publishAsync(set("t", "repeats", 0).withIdempotencyKey("k")));
        gate.open();

        assertEquals(List.of("conflict", "2", "2"), outcomes(results));
        assertLog(cache, "holds", "wins");
    }

    /** Publishes the first message. What is published until the gate opens forms the next batch. */
    private Gate holdTheWriter(TopicCache cache) {
        Gate gate = gate();
        faults.once("Appender.append", step -> {
            gate.pass();
            return step.call();
        });
        var unused = cache.publishAsync(Draft.of("other", "holds"));
        gate.awaitArrivals(1);
        return gate;
    }

    private static void awaitQueued(TopicCache cache, long messages) {
        Await.until(
                messages + " queued messages",
                () -> cache.admin().health().queues().stream()
                        .anyMatch(queue -> queue.name().equals("writer") && queue.depth() == messages));
    }

    private static List<String> outcomes(List<CompletableFuture<Receipt>> results) {
        return results.stream()
                .map(result -> Await.result(result.handle((receipt, failure) -> receipt != null
                        ? Long.toString(receipt.sequence())
                        : failure instanceof PublishException e && e.conflict() ? "conflict" : failure.toString())))
                .toList();
    }

    @Test
    void aRetryFindsItsOwnCopyThoughTheTopicHasMovedOn() {
        TopicCache cache = faultyNode();
        TopicCache other = node();
        faults.once("Appender.append", step -> {
            step.call();
            other.publish("t", "later");
            throw new StoreException(StoreException.Kind.IN_DOUBT, "the answer was lost", null);
        });
        Draft draft = set("t", "mine", 0);

        assertFalse(cache.publish(draft).duplicate());
        assertTrue(other.publish(draft).duplicate());
        assertLog(cache, "mine", "later");
    }

    @Test
    void aRetryWhoseCopyWasCompactedAwayIsNoConflict() {
        TopicCache cache = faultyNode();
        TopicCache other = node();
        faults.once("Appender.append", step -> {
            step.call();
            other.publish("kv.a", "later");
            other.admin().runDueWork();
            throw new StoreException(StoreException.Kind.IN_DOUBT, "the answer was lost", null);
        });

        PublishException failure = assertThrows(PublishException.class, () -> cache.publish(set("kv.a", "mine", 0)));

        assertEquals(UNKNOWN, failure.outcome());
        assertFalse(failure.conflict());
    }

    @Test
    void anAttemptThatArrivesAfterItsRetryHadAConflictIsNotStored() {
        TopicCache cache = faultyNode();
        cache.publish("kv.a", "in the way");
        AtomicReference<@Nullable Callable<@Nullable Object>> delayed = new AtomicReference<>();
        faults.once("Appender.append", step -> {
            delayed.set(step);
            throw new StoreException(StoreException.Kind.IN_DOUBT, "no answer", null);
        });
        assertConflict(() -> cache.publish(set("kv.a", "late", 0)));
        cache.publish(Draft.tombstone("kv.a"));

        assertThrows(StoreException.class, Objects.requireNonNull(delayed.get())::call);

        assertEquals("none", value(cache, "kv.a"));
    }

    @Test
    @Tag("slow")
    void aValueIsFoundFarBackInTheLogBeforeAndAfterItIsCounted() {
        TopicCache cache = node();
        long lasting = cache.publish("t", "lasting").sequence();
        long other = cache.publish("u", "other").sequence();
        for (int stretch = 0; stretch < 5; stretch++) {
            cache.publishAll(numbered("filler.", 17_000).stream()
                    .map(topic -> Draft.of(topic, ""))
                    .toList());
            publish(cache, "t", "brief", MINUTE);
        }
        clock.advance(MINUTE);

        assertEquals("lasting", value(cache, "t"));
        assertConflict(() -> cache.publish(set("t", "wrong", 0)));
        cache.publish(set("t", "right", lasting));
        cache.admin().runDueWork();
        assertEquals("other", value(cache, "u"));
        assertConflict(() -> cache.publish(set("u", "wrong", 0)));
        cache.publishAll(List.of(set("u", "right", other), set("v", "right", 0)));
    }

    @Test
    void racingNodesLoseNoUpdate() {
        TopicCache first = runningNode(options -> options.retention(COMPACTED));
        TopicCache second = runningNode(options -> options);

        concurrently(List.of(first, first, second, second), cache -> {
            for (int added = 0; added < 10; ) {
                Optional<Message> seen = cache.latest("kv.count");
                int count =
                        seen.map(message -> Integer.parseInt(message.text())).orElse(0);
                try {
                    cache.publish(set(
                            "kv.count",
                            Integer.toString(count + 1),
                            seen.map(Message::sequence).orElse(0L)));
                    added++;
                } catch (PublishException e) {
                    assertTrue(e.conflict(), e::toString);
                }
            }
            return cache;
        });

        assertEquals("40", value(first, "kv.count"));
    }

    @Test
    void schedulesRefuseIt() {
        TopicCache cache = node();
        assertRefused("expected sequence", () -> cache.schedules().add(set("t", "m", 0), HOUR));
        assertRefused(
                "expected sequence",
                () -> cache.schedules().addAll(List.of(Draft.of("t", "plain"), set("t", "m", 1)), clock.instant()));
        assertRefused(
                "expected sequence", () -> cache.schedules().repeat("r", set("t", "m", 0), Recurrence.every(HOUR)));
        assertEquals(List.of(), waiting(cache));
    }
}
