package dev.topiccache.testkit;

import static dev.topiccache.Continuity.COMPLETE;
import static dev.topiccache.Continuity.GAP;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.topiccache.ConsumerOptions;
import dev.topiccache.Draft;
import dev.topiccache.DurableConsumer;
import dev.topiccache.Gap;
import dev.topiccache.Marker;
import dev.topiccache.Message;
import dev.topiccache.Replay;
import dev.topiccache.Retention;
import dev.topiccache.RetentionRule;
import dev.topiccache.Since;
import dev.topiccache.Subscriber;
import dev.topiccache.TopicCache;
import dev.topiccache.Topics;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Reading compacted topics from {@code lastPerTopic} gives their values, and then the changes. */
@NeedsEveryRole
abstract class SnapshotContract extends Concern {
    private static final Topics KEYS = Topics.matching("key.*");
    private static final Retention COMPACTED =
            Retention.defaults().withRule(RetentionRule.matching("key.*").compacted());

    private final FaultInjector faults = new FaultInjector();

    SnapshotContract(Supplier<Storage> newStorage) {
        super(newStorage);
    }

    @Test
    void anOlderValueDoesNotShowWhenTheNewestHasExpired() {
        TopicCache cache = compacting();
        publish(cache, "key.a", "older");
        publish(cache, "key.a", "expires", MINUTE);
        publish(cache, "plain", "older, but not compacted");
        publish(cache, "plain", "expires", MINUTE);
        publish(cache, "key.b", "stays");

        clock.advance(MINUTE);

        for (Topics topics : List.of(ALL, Topics.of("key.a", "key.b", "plain"))) {
            assertReplay(cache.replay(topics, Since.lastPerTopic()), COMPLETE, "older, but not compacted", "stays");
            assertEquals(2, cache.count(topics, Since.lastPerTopic(), 10));
        }
    }

    @Test
    void aReplayReadsOnToAValueThatWasReplacedBeforeItGotThere() {
        TopicCache cache = node(options -> options.retention(COMPACTED).pageLimit(1, 1 << 20));
        publish(cache, "key.a", "a1");
        publish(cache, "key.b", "b1");
        Replay replay = cache.replay(KEYS, Since.lastPerTopic());
        publish(cache, "key.a", "a2");
        replace(cache, "key.b", "b2");

        List<String> got = new ArrayList<>();
        for (Message message : replay) {
            got.add(message.text());
            if (message.text().equals("a2")) {
                replace(cache, "key.b", "b3");
            }
        }

        assertEquals(List.of("a2", "b3"), got);
        assertEquals(COMPLETE, replay.continuity());
        assertEquals(head(cache), replay.next());
    }

    @Test
    void aReplayThatLacksNoValueEndsAtTheHeadAsOfItsCall() {
        TopicCache cache = compacting();
        publish(cache, "key.a", "a1", "a2");
        Replay replay = cache.replay(KEYS, Since.lastPerTopic());

        replace(cache, "key.b", "later");

        assertReplay(replay, COMPLETE, "a2");
    }

    @Test
    void aValueThatIsReplacedWhileTheNewestAreLookedUpComesAfterThem() {
        TopicCache other = compacting();
        publish(other, "key.a", "a1");
        publish(other, "key.b", "b1");
        TopicCache cache = nodes().open(faults::wrap, TopicCache.Builder::manualDueWork);

        afterTheHeadIsRead(() -> replace(other, "key.a", "a2"));
        assertReplay(cache.replay(KEYS, Since.lastPerTopic()), COMPLETE, "b1", "a2");

        afterTheHeadIsRead(() -> replace(other, "key.a", "a3"));
        assertReplay(cache.replay(Topics.of("key.a"), Since.lastPerTopic()), COMPLETE, "a3");
    }

    @Test
    void aSubscriberHasEveryKeyWhenItIsCaughtUp() {
        TopicCache cache = compacting();
        cache.publishAll(IntStream.range(0, 600)
                .mapToObj(i -> Draft.of("key." + i, "first"))
                .toList());
        Gate gate = gate();
        LocalMap map = new LocalMap(message -> gate.pass());
        cache.subscribe(KEYS, Since.lastPerTopic(), map);
        gate.awaitArrivals(1);

        cache.publish(Draft.tombstone("key.0"));
        cache.publish(Draft.tombstone("key.598"));
        replace(cache, "key.599", "second");
        gate.open();

        assertEquals(stored(cache, 600), Await.result(map.whenCaughtUp));
        assertEquals(List.of(), map.gaps);
    }

    @Test
    void aValueOrTombstoneThatExpiresBeforeItIsReadIsNoGap() {
        for (boolean swept : List.of(false, true)) {
            recreateStorage();
            TopicCache cache = compacting();
            publish(cache, "key.a", "expires", MINUTE);
            cache.publish(Draft.tombstone("key.b"));
            publish(cache, "key.c", "stays");
            publish(cache, "plain", "expires", MINUTE);
            Replay values = cache.replay(KEYS, Since.lastPerTopic());
            Replay all = cache.replay(ALL, Since.lastPerTopic());

            clock.advance(DAY.multipliedBy(8));
            if (swept) {
                cache.admin().runDueWork();
            }

            assertReplay(values, COMPLETE, "stays");
            assertReplay(all, GAP, "stays");
        }
    }

    @Test
    void aChangeThatIsLostDuringTheSnapshotIsAGap() {
        TopicCache cache = compacting();
        cache.publishAll(IntStream.range(0, 300)
                .mapToObj(i -> Draft.of("key." + i, "first"))
                .toList());
        Gate gate = gate();
        LocalMap map = new LocalMap(message -> gate.pass());
        cache.subscribe(KEYS, Since.lastPerTopic(), map);
        gate.awaitArrivals(1);

        cache.publish(Draft.tombstone("key.0"));
        clock.advance(DAY.multipliedBy(8));
        cache.admin().runDueWork();
        gate.open();

        Await.until("a gap", () -> !map.gaps.isEmpty());
    }

    @Test
    void mapsEqualTheStoreUnderConstantUpdatesTombstonesAndCompaction() {
        int keys = 700;
        TopicCache writer = runningNode(options -> options.retention(COMPACTED));
        TopicCache reader = runningNode(options -> options.liveBuffer(64, 1 << 20));
        writer.publishAll(IntStream.range(0, keys)
                .mapToObj(i -> Draft.of("key." + i, "first"))
                .toList());
        AtomicBoolean stop = new AtomicBoolean();
        Future<?> updating = inBackground(() -> {
            Random random = new Random(5);
            while (!stop.get()) {
                writer.publishAll(random.ints(20, 0, keys)
                        .mapToObj(key -> key % 10 == 0 && random.nextBoolean()
                                ? Draft.tombstone("key." + key)
                                : Draft.of("key." + key, "v" + random.nextInt()))
                        .toList());
                writer.admin().runDueWork();
            }
        });

        List<LocalMap> maps = new ArrayList<>();
        for (int i = 0; i < 4; i++) {
            LocalMap map = new LocalMap(message -> {});
            (i % 2 == 0 ? reader : writer).subscribe(KEYS, Since.lastPerTopic(), map);
            Await.result(map.whenCaughtUp);
            maps.add(map);
        }
        stop.set(true);
        Await.result(updating);

        Map<String, String> stored = stored(writer, keys);
        for (LocalMap map : maps) {
            Await.equal(stored, () -> map.values);
            assertEquals(List.of(), map.gaps);
        }
    }

    @Test
    void manyPrefixesWithManyTopicsGiveEachTopicOnce() {
        TopicCache cache = node();
        cache.publishAll(IntStream.range(0, 6000)
                .mapToObj(i ->
                        Draft.of("room." + (i < 5500 ? 0 : i % 50) + "." + i + (i % 1500 == 0 ? ".rare" : ".x"), "m"))
                .toList());
        Topics rooms = Topics.matching(
                IntStream.range(0, 40).mapToObj(i -> "room." + i + ".*.x").toList());

        for (Topics topics : List.of(rooms, Topics.matching("room.*.*.rare"))) {
            assertEquals(
                    log(cache).stream()
                            .map(Message::topic)
                            .filter(topics::matches)
                            .toList(),
                    cache.replay(topics, Since.lastPerTopic()).stream()
                            .map(Message::topic)
                            .toList());
        }
    }

    @Test
    void consumersThatTakeTurnsLookForTheNewestOnlyOnce() {
        TopicCache other = compacting();
        other.publishAll(IntStream.range(0, 20)
                .mapToObj(i -> Draft.of("key." + i, "m" + i))
                .toList());
        ConsumerOptions latest = ConsumerOptions.defaults().withStart(Since.lastPerTopic());
        DurableConsumer theirs = other.consumers().open("c", KEYS, latest);
        DurableConsumer ours = nodes().open(faults::wrap, TopicCache.Builder::manualDueWork)
                .consumers()
                .open("c", KEYS, latest);
        Set<String> got = new HashSet<>();
        Set<Long> listings = new HashSet<>();

        for (int turn = 0; turn < 10; turn++) {
            got.add(ours.fetch(1, Duration.ZERO).get(0).message().text());
            got.add(theirs.fetch(1, Duration.ZERO).get(0).message().text());
            listings.add(faults.steps("Catalog.topics"));
        }

        assertEquals(Set.copyOf(numbered("m", 20)), got);
        assertTrue(listings.size() == 1 && !listings.contains(0L), listings::toString);
    }

    private TopicCache compacting() {
        return node(options -> options.retention(COMPACTED));
    }

    private static void replace(TopicCache cache, String topic, String text) {
        cache.publish(topic, text);
        cache.admin().runDueWork();
    }

    private void afterTheHeadIsRead(Runnable meanwhile) {
        faults.once("LogReader.state", step -> {
            Object state = step.call();
            meanwhile.run();
            return state;
        });
    }

    private static Map<String, String> stored(TopicCache cache, int keys) {
        Map<String, String> values = new HashMap<>();
        for (int i = 0; i < keys; i++) {
            cache.latest("key." + i).ifPresent(message -> values.put(message.topic(), message.text()));
        }
        return values;
    }

    /** Keeps the values, as a host would. */
    private static final class LocalMap implements Subscriber {
        final Map<String, String> values = new ConcurrentHashMap<>();
        final List<Gap> gaps = new CopyOnWriteArrayList<>();
        final CompletableFuture<Map<String, String>> whenCaughtUp = new CompletableFuture<>();

        private final Subscriber reaction;

        LocalMap(Subscriber reaction) {
            this.reaction = reaction;
        }

        @Override
        public void onMessage(Message message) throws Exception {
            reaction.onMessage(message);
            values.compute(message.topic(), (key, old) -> message.isTombstone() ? null : message.text());
        }

        @Override
        public void onGap(Gap gap) {
            gaps.add(gap);
        }

        @Override
        public void onCaughtUp(Marker marker) {
            whenCaughtUp.complete(Map.copyOf(values));
        }
    }
}
