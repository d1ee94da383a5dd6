package dev.topiccache.internal.schedule;

import dev.topiccache.internal.body.BodyCodec;
import dev.topiccache.internal.run.BackgroundLoop;
import dev.topiccache.internal.run.Backoff;
import dev.topiccache.internal.run.NodeOptions;
import dev.topiccache.internal.settings.SharedSettings;
import dev.topiccache.spi.Micros;
import dev.topiccache.spi.WaitingTable;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;

/**
 * Fires the waiting messages that need no dispatcher.
 *
 * <p>They take no lease. Every node reads the earliest due rows and appends those that are still there, so they enter
 * the log in due order whoever wins, and a node that dies holds nothing up. Leases on disjoint rows could do neither.
 */
public final class DueJob {
    private static final long EAGER_MICROS = 2000;

    private final WaitingTable waiting;
    private final DueAppender dueAppender;
    private final SharedSettings settings;
    private final NodeOptions options;
    private final BackgroundLoop loop = new BackgroundLoop("schedules", this::pass);
    private volatile long outboxWrittenAt = System.nanoTime() - TimeUnit.HOURS.toNanos(1);

    public DueJob(WaitingTable waiting, DueAppender dueAppender, SharedSettings settings, NodeOptions options) {
        this.waiting = waiting;
        this.dueAppender = dueAppender;
        this.settings = settings;
        this.options = options;
    }

    public BackgroundLoop loop() {
        return loop;
    }

    /**
     * Notes an outbox write. Nothing says when the host commits it, so the job polls often at first, then less and
     * less.
     */
    void expectOutboxRow() {
        boolean eager = microsSinceOutbox() < 2 * EAGER_MICROS;
        outboxWrittenAt = System.nanoTime();
        if (!eager) {
            loop.wake();
        }
    }

    /** Fires everything that is due now. */
    public void runDue() {
        WaitingTable.Outlook outlook = waiting.outlook();
        long now = outlook.now();
        while (hasWork(outlook, Math.min(now, outlook.now()))) {
            List<WaitingTable.Row> rows = step(outlook).rows;
            if (rows.isEmpty() && !outlook.unsettled()) {
                // What is due is being cancelled, by a transaction that may be the caller's own.
                return;
            }
            outlook = waiting.outlook();
        }
    }

    private Duration pass() {
        WaitingTable.Outlook outlook = waiting.outlook();
        if (hasWork(outlook, outlook.now())) {
            // A node that lost the race stands back briefly, rather than read every batch in vain.
            return step(outlook).fired ? Duration.ZERO : Backoff.STORE.jittered(2);
        }
        long wait = Math.min(Micros.of(options.pollingInterval), Math.max(EAGER_MICROS, microsSinceOutbox() / 2));
        if (outlook.nextDue() > outlook.now()) {
            wait = Math.min(wait, outlook.nextDue() - outlook.now());
        }
        return Duration.of(wait, ChronoUnit.MICROS);
    }

    private boolean hasWork(WaitingTable.Outlook outlook, long now) {
        return (outlook.unsettled() || outlook.nextDue() <= now)
                && !settings.policy().sealed();
    }

    private record Step(List<WaitingTable.Row> rows, boolean fired) {}

    private Step step(WaitingTable.Outlook outlook) {
        if (outlook.unsettled()) {
            waiting.settle();
        }
        BodyCodec codec = dueAppender.codec();
        List<DueAppender.Ready> ready = new ArrayList<>();
        List<WaitingTable.Row> rows = waiting.due(options.claimMessages, options.batch.bytes());
        for (WaitingTable.Row row : rows) {
            dueAppender.prepare(row, codec, 0).ifPresent(ready::add);
        }
        return new Step(rows, dueAppender.fire(ready, options.batch, index -> {}) > 0);
    }

    private long microsSinceOutbox() {
        return TimeUnit.NANOSECONDS.toMicros(System.nanoTime() - outboxWrittenAt);
    }
}
