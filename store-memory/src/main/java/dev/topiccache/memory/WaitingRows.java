package dev.topiccache.memory;

import dev.topiccache.ScheduledMessage;
import dev.topiccache.spi.WaitingTable;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.NavigableSet;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** The waiting messages of a memory store, with their indexes. A row is changed by taking it out and putting it back. */
final class WaitingRows {
    /**
     * A row with what only the store knows. A set-aside row is never available.
     *
     * @param replaced whether a replacement came while it was claimed or set aside, so that it is never claimed again
     */
    record Waiting(WaitingTable.Row row, boolean dispatch, long availableAt, long claim, boolean replaced) {
        long position() {
            return row.position();
        }

        boolean isReplaceable() {
            return !isSetAside() && claim == 0 && row.dueAt() != WaitingTable.AT_ONCE;
        }

        boolean isSetAside() {
            return row.state() == ScheduledMessage.State.SET_ASIDE;
        }

        Waiting with(ScheduledMessage.State state, int attempts, @Nullable String error, long available, long holder) {
            return new Waiting(
                    new WaitingTable.Row(row.position(), row.content(), row.dueAt(), state, attempts, error),
                    dispatch,
                    available,
                    holder,
                    replaced);
        }
    }

    /** A place in the order of some time, and then of positions. */
    record Place(long time, long position) {
        static final Comparator<Place> ORDER =
                Comparator.comparingLong(Place::time).thenComparingLong(Place::position);
    }

    final NavigableMap<Long, Waiting> byPosition = new TreeMap<>();
    final NavigableMap<Place, Waiting> byDue = new TreeMap<>(Place.ORDER);
    private final NavigableMap<Place, Waiting> plain = new TreeMap<>(Place.ORDER);
    private final NavigableMap<Place, Waiting> dispatched = new TreeMap<>(Place.ORDER);
    private final NavigableMap<Place, Waiting> replaced = new TreeMap<>(Place.ORDER);
    private final Map<List<String>, Set<Long>> byName = new HashMap<>();

    /** The rows that a move brought from another store's outbox, and that have yet to replace others. */
    final NavigableSet<Long> unsettled = new TreeSet<>();

    long lastPosition;

    NavigableMap<Place, Waiting> byAvailability(boolean dispatch) {
        return dispatch ? dispatched : plain;
    }

    private NavigableMap<Place, Waiting> queueOf(Waiting waiting) {
        return waiting.replaced ? replaced : byAvailability(waiting.dispatch);
    }

    void put(Waiting waiting) {
        long position = waiting.position();
        byPosition.put(position, waiting);
        byDue.put(new Place(waiting.row.dueAt(), position), waiting);
        queueOf(waiting).put(new Place(waiting.availableAt, position), waiting);
        for (List<String> name : names(waiting.row.content())) {
            byName.computeIfAbsent(name, unused -> new TreeSet<>()).add(position);
        }
    }

    void remove(Waiting waiting) {
        long position = waiting.position();
        byPosition.remove(position);
        byDue.remove(new Place(waiting.row.dueAt(), position));
        queueOf(waiting).remove(new Place(waiting.availableAt, position));
        for (List<String> name : names(waiting.row.content())) {
            byName.computeIfPresent(name, (unused, named) -> named.remove(position) && named.isEmpty() ? null : named);
        }
    }

    /** Takes a row out, unless it is set aside or its claim is another. */
    Optional<Waiting> take(long position, long claim) {
        Optional<Waiting> held = Optional.ofNullable(byPosition.get(position))
                .filter(waiting -> waiting.claim == claim && !waiting.isSetAside());
        held.ifPresent(this::remove);
        return held;
    }

    void replace(String topic, @Nullable String scheduleKey) {
        if (scheduleKey != null) {
            withScheduleKey(topic, scheduleKey).forEach(this::replace);
        }
    }

    private void replace(Waiting older) {
        if (older.row.dueAt() != WaitingTable.AT_ONCE) {
            remove(older);
            if (!older.isReplaceable()) {
                put(new Waiting(older.row, true, older.availableAt, older.claim, true));
            }
        }
    }

    boolean needsSettling(long now) {
        return !unsettled.isEmpty() || !replacedAndLapsed(now).isEmpty();
    }

    private Collection<Waiting> replacedAndLapsed(long now) {
        return replaced.headMap(new Place(now, Long.MAX_VALUE)).values();
    }

    /**
     * Lets each unsettled row replace the settled ones with its schedule key, oldest first, and drops the replaced rows
     * whose lease has lapsed.
     */
    void settle(long now) {
        for (Long position = unsettled.pollFirst(); position != null; position = unsettled.pollFirst()) {
            Waiting waiting = byPosition.get(position);
            if (waiting != null) {
                WaitingTable.Content content = waiting.row.content();
                withScheduleKey(content.topic(), Objects.requireNonNull(content.scheduleKey())).stream()
                        .filter(other ->
                                other.position() != waiting.position() && !unsettled.contains(other.position()))
                        .forEach(this::replace);
            }
        }
        List.copyOf(replacedAndLapsed(now)).forEach(this::remove);
    }

    List<Waiting> withId(String id) {
        return named(List.of(id));
    }

    List<Waiting> withScheduleKey(String topic, String key) {
        return named(List.of("schedule", topic, key));
    }

    /** Returns the row that holds an idempotency key, which one that is set aside does not. */
    Optional<Waiting> holderOf(String topic, @Nullable String key) {
        return key == null
                ? Optional.empty()
                : named(List.of("idempotency", topic, key)).stream()
                        .filter(waiting -> !waiting.isSetAside())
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
