package dev.topiccache.memory;

import dev.topiccache.Topics;
import dev.topiccache.spi.DeadLetterTable;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.stream.Collectors;

/** The dead letters of a memory store. */
final class MemoryLetters implements DeadLetterTable {
    private static final int STEP = 1000;

    private final Access access;

    MemoryLetters(Access access) {
        this.access = access;
    }

    @Override
    public List<Letter> list(String consumer, boolean redriven, long afterId, int maxRows, long maxBytes) {
        return access.read(data -> Pages.first(
                data.consuming.queue(consumer, redriven).tailMap(afterId, false).values(),
                letter -> !data.consuming.isItem(letter),
                maxRows,
                letter -> letter.message().body().length(),
                maxBytes));
    }

    @Override
    public List<Letter> listOfTopic(String consumer, String topic, long afterId, int maxRows, long maxBytes) {
        return access.read(data -> Pages.first(
                deadById(data, consumer, topic),
                letter -> letter.id() > afterId,
                maxRows,
                letter -> letter.message().body().length(),
                maxBytes));
    }

    @Override
    public QueueRow queueOfTopic(String consumer, String topic) {
        List<Letter> letters = access.read(data -> deadById(data, consumer, topic));
        return new QueueRow(
                consumer,
                letters.size(),
                letters.isEmpty() ? 0 : letters.get(letters.size() - 1).id());
    }

    private static List<Letter> deadById(Data data, String consumer, String topic) {
        return data.consuming.topicsOf(consumer, false).getOrDefault(topic, Collections.emptyNavigableSet()).stream()
                .sorted(Comparator.comparingLong(Letter::id))
                .toList();
    }

    @Override
    public Map<String, Long> firstOfEachTopic(String consumer, boolean redriven) {
        return access.read(data -> data.consuming.topicsOf(consumer, redriven).entrySet().stream()
                .collect(Collectors.toMap(
                        Map.Entry::getKey, topic -> topic.getValue().first().id())));
    }

    @Override
    public Optional<Letter> find(long id) {
        return access.read(data -> Optional.ofNullable(data.consuming.letters.get(id)));
    }

    @Override
    public List<QueueRow> queues(String from, int limit) {
        return access.read(data -> Pages.first(
                        data.consuming.dead.tailMap(from, true).entrySet(), limit)
                .stream()
                .map(queue -> new QueueRow(
                        queue.getKey(),
                        queue.getValue().size(),
                        queue.getValue().lastKey()))
                .toList());
    }

    @Override
    public long countQueues() {
        return access.read(data -> data.consuming.dead.size());
    }

    @Override
    public int take(String consumer, long fromId, long throughId, boolean redrive) {
        return access.write(data -> {
            ConsumerRows rows = data.consuming;
            if (fromId > throughId || (redrive && !rows.consumers.containsKey(consumer))) {
                return 0;
            }
            List<Letter> taken = Pages.first(
                    rows.queue(consumer, false)
                            .subMap(fromId, true, throughId, true)
                            .values(),
                    STEP);
            for (Letter letter : taken) {
                if (redrive) {
                    rows.setRedriven(letter, true);
                } else {
                    rows.removeLetter(letter.id());
                }
            }
            return taken.size();
        });
    }

    @Override
    public OptionalLong purge(Topics topics, long afterId) {
        return access.remove(data -> {
            List<Letter> step = data.consuming.lettersOf(topics).limit(STEP).toList();
            step.forEach(letter -> data.consuming.removeLetter(letter.id()));
            return step.size() < STEP ? OptionalLong.empty() : OptionalLong.of(afterId);
        });
    }
}
