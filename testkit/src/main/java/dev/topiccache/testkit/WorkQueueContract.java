package dev.topiccache.testkit;

import static dev.topiccache.Continuity.COMPLETE;
import static dev.topiccache.Continuity.GAP;
import static dev.topiccache.Retention.WhenFull.DROP_OLDEST;
import static dev.topiccache.Retention.WhenFull.REFUSE_NEW;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.topiccache.ConsumerOptions;
import dev.topiccache.Delivery;
import dev.topiccache.Draft;
import dev.topiccache.DurableConsumer;
import dev.topiccache.Marker;
import dev.topiccache.Retention;
import dev.topiccache.RetentionRule;
import dev.topiccache.Since;
import dev.topiccache.TopicCache;
import dev.topiccache.Topics;
import java.time.Duration;
import java.util.List;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;

/** Under {@code untilAcknowledged}, a message stays until all of its consumers have settled it, and no longer. */
@NeedsEveryRole
abstract class WorkQueueContract extends Concern {
    private static final Topics JOBS = Topics.matching("jobs.*");
    private static final Retention QUEUE = Retention.defaults()
            .withDefaultAge(HOUR)
            .withRule(RetentionRule.matching("jobs.*").untilAcknowledged());

    private final FaultInjector faults = new FaultInjector();

    WorkQueueContract(Supplier<Storage> newStorage) {
        super(newStorage);
    }

    @Test
    void aJobOutlivesItsAgeWhetherItIsUnreadOutOrWaitingForARetry() {
        TopicCache cache = node(QUEUE);
        Marker start = head(cache);
        DurableConsumer consumer = cache.consumers().open("c", ALL);
        publish(cache, "jobs.a", "out", "retried");
        String unread =
                cache.publish(Draft.of("jobs.b", "unread").withTtl(MINUTE)).id();
        fetch(consumer, 2).get(1).retry(MINUTE);
        publish(cache, "other", "expires");

        clock.advance(DAY);
        cache.admin().runDueWork();

        assertReplay(cache.replay(JOBS, start), COMPLETE, "out", "retried", "unread");
        assertEquals(
                List.of("out", "retried", "unread"),
                caughtUp(node(), JOBS, start).texts());
        assertEquals(List.of("retried", "unread"), texts(cache.replay(JOBS, Since.lastPerTopic())));
        assertEquals(3, cache.history(JOBS, null, 10).messages().size());
        assertEquals("unread", cache.get(unread).orElseThrow().text());
        assertEquals(1, cache.consumers().info("c").waiting());
        List<Delivery> jobs = fetch(consumer, 10);
        assertEquals(List.of("out", "retried", "unread"), textsOf(jobs));

        consumer.ack(jobs);
        cache.admin().runDueWork();
        assertStats(cache, 0, 0, 0, 4);
    }

    @Test
    void aJobGoesOnceAllOfItsConsumersHaveSettledIt() {
        TopicCache cache = node(QUEUE);
        Marker start = head(cache);
        DurableConsumer all = cache.consumers().open("all", JOBS);
        DurableConsumer some = cache.consumers().open("some", Topics.of("jobs.a"));
        cache.consumers().open("unrelated", T);
        publish(cache, "jobs.a", "1", "2", "3");
        publish(cache, "jobs.b", "4");

        all.ack(fetch(all, 4));
        cache.admin().runDueWork();
        assertLog(cache, "1", "2", "3");

        List<Delivery> jobs = fetch(some, 3);
        jobs.get(1).ack();
        cache.admin().runDueWork();
        assertLog(cache, "1", "3");

        jobs.get(2).deadLetter("refused");
        cache.admin().runDueWork();
        assertReplay(cache.replay(JOBS, start), GAP, "1");

        jobs.get(0).retry(Duration.ZERO);
        cache.consumers().deadLetters().redriveAll("some");
        assertEquals(List.of("1", "3"), textsOf(fetch(some, 3)));
        assertEquals(0, cache.consumers().info("some").gaps());
    }

    @Test
    void whatAnOrderedConsumerHoldsBackStaysUntilItHasHadItsTurn() {
        TopicCache cache = node(QUEUE);
        DurableConsumer consumer =
                cache.consumers().open("c", JOBS, ConsumerOptions.defaults().withOrderPerTopic());
        publish(cache, "jobs.a", "1", "2", "3", "4");
        publish(cache, "jobs.b", "5");
        List<Delivery> firsts = fetch(consumer, 10);
        assertEquals(List.of("1", "5"), textsOf(firsts));
        consumer.ack(firsts);

        clock.advance(DAY);
        cache.admin().runDueWork();
        assertLog(cache, "2", "3", "4");

        for (String next : List.of("2", "3")) {
            List<Delivery> turn = fetch(consumer, 10);
            assertEquals(List.of(next), textsOf(turn));
            consumer.ack(turn);
        }
        cache.admin().runDueWork();
        assertLog(cache, "4");

        consumer.ack(fetch(consumer, 10));
        cache.admin().runDueWork();
        assertStats(cache, 0, 0, 0, 5);
        assertEquals(0, cache.consumers().info("c").gaps());
    }

    @Test
    void theOrdinaryAgeAppliesToWhatNoConsumerWasToGet() {
        TopicCache cache = node(QUEUE);
        publish(cache, "jobs.a", "before its start");
        publish(cache, "jobs.b", "before its update");
        publish(cache, "jobs.c", "nobody's");
        cache.consumers()
                .open("late", Topics.of("jobs.a"), ConsumerOptions.defaults().withStart(Since.now()));
        DurableConsumer widened = cache.consumers().open("widened", T);
        publish(cache, "t", "read");
        widened.ack(fetch(widened, 1));
        cache.consumers().update("widened", Topics.of("t", "jobs.b"), ConsumerOptions.defaults());

        clock.advance(HOUR.minus(MICROSECOND));
        cache.admin().runDueWork();
        assertEquals(3, cache.count(JOBS, Since.all(), 10));

        clock.advance(MICROSECOND);
        cache.admin().runDueWork();
        assertStats(cache, 0, 0, 0, 4);
    }

    @Test
    void deletingAConsumerLetsGoOfWhatOnlyItHeld() {
        TopicCache cache = node(QUEUE);
        DurableConsumer quick = cache.consumers().open("quick", Topics.of("jobs.a"));
        cache.consumers().open("stuck", JOBS);
        publish(cache, "jobs.b", "overdue");
        clock.advance(DAY);
        publish(cache, "jobs.a", "done");
        publish(cache, "jobs.b", "young");
        quick.ack(fetch(quick, 1));
        cache.admin().runDueWork();
        assertLog(cache, "overdue", "done", "young");

        node().consumers().delete("stuck");
        cache.admin().runDueWork();

        assertStats(cache, 1, 5, 1, 3);
        assertLog(cache, "young");
    }

    @Test
    void aDeliveryOfATopicThatAnUpdateTookAwayIsStillHeld() {
        TopicCache cache = node(QUEUE);
        DurableConsumer consumer = cache.consumers().open("c", JOBS);
        publish(cache, "jobs.a", "out", "unread");
        Delivery out = fetch(consumer, 1).get(0);
        cache.consumers().update("c", T, ConsumerOptions.defaults());

        clock.advance(DAY);
        cache.admin().runDueWork();
        assertLog(cache, "out");

        out.ack();
        cache.admin().runDueWork();
        assertStats(cache, 0, 0, 0, 2);
    }

    @Test
    void theRuleHoldsForStoredMessagesFromWhenItIsAddedUntilItIsRemoved() {
        TopicCache cache = node();
        cache.consumers().open("c", JOBS);
        publish(cache, "jobs.a", "job", MINUTE);
        cache.admin().setRetention(QUEUE);
        clock.advance(DAY);
        cache.admin().runDueWork();
        assertLog(cache, "job");

        cache.admin().setRetention(Retention.defaults());
        assertLog(cache);
        cache.close();

        TopicCache next = node();
        next.admin().runDueWork();
        assertStats(next, 0, 0, 0, 1);
    }

    @Test
    void aSweepUnderWayTakesNothingFromAConsumerThatWasCreatedOrMovedBack() {
        TopicCache other = node(QUEUE);
        DurableConsumer first = other.consumers().open("first", JOBS);
        publish(other, "jobs.a", "job");
        first.ack(fetch(first, 1));
        TopicCache cache = faultyNode();
        List<Runnable> changes = List.of(
                () -> other.consumers().open("second", JOBS),
                () -> other.consumers().seek("first", Since.all()));

        for (Runnable change : changes) {
            other.consumers().delete("second");
            faults.once("Sweeps.remove", step -> {
                change.run();
                return step.call();
            });
            cache.admin().runDueWork();
            assertLog(other, "job");
        }
        assertEquals(2, faults.steps("Sweeps.remove"));
    }

    @Test
    void anOverdueBacklogCostsLaterSweepsNothing() {
        TopicCache cache = faultyNode();
        DurableConsumer consumer = cache.consumers().open("c", JOBS);
        publish(cache, "jobs.a", numbered("job", 2500));
        fetch(consumer, 10);
        clock.advance(DAY);
        cache.admin().runDueWork();
        List<String> work = List.of("Sweeps.", "LogReader.keys", "ConsumerTable.pending");
        List<Long> before = work.stream().map(faults::steps).toList();

        clock.advance(DAY);
        cache.admin().runDueWork();

        assertEquals(before, work.stream().map(faults::steps).toList());
        assertEquals(2500, cache.admin().stats().messages());
    }

    @Test
    void anOverdueJobCanBeRetracted() {
        TopicCache cache = node(QUEUE);
        cache.consumers().open("c", JOBS);
        String id = cache.publish("jobs.a", "job").id();
        clock.advance(DAY);
        cache.admin().runDueWork();

        assertTrue(cache.admin().delete(id));

        assertStats(cache, 0, 0, 0, 1);
    }

    @Test
    void aFullQueueHasRoomAgainOnceItsJobsAreDone() {
        TopicCache cache = node(QUEUE.withMaxBytes(100, REFUSE_NEW));
        DurableConsumer consumer = cache.consumers().open("c", JOBS);
        publish(cache, "jobs.a", "x".repeat(50), "y".repeat(50));
        assertNotStored(() -> cache.publish("jobs.a", "z"));

        consumer.ack(fetch(consumer, 2));

        // No sweep runs, so it is the writer that makes room.
        cache.publish("jobs.a", "z");
        assertLog(cache, "z");
    }

    @Test
    void aStoreThatDropsItsOldestTakesUnsettledJobsLastAndSaysSo() {
        TopicCache cache = node(QUEUE.withMaxBytes(4, DROP_OLDEST));
        DurableConsumer consumer = cache.consumers().open("c", JOBS);
        publish(cache, "jobs.a", "1", "2");
        publish(cache, "t", "a", "b", "c");
        cache.admin().runDueWork();
        assertLog(cache, "1", "2", "b", "c");

        publish(cache, "jobs.a", "3", "4", "5");
        cache.admin().runDueWork();

        assertEquals(List.of("2", "3", "4", "5"), textsOf(fetch(consumer, 10)));
        assertEquals(1, cache.consumers().info("c").gaps());
    }

    private static List<Delivery> fetch(DurableConsumer consumer, int max) {
        return consumer.fetch(max, Await.PATIENCE);
    }

    private static List<String> textsOf(List<Delivery> deliveries) {
        return deliveries.stream()
                .map(delivery -> delivery.message().text())
                .sorted()
                .toList();
    }

    private TopicCache node(Retention retention) {
        return node(options -> options.retention(retention));
    }

    private TopicCache faultyNode() {
        return nodes().open(faults::wrap, options -> options.manualDueWork().retention(QUEUE));
    }
}
