package dev.topiccache.testkit;

import static dev.topiccache.Continuity.COMPLETE;
import static dev.topiccache.Continuity.GAP;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.topiccache.ConsumerOptions;
import dev.topiccache.Delivery;
import dev.topiccache.Draft;
import dev.topiccache.Marker;
import dev.topiccache.Message;
import dev.topiccache.Replay;
import dev.topiccache.Retention;
import dev.topiccache.RetentionRule;
import dev.topiccache.Since;
import dev.topiccache.TopicCache;
import dev.topiccache.Topics;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import java.util.function.Predicate;
import java.util.function.Supplier;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.state.Action;
import net.jqwik.api.state.ActionChain;
import net.jqwik.api.state.ActionChainArbitrary;
import net.jqwik.api.state.Transformer;

/**
 * Two nodes beside an exact model of compacted topics and work queues. The rule for {@code state.*} comes and goes over
 * stored messages, while {@code jobs.*} has consumers that come, go, move and settle in any order.
 */
final class ModelRules implements AutoCloseable {
    private static final Duration AGE = Duration.ofMinutes(4);
    private static final List<String> TOPICS = List.of("state.a", "state.b", "jobs.a", "jobs.b", "plain");
    private static final List<Topics> QUEUES =
            List.of(Topics.matching("jobs.*"), Topics.of("jobs.a"), Topics.of("jobs.b"));
    private static final RetentionRule STATE = RetentionRule.matching("state.*");
    private static final List<RetentionRule> STATE_RULES =
            List.of(STATE.compacted(), STATE.compacted().withMaxAge(Duration.ofMinutes(2)), STATE);
    // No lease lapses within a run, and no job is given up.
    private static final ConsumerOptions OPTIONS =
            ConsumerOptions.defaults().withAckWait(Duration.ofHours(12)).withMaxDeliveries(1000);

    private enum Fate {
        STORED,
        LOST,
        WITHDRAWN
    }

    private static final class Entry {
        final Draft draft;
        final long sequence;
        final Instant expiresAt;
        Fate fate = Fate.STORED;

        Entry(Draft draft, long sequence, Instant expiresAt) {
            this.draft = draft;
            this.sequence = sequence;
            this.expiresAt = expiresAt;
        }
    }

    private static final class Worker {
        final Topics topics;
        final Set<Long> settled = new HashSet<>();
        final List<Delivery> out = new ArrayList<>();
        final long startedAfter;

        Worker(Topics topics, long startedAfter) {
            this.topics = topics;
            this.startedAfter = startedAfter;
        }

        boolean isOwed(Entry entry) {
            return entry.sequence > startedAfter && topics.matches(entry.draft.topic());
        }

        boolean holds(Entry entry) {
            return isOwed(entry) && !settled.contains(entry.sequence);
        }
    }

    private final TestClock clock = new TestClock();
    private final Nodes nodes;
    private final List<TopicCache> caches = new ArrayList<>();
    private final List<Entry> entries = new ArrayList<>();
    private final List<Marker> markers = new ArrayList<>();
    private final Map<String, Worker> workers = new TreeMap<>();
    private RetentionRule stateRule = STATE_RULES.get(0);

    ModelRules(Storage storage) {
        nodes = new Nodes(storage, clock);
        caches.add(open(0));
        caches.add(open(1));
        caches.get(0)
                .admin()
                .setRetention(Retention.defaults()
                        .withDefaultAge(AGE)
                        .withRule(stateRule)
                        .withRule(RetentionRule.matching("jobs.*").untilAcknowledged()));
        markers.add(Concern.head(caches.get(0)));
    }

    /** Each step takes a number, from which it picks its node and whatever else it needs. */
    static Arbitrary<ActionChain<ModelRules>> runs(Supplier<ModelRules> start) {
        record Choice(int weight, String name, BiConsumer<ModelRules, Picker> step) {}
        ActionChainArbitrary<ModelRules> chains = ActionChain.startWith(start);
        for (Choice choice : List.of(
                new Choice(10, "publish", ModelRules::publish),
                new Choice(4, "advance", (run, pick) -> run.clock.advance(Duration.ofMinutes(1 + pick.below(3)))),
                new Choice(5, "sweep", ModelRules::sweep),
                new Choice(4, "read", ModelRules::read),
                new Choice(1, "retract", ModelRules::retract),
                new Choice(1, "change the rule", ModelRules::changeRule),
                new Choice(3, "open, move or delete a consumer", ModelRules::changeConsumer),
                new Choice(6, "fetch", ModelRules::fetch),
                new Choice(8, "settle", ModelRules::settle),
                new Choice(1, "reopen", ModelRules::reopen))) {
            Action.Independent<ModelRules> action = () -> Arbitraries.longs()
                    .map(seed -> Transformer.mutate(
                            choice.name + " " + seed, run -> choice.step.accept(run, new Picker(seed))));
            chains = chains.withAction(choice.weight, action);
        }
        return chains.withMaxTransformations(90);
    }

    private static final class Picker {
        private final SplittableRandom random;

        Picker(long seed) {
            random = new SplittableRandom(seed);
        }

        int below(int bound) {
            return random.nextInt(bound);
        }

        <T> T of(List<T> items) {
            return items.get(below(items.size()));
        }
    }

    private TopicCache open(int node) {
        return nodes.open(store -> store, options -> options.manualDueWork().pageLimit(node == 0 ? 2 : 100, 1 << 20));
    }

    private void publish(Picker pick) {
        TopicCache cache = pick.of(caches);
        for (int left = 1 + pick.below(3); left > 0; left--) {
            Draft draft = Draft.of(pick.of(TOPICS), "m");
            draft = pick.below(3) == 0 ? draft.withTtl(Duration.ofMinutes(1 + pick.below(3))) : draft;
            Duration age = draft.ttl().orElse(isCompacted(draft.topic()) ? Duration.ofDays(36_525) : AGE);
            Duration most =
                    draft.topic().startsWith("state.") ? stateRule.maxAge().orElse(age) : age;
            Marker marker = cache.publish(draft).marker();
            markers.add(marker);
            entries.add(
                    new Entry(draft, marker.sequence(), clock.instant().plus(age.compareTo(most) < 0 ? age : most)));
        }
    }

    private void sweep(Picker pick) {
        stored(this::isReplaced).forEach(entry -> entry.fate = Fate.WITHDRAWN);
        for (Entry entry : stored(entry -> true)) {
            boolean held = workers.values().stream().anyMatch(worker -> worker.holds(entry));
            boolean wasOwed = workers.values().stream().anyMatch(worker -> worker.isOwed(entry));
            if (!held && (wasOwed || !entry.expiresAt.isAfter(clock.instant()))) {
                entry.fate = Fate.LOST;
            }
        }
        TopicCache cache = pick.of(caches);
        cache.admin().runDueWork();
        assertEquals(stored(entry -> true).size(), cache.admin().stats().messages());
        read(pick);
    }

    private void read(Picker pick) {
        Marker from = pick.below(2) == 0 ? markers.get(0) : pick.of(markers);
        Topics topics = pick.of(List.of(Topics.all(), Topics.matching("state.*"), Topics.of(pick.of(TOPICS))));
        List<Entry> owed = entries.stream()
                .filter(entry -> entry.sequence > from.sequence() && topics.matches(entry.draft.topic()))
                .toList();
        List<Long> readable = owed.stream()
                .filter(entry -> entry.fate == Fate.STORED && !hasExpired(entry) && !isBehindExpired(entry))
                .map(entry -> entry.sequence)
                .toList();
        boolean lost = owed.stream()
                .anyMatch(entry -> entry.fate == Fate.LOST
                        || (entry.fate == Fate.STORED && hasExpired(entry) && !isReplaced(entry)));
        TopicCache cache = pick.of(caches);
        Replay replay = cache.replay(topics, from);
        String what = topics + " after " + from.sequence();
        assertEquals(readable, replay.stream().map(Message::sequence).toList(), what);
        assertEquals(lost ? GAP : COMPLETE, replay.continuity(), what);
        assertEquals(readable.size(), cache.count(topics, from, 1000), what);
    }

    private void retract(Picker pick) {
        List<Entry> values = stored(entry -> entry.draft.topic().startsWith("state.") && !hasExpired(entry));
        if (!values.isEmpty()) {
            Entry chosen = pick.of(values);
            assertTrue(pick.of(caches).admin().delete(chosen.draft.id()));
            if (isCompacted(chosen.draft.topic()) && !isReplaced(chosen)) {
                stored(entry -> entry.draft.topic().equals(chosen.draft.topic()))
                        .forEach(entry -> entry.fate = Fate.WITHDRAWN);
            }
            chosen.fate = Fate.WITHDRAWN;
        }
    }

    private void changeRule(Picker pick) {
        stateRule = pick.of(STATE_RULES);
        pick.of(caches).admin().updateRetention(retention -> retention.withRuleReplaced(stateRule));
    }

    private void changeConsumer(Picker pick) {
        String name = "c" + pick.below(3);
        TopicCache cache = pick.of(caches);
        Marker start = pick.below(2) == 0 ? markers.get(0) : pick.of(markers);
        Worker worker = workers.get(name);
        if (worker == null) {
            Topics topics = pick.of(QUEUES);
            ConsumerOptions options = pick.below(2) == 0 ? OPTIONS : OPTIONS.withOrderPerTopic();
            cache.consumers().open(name, topics, options.withStart(start));
            workers.put(name, new Worker(topics, start.sequence()));
        } else if (pick.below(2) == 0) {
            cache.consumers().seek(name, start);
            workers.put(name, new Worker(worker.topics, start.sequence()));
        } else {
            cache.consumers().delete(name);
            workers.remove(name);
        }
    }

    private void fetch(Picker pick) {
        TopicCache cache = pick.of(caches);
        workers.forEach((name, worker) -> fetch(cache, name, worker, 1 + pick.below(3)));
    }

    private void fetch(TopicCache cache, String name, Worker worker, int max) {
        for (Delivery delivery : cache.consumers().open(name, worker.topics).fetch(max, Duration.ZERO)) {
            Entry entry = entries.get((int) delivery.message().sequence() - 1);
            assertTrue(entry.fate == Fate.STORED && worker.holds(entry), () -> name + " got " + entry.sequence);
            worker.out.add(delivery);
        }
    }

    private void settle(Picker pick) {
        for (Worker worker : workers.values()) {
            if (!worker.out.isEmpty()) {
                Delivery delivery = worker.out.remove(pick.below(worker.out.size()));
                int verdict = pick.below(5);
                assertTrue(
                        verdict == 0
                                ? delivery.retry(Duration.ofMinutes(pick.below(2)))
                                : verdict == 1 ? delivery.deadLetter("refused") : delivery.ack());
                if (verdict != 0) {
                    worker.settled.add(delivery.message().sequence());
                }
            }
        }
    }

    /** A new node knows nothing of what the old one had checked. */
    private void reopen(Picker pick) {
        for (Worker worker : workers.values()) {
            worker.out.forEach(delivery -> assertTrue(delivery.release(Duration.ZERO)));
            worker.out.clear();
        }
        int node = pick.below(2);
        caches.get(node).close();
        caches.set(node, open(node));
    }

    /** Ends a run: however old, each job that a consumer holds is delivered, and is then removed. */
    void checkEverything() {
        clock.advance(Duration.ofHours(1));
        sweep(new Picker(0));
        workers.forEach((name, worker) -> {
            do {
                for (Delivery delivery : worker.out) {
                    assertTrue(delivery.ack());
                    worker.settled.add(delivery.message().sequence());
                }
                worker.out.clear();
                fetch(caches.get(0), name, worker, 100);
            } while (!worker.out.isEmpty());
            assertEquals(0, stored(worker::holds).size(), name + " did not get all of its jobs");
        });
        sweep(new Picker(1));
        assertEquals(0, caches.get(1).count(QUEUES.get(0), Since.all(), 1));
    }

    private List<Entry> stored(Predicate<Entry> wanted) {
        return entries.stream()
                .filter(entry -> entry.fate == Fate.STORED)
                .filter(wanted)
                .toList();
    }

    private boolean isCompacted(String topic) {
        return topic.startsWith("state.") && stateRule.isCompacted();
    }

    /** A job can be read until it is swept. */
    private boolean hasExpired(Entry entry) {
        return !entry.draft.topic().startsWith("jobs.") && !entry.expiresAt.isAfter(clock.instant());
    }

    private List<Entry> replacing(Entry old) {
        String topic = old.draft.topic();
        return stored(
                entry -> isCompacted(topic) && entry.draft.topic().equals(topic) && entry.sequence > old.sequence);
    }

    private boolean isReplaced(Entry entry) {
        return !replacing(entry).isEmpty();
    }

    private boolean isBehindExpired(Entry entry) {
        return replacing(entry).stream().anyMatch(this::hasExpired);
    }

    @Override
    public void close() {
        nodes.close();
    }

    @Override
    public String toString() {
        return entries.stream()
                .map(entry -> entry.sequence + " " + entry.draft.topic() + " " + entry.fate)
                .toList()
                .toString();
    }
}
