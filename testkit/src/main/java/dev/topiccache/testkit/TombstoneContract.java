package dev.topiccache.testkit;

import static dev.topiccache.Continuity.COMPLETE;
import static dev.topiccache.Continuity.GAP;
import static dev.topiccache.testkit.ValuesContract.COMPACTED;
import static dev.topiccache.testkit.ValuesContract.value;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.topiccache.Draft;
import dev.topiccache.DurableConsumer;
import dev.topiccache.Marker;
import dev.topiccache.Message;
import dev.topiccache.Mirror;
import dev.topiccache.Since;
import dev.topiccache.StoreMove;
import dev.topiccache.TopicCache;
import dev.topiccache.Topics;
import dev.topiccache.spi.Body;
import dev.topiccache.spi.SettingsTable;
import dev.topiccache.spi.Transfer.Section;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;

/** A tombstone says that a key is gone, wherever it is read and however it got there. */
@NeedsEveryRole
abstract class TombstoneContract extends PairConcern {
    private static final Map<String, String> BY_ANN = Map.of("by", "ann");

    TombstoneContract(Supplier<Storage> newStorage) {
        super(newStorage, newStorage);
    }

    private static Draft tombstone(String topic) {
        return Draft.tombstone(topic).withHeaders(BY_ANN);
    }

    private static void assertTombstone(Message message) {
        assertTrue(message.isTombstone(), message::toString);
        assertEquals("", message.text());
        assertEquals(BY_ANN, message.headers());
    }

    @Test
    void watchersAreToldAndTheValueIsGone() {
        TopicCache cache = open(from, options -> options.retention(COMPACTED));
        TopicCache other = open(from);
        cache.publish("kv.a", "");
        assertFalse(cache.latest("kv.a").orElseThrow().isTombstone());
        List<RecordingSubscriber> watchers =
                List.of(caughtUp(cache, ALL, Since.now()), caughtUp(other, ALL, Since.now()));

        String id = cache.publish(tombstone("kv.a")).id();

        for (RecordingSubscriber watcher : watchers) {
            watcher.awaitTexts(1);
            assertTombstone(watcher.messages().get(0));
        }
        assertTombstone(other.get(id).orElseThrow());
        assertEquals("none", value(other, "kv.a"));
        cache.publish("kv.a", "back");
        assertEquals("back", value(other, "kv.a"));
    }

    @Test
    void itLivesForTheDefaultAgeAndThenLeavesAGap() {
        TopicCache cache = open(from, options -> options.retention(COMPACTED.withDefaultAge(HOUR)));
        Marker saw = cache.publish("kv.a", "value").marker();
        Marker deleted = cache.publish(Draft.tombstone("kv.a")).marker();
        cache.schedules().add(Draft.tombstone("kv.b"), clock.instant());
        cache.admin().runDueWork();

        clock.advance(HOUR.minus(MICROSECOND));
        assertReplay(cache.replay(ALL, saw), COMPLETE, "", "");
        clock.advance(MICROSECOND);
        for (int sweeps = 0; sweeps < 2; sweeps++) {
            assertReplay(cache.replay(ALL, saw), GAP);
            assertReplay(cache.replay(Topics.of("kv.a"), deleted), COMPLETE);
            assertEquals("none", value(cache, "kv.a"));
            cache.admin().runDueWork();
        }
        assertStats(cache, 0, 0, 0, 3);
    }

    @Test
    void itIsRefusedUnlessItsTopicIsCompacted() {
        TopicCache cache = open(from);
        Draft draft = Draft.tombstone("kv.a");
        assertRefused("compacted", () -> cache.publish(draft));
        assertRefused("compacted", () -> cache.publishAsync(draft));
        assertRefused("compacted", () -> cache.publishAll(List.of(Draft.of("t", "beside"), draft)));
        assertRefused("compacted", () -> cache.schedules().add(draft, HOUR));
        assertLog(cache);

        open(from).admin().setRetention(COMPACTED);

        assertEquals(1, cache.publish(draft).sequence());
    }

    @Test
    void itStaysOneInEveryTableThroughRotationsAndAMove() {
        TopicCache plain = open(from, options -> options.retention(COMPACTED));
        plain.publish(tombstone("kv.a"));
        assertTrue(plain.schedules().add(tombstone("kv.later"), HOUR).isTombstone());
        try (DurableConsumer consumer = plain.consumers().open("c", ALL)) {
            assertTrue(consumer.fetch(1, SECOND).get(0).deadLetter("no good"));
        }
        plain.close();
        for (String key : List.of("k1", "k2")) {
            try (TopicCache keyed = open(
                    from, options -> options.keyRing(key.equals("k1") ? Keys.ring("k1") : Keys.ring("k2", "k1")))) {
                keyed.admin().rotateKeys(progress -> {});
            }
        }
        StoreMove.between(from.store(), to.store()).run();

        TopicCache moved = open(to, options -> options.keyRing(Keys.ring("k2")));
        assertEquals(Set.of("k2"), new StoredRows(to.store()).keyIds());
        assertTombstone(moved.consumers()
                .deadLetters()
                .read("c", 1, null)
                .items()
                .get(0)
                .message());
        moved.consumers().deadLetters().redriveAll("c");
        try (DurableConsumer consumer = moved.consumers().open("c", ALL)) {
            assertTombstone(consumer.fetch(1, SECOND).get(0).message());
        }
        clock.advance(HOUR);
        moved.admin().runDueWork();
        assertEquals(2, log(moved).size());
        log(moved).forEach(TombstoneContract::assertTombstone);
        assertEquals(
                3,
                moved.publish(Draft.of("kv.a", "anew").withExpectedSequence(0)).sequence());
    }

    @Test
    void aMirrorCopiesItAndStopsNodesThatWouldMisreadIt() {
        TopicCache source = open(from, options -> options.retention(COMPACTED));
        TopicCache copy = open(to, options -> options.keyRing(Keys.ring("k1")));
        SettingsTable settings = to.store().settings();
        Mirror mirror = copy.mirrors().start("m", source, ALL);
        source.publish("kv.a", "value");
        assertTrue(mirror.awaitCaughtUp(Await.PATIENCE));
        assertEquals("value", value(copy, "kv.a"));
        assertFalse(settings.read().values().containsKey(SettingsTable.NEEDS_FORMAT_2));

        source.publish(tombstone("kv.a"));

        assertTrue(mirror.awaitCaughtUp(Await.PATIENCE));
        assertTombstone(log(copy).get(1));
        assertEquals("none", value(copy, "kv.a"));
        assertTrue(settings.read().values().containsKey(SettingsTable.NEEDS_FORMAT_2));
    }

    @Test
    void anEncryptedValueCannotBeMadeToLookLikeOne() {
        TopicCache cache = open(from, options -> options.retention(COMPACTED).keyRing(Keys.ring("k1")));
        String id = cache.publish("kv.a", "").id();

        new StoredRows(from.store())
                .tamper(Section.MESSAGES, id, body -> new Body(new byte[] {0}, body.payload(), body.keyId()));

        assertFails(() -> cache.latest("kv.a"), id, "tombstone");
    }
}
