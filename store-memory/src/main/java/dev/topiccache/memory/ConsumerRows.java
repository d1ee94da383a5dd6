package dev.topiccache.memory;

import dev.topiccache.Topics;
import dev.topiccache.spi.ConsumerTable;
import dev.topiccache.spi.DeadLetterTable;
import dev.topiccache.spi.LogReader;
import dev.topiccache.spi.TopicPrefixes;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.NavigableSet;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Stream;

/** The consumers and dead letters of a memory store, with their indexes. */
final class ConsumerRows {
    /** A consumer's row and its unacknowledged items. */
    static final class StoredConsumer {
        private final NavigableMap<Long, ConsumerTable.Pending> byItem = new TreeMap<>();
        final NavigableMap<Long, ConsumerTable.Pending> items = Collections.unmodifiableNavigableMap(byItem);
        final NavigableSet<ConsumerTable.Pending> byAvailability = new TreeSet<>(ConsumerTable.Pending.BY_AVAILABILITY);
        final NavigableSet<ConsumerTable.Pending> byExpiry =
                new TreeSet<>(Comparator.comparingLong(ConsumerTable.Pending::expiresAt)
                        .thenComparingLong(ConsumerTable.Pending::item));
        final Set<MemoryAcks.Open> openAcks = new HashSet<>();
        boolean newlyAcknowledged;
        long redelivered;
        ConsumerTable.Row row;
        long usedAt;
        long checkAt;

        StoredConsumer(ConsumerTable.Row row) {
            this.row = row;
        }

        /** Adds an item, or replaces it. */
        void put(ConsumerTable.Pending item) {
            remove(item.item());
            byItem.put(item.item(), item);
            byAvailability.add(item);
            byExpiry.add(item);
            redelivered += item.attempts() > 1 ? 1 : 0;
        }

        void remove(long item) {
            ConsumerTable.Pending removed = byItem.remove(item);
            if (removed != null) {
                byAvailability.remove(removed);
                byExpiry.remove(removed);
                redelivered -= removed.attempts() > 1 ? 1 : 0;
            }
        }

        void forgetItems() {
            List.copyOf(byItem.keySet()).forEach(this::remove);
        }
    }

    /** The dead letters of one consumer, or its redriven ones. */
    private record Queue(String consumer, boolean redriven) {}

    private static final Comparator<DeadLetterTable.Letter> IN_LOG_ORDER =
            Comparator.<DeadLetterTable.Letter>comparingLong(
                            letter -> letter.message().sequence())
                    .thenComparingLong(DeadLetterTable.Letter::id);

    final NavigableMap<String, StoredConsumer> consumers = new TreeMap<>(TopicPrefixes.ORDER);
    final NavigableMap<Long, DeadLetterTable.Letter> letters = new TreeMap<>();

    /** The queues that hold a dead letter. */
    final NavigableMap<String, NavigableMap<Long, DeadLetterTable.Letter>> dead = new TreeMap<>(TopicPrefixes.ORDER);

    private final Map<String, NavigableMap<Long, DeadLetterTable.Letter>> redriven = new HashMap<>();
    private final Map<Queue, NavigableMap<String, NavigableSet<DeadLetterTable.Letter>>> byTopic = new HashMap<>();
    long lastLetterId;

    /** Returns a queue's letters by topic, each topic's in the log's order. */
    NavigableMap<String, NavigableSet<DeadLetterTable.Letter>> topicsOf(String consumer, boolean ofRedriven) {
        return byTopic.getOrDefault(new Queue(consumer, ofRedriven), Collections.emptyNavigableMap());
    }

    /** Returns the letters of some topics, dead or redriven, in no order. */
    Stream<DeadLetterTable.Letter> lettersOf(Topics topics) {
        List<String> prefixes = TopicPrefixes.of(topics);
        List<String> names = TopicPrefixes.namesOutside(topics, prefixes);
        return byTopic.values().stream()
                .flatMap(queue -> Stream.concat(
                        names.stream().map(queue::get).filter(Objects::nonNull),
                        prefixes.stream()
                                .flatMap(prefix ->
                                        queue.subMap(prefix, TopicPrefixes.upperBound(prefix)).entrySet().stream())
                                .filter(topic -> topics.matches(topic.getKey()))
                                .map(Map.Entry::getValue)))
                .flatMap(NavigableSet::stream);
    }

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
        byTopic.computeIfAbsent(
                        new Queue(letter.consumer(), letter.redriven()), unused -> new TreeMap<>(TopicPrefixes.ORDER))
                .computeIfAbsent(letter.message().topic(), unused -> new TreeSet<>(IN_LOG_ORDER))
                .add(letter);
    }

    void removeLetter(long id) {
        DeadLetterTable.Letter letter = letters.remove(id);
        if (letter != null) {
            (letter.redriven() ? redriven : dead).computeIfPresent(letter.consumer(), (unused, queue) -> {
                queue.remove(id);
                return queue.isEmpty() ? null : queue;
            });
            byTopic.computeIfPresent(new Queue(letter.consumer(), letter.redriven()), (unused, topics) -> {
                topics.computeIfPresent(letter.message().topic(), (topic, ofTopic) -> {
                    ofTopic.remove(letter);
                    return ofTopic.isEmpty() ? null : ofTopic;
                });
                return topics.isEmpty() ? null : topics;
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
