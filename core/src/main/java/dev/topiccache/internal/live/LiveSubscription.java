package dev.topiccache.internal.live;

import dev.topiccache.Continuity;
import dev.topiccache.Gap;
import dev.topiccache.Marker;
import dev.topiccache.Message;
import dev.topiccache.Since;
import dev.topiccache.Subscriber;
import dev.topiccache.Subscription;
import dev.topiccache.TopicCacheException;
import dev.topiccache.Topics;
import dev.topiccache.internal.read.Bookmark;
import dev.topiccache.internal.read.Cursor;
import dev.topiccache.internal.read.LogEntry;
import dev.topiccache.internal.read.LogView;
import dev.topiccache.internal.run.Deadline;
import dev.topiccache.internal.run.Interrupts;
import dev.topiccache.internal.run.Threads;
import dev.topiccache.internal.text.Checks;
import dev.topiccache.spi.SinceResolver;
import dev.topiccache.spi.StoreException;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * One subscription. It has no thread and no queue of messages: when woken, it runs as a task that moves a cursor over
 * its ranges, reading the buffer if that still holds them and the store if not. Catching up and being live are thus the
 * same thing, and there is no seam.
 *
 * <p>{@code wakes} lets only one task run at a time, and orders each before the next. Plain fields belong to that task.
 */
final class LiveSubscription implements Subscription, Router.Recipient, TailWaiters.Waiter {
    private static final int STEPS_PER_TURN = 512;
    // While others wait, a turn ends with the first callback that returns after this time.
    private static final long TURN_NANOS = TimeUnit.MILLISECONDS.toNanos(100);

    private final Subscriptions hub;
    private final Topics topics;
    private final Since since;
    private final Subscriber subscriber;
    private final SubscriptionExecutor.Ticket ticket;
    private final PageFetcher pages;
    private final UnreadRanges ranges = new UnreadRanges();
    private final AtomicInteger wakes = new AtomicInteger();
    private final CountDownLatch placed = new CountDownLatch(1);
    private final CountDownLatch caughtUpOrEnded = new CountDownLatch(1);
    private volatile @Nullable Marker marker;
    private volatile boolean waitingForTail;
    private volatile boolean tailLooked;
    private volatile boolean closing;
    private volatile boolean caughtUp;
    private volatile @Nullable Throwable failure;
    private volatile @Nullable Thread runner;
    private volatile long progressAt = System.nanoTime();
    private volatile boolean retrying;
    // Health reads it too, but only after the task has stood still for seconds.
    private boolean inCallback;
    private @Nullable Cursor cursor;
    // Stands in for a cursor that was given up.
    private @Nullable Bookmark bookmark;
    private Router.@Nullable Attachment attachment;
    private Continuity untold = Continuity.COMPLETE;

    /** Makes a subscription, with its cursor if that was opened during the call. */
    LiveSubscription(Subscriptions hub, Topics topics, Since since, Subscriber subscriber, @Nullable Cursor cursor) {
        this.hub = hub;
        this.topics = topics;
        this.since = since;
        this.subscriber = subscriber;
        this.ticket = hub.turns().ticketFor(this);
        this.pages = new PageFetcher(hub.pages(), this::askForTurn);
        this.cursor = cursor;
        if (cursor != null) {
            place(cursor.position());
        } else if (since instanceof Marker given) {
            place(given);
        }
    }

    void start() {
        Cursor opened = cursor;
        if (opened != null) {
            hub.tail().reach(opened.view());
        }
        awaitTail(opened != null ? TailWaiters.Need.PASS : TailWaiters.Need.SHARED_LOOK);
    }

    @Override
    public void resume(boolean looked) {
        tailLooked = looked;
        waitingForTail = false;
        askForTurn();
    }

    @Override
    public Topics topics() {
        return topics;
    }

    @Override
    public UnreadRanges ranges() {
        return ranges;
    }

    @Override
    public boolean awaitCaughtUp(Duration timeout) {
        return Deadline.after(Checks.present(timeout, "timeout")).await(caughtUpOrEnded) && caughtUp;
    }

    @Override
    public Marker marker() {
        boolean unused = Interrupts.setAsideDuring(
                () -> Deadline.after(hub.operationTimeout()).await(placed));
        Marker known = marker;
        if (known == null) {
            throw new TopicCacheException("the subscription has not found its starting point");
        }
        return known;
    }

    @Override
    public void close() {
        closing = true;
        wake();
    }

    @Override
    public void wake() {
        if (!hasWork()) {
            progressAt = System.nanoTime();
        }
        askForTurn();
    }

    private void askForTurn() {
        if (wakes.getAndIncrement() == 0) {
            ticket.ask(false);
        }
    }

    private boolean hasWork() {
        return wakes.get() > 0 || waitingForTail || pages.waits();
    }

    long nanosWithoutProgress() {
        return hasWork() ? System.nanoTime() - progressAt : 0;
    }

    boolean isInCallback() {
        return inCallback;
    }

    /** Tells whether its last read failed. */
    boolean isRetrying() {
        return retrying;
    }

    boolean isClosing() {
        return closing;
    }

    boolean isRunning() {
        return runner != null;
    }

    boolean isRunningHere() {
        return Thread.currentThread().equals(runner);
    }

    /** Ends the subscription with an error, unless it is ending anyway. */
    void fail(Throwable cause) {
        if (!closing) {
            failure = cause;
            close();
        }
    }

    /** Runs as a task, and never throws. After the last turn {@code wakes} stays above zero, so that no task follows. */
    void turn() {
        int seen = wakes.get();
        runner = Thread.currentThread();
        boolean more = false;
        Throwable passing = null;
        try {
            more = !closing && !waitingForTail && !pages.waits() && deliver();
        } catch (StoreException e) {
            if (e.retryable()) {
                passing = e;
            } else {
                fail(e);
            }
        } catch (Error e) {
            passing = e;
        } catch (Throwable e) {
            fail(e);
        }
        boolean last = closing;
        while (!tidyUp(last, passing)) {
            Threads.pauseAfterError();
        }
        if (last) {
            end();
            return;
        }
        runner = null;
        if (more || wakes.addAndGet(-seen) > 0) {
            ticket.ask(more);
        }
    }

    /**
     * Lets go of the page, so that a subscription without a thread holds none, and arranges a retry after a failure
     * that may pass. Returns false if it ran out of memory and must be repeated.
     */
    private boolean tidyUp(boolean last, @Nullable Throwable passing) {
        try {
            Cursor at = cursor;
            if (last || passing instanceof Error) {
                // An error may have left the cursor or the routes half changed. Only the place can be trusted.
                bookmark = at == null ? bookmark : at.bookmark();
                cursor = null;
                attachment = null;
                hub.tail().router().detach(this);
            } else if (at != null && !at.pageInHand().isEmpty()) {
                at.dropPage();
            }
            if (last || passing != null || waitingForTail) {
                pages.release();
            } else {
                pages.endTurn();
            }
            if (passing != null && !last) {
                hub.stalls().readFailed(passing);
                retrying = true;
                awaitTail(TailWaiters.Need.LOOK);
            }
            return true;
        } catch (OutOfMemoryError e) {
            return false;
        }
    }

    /** Delivers for a turn, and returns whether there is more. */
    private boolean deliver() {
        long begun = System.nanoTime();
        int delivered = 0;
        Cursor at = attachedCursor();
        for (int step = 0; at != null && !closing; step++) {
            Router.Attachment attached = Objects.requireNonNull(attachment);
            at.dropPageIfOutdated(attached.buffer().view().state());
            LogEntry entry = at.peek();
            if (tellOfGap(at)) {
                continue;
            }
            if (delivered > 0 && progressAt - begun > TURN_NANOS && entry != null && othersWait()) {
                pages.turnRanOutAfter(delivered);
                return true;
            }
            if (entry != null) {
                handOver(entry.message(), at);
                delivered++;
                continue;
            }
            marker = at.position();
            if (!caughtUp && at.readThrough() >= attached.head()) {
                caughtUp = call(() -> subscriber.onCaughtUp(at.position()));
                endIfInterrupted();
                if (caughtUp) {
                    caughtUpOrEnded.countDown();
                }
                continue;
            }
            UnreadRanges.Range range = ranges.firstAfter(at.readThrough());
            if (!attached.buffer().equals(hub.tail().router().buffer())) {
                return true;
            }
            if (range == null) {
                readSucceeded();
                // Room that it waited for is of no use if the message has gone.
                pages.release();
                return false;
            }
            if (step >= STEPS_PER_TURN || (progressAt - begun > TURN_NANOS && othersWait())) {
                return true;
            }
            if (!fetch(at, attached.buffer(), range)) {
                return false;
            }
        }
        return false;
    }

    private boolean othersWait() {
        return hub.turns().anyWaits() || pages.isInTheWay();
    }

    private void handOver(Message message, Cursor at) {
        if (call(() -> subscriber.onMessage(message))) {
            marker = message.marker();
            at.advance();
            hub.meters().delivered.increment();
            endIfInterrupted();
        }
    }

    /** Returns false if the subscription must wait, for room or for the tail. */
    private boolean fetch(Cursor at, TailBuffer buffer, UnreadRanges.Range range) {
        LogView view = buffer.view();
        at.adopt(view, buffer.places(view));
        at.skipTo(range.after());
        boolean fetched = pages.fetch(at, buffer, range.through());
        readSucceeded();
        progressAt = System.nanoTime();
        if (at.takeRestarted()) {
            // The store showed another history before the tail saw it.
            attachment = null;
            awaitTail(TailWaiters.Need.LOOK);
            return false;
        }
        return fetched;
    }

    private void readSucceeded() {
        if (retrying) {
            retrying = false;
        }
    }

    /** Returns the cursor once it and the ranges refer to the present buffer, or null if that must wait. */
    private @Nullable Cursor attachedCursor() {
        Router router = hub.tail().router();
        if (cursor != null && attachment != null && attachment.buffer().equals(router.buffer())) {
            return cursor;
        }
        Router.Attachment attached = router.attach(this);
        if (attached == null) {
            awaitTail(TailWaiters.Need.LOOK);
            return null;
        }
        LogView view = attached.buffer().view();
        SinceResolver.Log places = attached.buffer().places(view);
        if (cursor == null && bookmark != null) {
            cursor = hub.cursors().resume(topics, bookmark, view);
        } else if (cursor == null) {
            SinceResolver.Start start = hub.cursors().resolver().resolve(since, places);
            if (start.promise() == SinceResolver.Promise.UNCERTAIN && !tailLooked) {
                // It may have been committed on another node a moment ago.
                awaitTail(TailWaiters.Need.LOOK);
                return null;
            }
            cursor = hub.cursors().open(topics, start, view);
        } else {
            cursor.adopt(view, places);
            boolean unused = cursor.takeRestarted();
        }
        attachment = attached;
        if (marker == null) {
            place(cursor.position());
        }
        return cursor;
    }

    private void place(Marker start) {
        marker = start;
        placed.countDown();
    }

    /** Returns whether there was a gap to tell of. It is kept here until the callback begins, so an error loses none. */
    private boolean tellOfGap(Cursor at) {
        if (untold == Continuity.COMPLETE) {
            untold = at.takeContinuity();
        }
        if (untold == Continuity.COMPLETE) {
            return false;
        }
        Gap gap = new Gap(untold, Objects.requireNonNull(marker));
        boolean unused = call(() -> subscriber.onGap(gap));
        untold = Continuity.COMPLETE;
        endIfInterrupted();
        return true;
    }

    private void awaitTail(TailWaiters.Need need) {
        waitingForTail = true;
        hub.tail().await(this, need);
    }

    /** Runs a callback, and returns whether it returned. If it throws, the subscription ends. */
    private boolean call(Callback callback) {
        inCallback = true;
        try {
            callback.run();
            return true;
        } catch (Throwable e) {
            failure = e;
            closing = true;
            return false;
        } finally {
            inCallback = false;
            progressAt = System.nanoTime();
        }
    }

    private void endIfInterrupted() {
        if (Thread.interrupted()) {
            fail(new TopicCacheException("a callback left its thread's interrupt flag set"));
        }
    }

    private void end() {
        retrying = false;
        inCallback = true;
        Throwable cause = failure;
        if (cause != null) {
            callLast(cause);
        }
        callLast(null);
        placed.countDown();
        caughtUpOrEnded.countDown();
        hub.ended(this);
        runner = null;
    }

    /** Calls {@code onError} with a cause, or else {@code onClosed}. Neither may keep the subscription from ending. */
    private void callLast(@Nullable Throwable cause) {
        boolean unused = Thread.interrupted();
        try {
            try {
                if (cause != null) {
                    subscriber.onError(cause);
                } else {
                    subscriber.onClosed();
                }
            } catch (Throwable e) {
                hub.lastCallbackFailed(e);
            }
        } catch (OutOfMemoryError e) {
            // Not even the warning's text could be made.
        }
        unused = Thread.interrupted();
    }

    private interface Callback {
        void run() throws Exception;
    }
}
