package dev.topiccache.internal.transfer;

import dev.topiccache.Progress;
import dev.topiccache.TopicCacheException;
import dev.topiccache.internal.run.Deadline;
import dev.topiccache.internal.run.ProgressReport;
import dev.topiccache.internal.run.Retrier;
import dev.topiccache.spi.Transfer;
import java.time.Duration;
import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;

/** Waits for the hosts' transactions that wrote to the outbox before a change of the settings. Later ones see it. */
final class OutboxWait {
    private static final long PAUSE_NANOS = TimeUnit.MILLISECONDS.toNanos(20);

    private final Retrier retrier;
    private final Duration patience;
    private final Consumer<Progress> listener;

    OutboxWait(Retrier retrier, Duration patience, Consumer<Progress> listener) {
        this.retrier = retrier;
        this.patience = patience;
        this.listener = listener;
    }

    void await(Transfer transfer) {
        Deadline deadline = Deadline.after(patience);
        Set<String> open = new HashSet<>(retrier.call(transfer::openOutboxTransactions));
        int all = open.size();
        while (!open.isEmpty()) {
            if (deadline.passed()) {
                throw new TopicCacheException(open.size() + " of the hosts' outbox transactions stayed open for "
                        + patience.toMillis() + " ms; end them, and calling again goes on from here");
            }
            listener.accept(new ProgressReport("waiting for outbox transactions", all - open.size(), all));
            LockSupport.parkNanos(PAUSE_NANOS);
            checkNotInterrupted();
            open.retainAll(retrier.call(transfer::openOutboxTransactions));
        }
    }

    static void checkNotInterrupted() {
        if (Thread.currentThread().isInterrupted()) {
            throw new TopicCacheException("interrupted; calling again goes on from here");
        }
    }
}
