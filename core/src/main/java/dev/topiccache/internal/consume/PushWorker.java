package dev.topiccache.internal.consume;

import dev.topiccache.DurableConsumer;
import dev.topiccache.Gap;
import dev.topiccache.Health;
import dev.topiccache.internal.run.BackgroundLoop;
import dev.topiccache.internal.run.Backoff;
import dev.topiccache.internal.run.Deadline;
import dev.topiccache.internal.run.ElasticPool;
import dev.topiccache.internal.run.FailureText;
import dev.topiccache.internal.run.WarningLog;
import dev.topiccache.internal.text.Checks;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import org.jspecify.annotations.Nullable;

/**
 * A managed handler. One loop fetches as many messages as it has free slots, and settles and extends them in batches;
 * the handlers run on a pool. Nothing is fetched ahead, so a crash costs an attempt only to messages that were begun.
 *
 * <p>The loop runs none of the host's code. A pass can fail anywhere, as when the heap runs out, so whatever it has
 * taken on stays in a field until it is done, and the next pass goes on with it.
 */
final class PushWorker implements DurableConsumer.Worker {
    private static final Duration LAST_SETTLING = Duration.ofSeconds(1);
    private static final int SHARED_PAGES = 8;

    private final ConsumerHandle handle;
    private final int concurrency;
    private final DurableConsumer.Handler handler;
    private final Set<PushWorker> nodeWorkers;
    private final BackgroundLoop loop;
    private final Runnable wake;
    private final ElasticPool pool;
    private final GapReports gaps;
    private final Map<LeasedDelivery, HandlerCall> runs = new ConcurrentHashMap<>();
    private final CountDownLatch drained = new CountDownLatch(1);
    private final WarningLog warning = new WarningLog(DurableConsumer.class);
    private List<LeasedDelivery> fetched = List.of();
    private int started;
    private @Nullable Deadline fullUntil;
    private @Nullable Gap unreported;
    private volatile long heldBytes;
    private volatile boolean closing;
    private volatile boolean graceOver;

    PushWorker(ConsumerHandle handle, int concurrency, DurableConsumer.Handler handler, Set<PushWorker> nodeWorkers) {
        this.handle = handle;
        this.concurrency = concurrency;
        this.handler = handler;
        this.nodeWorkers = nodeWorkers;
        this.loop = new BackgroundLoop("consumer " + handle.name(), this::pass);
        this.wake = loop::wake;
        this.gaps = new GapReports(handle, wake);
        this.pool = new ElasticPool("handlers", Math.min(2, concurrency), concurrency);
    }

    void start() {
        handle.waiters.add(handle.fetcher, wake);
        loop.start();
    }

    boolean isOf(ConsumerHandle other) {
        return handle.equals(other);
    }

    Health.Job status() {
        return loop.status();
    }

    private Duration pass() {
        settleAndExtend();
        startFetched();
        Duration pause = handle.context.options().pollingInterval;
        Duration headStart = gaps.headStartLeft();
        if (closing) {
            if (runs.isEmpty()) {
                finish();
            }
        } else if (!headStart.isZero()) {
            pause = headStart;
        } else if (runs.size() < concurrency && hasRoomForPage()) {
            ConsumerFetcher.Round round = handle.round(concurrency - runs.size(), false);
            fetched = round.deliveries();
            unreported = round.gap();
            startFetched();
            pause = round.pause();
            fullUntil = null;
        } else {
            warnIfFullForLong();
        }
        for (LeasedDelivery lease : runs.keySet()) {
            pause = Collections.min(List.of(pause, lease.options.ackWait().dividedBy(6)));
        }
        return pause;
    }

    private void warnIfFullForLong() {
        Duration limit = handle.context.options().stallLimit();
        if (fullUntil == null) {
            fullUntil = Deadline.after(limit);
        } else if (fullUntil.passed()) {
            fullUntil = Deadline.after(limit.multipliedBy(10));
            warning.log("A worker of consumer \"" + handle.name() + "\" has taken no message for more than "
                    + limit.toSeconds() + " s, as its " + runs.size() + " handlers have not returned");
        }
    }

    /** The node's workers share a few pages. Each may always fill one, so that a stuck worker cannot stop another. */
    private boolean hasRoomForPage() {
        long page = handle.context.options().page.bytes();
        return heldBytes < page
                || nodeWorkers.stream().mapToLong(worker -> worker.heldBytes).sum()
                        < handle.context.options().withinHeap(SHARED_PAGES * page);
    }

    private void startFetched() {
        for (; started < fetched.size(); started++) {
            pool.execute(runs.computeIfAbsent(fetched.get(started), HandlerCall::new));
        }
        fetched = List.of();
        started = 0;
        long bytes = 0;
        for (LeasedDelivery lease : runs.keySet()) {
            bytes += lease.length();
        }
        heldBytes = bytes;
        if (unreported != null) {
            gaps.add(unreported);
            unreported = null;
        }
    }

    private void settleAndExtend() {
        long now = handle.context.store().now();
        List<LeasedDelivery.Action> actions = new ArrayList<>();
        List<LeasedDelivery> over = new ArrayList<>();
        long letterBytes = 0;
        for (HandlerCall run : runs.values()) {
            LeasedDelivery lease = run.lease;
            LeasedDelivery.Action outcome = run.done || graceOver ? run.outcome() : null;
            // Storing a letter copies its payload, so a pass takes one page of them and leaves the rest to the next.
            if (outcome != null && outcome.deadLetterReason() != null) {
                outcome = letterBytes < handle.context.options().page.bytes() ? outcome : null;
                letterBytes += lease.length();
                loop.wake();
            }
            if (outcome != null) {
                actions.add(outcome);
                over.add(lease);
            } else if (lease.needsExtending(now)) {
                actions.add(lease.extending(lease.options.ackWait()));
            }
        }
        LeasedDelivery.apply(actions);
        over.forEach(runs::remove);
    }

    @Override
    public void close() {
        close(handle.context.options().closeTimeout);
    }

    @Override
    public void close(Duration grace) {
        closeAll(List.of(this), Deadline.after(Checks.notNegative(grace, "grace")));
    }

    /** Stops all of them fetching at once, so that they share one grace. */
    static void closeAll(List<PushWorker> workers, Deadline grace) {
        for (PushWorker worker : workers) {
            worker.closing = true;
            worker.loop.wake();
        }
        // A handler that closes its own worker cannot wait for itself. The loop ends once it has returned.
        List<PushWorker> others =
                workers.stream().filter(worker -> !worker.isRunningHere()).toList();
        for (PushWorker worker : others) {
            if (!grace.await(worker.drained)) {
                worker.graceOver = true;
                worker.loop.wake();
            }
        }
        Deadline last = Deadline.after(LAST_SETTLING);
        for (PushWorker worker : others) {
            boolean unused = last.await(worker.drained);
            worker.finish();
            worker.loop.join(last);
        }
        others.forEach(worker -> worker.gaps.finish(grace));
    }

    private boolean isRunningHere() {
        return runs.values().stream().anyMatch(run -> Thread.currentThread().equals(run.thread));
    }

    /** Ends the loop and interrupts the handlers that still run. A later close has nothing to wait for. */
    void finish() {
        loop.stop();
        drained.countDown();
        handle.waiters.remove(wake);
        pool.close(Deadline.after(Duration.ZERO));
        nodeWorkers.remove(this);
    }

    private final class HandlerCall implements Runnable {
        final LeasedDelivery lease;
        volatile @Nullable Thread thread;
        volatile boolean done;
        private boolean returned;
        private @Nullable String error;

        HandlerCall(LeasedDelivery lease) {
            this.lease = lease;
        }

        /** Returns how to settle it. One that has not ended, or was never handled, is released. */
        LeasedDelivery.Action outcome() {
            if (done && error != null) {
                Backoff backoff = new Backoff(lease.options.firstBackoff(), lease.options.maxBackoff());
                return lease.retrying(backoff.after(lease.attempt()), error);
            }
            return done && returned ? lease.acking() : lease.releasing(Duration.ZERO);
        }

        @Override
        public void run() {
            thread = Thread.currentThread();
            try {
                if (!graceOver && !lease.isEnded()) {
                    handler.handle(lease);
                    returned = true;
                }
            } catch (Throwable e) {
                // This text stands if there is no memory for a better one.
                error = "its handler failed";
                error = FailureText.forOperator(e);
                warning.log(
                        "The handler of consumer \"" + lease.consumer + "\" failed on message "
                                + lease.message().id(),
                        e);
            } finally {
                thread = null;
                done = true;
                loop.wake();
            }
        }
    }
}
