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
import java.util.Optional;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * One subscription. It has no thread and no queue of messages, only a {@link Cursor}. The {@link Router} notes in its
 * {@link UnreadRanges} where the log has messages for it, and wakes it. It then runs for one <em>turn</em>, as a task
 * of the {@link SubscriptionExecutor}: it moves the cursor over those ranges, and calls the subscriber.
 *
 * <p>Pages come from the {@link TailBuffer} if that reaches back far enough, and from the store if not. There is no
 * switch from catching up to being live, and so no point at which a message could be lost or repeated.
 *
 * <p>Concurrency: any thread may wake it. Each wake-up increments {@code unseenWakes}, and only the one that raises it
 * from zero asks for a turn. A turn subtracts the count that it saw at its start, and asks for another turn if any is
 * left. So turns never overlap, no wake-up is lost, and each turn sees what the one before wrote. The fields that are
 * neither final nor volatile are used only within turns.
 */
final class LiveSubscription implements Subscription, Router.Recipient, TailWaiters.Waiter {
    private static final int MAX_STEPS_PER_TURN = 512;
    // While others wait, a turn ends with the first callback that returns after this time.
    private static final long TURN_NANOS = TimeUnit.MILLISECONDS.toNanos(100);

    /** Opens once {@code onClosed} has returned and the node has forgotten this subscription. */
    final CountDownLatch ended = new CountDownLatch(1);

    private final Subscriptions subscriptions;
    private final Since since;
    private final Subscriber subscriber;
    private final SubscriptionExecutor.Ticket ticket;
    private final PageFetcher pages;
    private final UnreadRanges ranges = new UnreadRanges();
    private final TopicChanges changes = new TopicChanges();
    private final AtomicInteger unseenWakes = new AtomicInteger();
    private final CountDownLatch startFound = new CountDownLatch(1);
    private final CountDownLatch caughtUpOrEnded = new CountDownLatch(1);
    // It changes only while the router does not know this subscription.
    private volatile Topics topics;
    // Where a host would resume: after the last message whose callback returned.
    private volatile @Nullable Marker marker;
    private volatile boolean waitingForTail;
    // Whether the tail polled the store during the last wait for it.
    private volatile boolean tailPolled;
    private volatile boolean closing;
    private volatile boolean caughtUp;
    private volatile @Nullable Throwable failure;
    private volatile @Nullable Thread runningOn;
    private volatile long progressAt = System.nanoTime();
    private volatile boolean retrying;
    // Health also reads this from another thread, but only once it has not changed for seconds.
    private boolean inCallback;
    private @Nullable Cursor cursor;
    // Where to open a new cursor, after an Error made the old one untrustworthy.
    private @Nullable Bookmark bookmark;
    private Router.@Nullable Attachment attachment;
    // The head at which onCaughtUp is due. It stays when a subscription attaches again for new topics or demand.
    private long caughtUpAt;
    private boolean keepsCatchUpPoint;
    // The last change of topics for which it has waited for the tail, and the log as of the last one that it applied.
    private TopicChanges.@Nullable Change awaitedChange;
    private @Nullable LogView changedAt;
    private Continuity unreportedGap = Continuity.COMPLETE;

    /** Makes a subscription. The cursor is null if the start is a marker or an id, which the first turn resolves. */
    LiveSubscription(
            Subscriptions subscriptions, Topics topics, Since since, Subscriber subscriber, @Nullable Cursor cursor) {
        this.subscriptions = subscriptions;
        this.topics = topics;
        this.since = since;
        this.subscriber = subscriber;
        this.ticket = subscriptions.turns().ticketFor(this);
        this.pages = new PageFetcher(subscriptions.pages(), this::askForTurn);
        this.cursor = cursor;
        if (cursor != null) {
            setStart(cursor.position());
        } else if (since instanceof Marker given) {
            setStart(given);
        }
    }

    /**
     * Asks for the first turn, once the buffer has reached the head as of the call of {@code subscribe}. If that call
     * read the head from the store, the tail need only catch up with it. Otherwise the tail must poll, unless
     * {@link TailWaiters} waives that.
     */
    void start() {
        Cursor opened = cursor;
        if (opened != null) {
            subscriptions.tail().catchUpWith(opened.view());
        }
        awaitTail(opened != null ? TailWaiters.Until.NEXT_PASS : TailWaiters.Until.POLL_FOR_RESUME);
    }

    @Override
    public void waitEnded(boolean polled) {
        tailPolled = polled;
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
                () -> Deadline.after(subscriptions.operationTimeout()).await(startFound));
        Marker known = marker;
        if (known == null) {
            throw new TopicCacheException("the subscription has not found its starting point");
        }
        return known;
    }

    @Override
    public Marker update(Topics next) {
        Checks.present(next, "topics");
        try {
            return (closing ? subscriptions.view() : changes.add(next, subscriptions::view)).headMarker();
        } finally {
            wake();
        }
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
        if (unseenWakes.getAndIncrement() == 0) {
            ticket.ask(false);
        }
    }

    private boolean hasWork() {
        return unseenWakes.get() > 0 || waitingForTail || pages.waits();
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
        return runningOn != null;
    }

    boolean isRunningHere() {
        return Thread.currentThread().equals(runningOn);
    }

    /** Ends the subscription with an error, unless it is ending anyway. */
    void fail(Throwable cause) {
        if (!closing) {
            failure = cause;
            close();
        }
    }

    /**
     * Runs one turn, and never throws. A failed read is tried again after the tail's next poll, if it is retryable or
     * an Error. Any other failure ends the subscription. The last turn leaves {@code unseenWakes} above zero, so that
     * no wake-up can ask for another.
     */
    void turn() {
        int seen = unseenWakes.get();
        runningOn = Thread.currentThread();
        boolean more = false;
        Throwable retryable = null;
        try {
            more = !closing && !waitingForTail && !pages.waits() && deliver();
        } catch (StoreException e) {
            if (e.retryable()) {
                retryable = e;
            } else {
                fail(e);
            }
        } catch (Error e) {
            retryable = e;
        } catch (Throwable e) {
            fail(e);
        }
        boolean last = closing;
        while (!cleanUpAfterTurn(last, retryable)) {
            Threads.pauseAfterError();
        }
        if (last) {
            end();
            return;
        }
        runningOn = null;
        if (more || unseenWakes.addAndGet(-seen) > 0) {
            ticket.ask(more);
        }
    }

    /**
     * Gives up the page, so that a subscription holds no messages between turns, and arranges the retry after a failed
     * read. Returns false if it ran out of memory and must be called again.
     */
    private boolean cleanUpAfterTurn(boolean last, @Nullable Throwable retryable) {
        try {
            Cursor at = cursor;
            if (last || retryable instanceof Error) {
                // An Error may have left the cursor or the router half changed, so both are set up anew from a
                // bookmark.
                bookmark = at == null ? bookmark : at.bookmark();
                cursor = null;
                attachment = null;
                subscriptions.tail().router().detach(this);
            } else if (at != null && !at.pageInHand().isEmpty()) {
                at.dropPage();
            }
            if (last || retryable != null || waitingForTail) {
                pages.release();
            } else {
                pages.endTurn();
            }
            if (retryable != null && !last) {
                subscriptions.stalls().readFailed(retryable);
                retrying = true;
                awaitTail(TailWaiters.Until.POLL);
            }
            return true;
        } catch (OutOfMemoryError e) {
            return false;
        }
    }

    /**
     * Calls the subscriber until there is nothing to deliver, it must wait, or the turn is used up. Returns true if it
     * wants another turn at once.
     */
    private boolean deliver() {
        long begun = System.nanoTime();
        int delivered = 0;
        Cursor at = attachedCursor();
        if (subscriber instanceof Paced paced && paced.demand() > 0) {
            pages.turnRanOutAfter((int) Math.min(paced.demand(), MAX_STEPS_PER_TURN));
        }
        for (int step = 0; at != null && !closing; step++) {
            if (subscriber instanceof Paced paced && paced.demand() == 0) {
                awaitDemand(at, step == 0);
                return false;
            }
            Router.Attachment attached = Objects.requireNonNull(attachment);
            at.dropPageIfOutdated(attached.buffer().view().state());
            LogEntry entry = at.peek();
            if (reportGap(at)) {
                continue;
            }
            if (delivered > 0 && progressAt - begun > TURN_NANOS && entry != null && othersWait()) {
                pages.turnRanOutAfter(delivered);
                return true;
            }
            if (entry != null) {
                deliverOne(entry.message(), at);
                delivered++;
                continue;
            }
            marker = at.position();
            // The attachment's head is at least the head as of the call of subscribe, unless TailWaiters waived the
            // poll. Then onCaughtUp can come before other nodes' last commits.
            if (!caughtUp && at.readThrough() >= caughtUpAt) {
                Optional<LogView> later = at.takeLaterEnd();
                if (later.isPresent()) {
                    // Attaching again moves the point at which it has caught up.
                    attachment = null;
                    awaitTailAt(later.get());
                    return false;
                }
                caughtUp = call(() -> subscriber.onCaughtUp(at.position()));
                endIfInterrupted();
                if (caughtUp) {
                    caughtUpOrEnded.countDown();
                }
                continue;
            }
            long routed = subscriptions.tail().router().routedHead();
            UnreadRanges.Range range = ranges.firstAfter(at.readThrough());
            // If the buffer was replaced, the ranges are void. The next turn attaches again.
            if (!attached.buffer().equals(subscriptions.tail().router().buffer())) {
                return true;
            }
            boolean announced = changes.isAnnounced();
            TopicChanges.Change change = changes.first();
            if (announced && change == null) {
                return false;
            }
            if (change != null) {
                LogView view = attached.buffer().view();
                if (!change.equals(awaitedChange)
                        && (routed < change.view().head() || !view.continues(change.view()))) {
                    awaitedChange = change;
                    awaitTailAt(change.view());
                    return false;
                }
                // That is the change's head, unless a restore has lost it since.
                long from = view.sharedThrough(change.view());
                if (range == null || Math.max(range.after(), at.readThrough()) >= from) {
                    apply(change, at, attached.buffer(), from);
                    return true;
                }
                range = new UnreadRanges.Range(range.after(), Math.min(range.through(), from));
            }
            if (range == null) {
                readSucceeded();
                // It may have waited for memory for a message that has been removed since.
                pages.release();
                return false;
            }
            if (step >= MAX_STEPS_PER_TURN || (progressAt - begun > TURN_NANOS && othersWait())) {
                return true;
            }
            if (!fetch(at, attached.buffer(), range)) {
                return false;
            }
        }
        return false;
    }

    /**
     * Gives up what it holds until the subscriber wakes it. If it was woken for nothing, it also leaves the router, so
     * that further messages cost nothing for it. Otherwise it lets the next message wake it.
     */
    private void awaitDemand(Cursor at, boolean wokenForNothing) {
        readSucceeded();
        pages.release();
        if (wokenForNothing) {
            attachment = null;
            keepsCatchUpPoint = true;
            subscriptions.tail().router().detach(this);
        } else {
            UnreadRanges.Range unused = ranges.firstAfter(at.position().sequence());
        }
    }

    /**
     * Switches to other topics, once the old ones have nothing left up to a sequence. The next turn opens a cursor for
     * them there. If an Error cuts this short, it is done again.
     */
    private void apply(TopicChanges.Change change, Cursor at, TailBuffer buffer, long from) {
        LogView view = buffer.view();
        at.adopt(view, buffer.startLookup(view));
        if (!at.takeRestarted()) {
            at.skipTo(from);
            Bookmark place = at.bookmark();
            subscriptions.tail().router().detach(this);
            // Removals have been checked only for the old topics. Those that can concern the new ones came later.
            long checked =
                    Math.min(place.checkedRemovals(), change.view().state().removals());
            bookmark = place.with(view.continues(change.view()) ? checked : 0, place.untold());
            cursor = null;
            topics = change.topics();
            changedAt = change.view();
            awaitedChange = null;
            keepsCatchUpPoint = true;
            changes.removeFirst();
        }
        attachment = null;
    }

    private boolean othersWait() {
        return subscriptions.turns().anyWaits() || pages.holdsWhatOthersWaitFor();
    }

    private void deliverOne(Message message, Cursor at) {
        if (call(() -> subscriber.onMessage(message))) {
            marker = message.marker();
            at.advance();
            subscriptions.meters().delivered.increment();
            endIfInterrupted();
        }
    }

    /** Reads the next page of a range. Returns false if it must wait, for memory or for the tail. */
    private boolean fetch(Cursor at, TailBuffer buffer, UnreadRanges.Range range) {
        LogView view = buffer.view();
        at.adopt(view, buffer.startLookup(view));
        // The router saw nothing for this subscription before the range.
        at.skipTo(range.after());
        boolean fetched = pages.fetch(at, buffer, range.through());
        readSucceeded();
        progressAt = System.nanoTime();
        if (at.takeRestarted()) {
            // The store has lost commits or was replaced, and the tail has not noticed yet. The buffer and the ranges
            // are about the old history, so wait for the tail and attach again.
            attachment = null;
            awaitTail(TailWaiters.Until.POLL);
            return false;
        }
        return fetched;
    }

    private void readSucceeded() {
        if (retrying) {
            retrying = false;
        }
    }

    /**
     * Returns the cursor, ready to read from the tail's present buffer. In the first turn, and whenever the buffer has
     * been replaced, this registers with the router and opens or checks the cursor. Returns null if it must wait for
     * the tail first.
     */
    private @Nullable Cursor attachedCursor() {
        Router router = subscriptions.tail().router();
        if (cursor != null && attachment != null && attachment.buffer().equals(router.buffer())) {
            return cursor;
        }
        Router.Attachment attached = router.attach(this);
        if (attached == null) {
            awaitTail(TailWaiters.Until.POLL);
            return null;
        }
        LogView view = attached.buffer().view();
        SinceResolver.Log startLookup = attached.buffer().startLookup(view);
        if (cursor == null && bookmark != null) {
            cursor = subscriptions.cursors().resume(topics, bookmark, view);
        } else if (cursor == null) {
            SinceResolver.Start start = subscriptions.cursors().resolver().resolve(since, startLookup);
            if (start.promise() == SinceResolver.Promise.UNCERTAIN && !tailPolled) {
                // The buffer does not know the marker or id. Another node may have committed it a moment ago, so poll
                // once before telling the subscriber that its start is uncertain.
                awaitTail(TailWaiters.Until.POLL);
                return null;
            }
            cursor = subscriptions.cursors().open(topics, start, view);
        } else {
            cursor.adopt(view, startLookup);
            boolean unused = cursor.takeRestarted();
        }
        if (changedAt != null) {
            // A cursor that a restore has set back must not read the present topics from before they applied.
            cursor.skipTo(view.sharedThrough(changedAt));
        }
        attachment = attached;
        caughtUpAt = keepsCatchUpPoint ? Math.min(caughtUpAt, attached.head()) : attached.head();
        keepsCatchUpPoint = false;
        if (marker == null) {
            setStart(cursor.position());
        }
        return cursor;
    }

    private void setStart(Marker start) {
        marker = start;
        startFound.countDown();
    }

    /**
     * Calls {@code onGap} if the cursor has found a gap, and returns whether it did. The gap stays in a field until the
     * callback has run, so that an Error on the way there does not lose it.
     */
    private boolean reportGap(Cursor at) {
        if (unreportedGap == Continuity.COMPLETE) {
            unreportedGap = at.takeContinuity();
        }
        if (unreportedGap == Continuity.COMPLETE) {
            return false;
        }
        Gap gap = new Gap(unreportedGap, Objects.requireNonNull(marker));
        boolean unused = call(() -> subscriber.onGap(gap));
        unreportedGap = Continuity.COMPLETE;
        endIfInterrupted();
        return true;
    }

    /** Waits until the buffer has reached a view that was read from the store. */
    private void awaitTailAt(LogView view) {
        subscriptions.tail().catchUpWith(view);
        awaitTail(TailWaiters.Until.NEXT_PASS);
    }

    private void awaitTail(TailWaiters.Until until) {
        waitingForTail = true;
        subscriptions.tail().await(this, until);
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
            callFinalCallback(cause);
        }
        callFinalCallback(null);
        startFound.countDown();
        caughtUpOrEnded.countDown();
        subscriptions.ended(this);
        runningOn = null;
    }

    /** Calls {@code onError} with a cause, or else {@code onClosed}. Neither may keep the subscription from ending. */
    private void callFinalCallback(@Nullable Throwable cause) {
        boolean unused = Thread.interrupted();
        try {
            try {
                if (cause != null) {
                    subscriber.onError(cause);
                } else {
                    subscriber.onClosed();
                }
            } catch (Throwable e) {
                subscriptions.lastCallbackFailed(e);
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
