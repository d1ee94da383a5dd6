package dev.topiccache.internal.consume;

import dev.topiccache.Gap;
import dev.topiccache.internal.run.Deadline;
import dev.topiccache.internal.run.Threads;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/**
 * Reports a worker's gaps in order, on a thread that lives only while there are any. So the host's listener can block, or
 * close the worker, while leases are renewed and results are stored.
 */
final class GapReports {
    private static final Duration HEAD_START = Duration.ofSeconds(1);
    private static final int MAX_QUEUED = 10_000;

    private final ConsumerHandle handle;
    private final Runnable onIdle;
    private final Queue<Gap> queued = new ArrayDeque<>();
    private volatile @Nullable Thread thread;
    private volatile Deadline headStart = Deadline.after(Duration.ZERO);

    GapReports(ConsumerHandle handle, Runnable onIdle) {
        this.handle = handle;
        this.onIdle = onIdle;
    }

    /** Queues a gap, or logs it if the listener is too far behind. If this fails, nothing was queued. */
    void add(Gap gap) {
        if (!offer(gap)) {
            handle.logGap(gap);
        }
    }

    private synchronized boolean offer(Gap gap) {
        if (thread == null) {
            headStart = Deadline.after(HEAD_START);
            Thread reporter = Threads.create("gaps of " + handle.name(), this::reportAll);
            reporter.start();
            thread = reporter;
        }
        return queued.size() < MAX_QUEUED && queued.add(gap);
    }

    /** Returns how much longer fetching should wait, so that a listener hears of a gap before later messages come. */
    Duration headStartLeft() {
        return thread == null ? Duration.ZERO : headStart.left();
    }

    /** Waits for the listener, and interrupts it at the deadline. The listener itself may call this. */
    void finish(Deadline deadline) {
        Thread reporter = thread;
        if (reporter != null && !reporter.equals(Thread.currentThread())) {
            deadline.join(reporter);
            reporter.interrupt();
        }
    }

    private void reportAll() {
        for (Gap gap = next(); gap != null; gap = next()) {
            try {
                handle.report(gap);
            } catch (OutOfMemoryError e) {
                // There was no room to log it. The consumer has counted it, and later gaps need this thread.
            }
            // One call's interrupt must not reach the next.
            boolean unused = Thread.interrupted();
        }
        onIdle.run();
    }

    private synchronized @Nullable Gap next() {
        Gap gap = queued.poll();
        if (gap == null) {
            thread = null;
        }
        return gap;
    }
}
