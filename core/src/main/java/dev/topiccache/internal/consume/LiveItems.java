package dev.topiccache.internal.consume;

import dev.topiccache.internal.read.LogView;
import dev.topiccache.spi.ConsumerTable;
import dev.topiccache.spi.LogReader;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Reads a consumer's items whose messages can still be delivered. An item outlives its message until a round drops it and
 * reports the gap, and an operator must not see it meanwhile.
 */
final class LiveItems {
    private static final int PAGE = 1000;

    /** How many live items there are, how many of them were delivered again, and when the oldest was published. */
    static final class Tally {
        long items;
        long redelivered;
        long oldest = Long.MAX_VALUE;
    }

    private final ConsumerContext context;
    private final ConsumerTable.Status status;
    private final LogReader.State state;

    LiveItems(ConsumerContext context, ConsumerTable.Status status, LogView view) {
        this.context = context;
        this.status = status;
        this.state = view.state();
    }

    /** It reads the redriven letters, the items whose messages may have gone, and the lowest of the others. */
    Tally tally() {
        long mayBeGoneThrough = status.nextExpiry() <= state.now() ? Long.MAX_VALUE : state.removedThrough();
        Tally tally = new Tally();
        tally.items = status.pending();
        tally.redelivered = status.redelivered();
        long after = Long.MIN_VALUE;
        for (int limit = mayBeGoneThrough == Long.MAX_VALUE ? PAGE : 1;
                tally.items > 0;
                limit = Math.min(PAGE, 8 * limit)) {
            List<ConsumerTable.Pending> page = pageAfter(after, limit);
            Map<Long, Long> times = publishedAt(page);
            for (ConsumerTable.Pending pending : page) {
                Long time = times.get(pending.item());
                if (time != null) {
                    tally.oldest = Math.min(tally.oldest, time);
                } else {
                    tally.items = Math.max(0, tally.items - 1);
                    tally.redelivered = Math.max(0, tally.redelivered - (pending.attempts() > 1 ? 1 : 0));
                }
                after = pending.item();
            }
            if (page.size() < limit || after > mayBeGoneThrough) {
                break;
            }
        }
        return tally;
    }

    /** Returns the first live items after one, lowest first. */
    List<ConsumerTable.Pending> first(long afterItem, int count) {
        List<ConsumerTable.Pending> live = new ArrayList<>();
        long after = afterItem;
        for (int limit = Math.min(PAGE, count); live.size() < count; limit = PAGE) {
            List<ConsumerTable.Pending> page = pageAfter(after, limit);
            Map<Long, Long> times = publishedAt(page);
            page.stream().filter(pending -> times.containsKey(pending.item())).forEach(live::add);
            if (page.size() < limit) {
                break;
            }
            after = page.get(limit - 1).item();
        }
        return live.subList(0, Math.min(count, live.size()));
    }

    private List<ConsumerTable.Pending> pageAfter(long item, int limit) {
        return context.table().pendingAfter(status.row().name(), item, limit);
    }

    /** Returns when the messages of the live ones among some items were published. */
    private Map<Long, Long> publishedAt(List<ConsumerTable.Pending> items) {
        Map<Long, Long> times = new HashMap<>();
        long[] sequences = sequences(items);
        if (sequences.length > 0) {
            context.store().log().keysAt(sequences).stream()
                    .filter(summary ->
                            context.cursors().log().readableUntil(summary.topic(), summary.expiresAt()) > state.now())
                    .forEach(summary -> times.put(summary.sequence(), summary.publishedAt()));
        }
        for (ConsumerTable.Pending pending : items) {
            if (pending.item() < 0) {
                context.store()
                        .deadLetters()
                        .find(-pending.item())
                        .ifPresent(letter ->
                                times.put(pending.item(), letter.message().publishedAt()));
            }
        }
        return times;
    }

    static long[] sequences(List<ConsumerTable.Pending> items) {
        return items.stream()
                .mapToLong(ConsumerTable.Pending::item)
                .filter(item -> item > 0)
                .toArray();
    }
}
