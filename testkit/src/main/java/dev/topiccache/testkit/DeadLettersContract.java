package dev.topiccache.testkit;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.topiccache.DeadLetter;
import dev.topiccache.DeadLetters;
import dev.topiccache.Delivery;
import dev.topiccache.Draft;
import dev.topiccache.DurableConsumer;
import dev.topiccache.Message;
import dev.topiccache.Page;
import dev.topiccache.TopicCache;
import dev.topiccache.Topics;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;

/** Dead letters: their copies, lists, deletes and redrives. */
abstract class DeadLettersContract extends ConsumerConcern {
    DeadLettersContract(Supplier<Storage> newStorage) {
        super(newStorage);
    }

    @Test
    void oneTopicsLettersAreReadInPages() {
        TopicCache cache = node();
        DurableConsumer consumer = cache.consumers().open("c", ALL);
        DurableConsumer other = cache.consumers().open("other", ALL);
        publish(cache, "a", "a1", "a2");
        publish(cache, "b", "b1");
        publish(cache, "a", "a3", "a4");
        fetch(consumer).forEach(delivery -> delivery.deadLetter("refused"));
        fetch(other).forEach(delivery -> delivery.deadLetter("refused"));
        DeadLetters letters = cache.consumers().deadLetters();
        assertTrue(letters.redrive("c", letters(cache).get(1).id()));

        Page<DeadLetter> first = letters.read("c", "a", 2, null);
        Page<DeadLetter> second = letters.read("c", "a", 2, first.nextToken().orElseThrow());

        assertEquals(
                List.of("a1", "a3"),
                texts(first.items().stream().map(DeadLetter::message).toList()));
        assertEquals(
                List.of("a4"),
                texts(second.items().stream().map(DeadLetter::message).toList()));
        assertEquals(3, first.total());
        assertTrue(second.nextToken().isEmpty());
        assertEquals(List.of(), letters.read("c", "none", 2, null).items());
        assertRefused("token", () -> letters.read("c", "b", 2, first.nextToken().orElseThrow()));
        assertRefused("no consumer", () -> letters.read("unknown", "a", 2, null));
    }

    @Test
    void aPurgeFindsItsLettersAmongManyThatOnlyStartAlike() {
        TopicCache cache = node();
        DurableConsumer consumer = cache.consumers().open("c", ALL, DEFAULTS.withMaxDeliveries(1));
        publish(cache, "user.1.kept", numbered("kept", 600));
        publish(cache, "user.2.purged", "purged");
        assertEquals(601, fetch(consumer).size());
        clock.advance(ACK_WAIT);
        assertFetch(consumer);

        cache.admin().purge(Topics.matching("user.*.purged"));
        assertEquals(600, letters(cache).size());
        assertEquals(
                0,
                cache.consumers()
                        .deadLetters()
                        .read("c", "user.2.purged", 1, null)
                        .total());

        cache.admin().purge(Topics.matching("user.>"));
        assertEquals(List.of(), letters(cache));
    }

    @Test
    void aLetterIsAFullCopyThatOutlivesRetention() {
        TopicCache cache = node();
        DurableConsumer consumer = open(cache);
        cache.publish(Draft.of("t", "a").withHeader("type", "paid").withTtl(HOUR));
        fetch(consumer).get(0).retry(MINUTE);
        clock.advance(MINUTE);
        Delivery delivery = fetch(consumer).get(0);
        Instant deadAt = clock.instant();
        assertTrue(delivery.deadLetter("it's no use"));
        clock.advance(DAY);
        cache.admin().runDueWork();
        assertLog(cache);

        DeadLetter letter = letters(node()).get(0);
        assertEquals(
                List.of("c", 2, "it's no use", deadAt),
                List.of(letter.consumer(), letter.attempts(), letter.lastError(), letter.deadAt()));
        assertEquals(fields(delivery.message()), fields(letter.message()));
        assertEquals(Map.of("type", "paid"), letter.message().headers());

        assertTrue(cache.consumers().deadLetters().redrive("c", letter.id()));
        assertEquals(
                fields(delivery.message()),
                fields(assertFetch(consumer, "a#1").get(0).message()));
        clock.advance(ACK_WAIT);
        assertTrue(assertFetch(consumer, "a#2").get(0).ack());
        assertInfo(cache, 1, 0, 0, 0);
        assertEquals(0, cache.consumers().info("c").gaps());
    }

    @Test
    void queuesAndLettersArePaged() {
        TopicCache cache = node();
        publish(cache, "t", numbered("m", 5));
        cache.consumers().open("empty", T);
        bury(cache, "c", 5);
        bury(cache, "a", 1);
        bury(cache, "z", 2);
        DeadLetters dead = node().consumers().deadLetters();

        Page<DeadLetters.Queue> first = dead.queues(2, null);
        Page<DeadLetters.Queue> second = dead.queues(2, first.nextToken().orElseThrow());
        assertEquals("[a 1, c 5] of 3, more", show(first));
        assertEquals("[z 2] of 3", show(second));

        Page<DeadLetter> page = dead.read("c", 2, null);
        List<DeadLetter> read = new ArrayList<>(page.items());
        assertEquals(5, page.total());
        assertTrue(dead.delete("c", read.get(1).id()));
        while (page.nextToken().isPresent()) {
            page = dead.read("c", 2, page.nextToken().get());
            read.addAll(page.items());
        }
        assertEquals(
                numbered("m", 5), texts(read.stream().map(DeadLetter::message).toList()));
        assertEquals(List.of(), dead.read("empty", 1, null).items());
    }

    @Test
    void deletesTouchOneQueueAndIdsAreNeverUsedAgain() {
        TopicCache cache = node();
        publish(cache, "t", "a", "b", "c", "d");
        bury(cache, "other", 1);
        bury(cache, "c", 3);
        List<Long> ids = ids(cache);
        DeadLetters dead = cache.consumers().deadLetters();

        assertFalse(dead.delete("other", ids.get(2)));
        assertTrue(dead.delete("c", ids.get(2)));
        assertFalse(dead.delete("c", ids.get(2)));
        assertEquals(1, dead.deleteThrough("c", ids.get(0)));
        assertEquals(List.of("b#1 no"), describeLetters(cache));
        assertEquals(1, dead.deleteThrough("c", Long.MAX_VALUE));
        assertEquals("[other 1] of 1", show(dead.queues(10, null)));

        cache.close();
        TopicCache reopened = node();
        bury(reopened, "c", 1);
        assertTrue(ids(reopened).get(0) > ids.get(2));
    }

    @Test
    void concurrentRangeDeletesCountEachLetterOnce() {
        TopicCache cache = node();
        buryMany(cache, 1200);
        DeadLetters dead = cache.consumers().deadLetters();
        long through = dead.read(
                        "c", 100, dead.read("c", 1000, null).nextToken().orElseThrow())
                .items()
                .get(99)
                .id();

        List<Long> counts = concurrently(
                List.of(cache, node(), node()),
                node -> node.consumers().deadLetters().deleteThrough("c", through));
        assertEquals(1100, counts.stream().mapToLong(Long::longValue).sum());
        assertEquals(
                numbered("m", 1200).subList(1100, 1200),
                texts(letters(cache).stream().map(DeadLetter::message).toList()));
    }

    @Test
    void someLettersAreRedrivenBeforeNewMessagesAndWithinTheLimit() {
        TopicCache cache = node();
        DurableConsumer consumer = open(cache, DEFAULTS.withMaxUnacknowledged(2));
        publish(cache, "t", "a", "b", "c", "d", "new");
        bury(cache, "c", 2);
        bury(cache, "c", 2);
        List<Long> ids = ids(cache);
        DeadLetters dead = node().consumers().deadLetters();

        assertTrue(dead.redrive("c", ids.get(3)));
        assertFalse(dead.redrive("c", ids.get(3)));
        assertEquals(2, dead.redriveThrough("c", ids.get(1)));
        assertEquals(List.of("c#1 no"), describeLetters(cache));
        assertInfo(cache, 4, 0, 0, 4);
        List<Delivery> out = assertFetch(consumer, "a#1", "b#1");
        assertInfo(cache, 4, 2, 0, 2);
        consumer.ack(out);
        consumer.ack(assertFetch(consumer, "d#1", "new#1"));
        assertInfo(cache, 5, 0, 0, 0);
    }

    @Test
    void aRedriveEndsThoughItsLettersFailAgainAndOtherConsumersSeeNothingTwice() {
        TopicCache cache = node();
        buryMany(cache, 250);
        DurableConsumer bystander = cache.consumers().open("bystander", T);
        assertEquals(250, bystander.ack(fetch(bystander)));
        long lastId = ids(cache).get(249);
        DurableConsumer consumer = open(cache);
        // Between any two steps of the redrive, all that it has handed back fails again.
        faults.always("DeadLetterTable.take", step -> {
            Object taken = step.call();
            while (!consumer.fetch(100, Duration.ZERO).isEmpty()) {
                clock.advance(ACK_WAIT);
            }
            return taken;
        });

        assertEquals(250, unpollingNode().consumers().deadLetters().redriveAll("c"));
        assertEquals(250, ids(cache).stream().filter(id -> id > lastId).count());
        assertEquals(250, letters(cache).size());
        assertFetch(bystander);
        assertEquals(250, cache.admin().stats().published());
    }

    @Test
    void lettersOutliveTheirConsumer() {
        TopicCache cache = node();
        publish(cache, "t", "a", "b");
        bury(cache, "c", 2);
        DeadLetters dead = cache.consumers().deadLetters();
        assertTrue(dead.redrive("c", ids(cache).get(0)));
        assertFetch(open(cache), "a#1");
        cache.consumers().delete("c");

        assertEquals(List.of("a#1 no", "b#1 no"), describeLetters(cache));
        assertRefused("\"c\"", () -> dead.redriveAll("c"));
        assertEquals(2, dead.deleteThrough("c", Long.MAX_VALUE));
    }

    @Test
    void aPurgeRemovesItsTopicsLettersWhetherDeadOrRedriven() {
        TopicCache cache = node();
        DurableConsumer consumer = cache.consumers().open("c", ALL);
        publish(cache, "t", "out", "redriven", "dead");
        publish(cache, "kept", "kept");
        fetch(consumer).forEach(delivery -> delivery.deadLetter("no"));
        assertEquals(
                2,
                cache.consumers().deadLetters().redriveThrough("c", ids(cache).get(1)));
        assertEquals(List.of("out#1"), describe(consumer.fetch(1, Duration.ZERO)));

        assertEquals(3, node().admin().purge(Topics.of("t")));
        assertEquals(List.of("kept#1 no"), describeLetters(cache));
        clock.advance(ACK_WAIT);
        assertFetch(consumer);
        assertInfo(cache, 4, 0, 0, 0);
    }

    @Test
    void aPurgeGoesThroughAllLetters() {
        TopicCache cache = node();
        buryMany(cache, 1001);
        cache.admin().purge(T);
        assertEquals("[] of 0", show(cache.consumers().deadLetters().queues(1, null)));
    }

    @Test
    void badInputNamesItsCause() {
        TopicCache cache = node();
        publish(cache, "t", "a", "b");
        bury(cache, "c", 2);
        bury(cache, "d", 2);
        DeadLetters dead = cache.consumers().deadLetters();
        String token = dead.read("d", 1, null).nextToken().orElseThrow();

        assertRefused("\"nobody\"", () -> dead.read("nobody", 1, null));
        assertRefused("\"nobody\"", () -> dead.delete("nobody", 1));
        assertRefused("\"nobody\"", () -> dead.deleteThrough("nobody", 1));
        assertRefused("\"nobody\"", () -> dead.redriveAll("nobody"));
        assertRefused("page size", () -> dead.read("c", 1001, null));
        assertRefused("page size", () -> dead.queues(-1, null));
        assertRefused("token", () -> dead.read("c", 1, token));
        assertRefused("token", () -> dead.queues(1, token));
        assertRefused("dead letter id", () -> dead.deleteThrough("c", -1));
        assertEquals("[c 2, d 2] of 2", show(dead.queues(10, null)));
    }

    private static void bury(TopicCache cache, String consumer, int count) {
        cache.consumers()
                .open(consumer, T)
                .fetch(count, Duration.ZERO)
                .forEach(delivery -> assertTrue(delivery.deadLetter("no")));
    }

    /** Publishes messages and lets their only leases lapse, which makes all of their letters in one transaction. */
    private void buryMany(TopicCache cache, int count) {
        DurableConsumer consumer = open(cache, DEFAULTS.withMaxDeliveries(1).withMaxUnacknowledged(count));
        publish(cache, "t", numbered("m", count));
        assertEquals(count, consumer.fetch(count, Duration.ZERO).size());
        clock.advance(ACK_WAIT);
        assertEquals(List.of(), consumer.fetch(count, Duration.ZERO));
    }

    private static List<Long> ids(TopicCache cache) {
        return letters(cache).stream().map(DeadLetter::id).toList();
    }

    private static List<Object> fields(Message message) {
        return List.of(
                message.id(),
                message.marker(),
                message.topic(),
                message.headers(),
                message.text(),
                message.publishedAt(),
                message.expiresAt());
    }

    private static String show(Page<DeadLetters.Queue> page) {
        List<String> queues = page.items().stream()
                .map(queue -> queue.consumer() + " " + queue.messages())
                .toList();
        return queues + " of " + page.total() + (page.nextToken().isPresent() ? ", more" : "");
    }
}
