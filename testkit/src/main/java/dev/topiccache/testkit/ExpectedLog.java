package dev.topiccache.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.topiccache.Draft;
import dev.topiccache.Message;
import dev.topiccache.Retention;
import dev.topiccache.RetentionRule;
import dev.topiccache.Topics;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;

/** The model: what a store should hold, kept as plain lists. The n-th message ever stored has sequence n. */
final class ExpectedLog {
    enum Fate {
        STORED,
        REMOVED,
        RETRACTED
    }

    /** A message that has entered the log. */
    static final class Entry {
        final Draft draft;
        final long sequence;
        final Instant publishedAt;
        final Instant expiresAt;
        Fate fate = Fate.STORED;

        /** The draft's, but for the occurrence of a recurring schedule. */
        String id;

        /** Whether a mirror brought it. */
        boolean copy;

        /** Whether its topic has been purged since it came, whatever had become of it by then. */
        boolean purged;

        /** Likewise, whether its topic has been erased. */
        boolean erased;

        /** Whether it has ever been expired. It can be readable again, if the clock went back before a sweep. */
        boolean hasExpired;

        boolean expiredAfterRetraction;

        /** The last of the clock's moves that went back to before its expiry, or 0. */
        int revivedBy;

        Entry(Draft draft, long sequence, Instant publishedAt, Instant expiresAt) {
            this.draft = draft;
            this.id = draft.id();
            this.sequence = sequence;
            this.publishedAt = publishedAt;
            this.expiresAt = expiresAt;
        }

        String topic() {
            return draft.topic();
        }

        /** What {@link #describe} gives for the real message. */
        @Override
        public String toString() {
            return sequence + " " + topic() + " " + id + " " + new String(draft.payload(), UTF_8) + " " + publishedAt
                    + " " + expiresAt;
        }
    }

    record Waiting(Draft draft, Instant due) {}

    private record KeyUse(Entry first, Instant lapsesAt, boolean hasLapsed) {}

    /** How far the clock may be behind the head, while new messages keep the head's time. */
    private static final Duration SMALL_STEP = Duration.ofHours(1);

    final List<Entry> entries = new ArrayList<>();
    final List<Waiting> waiting = new ArrayList<>();
    Retention retention = Retention.defaults();
    int clockMoves;

    private final Clock clock;
    private final Map<List<String>, KeyUse> keys = new HashMap<>();

    ExpectedLog(Clock clock) {
        this.clock = clock;
    }

    static List<String> describe(Iterable<Message> messages) {
        return StreamSupport.stream(messages.spliterator(), false)
                .map(message -> message.sequence() + " " + message.topic() + " " + message.id() + " " + message.text()
                        + " " + message.publishedAt() + " " + message.expiresAt())
                .toList();
    }

    static List<String> describeEntries(List<Entry> entries) {
        return entries.stream().map(Entry::toString).toList();
    }

    boolean alive(Entry entry) {
        return entry.fate == Fate.STORED && entry.expiresAt.isAfter(clock.instant());
    }

    boolean gone(Entry entry) {
        return entry.fate != Fate.RETRACTED && !alive(entry);
    }

    /** Tells whether a message is gone, or was for a while. A reader that looked just then was told of a gap. */
    static boolean wasGone(Entry entry) {
        return entry.fate == Fate.REMOVED || entry.hasExpired;
    }

    /** Tells whether a reader that takes its time can have missed a message. */
    static boolean wasUnreadable(Entry entry) {
        return entry.fate != Fate.STORED || entry.hasExpired;
    }

    /**
     * Tells whether a removed message's topic has lost one whose time is still far ahead. A reader by time need not be
     * told of it, or one wrong reading of the clock would give it a gap until that time has come.
     */
    boolean isLostUnderWrongClock(Entry entry) {
        Instant farAhead = now().plus(SMALL_STEP);
        return entry.fate == Fate.REMOVED
                && removed(Topics.of(entry.topic())).stream().anyMatch(lost -> lost.publishedAt.isAfter(farAhead));
    }

    List<Entry> removed(Topics topics) {
        return where(topics, entry -> entry.fate == Fate.REMOVED);
    }

    Instant now() {
        return clock.instant();
    }

    long head() {
        return entries.size();
    }

    /** Returns the entry that a real message must be, in every field. */
    Entry entryOf(Message message) {
        assertTrue(message.sequence() <= head(), () -> describe(List.of(message)) + " was never published");
        Entry entry = entries.get((int) message.sequence() - 1);
        assertEquals(List.of(entry.toString()), describe(List.of(message)));
        return entry;
    }

    void clockMovedFrom(Instant before) {
        clockMoves++;
        for (Entry entry : entries) {
            if (!entry.expiresAt.isAfter(now())) {
                entry.hasExpired |= entry.fate == Fate.STORED;
                entry.expiredAfterRetraction |= entry.fate == Fate.RETRACTED;
            } else if (!entry.expiresAt.isAfter(before)) {
                entry.revivedBy = clockMoves;
            }
        }
        keys.replaceAll(
                (key, use) -> new KeyUse(use.first, use.lapsesAt, use.hasLapsed || !use.lapsesAt.isAfter(now())));
    }

    /** Returns each topic's newest readable message, in the log's order. */
    List<Entry> newest(Topics topics) {
        Map<String, Entry> last = new HashMap<>();
        where(topics, this::alive).forEach(entry -> last.put(entry.topic(), entry));
        return where(topics, last::containsValue);
    }

    List<Entry> where(Topics topics, Predicate<Entry> wanted) {
        return entries.stream()
                .filter(entry -> topics.matches(entry.topic()))
                .filter(wanted)
                .toList();
    }

    List<Entry> stored(Topics topics) {
        return where(topics, entry -> entry.fate == Fate.STORED);
    }

    Optional<Entry> storedWithId(String id) {
        return stored(Topics.all()).stream()
                .filter(entry -> entry.id.equals(id))
                .findAny();
    }

    /**
     * Returns the message that a draft would be a duplicate of. A key that had lapsed before the clock went back may
     * hold again or not, so for such a key the store's own answer counts.
     */
    Optional<Entry> original(Draft draft, boolean storeFoundOne) {
        return storedWithId(draft.id())
                .or(() -> draft.idempotencyKey()
                        .map(key -> keys.get(List.of(draft.topic(), key)))
                        .filter(use -> use.lapsesAt().isAfter(clock.instant()) && (storeFoundOne || !use.hasLapsed()))
                        .map(KeyUse::first));
    }

    Entry publish(Draft draft) {
        draft.scheduleKey().ifPresent(key -> cancel(draft.topic(), key));
        return append(draft);
    }

    void schedule(Draft draft, Instant due) {
        draft.scheduleKey().ifPresent(key -> cancel(draft.topic(), key));
        waiting.add(new Waiting(draft, due));
        waiting.sort(Comparator.comparing(Waiting::due));
    }

    boolean cancel(String topic, String key) {
        return waiting.removeIf(row ->
                row.draft().topic().equals(topic) && row.draft().scheduleKey().equals(Optional.of(key)));
    }

    long remove(List<Entry> removed) {
        removed.forEach(entry -> entry.fate = Fate.REMOVED);
        return removed.size();
    }

    long purge(Topics topics) {
        waiting.removeIf(row -> topics.matches(row.draft().topic()));
        where(topics, entry -> true).forEach(entry -> entry.purged = true);
        return remove(stored(topics));
    }

    long erase(Topics topics) {
        keys.keySet().removeIf(key -> topics.matches(key.get(0)));
        where(topics, entry -> true).forEach(entry -> entry.erased = true);
        return purge(topics);
    }

    /** Appends a mirror's copy of another log's message. */
    Entry copy(Entry original) {
        Entry entry = add(original.draft, original.expiresAt);
        entry.id = original.id;
        entry.copy = true;
        return entry;
    }

    void runDueWork() {
        while (!waiting.isEmpty() && !waiting.get(0).due().isAfter(clock.instant())) {
            append(waiting.remove(0).draft());
        }
        remove(stored(Topics.all()).stream().filter(this::gone).toList());
        byTopic()
                .forEach((topic, held) -> rule(topic).ifPresent(rule -> {
                    int first = 0;
                    while (held.size() - first > rule.maxMessages().orElse(Long.MAX_VALUE)
                            || (held.size() - first > 1
                                    && bytes(held.subList(first, held.size()))
                                            > rule.maxBytes().orElse(Long.MAX_VALUE))) {
                        first++;
                    }
                    remove(held.subList(0, first));
                }));
        // The newest message stays, whatever its size.
        while (stored(Topics.all()).size() > 1
                && bytes(stored(Topics.all())) > retention.maxBytes().orElse(Long.MAX_VALUE)) {
            remove(stored(Topics.all()).subList(0, 1));
        }
    }

    SortedMap<String, List<Entry>> byTopic() {
        return stored(Topics.all()).stream()
                .collect(Collectors.groupingBy(Entry::topic, TreeMap::new, Collectors.toList()));
    }

    static long bytes(List<Entry> entries) {
        return entries.stream().mapToLong(entry -> entry.draft.size()).sum();
    }

    private Entry append(Draft draft) {
        Instant now = clock.instant();
        Optional<Duration> ruleAge = rule(draft.topic()).flatMap(RetentionRule::maxAge);
        Duration age = Stream.concat(draft.ttl().stream(), ruleAge.stream())
                .min(Comparator.naturalOrder())
                .orElse(retention.defaultAge());
        Entry entry = add(draft, now.plus(age));
        draft.idempotencyKey()
                .ifPresent(key -> keys.put(
                        List.of(draft.topic(), key),
                        new KeyUse(entry, now.plus(retention.idempotencyWindow()), false)));
        return entry;
    }

    private Entry add(Draft draft, Instant expiresAt) {
        Instant headTime = entries.isEmpty() ? now() : entries.get(entries.size() - 1).publishedAt;
        boolean keepsHeadTime = headTime.isAfter(now()) && !headTime.isAfter(now().plus(SMALL_STEP));
        Entry entry = new Entry(draft, head() + 1, keepsHeadTime ? headTime : now(), expiresAt);
        entries.add(entry);
        return entry;
    }

    @Override
    public String toString() {
        return entries.stream()
                .map(entry -> entry.sequence + " " + entry.topic() + " "
                        + (entry.fate == Fate.STORED && gone(entry) ? "EXPIRED" : entry.fate))
                .toList()
                .toString();
    }

    private Optional<RetentionRule> rule(String topic) {
        return retention.rules().stream()
                .filter(rule -> Topics.matching(rule.pattern()).matches(topic))
                .findFirst();
    }
}
