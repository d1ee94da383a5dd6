package dev.topiccache.memory;

import dev.topiccache.spi.LogReader;
import dev.topiccache.spi.Transfer.ConsumerItem;
import dev.topiccache.spi.Transfer.EpochItem;
import dev.topiccache.spi.Transfer.Item;
import dev.topiccache.spi.Transfer.KeyItem;
import dev.topiccache.spi.Transfer.LetterItem;
import dev.topiccache.spi.Transfer.MessageItem;
import dev.topiccache.spi.Transfer.MirrorItem;
import dev.topiccache.spi.Transfer.PendingItem;
import dev.topiccache.spi.Transfer.Sealed;
import dev.topiccache.spi.Transfer.Section;
import dev.topiccache.spi.Transfer.TopicItem;
import dev.topiccache.spi.Transfer.WaitingItem;
import dev.topiccache.spi.WaitingTable;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Turns the rows of a memory store into the items that all stores share, and back. */
final class MemorySections {
    private MemorySections() {}

    static List<Item> read(Data data, Section section, @Nullable Item after, int maxRows, long maxBytes) {
        long key = after instanceof Sealed withBody ? withBody.key() : 0;
        Cut cut = new Cut(maxRows, maxBytes);
        return switch (section) {
            case EPOCHS -> {
                long first = after instanceof EpochItem last ? last.epoch().firstSequence() : -1;
                yield cut.of(data.epochs, epoch -> epoch.firstSequence() > first ? new EpochItem(epoch) : null);
            }
            case TOPICS ->
                cut.of(
                        data.topics
                                .tailMap(
                                        after instanceof TopicItem last
                                                ? last.watermark().topic()
                                                : "",
                                        false)
                                .entrySet(),
                        topic -> topic(data, topic.getKey(), topic.getValue().watermark));
            case MESSAGES ->
                cut.of(
                        data.log.tailMap(key, false).values(),
                        stored -> new MessageItem(stored.row(), stored.summary().size()));
            case KEYS ->
                cut.of(
                        after instanceof KeyItem last
                                ? data.keysByLapse.tailSet(usedKey(last), false)
                                : data.keysByLapse,
                        used -> new KeyItem(
                                used.key().topic(),
                                used.key().key(),
                                used.id(),
                                used.sequence(),
                                used.publishedAt(),
                                used.lapsesAt()));
            case WAITING ->
                cut.of(
                        data.waiting.byPosition.tailMap(key, false).values(),
                        row -> new WaitingItem(
                                row.row(),
                                row.dispatch(),
                                row.availableAt(),
                                row.isMarked() ? WaitingTable.REPLACED : row.claim(),
                                data.waiting.unsettled.contains(row.position())));
            case CONSUMERS ->
                cut.of(
                        data.consuming
                                .consumers
                                .tailMap(
                                        after instanceof ConsumerItem last
                                                ? last.row().name()
                                                : "",
                                        false)
                                .values(),
                        consumer -> new ConsumerItem(consumer.row));
            case PENDING -> pending(data, after instanceof PendingItem last ? last : null, maxRows);
            case LETTERS -> cut.of(data.consuming.letters.tailMap(key, false).values(), LetterItem::new);
            case MIRRORS ->
                cut.of(
                        data.mirrors
                                .tailMap(after instanceof MirrorItem last ? last.name() : "", false)
                                .entrySet(),
                        mirror -> new MirrorItem(mirror.getKey(), mirror.getValue()));
        };
    }

    private static @Nullable Item topic(Data data, String name, LogReader.@Nullable Watermark mark) {
        return mark == null && data.emptyTopics.since(name) == Long.MAX_VALUE
                ? null
                : new TopicItem(
                        mark != null ? mark : new LogReader.Watermark(name, 0, 0, 0, 0), data.emptyTopics.since(name));
    }

    private static List<Item> pending(Data data, @Nullable PendingItem after, int maxRows) {
        List<Item> page = new ArrayList<>();
        data.consuming
                .consumers
                .tailMap(after == null ? "" : after.consumer(), true)
                .forEach((name, consumer) -> {
                    long item = after != null && name.equals(after.consumer())
                            ? after.pending().item()
                            : Long.MIN_VALUE;
                    Pages.first(consumer.items.tailMap(item, false).values(), maxRows - page.size())
                            .forEach(pending -> page.add(new PendingItem(name, pending)));
                });
        return page;
    }

    static void write(Data data, Item item) {
        if (item instanceof EpochItem epoch) {
            data.epochs.add(epoch.epoch());
        } else if (item instanceof TopicItem topic) {
            writeTopic(data, topic.watermark(), topic.emptiedAt());
        } else if (item instanceof MessageItem message) {
            data.insert(message.row(), message.size());
        } else if (item instanceof KeyItem key) {
            data.useKey(usedKey(key));
        } else if (item instanceof WaitingItem row) {
            data.waiting.put(new WaitingRows.Waiting(
                    row.row(), row.dispatch(), row.availableAt(), row.claim(), row.claim() == WaitingTable.REPLACED));
            if (row.unsettled()) {
                data.waiting.unsettled.add(row.key());
            }
        } else if (item instanceof ConsumerItem consumer) {
            data.consuming.consumers.put(consumer.row().name(), new ConsumerRows.StoredConsumer(consumer.row()));
        } else if (item instanceof PendingItem pending) {
            Objects.requireNonNull(data.consuming.consumers.get(pending.consumer()))
                    .put(pending.pending());
        } else if (item instanceof LetterItem letter) {
            data.consuming.put(letter.letter());
        } else if (item instanceof MirrorItem mirror) {
            data.mirrors.put(mirror.name(), mirror.position());
        }
    }

    private static void writeTopic(Data data, LogReader.Watermark mark, long emptiedAt) {
        Data.Topic topic = new Data.Topic();
        if (data.topics.putIfAbsent(mark.topic(), topic) != null) {
            return;
        }
        if (mark.sequence() > 0) {
            topic.watermark = mark;
            data.watermarks.put(mark.sequence(), mark);
        }
        if (emptiedAt != Long.MAX_VALUE) {
            data.emptyTopics.add(mark.topic(), emptiedAt);
        }
    }

    private static Data.UsedKey usedKey(KeyItem key) {
        return new Data.UsedKey(
                new Data.TopicKey(key.topic(), key.key()), key.id(), key.sequence(), key.publishedAt(), key.lapsesAt());
    }

    /** The bounds of a page. */
    private record Cut(int maxRows, long maxBytes) {
        <T> List<Item> of(Iterable<T> rows, Function<T, @Nullable Item> toItem) {
            return Pages.first(
                            rows,
                            row -> toItem.apply(row) != null,
                            maxRows,
                            row -> toItem.apply(row) instanceof Sealed withBody
                                    ? withBody.body().length()
                                    : 0,
                            maxBytes)
                    .stream()
                    .map(row -> Objects.requireNonNull(toItem.apply(row)))
                    .toList();
        }
    }
}
