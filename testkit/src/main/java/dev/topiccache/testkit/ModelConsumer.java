package dev.topiccache.testkit;

import static dev.topiccache.Continuity.GAP;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.topiccache.ConsumerInfo;
import dev.topiccache.ConsumerOptions;
import dev.topiccache.DeadLetter;
import dev.topiccache.Delivery;
import dev.topiccache.DurableConsumer;
import dev.topiccache.Gap;
import dev.topiccache.PendingDelivery;
import dev.topiccache.TopicCache;
import dev.topiccache.Topics;
import dev.topiccache.testkit.ExpectedLog.Entry;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.BinaryOperator;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * A consumer under the model's eye. Nothing is delivered early, twice at once or after its end, and each message that it
 * is owed ends up acknowledged, dead-lettered, retracted or reported as gone. What was purged never comes back.
 * With order per topic, a message comes in its turn and no sooner.
 */
final class ModelConsumer {
    private static final Duration ACK_WAIT = Duration.ofMinutes(2);
    private static final int MAX_UNACKNOWLEDGED = 4;
    private static final int MAX_DELIVERIES = 2;
    private static final ConsumerOptions OPTIONS = ConsumerOptions.defaults()
            .withAckWait(ACK_WAIT)
            .withMaxUnacknowledged(MAX_UNACKNOWLEDGED)
            .withMaxDeliveries(MAX_DELIVERIES);

    /** What a worker does with a delivery. */
    enum Verdict {
        ACK,
        RETRY,
        RELEASE,
        EXTEND,
        DEAD_LETTER
    }

    private enum State {
        OWED,
        ACKNOWLEDGED,
        DEAD,
        REDRIVEN,
        PURGED_LETTER
    }

    private static final class Progress {
        State state = State.OWED;
        int attempts;
        /** Whether it has been delivered since it was published or last redriven. */
        boolean begun;

        Instant availableAt = Instant.MIN;

        @Nullable
        Delivery holder;
    }

    private record Held(int node, Entry entry, Delivery delivery) {}

    private final String name;
    private final ConsumerOptions options;
    private final ExpectedStart start;
    private final ExpectedLog log;
    private final Map<Integer, DurableConsumer> handles = new HashMap<>();
    private final Map<Entry, Progress> progress = new HashMap<>();
    private final List<Held> held = new ArrayList<>();
    private final List<Entry> reported = new ArrayList<>();
    private final List<Gap> newGaps = new ArrayList<>();
    private final Set<Entry> delivered = new HashSet<>();
    private final List<Topics> topicsEver = new ArrayList<>();

    /** Messages of topics that an update brought, which the consumer's place may have passed by then. */
    private final Set<Entry> perhapsPassed = new HashSet<>();

    /** Losses of an update's topics. They may be reported even if they are older than the consumer. */
    private final Set<Entry> lostBeforeUpdate = new HashSet<>();

    private Topics topics;
    private long headAtLastFetch;
    private int gaps;

    ModelConsumer(
            List<TopicCache> caches,
            String name,
            Topics topics,
            ConsumerOptions options,
            ExpectedStart start,
            ExpectedLog log) {
        this.options = options;
        this.name = name;
        this.topics = topics;
        this.start = start;
        this.log = log;
        topicsEver.add(topics);
        caches.get(0).consumers().open(name, topics, options.withStart(start.since));
        for (int node = 0; node < caches.size(); node++) {
            attach(node, caches.get(node));
        }
    }

    /** Picks no order for half of the consumers, and one of the two kinds of order for the others. */
    static ConsumerOptions options(int pick) {
        return List.of(OPTIONS, OPTIONS.withOrderPerTopic(), OPTIONS, OPTIONS.withWaitAtDeadLetters())
                .get(pick % 4);
    }

    /** Takes a node's new cache. What its old one held is lost, as in a crash. */
    void attach(int node, TopicCache cache) {
        held.removeIf(delivery -> delivery.node == node);
        handles.put(node, cache.consumers().open(name, topics).onGap(newGaps::add));
    }

    /** Changes its topics. Its place stays, and so do the messages that it has delivered. */
    void update(TopicCache cache, Topics next) {
        cache.consumers().update(name, next, options);
        perhapsPassed.addAll(log.where(
                next,
                entry -> !topics.matches(entry.topic())
                        && (entry.sequence <= headAtLastFetch || start.picksAmong(entry))));
        lostBeforeUpdate.addAll(log.removed(next));
        topics = next;
        topicsEver.add(next);
    }

    private void told(Gap gap) {
        long after = gap.after().sequence();
        List<Entry> gone = where(entry -> isOfItsTopics(entry) && explainsGap(entry, after));
        assertEquals(GAP, gap.continuity());
        assertTrue(!gone.isEmpty(), name + " since " + start + " was told of a false gap after " + after);
        reported.addAll(gone);
        gaps++;
    }

    private boolean explainsGap(Entry entry, long after) {
        return start.explainsGap(entry, after)
                || (entry.sequence > after && (lostBeforeUpdate.contains(entry) || looksRemoved(entry)));
    }

    /** A store knows only the highest sequence that a topic has lost, so a retracted delivery below that counts as lost. */
    private boolean looksRemoved(Entry entry) {
        return delivered.contains(entry)
                && entry.fate == ExpectedLog.Fate.RETRACTED
                && log.removed(Topics.all()).stream()
                        .anyMatch(lost -> lost.sequence > entry.sequence && isOfItsTopics(lost));
    }

    private boolean isOfItsTopics(Entry entry) {
        return topicsEver.stream().anyMatch(ever -> ever.matches(entry.topic()));
    }

    /** Fetches, and returns how many it got. */
    int fetch(int node, TopicCache cache, int max) {
        headAtLastFetch = log.head();
        List<Delivery> deliveries = Objects.requireNonNull(handles.get(node)).fetch(max, Duration.ZERO);
        // What a listener throws is only logged.
        newGaps.forEach(this::told);
        newGaps.clear();
        noteLapsedLetters(cache);
        for (Delivery delivery : deliveries) {
            Entry entry = log.entryOf(delivery.message());
            Progress was = of(entry);
            String what = name + " got " + entry + " in state " + was.state;
            assertTrue(delivered.contains(entry) || (topics.matches(entry.topic()) && start.allows(entry)), what);
            assertTrue(isDeliverable(entry), what);
            assertEquals(List.of(), where(other -> mustWaitFor(entry, other)), what + " before these");
            was.begun = true;
            assertEquals(++was.attempts, delivery.attempt(), what);
            was.availableAt = log.now().plus(ACK_WAIT);
            was.holder = delivery;
            delivered.add(entry);
            held.add(new Held(node, entry, delivery));
        }
        checkLetters(cache);
        long unacknowledged = cache.consumers().info(name).unacknowledged();
        assertTrue(unacknowledged <= MAX_UNACKNOWLEDGED, name + " has " + unacknowledged + " unacknowledged");
        checkPending(cache, unacknowledged);
        if (deliveries.isEmpty() && unacknowledged + goneButKeepingTurn() < MAX_UNACKNOWLEDGED) {
            assertEquals(
                    List.of(), where(entry -> mustBeDelivered(entry) && !mayWait(entry)), name + " withheld these");
        }
        return deliveries.size();
    }

    /** With order, a delivery keeps its turn, and so its slot, until it ends. Operators no longer see one that has gone. */
    private int goneButKeepingTurn() {
        return where(entry -> {
                    Progress was = of(entry);
                    boolean gone = was.state == State.PURGED_LETTER || (was.state == State.OWED && !log.alive(entry));
                    return options.orderPerTopic() && gone && was.holder != null && !isDue(was);
                })
                .size();
    }

    /** A fetch may make letters of messages whose last lease has lapsed. */
    private void noteLapsedLetters(TopicCache cache) {
        for (Entry entry : letters(cache)) {
            Progress was = of(entry);
            if (isOpen(was) && !entry.purged && was.attempts == MAX_DELIVERIES && isDue(was)) {
                was.state = State.DEAD;
                was.holder = null;
            }
        }
    }

    /** Tells whether the order of a topic forbids a delivery, because of another of its messages. */
    private boolean mustWaitFor(Entry entry, Entry other) {
        if (!options.orderPerTopic() || other.equals(entry) || !other.topic().equals(entry.topic())) {
            return false;
        }
        Progress own = of(entry);
        Progress its = of(other);
        boolean readable =
                its.state == State.REDRIVEN || (its.state == State.OWED && !ExpectedLog.wasUnreadable(other));
        if (its.begun && readable) {
            return true;
        }
        if (own.begun) {
            return false;
        }
        if (own.state == State.REDRIVEN) {
            return its.state == State.REDRIVEN && other.sequence < entry.sequence;
        }
        return its.state == State.REDRIVEN
                || (its.state == State.DEAD && options.waitsAtDeadLetters())
                || (other.sequence < entry.sequence ? !its.begun && mustBeDelivered(other) : delivered.contains(other));
    }

    /** Tells whether a message may be waiting its turn. One that has gone can keep the turn until it is due. */
    private boolean mayWait(Entry entry) {
        return options.orderPerTopic()
                && !of(entry).begun
                && log.where(Topics.of(entry.topic()), other -> !other.equals(entry)).stream()
                        .map(this::of)
                        .anyMatch(other -> other.state == State.DEAD
                                ? options.waitsAtDeadLetters() && of(entry).state == State.OWED
                                : other.state != State.ACKNOWLEDGED && !isDue(other));
    }

    void settle(TopicCache cache, int pick, Verdict verdict, Duration delay) {
        if (!held.isEmpty()) {
            settle(cache, held.get(held.size() - 1 - pick % held.size()), verdict, delay);
        }
    }

    private void settle(TopicCache cache, Held one, Verdict verdict, Duration delay) {
        Progress was = of(one.entry);
        boolean applied = switch (verdict) {
            case ACK -> one.delivery.ack();
            case RETRY -> one.delivery.retry(delay);
            case RELEASE -> one.delivery.release(delay);
            case EXTEND -> one.delivery.extend();
            case DEAD_LETTER -> one.delivery.deadLetter("refused");
        };
        boolean holds = one.delivery.equals(was.holder);
        // A fetch may have freed the slot of a message that can no longer be read.
        boolean mayBeDropped =
                was.state == State.PURGED_LETTER || (was.state == State.OWED && ExpectedLog.wasUnreadable(one.entry));
        assertEquals(holds && (applied || !mayBeDropped), applied, verdict + " of " + one.entry);
        if (!applied || verdict != Verdict.EXTEND) {
            held.remove(one);
        }
        if (applied) {
            was.availableAt = log.now().plus(verdict == Verdict.EXTEND ? ACK_WAIT : delay);
            was.holder = verdict == Verdict.EXTEND ? one.delivery : null;
            was.attempts -= verdict == Verdict.RELEASE ? 1 : 0;
            if (verdict == Verdict.ACK) {
                was.state = State.ACKNOWLEDGED;
            } else if (verdict == Verdict.DEAD_LETTER || (verdict == Verdict.RETRY && was.attempts == MAX_DELIVERIES)) {
                giveUp(one.entry, was);
            }
        }
        checkLetters(cache);
    }

    boolean holdsWhatIsGone() {
        return held.stream().anyMatch(one -> one.entry.fate != ExpectedLog.Fate.STORED || one.entry.purged);
    }

    /** A message that has left the store makes no letter. It stays owed, so that the next fetch finds it gone. */
    private void giveUp(Entry entry, Progress was) {
        if (was.state == State.REDRIVEN || entry.fate == ExpectedLog.Fate.STORED) {
            was.state = State.DEAD;
        }
    }

    private void checkPending(TopicCache cache, long unacknowledged) {
        List<PendingDelivery> pending =
                cache.consumers().pending(name, 1000, null).items();
        assertEquals(unacknowledged, pending.size(), "the pending deliveries of " + name);
        for (PendingDelivery item : pending) {
            Progress was = of(log.entryOf(item.message()));
            assertTrue(isOpen(was), name + " lists " + item + " in state " + was.state);
            assertEquals(was.attempts, item.attempts(), item.toString());
        }
    }

    private void checkLetters(TopicCache cache) {
        assertEquals(where(entry -> of(entry).state == State.DEAD), letters(cache), "the letters of " + name);
    }

    /** Returns how many letters there were. */
    int redrive(TopicCache cache) {
        List<Entry> dead = where(entry -> of(entry).state == State.DEAD);
        assertEquals(dead.size(), cache.consumers().deadLetters().redriveAll(name));
        for (Entry entry : dead) {
            progress.remove(entry);
            of(entry).state = State.REDRIVEN;
        }
        return dead.size();
    }

    void purged(Topics purged) {
        progress.forEach((entry, was) -> {
            if (purged.matches(entry.topic()) && (was.state == State.DEAD || was.state == State.REDRIVEN)) {
                was.state = State.PURGED_LETTER;
            }
        });
    }

    /** Returns when its last lease or delay is over. */
    Instant quietAt() {
        return progress.values().stream()
                .map(was -> was.availableAt)
                .reduce(log.now(), BinaryOperator.maxBy(Comparator.naturalOrder()));
    }

    /** Acknowledges all that is left, once every lease and delay is over, and accounts for each message. */
    void finish(int node, TopicCache cache) {
        held.clear();
        while (fetch(node, cache, 3) > 0 || (options.waitsAtDeadLetters() && redrive(cache) > 0)) {
            List.copyOf(held).forEach(one -> settle(cache, one, Verdict.ACK, Duration.ZERO));
        }
        assertEquals(
                List.of(),
                where(entry -> isOwed(entry)
                        && isOpen(of(entry))
                        && entry.fate != ExpectedLog.Fate.RETRACTED
                        && !reported.contains(entry)),
                name + " since " + start + " lost these in silence");
        ConsumerInfo info = cache.consumers().info(name);
        assertEquals(List.of((long) log.entries.size(), 0L, 0L, 0L), ConsumerConcern.counts(info));
        assertEquals(gaps, info.gaps());
    }

    private boolean isOwed(Entry entry) {
        return delivered.contains(entry)
                || (topics.matches(entry.topic())
                        && start.owes(entry)
                        && !perhapsPassed.contains(entry)
                        && !start.isReplaced(entry, delivered));
    }

    /** A message that was reported as gone may stay away, though the clock went back and it is readable again. */
    private boolean mustBeDelivered(Entry entry) {
        return isOwed(entry)
                && isDeliverable(entry)
                && (of(entry).state == State.REDRIVEN || !reported.contains(entry));
    }

    private boolean isDeliverable(Entry entry) {
        Progress was = of(entry);
        return (was.state == State.REDRIVEN || (was.state == State.OWED && log.alive(entry)))
                && was.attempts < MAX_DELIVERIES
                && isDue(was);
    }

    private static boolean isOpen(Progress was) {
        return was.state == State.OWED || was.state == State.REDRIVEN;
    }

    private boolean isDue(Progress was) {
        return !was.availableAt.isAfter(log.now());
    }

    /** Returns the dead letters' messages, in the log's order. */
    private List<Entry> letters(TopicCache cache) {
        return cache.consumers().deadLetters().read(name, 1000, null).items().stream()
                .map(DeadLetter::message)
                .map(message -> (int) message.sequence() - 1)
                .sorted()
                .map(log.entries::get)
                .toList();
    }

    private List<Entry> where(Predicate<Entry> wanted) {
        return log.where(Topics.all(), wanted);
    }

    private Progress of(Entry entry) {
        return progress.computeIfAbsent(entry, unused -> new Progress());
    }
}
