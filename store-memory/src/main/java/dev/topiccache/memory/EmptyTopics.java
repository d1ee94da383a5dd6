package dev.topiccache.memory;

import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Objects;
import java.util.TreeSet;

/** The topics that hold no message, with when each lost its last. A time is {@link Long#MAX_VALUE} if there is none. */
final class EmptyTopics {
    private final Map<String, Long> times = new HashMap<>();
    private final NavigableSet<String> oldestFirst =
            new TreeSet<>(Comparator.comparingLong(this::since).thenComparing(Comparator.naturalOrder()));

    long since(String topic) {
        return Objects.requireNonNullElse(times.get(topic), Long.MAX_VALUE);
    }

    long earliest() {
        return oldestFirst.isEmpty() ? Long.MAX_VALUE : since(oldestFirst.first());
    }

    int size() {
        return times.size();
    }

    List<String> emptiedBy(long time, int limit) {
        return oldestFirst.stream()
                .takeWhile(topic -> since(topic) <= time)
                .limit(limit)
                .toList();
    }

    /** Adds a topic that is not here yet. */
    void add(String topic, long time) {
        times.put(topic, time);
        oldestFirst.add(topic);
    }

    void remove(String topic) {
        if (times.containsKey(topic)) {
            oldestFirst.remove(topic);
            times.remove(topic);
        }
    }

    void clear() {
        oldestFirst.clear();
        times.clear();
    }
}
