package dev.topiccache.internal.consume;

import dev.topiccache.DeadLetter;
import dev.topiccache.DeadLetters;
import dev.topiccache.Message;
import dev.topiccache.Page;
import dev.topiccache.internal.body.BodyCodec;
import dev.topiccache.internal.read.LogEntry;
import dev.topiccache.internal.run.Retrier;
import dev.topiccache.internal.text.Checks;
import dev.topiccache.internal.text.PageTokens;
import dev.topiccache.spi.DeadLetterTable;
import dev.topiccache.spi.Micros;
import java.time.Instant;
import java.util.List;
import java.util.function.LongFunction;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** An operator's calls on dead letters. */
final class DeadLetterQueues implements DeadLetters {
    private final ConsumerContext context;
    private final DeadLetterTable table;
    private final Retrier retrier;
    private final FetchWaiters waiters;

    DeadLetterQueues(ConsumerContext context, FetchWaiters waiters) {
        this.context = context;
        this.table = context.store().deadLetters();
        this.retrier = context.retrier();
        this.waiters = waiters;
    }

    @Override
    public Page<DeadLetters.Queue> queues(int pageSize, @Nullable String pageToken) {
        PageTokens.checkedSize(pageSize);
        String from = PageTokens.decode("dead-letter queues", pageToken, "");
        return retrier.call(() -> {
            List<DeadLetterTable.QueueRow> rows = table.queues(from, pageSize + 2).stream()
                    .filter(row -> !row.consumer().equals(from))
                    .toList();
            return new Page<>(
                    List.<DeadLetters.Queue>copyOf(rows.subList(0, Math.min(pageSize, rows.size()))),
                    table.countQueues(),
                    rows.size() > pageSize
                            ? PageTokens.encode(
                                    "dead-letter queues", rows.get(pageSize - 1).consumer())
                            : null);
        });
    }

    @Override
    public Page<DeadLetter> read(String consumer, int pageSize, @Nullable String pageToken) {
        return page(
                consumer,
                "dead letters of \"" + ConsumerContext.checkedName(consumer) + "\"",
                pageSize,
                pageToken,
                after -> table.list(
                        consumer, false, after, pageSize, context.options().page.bytes()),
                () -> queue(consumer));
    }

    @Override
    public Page<DeadLetter> read(String consumer, String topic, int pageSize, @Nullable String pageToken) {
        ConsumerContext.checkedName(consumer);
        Checks.topic(topic);
        return page(
                consumer,
                "dead letters of \"" + consumer + "\" in \"" + topic + "\"",
                pageSize,
                pageToken,
                after -> table.listOfTopic(
                        consumer, topic, after, pageSize, context.options().page.bytes()),
                () -> table.queueOfTopic(consumer, topic));
    }

    private Page<DeadLetter> page(
            String consumer,
            String list,
            int pageSize,
            @Nullable String pageToken,
            LongFunction<List<DeadLetterTable.Letter>> lettersAfter,
            Supplier<DeadLetterTable.QueueRow> whole) {
        PageTokens.checkedSize(pageSize);
        long after = Long.parseLong(PageTokens.decode(list, pageToken, "0"));
        return retrier.call(() -> {
            BodyCodec codec = context.settings().policy().codec();
            List<DeadLetterTable.Letter> letters = lettersAfter.apply(after);
            DeadLetterTable.QueueRow queue = whole.get();
            if (queue.messages() == 0) {
                checkKnown(consumer, false);
            }
            long last = letters.isEmpty()
                    ? Long.MAX_VALUE
                    : letters.get(letters.size() - 1).id();
            return new Page<>(
                    letters.stream()
                            .<DeadLetter>map(letter -> shown(letter, codec))
                            .toList(),
                    queue.messages(),
                    last < queue.lastId() ? PageTokens.encode(list, Long.toString(last)) : null);
        });
    }

    private static StoredLetter shown(DeadLetterTable.Letter letter, BodyCodec codec) {
        return new StoredLetter(
                letter.id(),
                letter.consumer(),
                new LogEntry(letter.message(), letter.epoch(), codec),
                letter.attempts(),
                letter.lastError(),
                Micros.toInstant(letter.deadAt()));
    }

    @Override
    public boolean delete(String consumer, long id) {
        return take(consumer, id, id, false) > 0;
    }

    @Override
    public long deleteThrough(String consumer, long id) {
        return take(consumer, 0, id, false);
    }

    @Override
    public boolean redrive(String consumer, long id) {
        return take(consumer, id, id, true) > 0;
    }

    @Override
    public long redriveThrough(String consumer, long id) {
        return take(consumer, 0, id, true);
    }

    @Override
    public long redriveAll(String consumer) {
        return take(consumer, 0, Long.MAX_VALUE, true);
    }

    private long take(String consumer, long fromId, long throughId, boolean redrive) {
        ConsumerContext.checkedName(consumer);
        Checks.positive(throughId, "dead letter id");
        retrier.run(() -> checkKnown(consumer, redrive));
        // Letters that are added meanwhile are left alone, so this ends however fast they come.
        long through = fromId == throughId
                ? throughId
                : Math.min(throughId, retrier.call(() -> queue(consumer)).lastId());
        long total = 0;
        int step;
        do {
            step = retrier.call(() -> table.take(consumer, fromId, through, redrive));
            total += step;
            waiters.wake(consumer);
        } while (step > 0 && fromId < through);
        return total;
    }

    /** Counts a consumer's whole queue. */
    private DeadLetterTable.QueueRow queue(String consumer) {
        return table.queues(consumer, 1).stream()
                .filter(row -> row.consumer().equals(consumer))
                .findFirst()
                .orElse(new DeadLetterTable.QueueRow(consumer, 0, 0));
    }

    /** Fails unless the consumer exists, or need not and has left letters. */
    private void checkKnown(String consumer, boolean mustExist) {
        if (context.table().find(consumer).isEmpty()
                && (mustExist || table.list(consumer, false, 0, 1, 1).isEmpty())) {
            throw ConsumerContext.unknown(consumer);
        }
    }

    private record StoredLetter(
            long id, String consumer, LogEntry entry, int attempts, String lastError, Instant deadAt)
            implements DeadLetter {
        @Override
        public Message message() {
            return entry.message();
        }

        @Override
        public String toString() {
            return "DeadLetter[id=" + id + ", consumer=" + consumer + ", message=" + entry.id() + "]";
        }
    }
}
