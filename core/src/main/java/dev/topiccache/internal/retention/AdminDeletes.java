package dev.topiccache.internal.retention;

import dev.topiccache.Marker;
import dev.topiccache.Topics;
import dev.topiccache.internal.read.Folding;
import dev.topiccache.internal.read.StoredLog;
import dev.topiccache.internal.run.Meters;
import dev.topiccache.internal.run.Retrier;
import dev.topiccache.spi.LogReader;
import dev.topiccache.spi.MessageStore;
import dev.topiccache.spi.Removals;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.LongFunction;
import java.util.stream.LongStream;

/** The removals that a host asks for, each in bounded steps. */
public final class AdminDeletes {
    private static final int STEP_MESSAGES = 2000;

    private final MessageStore store;
    private final StoredLog log;
    private final TopicRules rules;
    private final Retrier retrier;
    private final Meters meters;
    private final Runnable onRemoval;

    public AdminDeletes(
            MessageStore store, StoredLog log, TopicRules rules, Retrier retrier, Meters meters, Runnable onRemoval) {
        this.store = store;
        this.log = log;
        this.rules = rules;
        this.retrier = retrier;
        this.meters = meters;
        this.onRemoval = onRemoval;
    }

    public boolean retract(String id) {
        Optional<LogReader.Row> row = retrier.call(() -> log.primary().find(id));
        // One that has expired is gone already, and retracting it would take back the gap that it leaves.
        if (row.isEmpty() || log.readableUntil(row.get().topic(), row.get().expiresAt()) <= log.now()) {
            return false;
        }
        retrier.run(() -> Folding.totals(store.catalog()));
        // Otherwise an older value of a compacted topic would show again.
        retrier.run(() -> rules.removeReplacedBy(row.get().topic(), row.get().sequence()));
        return remove(new long[] {row.get().sequence()}, true) > 0;
    }

    public long through(Topics topics, Marker marker) {
        if (!retrier.call(log::view).contains(marker)) {
            throw new IllegalArgumentException("the marker is of another history (a store that was recreated, restored"
                    + " or lost commits), so it names no place in this log");
        }
        return removeThrough(topics, marker.sequence());
    }

    public long purge(Topics topics) {
        return purgeToHead(topics).messages();
    }

    /** How many messages a purge removed from the log, and the head up to which it did. */
    record Purged(long messages, long through) {}

    Purged purgeToHead(Topics topics) {
        // Waiting rows go first, so that one which fires meanwhile is caught in the log.
        inSteps(after -> store.waiting().purge(topics, after));
        long head = retrier.call(log::view).head();
        long removed = removeThrough(topics, head);
        inSteps(after -> store.deadLetters().purge(topics, after));
        return new Purged(removed, head);
    }

    private void inSteps(LongFunction<OptionalLong> step) {
        OptionalLong place = OptionalLong.of(0);
        while (place.isPresent()) {
            long after = place.getAsLong();
            place = retrier.call(() -> step.apply(after));
        }
    }

    private long removeThrough(Topics topics, long through) {
        retrier.run(() -> Folding.totals(store.catalog()));
        long removed = 0;
        long after = 0;
        while (after < through) {
            LogReader.Scan scan = new LogReader.Scan(topics, after, through, false, STEP_MESSAGES, Long.MAX_VALUE);
            LogReader.Slice<LogReader.Key> summaries =
                    retrier.call(() -> log.primary().keys(scan));
            LongStream.Builder step = LongStream.builder();
            long bytes = 0;
            after = summaries.reached();
            for (LogReader.Key summary : summaries.items()) {
                step.add(summary.sequence());
                bytes += summary.size();
                if (bytes >= RemovalSteps.MAX_BYTES) {
                    after = summary.sequence();
                    break;
                }
            }
            removed += summaries.items().isEmpty() ? 0 : remove(step.build().toArray(), false);
        }
        return removed;
    }

    private int remove(long[] sequences, boolean retraction) {
        int removed = retrier.call(() -> store.removals().remove(sequences, retraction, Removals.ANY_VERSION));
        meters.removed(Meters.Removal.DELETE, removed);
        onRemoval.run();
        return removed;
    }
}
