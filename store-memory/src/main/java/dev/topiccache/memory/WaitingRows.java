package dev.topiccache.memory;

import dev.topiccache.ScheduledMessage;
import dev.topiccache.Topics;
import dev.topiccache.spi.RecurringTable;
import dev.topiccache.spi.ScheduleChange;
import dev.topiccache.spi.TopicPrefixes;
import dev.topiccache.spi.WaitingTable;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.NavigableSet;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The waiting messages of a memory store, with their indexes. A row is changed by taking it out and putting it back. */
final class WaitingRows {
    /**
     * A row with what only the store knows. A set-aside row is never available.
     *
     * @param isMarked whether a replacement came while it was claimed or set aside, so that it is never claimed again
     */
    record Waiting(WaitingTable.Row row, boolean dispatch, long availableAt, long claim, boolean isMarked)
            implements ScheduleChange.Candidate {
        long position() {
            return row.position();
        }

        @Override
        public long dueAt() {
            return row.dueAt();
        }

        @Override
        public boolean isSetAside() {
            return row.state() == ScheduledMessage.State.SET_ASIDE;
        }

        boolean isRecurring() {
            return claim == RecurringTable.CLAIM;
        }

        Waiting with(ScheduledMessage.State state, int attempts, @Nullable String error, long available, long holder) {
            return new Waiting(
                    new WaitingTable.Row(row.position(), row.content(), row.dueAt(), state, attempts, error),
                    dispatch,
                    available,
                    holder,
                    isMarked);
        }
    }

    /** A place in the order of some time, and then of positions. */
    record TimedPosition(long time, long position) {
        static final Comparator<TimedPosition> ORDER =
                Comparator.comparingLong(TimedPosition::time).thenComparingLong(TimedPosition::position);
    }

    final NavigableMap<Long, Waiting> byPosition = new TreeMap<>();
    final NavigableMap<TimedPosition, Waiting> byDue = new TreeMap<>(TimedPosition.ORDER);
    private final NavigableMap<TimedPosition, Waiting> plain = new TreeMap<>(TimedPosition.ORDER);
    private final NavigableMap<TimedPosition, Waiting> dispatched = new TreeMap<>(TimedPosition.ORDER);
    private final NavigableMap<TimedPosition, Waiting> replaced = new TreeMap<>(TimedPosition.ORDER);
    final NavigableMap<TimedPosition, Waiting> recurring = new TreeMap<>(TimedPosition.ORDER);
    /** The same rows, by their {@link RecurringTable.Entry#keyOf keys}. */
    final NavigableMap<String, Waiting> recurringByKey = new TreeMap<>(TopicPrefixes.ORDER);

    private final NavigableMap<String, Set<Long>> byTopic = new TreeMap<>(TopicPrefixes.ORDER);
    private final Map<List<String>, Set<Long>> byName = new HashMap<>();

    /** The rows from an outbox that have yet to replace others. */
    final NavigableSet<Long> unsettled = new TreeSet<>();

    /** Names the hosts' transactions that have steps to commit. */
    final Set<String> openTransactions = new HashSet<>();

    /** For each position, how many open transactions have cancelled its row. */
    private final Map<Long, Integer> holds = new HashMap<>();

    long lastPosition;

    /** Keeps a row from being fired or claimed. */
    void hold(long position) {
        holds.merge(position, 1, Integer::sum);
    }

    void letGo(long position) {
        holds.computeIfPresent(position, (unused, count) -> count == 1 ? null : count - 1);
    }

    boolean isFree(Waiting waiting) {
        return !holds.containsKey(waiting.position());
    }

    NavigableMap<TimedPosition, Waiting> byAvailability(boolean dispatch) {
        return dispatch ? dispatched : plain;
    }

    private NavigableMap<TimedPosition, Waiting> queueOf(Waiting waiting) {
        if (waiting.isRecurring()) {
            return recurring;
        }
        return waiting.isMarked ? replaced : byAvailability(waiting.dispatch);
    }

    void put(Waiting waiting) {
        long position = waiting.position();
        byPosition.put(position, waiting);
        if (waiting.isRecurring()) {
            recurringByKey.put(waiting.row.content().idempotencyKey(), waiting);
        }
        byTopic.computeIfAbsent(waiting.row.content().topic(), unused -> new TreeSet<>())
                .add(position);
        byDue.put(new TimedPosition(waiting.row.dueAt(), position), waiting);
        queueOf(waiting).put(new TimedPosition(waiting.availableAt, position), waiting);
        for (List<String> name : names(waiting.row.content())) {
            byName.computeIfAbsent(name, unused -> new TreeSet<>()).add(position);
        }
    }

    void remove(Waiting waiting) {
        long position = waiting.position();
        byPosition.remove(position);
        if (waiting.isRecurring()) {
            recurringByKey.remove(waiting.row.content().idempotencyKey());
        }
        byTopic.computeIfPresent(
                waiting.row.content().topic(), (unused, rows) -> rows.remove(position) && rows.isEmpty() ? null : rows);
        byDue.remove(new TimedPosition(waiting.row.dueAt(), position));
        queueOf(waiting).remove(new TimedPosition(waiting.availableAt, position));
        for (List<String> name : names(waiting.row.content())) {
            byName.computeIfPresent(name, (unused, named) -> named.remove(position) && named.isEmpty() ? null : named);
        }
    }

    /** Takes a row out, unless it is set aside, is being cancelled, or its claim is another. */
    Optional<Waiting> take(long position, long claim) {
        Optional<Waiting> held = Optional.ofNullable(byPosition.get(position))
                .filter(waiting -> waiting.claim == claim && !waiting.isSetAside() && isFree(waiting));
        held.ifPresent(this::remove);
        return held;
    }

    /** Returns the rows that it has deleted. */
    List<Waiting> replace(String topic, @Nullable String scheduleKey) {
        if (scheduleKey == null) {
            return List.of();
        }
        ScheduleChange<Waiting> change = ScheduleChange.replace(withScheduleKey(topic, scheduleKey));
        write(change);
        return change.deleted();
    }

    void write(ScheduleChange<Waiting> change) {
        change.deleted().forEach(this::remove);
        for (Waiting waiting : change.marked()) {
            remove(waiting);
            put(new Waiting(waiting.row, true, waiting.availableAt, waiting.claim, true));
        }
        for (Waiting waiting : change.revived()) {
            remove(waiting);
            put(waiting.with(ScheduledMessage.State.WAITING, 0, waiting.row.lastError(), waiting.dueAt(), 0));
        }
    }

    boolean needsSettling(long now) {
        return !unsettled.isEmpty() || !replacedAndLapsed(now).isEmpty();
    }

    private Collection<Waiting> replacedAndLapsed(long now) {
        return replaced.headMap(new TimedPosition(now, Long.MAX_VALUE)).values();
    }

    /**
     * Lets each unsettled row replace the earlier ones with its schedule key, oldest first, and drops the replaced rows
     * whose lease has lapsed. A row that repeats a waiting message is deleted, and one that repeats a message in the log
     * replaces nothing.
     */
    void settle(long now, Predicate<WaitingTable.Content> repeatsTheLog) {
        unsettledRows().stream().filter(this::repeatsEarlierRow).toList().forEach(this::remove);
        for (Waiting waiting : unsettledRows()) {
            WaitingTable.Content content = waiting.row.content();
            if (!repeatsTheLog.test(content)) {
                List<Waiting> earlier = withScheduleKeyOf(content).stream()
                        .filter(other -> other.position() < waiting.position() || !unsettled.contains(other.position()))
                        .toList();
                write(ScheduleChange.replace(earlier));
            }
        }
        unsettled.clear();
        List.copyOf(replacedAndLapsed(now)).forEach(this::remove);
    }

    private List<Waiting> withScheduleKeyOf(WaitingTable.Content content) {
        return withScheduleKey(content.topic(), Objects.requireNonNull(content.scheduleKey()));
    }

    private List<Waiting> unsettledRows() {
        return unsettled.stream().map(byPosition::get).filter(Objects::nonNull).toList();
    }

    /** Tells whether a row is scheduled, shares its schedule key, and an earlier one holds its id or idempotency key. */
    private boolean repeatsEarlierRow(Waiting waiting) {
        WaitingTable.Content content = waiting.row.content();
        return waiting.dueAt() != WaitingTable.AT_ONCE
                && withScheduleKeyOf(content).size() > 1
                && Stream.concat(
                                withId(content.id()).stream(),
                                holderOf(content.topic(), content.idempotencyKey()).stream())
                        .anyMatch(holder -> holder.position() < waiting.position() && !holder.isSetAside());
    }

    /** Returns the topics' rows. It looks only at the topics that start with the fixed part of a pattern. */
    Stream<Waiting> ofTopics(Topics topics) {
        List<String> prefixes = TopicPrefixes.of(topics);
        Stream<String> inRanges = prefixes.stream()
                .flatMap(prefix -> byTopic.subMap(prefix, TopicPrefixes.upperBound(prefix)).keySet().stream())
                .filter(topics::matches);
        return Stream.concat(TopicPrefixes.namesOutside(topics, prefixes).stream(), inRanges)
                .flatMap(topic -> byTopic.getOrDefault(topic, Set.of()).stream())
                .map(position -> Objects.requireNonNull(byPosition.get(position)));
    }

    List<Waiting> withId(String id) {
        return named(List.of(id));
    }

    List<Waiting> withScheduleKey(String topic, String scheduleKey) {
        return named(List.of("schedule", topic, scheduleKey));
    }

    /** Returns the row that holds an idempotency key, which one that is set aside or marked does not. */
    Optional<Waiting> holderOf(String topic, @Nullable String idempotencyKey) {
        return idempotencyKey == null
                ? Optional.empty()
                : named(List.of("idempotency", topic, idempotencyKey)).stream()
                        .filter(waiting -> !waiting.isSetAside() && !waiting.isMarked)
                        .findFirst();
    }

    private List<Waiting> named(List<String> name) {
        return byName.getOrDefault(name, Set.of()).stream()
                .map(position -> Objects.requireNonNull(byPosition.get(position)))
                .toList();
    }

    private static List<List<String>> names(WaitingTable.Content content) {
        List<List<String>> names = new ArrayList<>();
        names.add(List.of(content.id()));
        Optional.ofNullable(content.scheduleKey())
                .ifPresent(key -> names.add(List.of("schedule", content.topic(), key)));
        Optional.ofNullable(content.idempotencyKey())
                .ifPresent(key -> names.add(List.of("idempotency", content.topic(), key)));
        return names;
    }
}
