package dev.topiccache.internal.mirror;

import dev.topiccache.Mirror;
import dev.topiccache.internal.read.LogView;
import dev.topiccache.internal.run.Deadline;
import java.util.concurrent.CountDownLatch;

/** A call of {@link Mirror#awaitCaughtUp}, which is over when the mirror has caught up or has stopped. */
final class CatchUpWait {
    private static final int MAX_ROUNDS = 8;

    private final CountDownLatch over = new CountDownLatch(1);
    private volatile boolean caughtUp;
    // The source as the first pass after the call saw it. Only the mirror's thread uses these.
    private long head = Long.MAX_VALUE;
    private long removals = Long.MAX_VALUE;
    private int rounds;

    /** Returns whether the mirror caught up in time. */
    boolean await(Deadline deadline) {
        return deadline.await(over) && caughtUp;
    }

    void giveUp() {
        over.countDown();
    }

    /** Takes the view with which a pass begins. */
    void saw(LogView view) {
        head = Math.min(head, view.head());
        removals = Math.min(removals, view.state().removals());
    }

    /**
     * Takes the sequence at which a pass has ended. A value that was replaced and swept on the way leaves its key out, so
     * the wait then goes on to a later head.
     */
    void reached(long sequence, LogView view, boolean compacted) {
        if (sequence >= head && compacted && view.state().removals() > removals && rounds++ < MAX_ROUNDS) {
            head = view.head();
            removals = view.state().removals();
        }
        if (sequence >= head) {
            caughtUp = true;
            over.countDown();
        }
    }
}
