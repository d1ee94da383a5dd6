package dev.topiccache.testkit;

import static dev.topiccache.Continuity.COMPLETE;
import static dev.topiccache.Continuity.GAP;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.topiccache.ConsumerOptions;
import dev.topiccache.Delivery;
import dev.topiccache.DurableConsumer;
import dev.topiccache.Replay;
import dev.topiccache.Retention;
import dev.topiccache.RetentionRule;
import dev.topiccache.Since;
import dev.topiccache.TopicCache;
import dev.topiccache.Topics;
import java.util.List;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;

/** A reader from {@code lastPerTopic} gets each topic's newest message, or is told that one is gone. */
abstract class LatestContract extends Concern {
    private static final Topics ROOMS = Topics.matching("room.*");
    private static final Retention KEEP_ONE =
            Retention.defaults().withRule(RetentionRule.matching("room.*").withMaxMessages(1));

    private final FaultInjector faults = new FaultInjector();

    LatestContract(Supplier<Storage> newStorage) {
        super(newStorage);
    }

    @Test
    void aTopicThatIsReplacedWhileTheNewestAreLookedUpIsAGap() {
        TopicCache other = node(options -> options.retention(KEEP_ONE));
        other.publish("room.1", "one");
        other.publish("room.2", "two");
        TopicCache cache = nodes().open(faults::wrap, TopicCache.Builder::manualDueWork);

        afterTheHeadIsRead(() -> replace(other, "room.2", "two again"));
        assertReplay(cache.replay(ROOMS, Since.lastPerTopic()), GAP, "one");

        afterTheHeadIsRead(() -> replace(other, "room.1", "one again"));
        assertReplay(cache.replay(Topics.of("room.1"), Since.lastPerTopic()), GAP);

        afterTheHeadIsRead(() -> replace(other, "room.1", "once more"));
        RecordingSubscriber subscriber = caughtUp(cache, Topics.of("room.1"), Since.lastPerTopic());
        assertEquals(List.of("once more"), subscriber.awaitTexts(1));
        assertEquals(GAP, subscriber.awaitGap().continuity());
    }

    @Test
    void losingOlderMessagesIsNoGap() {
        TopicCache cache = node(options -> options.retention(KEEP_ONE));
        publish(cache, "room.1", "old", "new");
        publish(cache, "room.2", "older", "newer");
        Replay replay = cache.replay(ROOMS, Since.lastPerTopic());
        DurableConsumer consumer = fromLatest(cache);

        cache.admin().runDueWork();

        assertReplay(replay, COMPLETE, "new", "newer");
        assertConsumes(cache, consumer, 0, "new", "newer");
    }

    @Test
    void aConsumerIsToldOfANewestMessageThatWasPurged() {
        TopicCache cache = node();
        cache.publish("room.1", "purged");
        DurableConsumer consumer = fromLatest(cache);

        cache.admin().purge(ROOMS);
        cache.publish("room.2", "later");

        assertConsumes(cache, consumer, 1, "later");
    }

    @Test
    void aConsumerIsToldOfANewestMessageThatExpiredAndGetsNoOlderOne() {
        TopicCache cache = node();
        cache.publish("room.1", "older");
        publish(cache, "room.1", "expires", MINUTE);
        cache.publish("room.2", "stays");
        DurableConsumer consumer = fromLatest(cache);

        clock.advance(MINUTE);

        assertConsumes(cache, consumer, 1, "stays");
    }

    @Test
    void aConsumerIsToldOfANewestMessageThatWasSwept() {
        TopicCache cache = node();
        publish(cache, "room.1", "expires", MINUTE);
        cache.publish("room.2", "stays");
        DurableConsumer consumer = fromLatest(cache);

        clock.advance(MINUTE);
        cache.admin().runDueWork();

        assertConsumes(cache, consumer, 1, "stays");
    }

    private void afterTheHeadIsRead(Runnable meanwhile) {
        faults.once("LogReader.state", step -> {
            Object state = step.call();
            meanwhile.run();
            return state;
        });
    }

    private static void replace(TopicCache cache, String topic, String text) {
        cache.publish(topic, text);
        cache.admin().runDueWork();
    }

    private static DurableConsumer fromLatest(TopicCache cache) {
        return cache.consumers().open("c", ROOMS, ConsumerOptions.defaults().withStart(Since.lastPerTopic()));
    }

    private static void assertConsumes(TopicCache cache, DurableConsumer consumer, long gaps, String... texts) {
        assertEquals(
                List.of(texts),
                texts(consumer.fetch(10, Await.PATIENCE).stream()
                        .map(Delivery::message)
                        .toList()));
        assertEquals(gaps, cache.consumers().info("c").gaps());
    }
}
