package dev.topiccache.internal.consume;

import dev.topiccache.ConsumerInfo;
import dev.topiccache.ConsumerOptions;
import dev.topiccache.Topics;
import dev.topiccache.internal.read.Cursor;
import dev.topiccache.internal.read.LogView;
import dev.topiccache.spi.ConsumerTable;
import dev.topiccache.spi.DeadLetterTable;
import dev.topiccache.spi.LogReader;
import dev.topiccache.spi.TopicPrefixes;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;

/** Works out where consumers stand, without changing them. No call retries. */
final class ConsumerReports {
    private static final int WAITING_CAP = 10_000;

    private final ConsumerContext context;

    ConsumerReports(ConsumerContext context) {
        this.context = context;
    }

    /** Describes consumers that are in the order of their names. */
    List<ConsumerInfo> describe(List<ConsumerTable.Status> statuses) {
        LogView view = context.cursors().log().view();
        List<ConsumerInfo> infos = new ArrayList<>();
        // The first queue at or after the name that was last asked for. It answers for all consumers up to its own.
        List<DeadLetterTable.QueueRow> queue = null;
        for (ConsumerTable.Status status : statuses) {
            String name = status.row().name();
            if (queue == null
                    || (!queue.isEmpty()
                            && TopicPrefixes.ORDER.compare(queue.get(0).consumer(), name) < 0)) {
                queue = context.store().deadLetters().queues(name, 1);
            }
            boolean own = !queue.isEmpty() && queue.get(0).consumer().equals(name);
            infos.add(describe(status, view, own ? queue.get(0).messages() : 0, WAITING_CAP));
        }
        return infos;
    }

    Duration oldestAge(ConsumerTable.Status status, LogView view) {
        return describe(status, view, 0, 1).oldestUnsettledAge();
    }

    private ConsumerInfo describe(ConsumerTable.Status status, LogView view, long deadLetters, int waitingCap) {
        ConsumerDefinition definition = ConsumerDefinition.parse(status.row().definition());
        ConsumerPosition position = ConsumerPosition.parse(status.row().progress());
        LiveItems.Tally items = new LiveItems(context, status, view).tally();
        Undelivered waiting = new Undelivered(waitingCap);
        Cursor cursor = context.cursors().resume(definition.topics(), position.bookmark(), view);
        Lanes lanes = Lanes.parse(position.lanes());
        lanes.all().removeIf(lane -> !definition.topics().matches(lane.topic));
        // What is held back is older than what the cursor has yet to read.
        HeldMessages.forEach(context.cursors().log(), lanes, waitingCap, summary -> waiting.add(summary, cursor));
        if (waiting.count < waitingCap) {
            cursor.forEachSummary(view.head(), false, waitingCap, summary -> waiting.add(summary, cursor));
        }
        long oldest = Math.min(Math.min(items.oldest, waiting.oldest), firstRedriven(status));
        long now = view.state().now();
        return new Info(
                status.row().name(),
                definition.topics(),
                definition.options(),
                definition.paused(),
                ConsumerPosition.floor(status),
                items.items,
                items.redelivered,
                Math.min(waitingCap, status.redriven() + waiting.count),
                position.gaps(),
                Duration.of(now - Math.min(now, oldest), ChronoUnit.MICROS),
                deadLetters);
    }

    /** Returns when the message of the redriven letter that is next in line was published. */
    private long firstRedriven(ConsumerTable.Status status) {
        return status.redriven() == 0
                ? Long.MAX_VALUE
                : context.store().deadLetters().list(status.row().name(), true, 0, 1, 1).stream()
                        .mapToLong(letter -> letter.message().publishedAt())
                        .min()
                        .orElse(Long.MAX_VALUE);
    }

    /** Counts messages that have not been delivered yet, up to a cap, and notes when the oldest was published. */
    private static final class Undelivered {
        private final int cap;
        long count;
        long oldest = Long.MAX_VALUE;

        Undelivered(int cap) {
            this.cap = cap;
        }

        /** Counts a message if the cursor wants it, and returns whether the cap leaves room for more. */
        boolean add(LogReader.Key summary, Cursor cursor) {
            if (cursor.wants(summary)) {
                count++;
                oldest = Math.min(oldest, summary.publishedAt());
            }
            return count < cap;
        }
    }

    private record Info(
            String name,
            Topics topics,
            ConsumerOptions options,
            boolean paused,
            long floor,
            long unacknowledged,
            long redelivered,
            long waiting,
            long gaps,
            Duration oldestUnsettledAge,
            long deadLetters)
            implements ConsumerInfo {}
}
