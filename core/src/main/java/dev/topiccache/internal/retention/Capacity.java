package dev.topiccache.internal.retention;

import dev.topiccache.Retention;
import dev.topiccache.Topics;
import dev.topiccache.internal.read.Folding;
import dev.topiccache.internal.run.Deadline;
import dev.topiccache.internal.run.Meters;
import dev.topiccache.internal.settings.Policy;
import dev.topiccache.spi.Catalog;
import dev.topiccache.spi.LogReader;
import dev.topiccache.spi.MessageStore;
import dev.topiccache.spi.StoreException;
import java.time.Duration;
import java.util.OptionalLong;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.LongStream;

/**
 * Keeps the log near its byte limit. The store's totals lag behind appends, so each node estimates: it adds what it has
 * written since it last measured them, and measures again after writing an eighth of the limit. A writer that outruns
 * the sweeper drops the oldest messages itself.
 */
public final class Capacity {
    private static final int STEP_MESSAGES = 4000;
    private static final int MEASUREMENTS_PER_LIMIT = 8;
    private static final Duration FULL_FOR = Duration.ofMillis(50);

    private final MessageStore store;
    private final Meters meters;
    private final AtomicLong written = new AtomicLong();
    private volatile Measurement last = new Measurement(0, 0, -1, Deadline.after(Duration.ZERO));

    public Capacity(MessageStore store, Meters meters) {
        this.store = store;
        this.meters = meters;
    }

    /** Makes room for a batch, or refuses it. */
    public void admit(Policy policy, long bytes) {
        OptionalLong maxBytes = policy.retention().maxBytes();
        if (maxBytes.isEmpty()) {
            return;
        }
        long limit = maxBytes.getAsLong();
        Measurement measured = last;
        boolean outdated = measured.settingsVersion != policy.version()
                || written.get() - measured.written > limit / MEASUREMENTS_PER_LIMIT;
        if (policy.retention().whenFull() == Retention.WhenFull.DROP_OLDEST) {
            long dropped = 0;
            while (outdated && dropped <= 2 * bytes) {
                long step = dropOldest(policy);
                outdated = step > 0;
                dropped += step;
            }
            return;
        }
        if (outdated || (estimate() + bytes > limit && measured.trustedUntil.passed())) {
            long before = written.get();
            record(policy, Folding.totals(store.catalog()), before);
        }
        if (estimate() + bytes > limit) {
            throw new StoreException(
                    StoreException.Kind.REFUSED,
                    "the store is full: it holds about " + estimate() + " of its " + limit + " bytes, has no room for "
                            + bytes + " more, and its retention refuses new messages",
                    new Full());
        }
    }

    /** Tells a refusal for want of room from one by the database, which waiting does not end. */
    public static boolean isFull(StoreException failure) {
        return failure.getCause() instanceof Full;
    }

    public void wrote(long bytes) {
        written.addAndGet(bytes);
    }

    /** Notes that messages were removed, so that the store is measured again before a batch is refused. */
    public void removed() {
        Measurement measured = last;
        last = new Measurement(
                measured.stored, measured.written, measured.settingsVersion, Deadline.after(Duration.ZERO));
    }

    /** Takes one step towards the limit, and returns the bytes that it set out to drop: 0 if there were none. */
    long dropOldest(Policy policy) {
        long before = written.get();
        Catalog.Totals totals = Folding.totals(store.catalog());
        long excess = totals.bytes() - policy.retention().maxBytes().orElse(Long.MAX_VALUE);
        if (excess <= 0
                || totals.messages() <= 1
                || policy.retention().whenFull() != Retention.WhenFull.DROP_OLDEST
                || policy.removalsPaused()) {
            record(policy, totals, before);
            return 0;
        }
        if (totals.state().settingsVersion() != policy.version()) {
            return 0;
        }
        int rows = (int) Math.min(STEP_MESSAGES, totals.messages() - 1);
        LongStream.Builder oldest = LongStream.builder();
        long bytes = 0;
        for (LogReader.Key summary : store.log()
                .keys(new LogReader.Scan(Topics.all(), 0, totals.folded(), false, rows, Long.MAX_VALUE))
                .items()) {
            if (bytes < excess && bytes < RemovalSteps.MAX_BYTES) {
                oldest.add(summary.sequence());
                bytes += summary.size();
            }
        }
        if (RemovalSteps.removeIfUnchanged(store, meters, oldest.build().toArray(), totals) && bytes >= excess) {
            last = new Measurement(totals.bytes() - bytes, before, policy.version(), Deadline.after(FULL_FOR));
            return 0;
        }
        return Math.max(1, bytes);
    }

    private void record(Policy policy, Catalog.Totals totals, long writtenBefore) {
        last = new Measurement(totals.bytes(), writtenBefore, policy.version(), Deadline.after(FULL_FOR));
    }

    private long estimate() {
        Measurement measured = last;
        return measured.stored + written.get() - measured.written;
    }

    private static final class Full extends RuntimeException {
        private static final long serialVersionUID = 1L;

        Full() {
            super("the store's byte limit is reached", null, false, false);
        }
    }

    private record Measurement(long stored, long written, long settingsVersion, Deadline trustedUntil) {}
}
