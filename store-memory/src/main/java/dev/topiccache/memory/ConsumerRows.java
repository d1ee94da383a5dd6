package dev.topiccache.memory;

import dev.topiccache.spi.ConsumerTable;
import dev.topiccache.spi.DeadLetterTable;
import dev.topiccache.spi.LogReader;
import dev.topiccache.spi.TopicPrefixes;
import java.util.Collections;
import java.util.HashMap;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;

/** The consumers and dead letters of a memory store, with their indexes. */
final class ConsumerRows {
    /** A consumer's row and its unacknowledged items. */
    static final class StoredConsumer {
        final NavigableMap<Long, ConsumerTable.Pending> items = new TreeMap<>();
        ConsumerTable.Row row;

        StoredConsumer(ConsumerTable.Row row) {
            this.row = row;
        }
    }

    final NavigableMap<String, StoredConsumer> consumers = new TreeMap<>(TopicPrefixes.ORDER);
    final NavigableMap<Long, DeadLetterTable.Letter> letters = new TreeMap<>();

    /** The queues that hold a dead letter. */
    final NavigableMap<String, NavigableMap<Long, DeadLetterTable.Letter>> dead = new TreeMap<>(TopicPrefixes.ORDER);

    private final Map<String, NavigableMap<Long, DeadLetterTable.Letter>> redriven = new HashMap<>();
    long lastLetterId;

    NavigableMap<Long, DeadLetterTable.Letter> queue(String consumer, boolean ofRedriven) {
        return (ofRedriven ? redriven : dead).getOrDefault(consumer, Collections.emptyNavigableMap());
    }

    boolean isItem(DeadLetterTable.Letter letter) {
        StoredConsumer consumer = consumers.get(letter.consumer());
        return consumer != null && consumer.items.containsKey(-letter.id());
    }

    /** Adds a letter, or replaces the one with its id. */
    void put(DeadLetterTable.Letter letter) {
        removeLetter(letter.id());
        letters.put(letter.id(), letter);
        (letter.redriven() ? redriven : dead)
                .computeIfAbsent(letter.consumer(), unused -> new TreeMap<>())
                .put(letter.id(), letter);
    }

    void removeLetter(long id) {
        DeadLetterTable.Letter letter = letters.remove(id);
        if (letter != null) {
            (letter.redriven() ? redriven : dead).computeIfPresent(letter.consumer(), (unused, queue) -> {
                queue.remove(id);
                return queue.isEmpty() ? null : queue;
            });
        }
    }

    void setRedriven(DeadLetterTable.Letter letter, boolean value) {
        put(copy(letter, letter.id(), letter.message(), letter.deadAt(), value));
    }

    static DeadLetterTable.Letter copy(
            DeadLetterTable.Letter letter, long id, LogReader.Row message, long deadAt, boolean redriven) {
        return new DeadLetterTable.Letter(
                id,
                letter.consumer(),
                message,
                letter.epoch(),
                letter.attempts(),
                letter.lastError(),
                deadAt,
                redriven);
    }
}
