package dev.topiccache.internal.schedule;

import dev.topiccache.Dispatcher;
import dev.topiccache.ScheduledMessage;
import dev.topiccache.internal.run.Deadline;
import dev.topiccache.internal.run.FailureText;
import dev.topiccache.internal.run.WarningLog;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/** One call of the host's dispatcher, from the claim of its row until its result is recorded. */
final class Dispatch {
    /** The end of a lease by both clocks, so that a step back of the store's does not prolong a stuck call. */
    record LeaseEnd(long end, Deadline deadline) {
        boolean hasLapsed(long now) {
            return now >= end || deadline.passed();
        }
    }

    /** Why a call failed: in the host's words for the row, and without them for the log. */
    record ErrorText(String forOperator, String forLog) {}

    // Made in advance, for when the heap has no room to describe a failure.
    private static final ErrorText UNDESCRIBED =
            new ErrorText("the node was short of memory or threads", "the node was short of memory or threads");

    final DueAppender.Ready ready;
    final CountDownLatch done = new CountDownLatch(1);
    final FutureTask<Boolean> task;
    private final LeaseEnd lease;
    private final AtomicBoolean begun = new AtomicBoolean();
    private volatile @Nullable ErrorText failure = UNDESCRIBED;

    Dispatch(
            DueAppender.Ready ready,
            ScheduledMessage message,
            LeaseEnd lease,
            Dispatcher dispatcher,
            WarningLog warning,
            Runnable ended) {
        this.ready = ready;
        this.lease = lease;
        this.task = new FutureTask<>(() -> run(message, dispatcher, warning, ended), true);
    }

    private void run(ScheduledMessage message, Dispatcher dispatcher, WarningLog warning, Runnable ended) {
        if (!begun.compareAndSet(false, true)) {
            return;
        }
        try {
            dispatcher.dispatch(message);
            failure = null;
        } catch (Throwable e) {
            // An exception's methods are the host's code too, so they run here and not on the job's thread.
            failure = new ErrorText(FailureText.forOperator(e), FailureText.describe(e));
            warning.log("The dispatcher failed on message " + message.id() + " at attempt " + message.attempts(), e);
        } finally {
            done.countDown();
            ended.run();
        }
    }

    boolean hasEnded() {
        return done.getCount() == 0;
    }

    /** Returns why a call that has ended failed, or null if it did not. */
    @Nullable
    ErrorText failure() {
        return failure;
    }

    long bytes() {
        return ready.row().content().body().length();
    }

    /** Interrupts a call whose lease has lapsed. One that never got a thread ends as a failure, and frees its slot. */
    void stopIfLapsed(long now) {
        if (lease.hasLapsed(now)) {
            if (begun.compareAndSet(false, true)) {
                done.countDown();
            }
            task.cancel(true);
        }
    }

    boolean leaseEndedBy(long time) {
        return lease.end <= time;
    }
}
