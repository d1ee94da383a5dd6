package dev.topiccache.testkit;

import static dev.topiccache.Continuity.COMPLETE;
import static dev.topiccache.Continuity.GAP;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.topiccache.Draft;
import dev.topiccache.Marker;
import dev.topiccache.Message;
import dev.topiccache.PublishException;
import dev.topiccache.Receipt;
import dev.topiccache.Replay;
import dev.topiccache.Since;
import dev.topiccache.TopicCache;
import dev.topiccache.Topics;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;

/** Compacted topics on two nodes of a store of their own, beside a plain map. Every step ends with a comparison. */
final class ModelValues implements AutoCloseable {
    private static final List<String> KEYS = List.of("kv.a", "kv.b", "kv.c");
    private static final Duration DEFAULT_AGE = Duration.ofMinutes(3);

    enum Kind {
        LASTING,
        BRIEF,
        TOMBSTONE
    }

    enum Expects {
        ANYTHING,
        NOTHING,
        NEWEST,
        OLDER
    }

    /** A draft to be. */
    record Change(String key, Kind kind, Expects expects) {}

    /** The last message that a key was given. */
    private record Newest(String id, long sequence, boolean tombstone, Instant expiresAt) {}

    private final TestClock clock = new TestClock();
    private final Nodes nodes;
    private final List<TopicCache> caches = new ArrayList<>();
    private final Map<String, Newest> newest = new HashMap<>();
    private final Marker start;
    private long head;
    private boolean anyExpired;
    private boolean anyRetracted;

    ModelValues(Storage storage) {
        nodes = new Nodes(storage, clock);
        for (int node = 0; node < 2; node++) {
            caches.add(nodes.open(
                    store -> store,
                    options ->
                            options.manualDueWork().retention(ValuesContract.COMPACTED.withDefaultAge(DEFAULT_AGE))));
        }
        start = Concern.head(caches.get(0));
    }

    static Arbitrary<List<Change>> changes() {
        return Combinators.combine(Arbitraries.of(KEYS), Arbitraries.of(Kind.class), Arbitraries.of(Expects.class))
                .as(Change::new)
                .list()
                .ofMinSize(1)
                .ofMaxSize(3);
    }

    void publish(int node, List<Change> changes) {
        Map<String, Newest> after = new HashMap<>(newest);
        List<Draft> drafts = new ArrayList<>();
        boolean holds = true;
        for (Change change : changes) {
            Optional<Newest> last = Optional.ofNullable(after.get(change.key));
            Draft draft = draft(change, last.map(Newest::sequence).orElse(0L));
            Optional<Newest> alive = last.filter(this::isAlive);
            if (draft.expectedSequence().isPresent()) {
                long expected = draft.expectedSequence().getAsLong();
                holds &= expected == 0
                        ? alive.map(Newest::tombstone).orElse(true)
                        : alive.isPresent() && alive.get().sequence == expected;
            }
            drafts.add(draft);
            Duration age = draft.isTombstone() ? DEFAULT_AGE : draft.ttl().orElse(Duration.ofDays(10_000));
            after.put(
                    change.key,
                    new Newest(
                            draft.id(),
                            head + drafts.size(),
                            draft.isTombstone(),
                            clock.instant().plus(age)));
        }
        if (holds) {
            List<Receipt> receipts = caches.get(node).publishAll(drafts);
            head += drafts.size();
            assertEquals(head, receipts.get(receipts.size() - 1).sequence());
            newest.putAll(after);
        } else {
            assertTrue(
                    assertThrows(PublishException.class, () -> caches.get(node).publishAll(drafts))
                            .conflict());
        }
        compare(1 - node);
    }

    private static Draft draft(Change change, long lastSequence) {
        Draft draft = switch (change.kind) {
            case LASTING -> Draft.of(change.key, "value");
            case BRIEF -> Draft.of(change.key, "value").withTtl(Concern.MINUTE);
            case TOMBSTONE -> Draft.tombstone(change.key);
        };
        return switch (change.expects) {
            case ANYTHING -> draft;
            case NOTHING -> draft.withExpectedSequence(0);
            case NEWEST -> draft.withExpectedSequence(lastSequence);
            case OLDER -> draft.withExpectedSequence(Math.max(1, lastSequence - 1));
        };
    }

    /** Lets time pass, sweeps, or retracts a key's newest message. */
    void disturb(int node, int pick) {
        String key = KEYS.get(pick / 3 % KEYS.size());
        Newest last = newest.get(key);
        if (pick % 3 == 0) {
            clock.advance(Duration.ofMinutes(1 + pick % 2));
            anyExpired |= !newest.values().stream().allMatch(this::isAlive);
        } else if (pick % 3 == 1) {
            caches.get(node).admin().runDueWork();
            assertEquals(
                    newest.values().stream().filter(this::isAlive).count(),
                    caches.get(node).admin().stats().messages());
        } else if (last != null && isAlive(last)) {
            assertTrue(caches.get(node).admin().delete(last.id));
            newest.remove(key);
            anyRetracted = true;
        }
        compare(1 - node);
    }

    private boolean isAlive(Newest message) {
        return message.expiresAt.isAfter(clock.instant());
    }

    private void compare(int node) {
        TopicCache cache = caches.get(node);
        Map<String, String> expected = new TreeMap<>();
        newest.forEach((key, message) -> {
            if (isAlive(message) && !message.tombstone) {
                expected.put(key, message.id);
            }
        });
        assertEquals(
                expected,
                mapOf(KEYS.stream().flatMap(key -> cache.latest(key).stream()).toList()),
                "latest");
        assertEquals(expected, mapOf(cache.replay(Topics.all(), Since.lastPerTopic())), "the snapshot");
        Replay replay = cache.replay(Topics.all(), start);
        assertEquals(expected, mapOf(replay), "a replay from the start");
        if (!newest.values().stream().allMatch(this::isAlive)) {
            assertEquals(GAP, replay.continuity());
        } else if (!anyExpired && !anyRetracted) {
            assertEquals(COMPLETE, replay.continuity());
        }
    }

    private static Map<String, String> mapOf(Iterable<Message> messages) {
        Map<String, String> map = new TreeMap<>();
        for (Message message : messages) {
            map.compute(message.topic(), (key, old) -> message.isTombstone() ? null : message.id());
        }
        return map;
    }

    @Override
    public void close() {
        nodes.close();
    }
}
