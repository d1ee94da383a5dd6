package dev.topiccache.internal.consume;

import dev.topiccache.Delivery;
import dev.topiccache.DurableConsumer;
import dev.topiccache.Gap;
import dev.topiccache.TopicCacheException;
import dev.topiccache.internal.run.Deadline;
import dev.topiccache.internal.run.Interrupts;
import dev.topiccache.internal.run.SharedLoops;
import dev.topiccache.internal.run.WarningLog;
import dev.topiccache.internal.text.Checks;
import dev.topiccache.spi.Micros;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A host's handle on one consumer. */
final class ConsumerHandle implements DurableConsumer {
    private static final int MAX_FETCH = 10_000;

    final ConsumerContext context;
    final FetchWaiters waiters;
    final ConsumerFetcher fetcher;
    private final String name;
    private final Workers workers;
    private final OldestAge oldestAge;
    private final WarningLog warning = new WarningLog(DurableConsumer.class);
    private volatile @Nullable Consumer<Gap> gapListener;
    private volatile @Nullable BiConsumer<Delivery, Throwable> failureListener;
    private volatile boolean closed;
    private volatile boolean fetching;

    ConsumerHandle(ConsumerContext context, String name, FetchWaiters waiters, Workers workers, OldestAge oldestAge) {
        this.context = context;
        this.name = name;
        this.waiters = waiters;
        this.workers = workers;
        this.oldestAge = oldestAge;
        this.fetcher = new ConsumerFetcher(context, name, waiters);
    }

    @Override
    public String name() {
        return name;
    }

    @Override
    public List<Delivery> fetch(int max, Duration wait) {
        Checks.between(max, 1, MAX_FETCH, "max");
        Deadline deadline = Deadline.after(Checks.notNegative(wait, "wait"));
        checkOpen();
        if (!fetching) {
            setFetching(true);
        }
        // A fetch returns empty only after a round that found nothing to do. Rounds that lose to another node, or only
        // drop lost items, are repeated even after the wait is over, up to this deadline.
        Deadline latest = Deadline.after(wait.plus(context.options().operationTimeout));
        Semaphore signal = new Semaphore(0);
        Runnable wake = signal::release;
        waiters.add(fetcher, wake);
        try {
            while (!closed && !context.retrier().isClosed()) {
                signal.drainPermits();
                boolean last = deadline.passed();
                ConsumerFetcher.Round round = context.retrier().call(() -> round(max, last, List.of()));
                Gap gap = round.gap();
                if (gap != null) {
                    report(gap);
                }
                boolean idle = !round.pause().isZero();
                if (!round.deliveries().isEmpty() || (last && idle) || latest.passed()) {
                    Interrupts.setAsideDuring(this::markUsed);
                    return List.copyOf(round.deliveries());
                }
                if (idle) {
                    workers.watch.follow(name);
                }
                boolean unused = signal.tryAcquire(
                        Math.min(pauseAfter(round).toNanos(), deadline.nanosLeft()), TimeUnit.NANOSECONDS);
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        } catch (TopicCacheException e) {
            // Closing and interrupting end a fetch in the same way whether it was waiting or reading.
            if (!context.retrier().isClosed() && !Thread.currentThread().isInterrupted()) {
                throw e;
            }
        } finally {
            waiters.remove(name, wake);
        }
        return List.of();
    }

    private boolean markUsed() {
        context.uses().used(name);
        return true;
    }

    private synchronized void setFetching(boolean value) {
        if (fetching != value && !(value && closed)) {
            oldestAge.countHandle(name, value ? 1 : -1);
            fetching = value;
        }
    }

    /** Makes one attempt. The caller must {@link #report} its gap. */
    ConsumerFetcher.Round round(int max, boolean last, List<LeasedDelivery> handled) {
        return fetcher.round(max, last, gapListener != null, handled);
    }

    /** Returns how long to wait for a wake-up. Whatever is a polling interval or more away is left to the watch. */
    Duration pauseAfter(ConsumerFetcher.Round round) {
        return Micros.of(round.pause()) < Micros.of(context.options().pollingInterval)
                ? round.pause()
                : SharedLoops.UNTIL_WOKEN;
    }

    /** Logs a managed handler's failure, and runs the host's listener on this thread. */
    void reportFailure(Delivery delivery, Throwable failure) {
        warning.log(
                "The handler of consumer \"" + name + "\" failed on message "
                        + delivery.message().id(),
                failure);
        BiConsumer<Delivery, Throwable> listener = failureListener;
        try {
            if (listener != null) {
                listener.accept(delivery, failure);
            }
        } catch (Throwable e) {
            warning.log("The failure listener of consumer \"" + name + "\" failed", e);
        }
    }

    /** Runs the host's listener on this thread, or logs the gap if there is none. */
    void report(Gap gap) {
        Consumer<Gap> listener = gapListener;
        if (listener == null) {
            logGap(gap);
            return;
        }
        try {
            listener.accept(gap);
        } catch (Throwable e) {
            warning.log("The gap listener of consumer \"" + name + "\" failed", e);
        }
    }

    void logGap(Gap gap) {
        warning.log("Consumer \"" + name + "\" may have missed messages: " + gap);
    }

    @Override
    public int ack(Collection<Delivery> deliveries) {
        List<LeasedDelivery.Action> actions = new ArrayList<>();
        for (Delivery delivery : Checks.present(deliveries, "deliveries")) {
            if (!(delivery instanceof LeasedDelivery lease && lease.isOf(this))) {
                throw new IllegalArgumentException("a delivery was not fetched from \"" + name + "\" on this cache");
            }
            actions.add(lease.acking());
        }
        return context.retrier().call(() -> LeasedDelivery.apply(actions));
    }

    @Override
    public Worker handle(int concurrency, Handler handler) {
        Checks.between(concurrency, 1, MAX_FETCH, "concurrency");
        Checks.present(handler, "handler");
        checkOpen();
        PushWorker worker = workers.start(this, concurrency, handler);
        if (closed || context.retrier().isClosed()) {
            worker.close(Duration.ZERO);
        }
        return worker;
    }

    @Override
    public DurableConsumer onGap(Consumer<Gap> listener) {
        gapListener = Checks.present(listener, "listener");
        return this;
    }

    @Override
    public DurableConsumer onFailure(BiConsumer<Delivery, Throwable> listener) {
        failureListener = Checks.present(listener, "listener");
        return this;
    }

    private void checkOpen() {
        context.retrier().checkOpen();
        if (closed) {
            throw new TopicCacheException("this handle on consumer \"" + name + "\" is closed");
        }
    }

    @Override
    public void close() {
        closed = true;
        setFetching(false);
        waiters.wake(name);
        PushWorker.closeAll(
                workers.all().stream().filter(worker -> equals(worker.handle)).toList(),
                Deadline.after(context.options().closeTimeout));
    }
}
