package dev.topiccache.testkit;

import static dev.topiccache.Continuity.COMPLETE;
import static dev.topiccache.Continuity.UNCERTAIN;
import static dev.topiccache.Retention.WhenFull.REFUSE_NEW;
import static dev.topiccache.testkit.ValuesContract.COMPACTED;
import static dev.topiccache.testkit.ValuesContract.value;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.topiccache.Draft;
import dev.topiccache.Marker;
import dev.topiccache.Message;
import dev.topiccache.Replay;
import dev.topiccache.Since;
import dev.topiccache.StoreMove;
import dev.topiccache.TopicCache;
import dev.topiccache.Topics;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;

/** Compacted topics where they meet slow readers, a full store, a change of the rules and a move. */
abstract class StateEdgesContract extends PairConcern {
    private static final Topics KEYS = Topics.matching("kv.*");

    StateEdgesContract(Supplier<Storage> newStorage) {
        super(newStorage, newStorage);
    }

    @Test
    @NeedsEveryRole
    void aReplayFromAnyStartReadsOnToAValueThatWasReplacedBeforeItGotThere() {
        TopicCache cache = open(from, options -> options.retention(COMPACTED).pageLimit(1, 1000));
        Marker start = head(cache);
        for (Since since : List.of(start, Since.all())) {
            numbered("kv.", 10).forEach(key -> cache.publish(key, "old"));
            cache.admin().runDueWork();
            Replay replay = cache.replay(KEYS, since);
            Iterator<Message> messages = replay.iterator();
            List<String> got = new ArrayList<>(List.of(messages.next().text()));

            Marker replaced = cache.publish("kv.9", "new").marker();
            cache.admin().runDueWork();

            messages.forEachRemaining(message -> got.add(message.text()));
            assertEquals(10, got.size(), got::toString);
            assertEquals("new", got.get(9));
            assertEquals(COMPLETE, replay.continuity());
            assertEquals(replaced.sequence(), replay.next().sequence());
        }
    }

    @Test
    @NeedsEveryRole
    void aReplacedValueThatExpiresInAReplaysPageIsNoGap() {
        TopicCache cache = open(from, options -> options.retention(COMPACTED));
        Replay replay = cache.replay(KEYS, publishOneThatIsReplacedAndExpires(cache));
        Iterator<Message> messages = replay.iterator();
        List<String> got = new ArrayList<>(List.of(messages.next().text()));

        clock.advance(HOUR);

        messages.forEachRemaining(message -> got.add(message.text()));
        assertEquals(List.of("first", "new"), got);
        assertEquals(COMPLETE, replay.continuity());
    }

    @Test
    @NeedsEveryRole
    void aReplacedValueThatExpiresInASubscribersPageIsNoGap() {
        TopicCache cache = open(from, options -> options.retention(COMPACTED));
        RecordingSubscriber slow = new RecordingSubscriber(message -> clock.advance(HOUR));

        cache.subscribe(KEYS, publishOneThatIsReplacedAndExpires(cache), slow);

        slow.awaitCaughtUp();
        assertEquals(List.of("first", "new"), slow.texts());
        assertEquals(List.of(), slow.gaps());
    }

    private static Marker publishOneThatIsReplacedAndExpires(TopicCache cache) {
        Marker before = head(cache);
        cache.publishAll(
                List.of(Draft.of("kv.a", "first"), Draft.of("kv.b", "old").withTtl(MINUTE), Draft.of("kv.b", "new")));
        return before;
    }

    @Test
    @NeedsEveryRole
    void aSmallerValueThatIsNotStoredMakesNoRoomInAFullStore() {
        TopicCache cache = open(from, options -> options.retention(COMPACTED.withMaxBytes(1000, REFUSE_NEW)));
        Draft repeat = Draft.of("kv.a", "").withIdempotencyKey("once");
        cache.publish(repeat);
        cache.publish("kv.a", "a".repeat(1000));

        assertNotStored(() -> cache.publishAll(List.of(repeat, Draft.of("t", "b".repeat(1000)))));
        assertNotStored(() -> cache.publishAll(List.of(Draft.of("kv.a", "c".repeat(2000)), repeat)));

        cache.admin().runDueWork();
        assertEquals(1000, cache.admin().stats().bytes());
    }

    @Test
    @NeedsEveryRole
    void aTombstoneThatArrivesAfterItsRuleWasRemovedOutlivesTheValue() {
        TopicCache cache = open(from, options -> options.retention(COMPACTED));
        cache.publish("kv.a", "deleted");
        cache.publish("kv.b", "deleted");
        cache.schedules().add(Draft.tombstone("kv.a"), HOUR);
        open(from).admin().updateRetention(retention -> retention.withoutRule("kv.*"));

        try {
            cache.publish(Draft.tombstone("kv.b"));
        } catch (IllegalArgumentException e) {
            // The node has already heard of the change.
            assertTrue(String.valueOf(e.getMessage()).contains("compacted"));
            cache.admin().purge(Topics.of("kv.b"));
        }
        clock.advance(HOUR);
        cache.admin().runDueWork();
        clock.advance(DAY.multipliedBy(365));
        cache.admin().runDueWork();

        assertEquals(List.of("none", "none"), List.of(value(cache, "kv.a"), value(cache, "kv.b")));
    }

    @Test
    @NeedsEveryRole
    void aMoveKeepsSinceWhenEachTopicIsRemembered() {
        TopicCache cache = open(from, options -> options.retention(COMPACTED));
        cache.publish("inbox", "read");
        Marker marker = cache.publish("kv.a", "old").marker();
        cache.publish("t", "forgotten");
        cache.admin().purge(T);
        cache.admin().runDueWork();
        clock.advance(DAY.multipliedBy(31));
        cache.publish("kv.a", "new");
        cache.publish("kv.young", "new");
        cache.admin().runDueWork();
        assertReplay(cache.replay(Topics.of("kv.a", "inbox"), marker), COMPLETE, "new");

        StoreMove.between(from.store(), to.store()).run();

        TopicCache moved = open(to);
        assertReplay(moved.replay(Topics.of("kv.a", "inbox"), marker), COMPLETE, "new");
        assertReplay(moved.replay(Topics.of("kv.young"), marker), UNCERTAIN, "new");
    }
}
