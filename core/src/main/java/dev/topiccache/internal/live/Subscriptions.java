package dev.topiccache.internal.live;

import dev.topiccache.Health;
import dev.topiccache.Marker;
import dev.topiccache.Since;
import dev.topiccache.Subscriber;
import dev.topiccache.Subscription;
import dev.topiccache.Topics;
import dev.topiccache.internal.read.Cursor;
import dev.topiccache.internal.read.CursorFactory;
import dev.topiccache.internal.run.Deadline;
import dev.topiccache.internal.run.Meters;
import dev.topiccache.internal.run.NodeOptions;
import dev.topiccache.internal.run.Retrier;
import dev.topiccache.internal.run.WarningLog;
import dev.topiccache.internal.text.Checks;
import java.time.Duration;
import java.time.Instant;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** This node's subscriptions, and the threads that they share. */
public final class Subscriptions {
    private final CursorFactory cursors;
    private final Tail tail;
    private final Retrier retrier;
    private final NodeOptions options;
    private final Meters meters;
    private final SubscriptionExecutor turns;
    private final PageFetcher.Budgets pages;
    private final StallDetector stalls;
    private final Set<LiveSubscription> open = ConcurrentHashMap.newKeySet();
    private final WarningLog warning = new WarningLog(Subscriptions.class);
    private volatile boolean stopped;

    public Subscriptions(CursorFactory cursors, Tail tail, Retrier retrier, NodeOptions options, Meters meters) {
        this.cursors = cursors;
        this.tail = tail;
        this.retrier = retrier;
        this.options = options;
        this.meters = meters;
        this.turns = new SubscriptionExecutor(options);
        this.pages =
                PageFetcher.Budgets.forHeap(cursors.log(), Runtime.getRuntime().maxMemory(), options.maxPayloadBytes);
        this.stalls = new StallDetector(open, options.stallLimit());
        tail.onPass(stalls::logIfDue);
        tail.onRefusal(refusal -> open.forEach(subscription -> subscription.fail(refusal)));
    }

    public Subscription subscribe(Topics topics, Since since, Subscriber subscriber) {
        Checks.present(topics, "topics");
        Checks.present(since, "since");
        Checks.present(subscriber, "subscriber");
        retrier.checkOpen();
        Cursor cursor = since.accept(IsFixedPosition.VISITOR) ? null : retrier.call(() -> cursors.open(topics, since));
        LiveSubscription subscription = new LiveSubscription(this, topics, since, subscriber, cursor);
        try {
            tail.retain();
            open.add(subscription);
            subscription.start();
        } catch (RuntimeException | Error e) {
            ended(subscription);
            throw e;
        }
        if (stopped) {
            subscription.close();
        }
        return subscription;
    }

    public int count() {
        return open.size();
    }

    public Health.Queue queue() {
        return turns.status();
    }

    public StallDetector stalls() {
        return stalls;
    }

    /** Ends every subscription, and those that begin later, without waiting. */
    public void stop() {
        stopped = true;
        open.forEach(LiveSubscription::close);
    }

    /** Gives the last callbacks until the deadline, except those that could only follow the caller's own. */
    public void awaitEnded(Deadline deadline) {
        // The host's executor may have no other thread than the caller's for those that have not begun.
        boolean onlyRunning = turns.areOnHostsExecutor() && open.stream().anyMatch(LiveSubscription::isRunningHere);
        boolean unused = deadline.await(
                () -> open.stream().allMatch(other -> other.isRunningHere() || (onlyRunning && !other.isRunning())));
    }

    /** Interrupts the callbacks that still run at the deadline. */
    public void close(Deadline deadline) {
        stop();
        awaitEnded(deadline);
        turns.close(deadline);
    }

    /** Logs the failure of a callback that has nobody left to report to. */
    void lastCallbackFailed(Throwable failure) {
        warning.log("A subscriber's onError or onClosed failed", failure);
    }

    void ended(LiveSubscription subscription) {
        open.remove(subscription);
        tail.release(subscription);
    }

    CursorFactory cursors() {
        return cursors;
    }

    Tail tail() {
        return tail;
    }

    SubscriptionExecutor turns() {
        return turns;
    }

    PageFetcher.Budgets pages() {
        return pages;
    }

    Meters meters() {
        return meters;
    }

    Duration operationTimeout() {
        return options.operationTimeout;
    }

    /**
     * Tells whether a form means the same whenever it is resolved. Those are resolved later, from the buffer. The
     * others depend on the moment of the call, so the call asks the store.
     */
    private enum IsFixedPosition implements Since.Visitor<Boolean> {
        VISITOR;

        @Override
        public Boolean all() {
            return false;
        }

        @Override
        public Boolean now() {
            return false;
        }

        @Override
        public Boolean lastPerTopic() {
            return false;
        }

        @Override
        public Boolean time(Instant time) {
            return false;
        }

        @Override
        public Boolean ago(Duration duration) {
            return false;
        }

        @Override
        public Boolean marker(Marker marker) {
            return true;
        }

        @Override
        public Boolean id(String id) {
            return true;
        }

        @Override
        public Boolean overlapping(String id) {
            return true;
        }
    }
}
