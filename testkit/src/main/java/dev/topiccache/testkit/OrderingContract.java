package dev.topiccache.testkit;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.topiccache.ConsumerOptions;
import dev.topiccache.DeadLetters;
import dev.topiccache.Delivery;
import dev.topiccache.Draft;
import dev.topiccache.DurableConsumer;
import dev.topiccache.Since;
import dev.topiccache.StoreMove;
import dev.topiccache.TopicCache;
import dev.topiccache.Topics;
import dev.topiccache.spi.MessageStore;
import dev.topiccache.spi.SettingsTable;
import dev.topiccache.spi.StoreException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Order per topic: whose turn it is. */
abstract class OrderingContract extends OrderingConcern {
    OrderingContract(Supplier<Storage> newStorage) {
        super(newStorage);
    }

    @Test
    void eachTopicHasOneMessageOutOverAllNodes() {
        TopicCache cache = node();
        DurableConsumer here = consumer(cache, ORDERED);
        DurableConsumer there = consumer(node(), ORDERED);
        send(cache, "a1", "a2", "b1", "a3", "b2", "c1");

        List<Delivery> out = assertFetch(here, "a1#1", "b1#1", "c1#1");
        assertFetch(there);
        assertInfo(cache, 0, 3, 0, 3);
        here.ack(out.subList(1, 3));
        assertTurn(there, "b2#1");
        out.get(0).ack();
        assertInfo(cache, 1, 0, 0, 2);
        assertTurn(there, "a2#1");
        assertTurn(here, "a3#1");
        assertFetch(here);
        assertInfo(cache, 6, 0, 0, 0);
    }

    @Test
    void theOptionsAreStoredAndStopNodesThatWouldIgnoreThem() {
        TopicCache cache = node();
        consumer(cache, WAITING);

        ConsumerOptions stored = node().consumers().info("c").options();
        assertEquals(WAITING, stored);
        assertTrue(stored.orderPerTopic());
        assertNotEquals(ORDERED, stored);
        assertFails(() -> consumer(cache, ORDERED), "waitsAtDeadLetters");
        assertTrue(nodes().store().settings().read().values().containsKey(SettingsTable.NEEDS_FORMAT_2));
    }

    @Test
    void aRetryALapseAndAReleaseKeepTheTurn() {
        TopicCache cache = node();
        DurableConsumer consumer = consumer(cache, ORDERED);
        send(cache, "a1", "a2");

        assertFetch(consumer, "a1#1").get(0).retry(MINUTE);
        assertFetch(consumer);
        clock.advance(MINUTE);
        Delivery lapsing = assertFetch(consumer, "a1#2").get(0);
        clock.advance(ACK_WAIT);
        Delivery released = assertFetch(consumer, "a1#3").get(0);
        assertFalse(lapsing.ack());
        assertFetch(consumer);
        released.release(Duration.ZERO);
        assertTurn(consumer, "a1#3");
        assertTurn(consumer, "a2#1");
    }

    @Test
    void aStuckTopicHoldsUpNoOtherAndKeepsNoStateForItsBacklog() {
        TopicCache cache = node();
        DurableConsumer consumer = consumer(cache, ORDERED.withMaxUnacknowledged(2));
        publish(cache, "a", numbered("a", 5000));
        send(cache, "b1", "b2");
        List<Delivery> out = fetch(consumer);
        assertEquals(
                List.of("a", "b"),
                out.stream().map(one -> one.message().topic()).toList());
        out.get(0).retry(HOUR);
        out.get(1).ack();

        assertEquals(List.of("b2"), drain(consumer));
        assertInfo(cache, 0, 1, 0, 4999);
        String stored =
                nodes().store().consumers().find("c").orElseThrow().row().progress();
        assertTrue(stored.length() < 300, stored);

        clock.advance(HOUR);
        for (String text : numbered("a", 40)) {
            List<Delivery> turn = fetch(consumer);
            assertEquals(List.of(text), textsOf(turn));
            consumer.ack(turn);
        }
    }

    @Test
    void topicsThatCatchUpShareSmallFetchesWithTheOthers() {
        TopicCache cache = node();
        DurableConsumer consumer = consumer(cache, ORDERED);
        send(cache, "a1", "a2", "a3", "a4", "b1", "b2", "b3", "b4");
        assertTurn(consumer, "a1#1", "b1#1");
        send(cache, "c1", "d1");

        List<String> order = new ArrayList<>();
        for (int i = 0; i < 6; i++) {
            List<Delivery> one = consumer.fetch(1, Duration.ZERO);
            order.addAll(textsOf(one));
            consumer.ack(one);
        }
        assertEquals(List.of("a2", "c1", "b2", "d1", "a3", "b3"), order);
    }

    @Test
    void manyTopicsThatAreSlowHoldUpNoOther() {
        TopicCache cache = unpollingNode();
        DurableConsumer consumer = consumer(cache, ORDERED.withAckWait(HOUR));
        cache.publishAll(IntStream.range(0, 600)
                .mapToObj(i -> Draft.of("t" + i % 200, "slow"))
                .toList());
        assertEquals(200, consumer.fetch(200, Duration.ZERO).size());
        send(cache, "a1");

        assertEquals(List.of("a1#1"), describe(consumer.fetch(200, Await.PATIENCE)));
    }

    @Test
    void aFetchKeepsToAPageOfBytes() {
        TopicCache cache = node(options -> options.pageLimit(100, 64 << 10));
        DurableConsumer consumer = consumer(cache, ORDERED);
        List<String> topics = numbered("t", 6);
        List<Draft> drafts = topics.stream()
                .flatMap(topic -> List.of(0, 1).stream().map(i -> Draft.of(topic, topic + i + "x".repeat(40_000))))
                .toList();
        cache.publishAll(drafts);

        List<Long> sequences = new ArrayList<>();
        for (List<Delivery> batch = fetch(consumer); !batch.isEmpty(); batch = fetch(consumer)) {
            assertTrue(batch.size() <= 2, batch.toString());
            batch.forEach(delivery -> sequences.add(delivery.message().sequence()));
            consumer.ack(batch);
        }
        assertEquals(12, sequences.size());
        for (long first = 1; first < 12; first += 2) {
            assertTrue(sequences.indexOf(first) < sequences.indexOf(first + 1), sequences.toString());
        }
    }

    @Test
    void byDefaultATopicGoesOnPastALetterAndARedrivenOneTakesItsNextTurn() {
        TopicCache cache = node();
        DurableConsumer consumer = consumer(cache, ORDERED);
        send(cache, "a1", "a2", "a3", "a4");
        assertFetch(consumer, "a1#1").get(0).deadLetter("no");
        assertFetch(consumer, "a2#1").get(0).deadLetter("no");
        DeadLetters letters = cache.consumers().deadLetters();
        letters.redrive("c", letters(cache).get(0).id());
        assertFetch(consumer, "a1#1").get(0).deadLetter("again");
        Delivery third = assertFetch(consumer, "a3#1").get(0);

        assertEquals(2, letters.redriveAll("c"));
        send(cache, "b1");
        assertTurn(consumer, "b1#1");
        third.ack();
        assertTurn(consumer, "a1#1");
        assertTurn(consumer, "a2#1");
        assertTurn(consumer, "a4#1");
    }

    @Test
    void byOptionATopicWaitsUntilItsLetterIsRedrivenOrDeleted() {
        TopicCache cache = node();
        DurableConsumer consumer = consumer(cache, WAITING.withMaxDeliveries(1).withMaxUnacknowledged(1));
        DeadLetters letters = node().consumers().deadLetters();
        send(cache, "a1", "a2", "b1", "b2", "c1");
        assertFetch(consumer, "a1#1").get(0).retry(Duration.ZERO);
        assertFetch(consumer, "b1#1");
        clock.advance(ACK_WAIT);
        assertTurn(consumer, "c1#1");
        assertFetch(consumer);

        letters.redrive("c", letters(cache).get(0).id());
        assertFetch(consumer, "a1#1").get(0).deadLetter("again");
        assertFetch(consumer);
        letters.redrive("c", letters(cache).get(1).id());
        assertEquals(List.of("a1", "a2"), drain(consumer));

        long reads = faults.steps("DeadLetterTable.firstOfEachTopic");
        DurableConsumer other =
                nodes().open(faults::wrap, options -> options).consumers().open("c", ALL);
        List<String> handled = new CopyOnWriteArrayList<>();
        other.handle(1, delivery -> handled.add(delivery.message().text()));
        Await.until("idle rounds", () -> faults.steps("DeadLetterTable.firstOfEachTopic") > reads + 6);
        assertEquals(List.of(), handled);
        letters.delete("c", letters(cache).get(0).id());
        Await.equal(List.of("b2"), () -> List.copyOf(handled));
    }

    @Test
    void aLetterThatIsRedrivenDuringARoundStillComesFirst() {
        TopicCache cache = node();
        DurableConsumer consumer = consumer(unpollingNode(), WAITING);
        send(cache, "a1", "a2");
        assertFetch(consumer, "a1#1").get(0).deadLetter("no");

        faults.once("DeadLetterTable.firstOfEachTopic", step -> {
            cache.consumers().deadLetters().redriveAll("c");
            return step.call();
        });
        assertEquals(List.of("a1", "a2"), drain(consumer));
    }

    @Test
    void anAcknowledgementWakesAFetchThatWaitsForItsTopic() {
        TopicCache cache = unpollingNode();
        DurableConsumer consumer = consumer(cache, ORDERED.withAckWait(HOUR));
        send(cache, "a1", "a2");
        Delivery first = assertFetch(consumer, "a1#1").get(0);
        long reads = faults.steps("ConsumerTable.pending");
        Future<?> next = inBackground(() -> assertEquals(List.of("a2#1"), describe(consumer.fetch(10, HOUR))));
        Await.until("a round", () -> faults.steps("ConsumerTable.pending") > reads);

        first.ack();
        Await.result(next);
    }

    @Test
    void aRoundThatLosesToAnotherNodeOrLosesItsAnswerKeepsTheOrder() {
        DurableConsumer there = consumer(node(), ORDERED);
        TopicCache cache = unpollingNode();
        DurableConsumer here = consumer(cache, ORDERED);
        send(cache, "a1", "a2", "a3", "a4");
        assertTurn(here, "a1#1");

        faults.once("ConsumerTable.apply", step -> {
            assertTurn(there, "a2#1");
            return step.call();
        });
        assertTurn(here, "a3#1");
        faults.once("ConsumerTable.apply", step -> {
            step.call();
            throw new StoreException(StoreException.Kind.IN_DOUBT, "the answer was lost", null);
        });
        assertTurn(here, "a4#1");
    }

    @Test
    void aSeekForgetsWhatIsHeldBack() {
        TopicCache cache = node();
        DurableConsumer consumer = consumer(cache, ORDERED);
        send(cache, "a1", "a2", "a3");
        assertTurn(consumer, "a1#1");
        assertFetch(consumer, "a2#1");

        cache.consumers().seek("c", Since.all());
        assertTurn(consumer, "a1#1");
        cache.consumers().seek("c", Since.now());
        send(cache, "a4");
        assertEquals(List.of("a4"), drain(consumer));
    }

    @Test
    void anUpdateThatDropsATopicDropsItsBacklog() {
        TopicCache cache = node();
        DurableConsumer consumer = consumer(cache, ORDERED);
        send(cache, "a1", "a2", "b1", "b2");
        assertFetch(consumer, "a1#1", "b1#1").forEach(delivery -> delivery.release(Duration.ZERO));

        cache.consumers().update("c", Topics.of("b"), ORDERED);
        assertEquals(List.of("a1", "b1", "b2"), drain(consumer));
        assertInfo(cache, 4, 0, 0, 0);
    }

    @Test
    void onceOrderIsSwitchedOnWhatIsUnacknowledgedTakesTurns() {
        TopicCache cache = node();
        DurableConsumer consumer = consumer(cache, DEFAULTS);
        send(cache, "a1", "a2", "a3", "a4");
        List<Delivery> out = fetch(consumer);
        out.get(0).retry(Duration.ZERO);
        out.get(1).ack();
        out.get(2).retry(Duration.ZERO);

        cache.consumers().update("c", ALL, ORDERED);
        send(cache, "a5", "b1");
        assertTurn(consumer, "b1#1");
        out.get(3).ack();
        assertTurn(consumer, "a1#2");
        assertTurn(consumer, "a3#2");
        assertTurn(consumer, "a5#1");
    }

    @Test
    void retriesThatAreAlwaysDueLeaveTurnsToHeldBackAndNewMessagesWhicheverHandleFetches() {
        TopicCache cache = node();
        DurableConsumer consumer = consumer(cache, ORDERED.withUnlimitedDeliveries());
        send(cache, "a1", "b1", "b2", "b3", "b4");
        List<Delivery> out = assertFetch(consumer, "a1#1", "b1#1");
        out.get(0).retry(Duration.ZERO);
        out.get(1).ack();
        send(cache, "c1");

        StringBuilder turns = new StringBuilder();
        for (int i = 0; i < 12; i++) {
            try (DurableConsumer handle = consumer(cache, ORDERED.withUnlimitedDeliveries())) {
                Delivery delivery = handle.fetch(1, Duration.ZERO).get(0);
                String topic = delivery.message().topic();
                turns.append(topic);
                assertTrue(topic.equals("a") ? delivery.retry(Duration.ZERO) : delivery.ack());
            }
        }
        assertEquals("aaabaaacaaab", turns.toString());
    }

    @Test
    void aDueRetryDoesNotWaitForALongRedrive() {
        TopicCache cache = node();
        DurableConsumer consumer = consumer(cache, ORDERED);
        send(cache, "a1", "b1", "c1", "d1", "e1", "f1", "g1", "r1");
        List<Delivery> first = consumer.fetch(8, Duration.ZERO);
        first.subList(0, 7).forEach(delivery -> assertTrue(delivery.deadLetter("failed")));
        cache.consumers().deadLetters().redriveAll(consumer.name());

        StringBuilder turns = new StringBuilder();
        for (int i = 0; i < 8; i++) {
            if (i == 3) {
                assertTrue(first.get(7).retry(Duration.ZERO));
            }
            Delivery delivery = consumer.fetch(1, Duration.ZERO).get(0);
            turns.append(delivery.message().topic());
            assertTrue(delivery.ack());
        }
        assertEquals("abcdrefg", turns.toString());
    }

    @Test
    void switchingOrderOffAndOnAgainRepeatsNothing() {
        TopicCache cache = node();
        DurableConsumer consumer = consumer(cache, ORDERED);
        // Half of the backlogs end in each pass over them, so that one round cannot fill a fetch.
        List<Draft> drafts = new ArrayList<>();
        for (int topics = 64, each = 2; topics > 0; topics /= 2, each++) {
            for (int i = 0; i < topics * each; i++) {
                drafts.add(Draft.of("t" + topics + "-" + i % topics, "m" + drafts.size()));
            }
        }
        drafts.add(Draft.of("t1-0", "still held back when order is on again"));
        cache.publishAll(drafts);
        List<Delivery> delivered = new ArrayList<>(fetch(consumer));
        consumer.ack(delivered);

        cache.consumers().update("c", ALL, DEFAULTS);
        cache.publish("t1-0", "while off");
        delivered.addAll(consumer.fetch(247, Duration.ZERO));
        consumer.ack(delivered);
        cache.consumers().update("c", ALL, ORDERED);
        cache.publish("t1-0", "on again");

        List<String> texts = new ArrayList<>(textsOf(delivered));
        texts.addAll(drain(consumer));
        assertEquals(drafts.size() + 2, texts.size());
    }

    @Test
    void onceOrderIsSwitchedOffTheBacklogComesAtOnce() {
        TopicCache cache = node();
        DurableConsumer consumer = consumer(cache, ORDERED);
        send(cache, "a1", "a2", "a3", "a4");
        assertFetch(consumer, "a1#1").get(0).retry(HOUR);

        cache.consumers().update("c", ALL, DEFAULTS);
        send(cache, "a5");
        assertTurn(consumer, "a2#1", "a3#1", "a4#1", "a5#1");
        assertInfo(cache, 0, 1, 0, 0);
    }

    @Test
    void aMovedConsumerGoesOnInOrder() {
        TopicCache cache = node();
        send(cache, "a1", "a2", "b1", "b2", "c1", "c2");
        List<Delivery> out = fetch(consumer(cache, WAITING));
        out.get(0).retry(HOUR);
        out.get(1).deadLetter("no");
        out.get(2).ack();
        MessageStore source = nodes().store();
        recreateStorage();

        StoreMove.between(source, nodes().store()).run();

        TopicCache moved = node();
        DurableConsumer consumer = consumer(moved, WAITING);
        assertEquals(List.of("c2"), drain(consumer));
        clock.advance(HOUR);
        assertEquals(List.of("a1", "a2"), drain(consumer));
        moved.consumers().deadLetters().redriveAll("c");
        assertEquals(List.of("b1", "b2"), drain(consumer));
        assertEquals(List.of(), gaps);
    }

    @Test
    void workersOnTwoNodesNeverOverlapOrReorderATopic() {
        Random random = new Random(1);
        List<Draft> drafts = IntStream.range(0, 120)
                .mapToObj(i -> Draft.of("t" + random.nextInt(1 + random.nextInt(30)), "m" + i))
                .toList();
        Set<String> busy = ConcurrentHashMap.newKeySet();
        List<String> overlaps = new CopyOnWriteArrayList<>();
        Map<String, List<String>> handled = new ConcurrentHashMap<>();
        TopicCache cache = node();
        for (TopicCache node : List.of(cache, node())) {
            consumer(node, ORDERED.withBackoff(Duration.ZERO, Duration.ZERO)).handle(4, delivery -> {
                String topic = delivery.message().topic();
                if (!busy.add(topic)) {
                    overlaps.add(topic);
                }
                boolean fails = delivery.message().sequence() % 7 == 0 && delivery.attempt() == 1;
                if (!fails) {
                    handled.computeIfAbsent(topic, unused -> new CopyOnWriteArrayList<>())
                            .add(delivery.message().id());
                }
                // It takes a moment, in which another delivery of the topic would be seen.
                delivery.extend();
                busy.remove(topic);
                if (fails) {
                    delivery.retry(Duration.ZERO);
                }
            });
        }
        cache.publishAll(drafts);

        Await.equal(120L, () -> cache.consumers().info("c").floor());
        assertEquals(List.of(), overlaps);
        assertEquals(
                drafts.stream()
                        .collect(Collectors.groupingBy(
                                Draft::topic, Collectors.mapping(Draft::id, Collectors.toList()))),
                handled);
    }
}
