package dev.topiccache.internal.consume;

import dev.topiccache.Delivery;
import dev.topiccache.DurableConsumer;
import dev.topiccache.Gap;
import dev.topiccache.TopicCacheException;
import dev.topiccache.internal.run.Deadline;
import dev.topiccache.internal.run.WarningLog;
import dev.topiccache.internal.text.Checks;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A host's handle on one consumer. */
final class ConsumerHandle implements DurableConsumer {
    private static final int MAX_FETCH = 10_000;

    final ConsumerContext context;
    final FetchWaiters waiters;
    final ConsumerFetcher fetcher;
    private final String name;
    private final Set<PushWorker> workers;
    private final WarningLog warning = new WarningLog(DurableConsumer.class);
    private volatile @Nullable Consumer<Gap> gapListener;
    private volatile boolean closed;

    /** Makes a handle, given the set of all of the node's workers. */
    ConsumerHandle(ConsumerContext context, String name, FetchWaiters waiters, Set<PushWorker> workers) {
        this.context = context;
        this.name = name;
        this.waiters = waiters;
        this.workers = workers;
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
                ConsumerFetcher.Round round = context.retrier().call(() -> round(max, last));
                Gap gap = round.gap();
                if (gap != null) {
                    report(gap);
                }
                boolean idle = !round.pause().isZero();
                if (!round.deliveries().isEmpty() || (last && idle) || latest.passed()) {
                    return List.copyOf(round.deliveries());
                }
                boolean unused = signal.tryAcquire(
                        Math.min(round.pause().toNanos(), deadline.nanosLeft()), TimeUnit.NANOSECONDS);
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        } catch (TopicCacheException e) {
            // Closing and interrupting end a fetch in the same way whether it was waiting or reading.
            if (!context.retrier().isClosed() && !Thread.currentThread().isInterrupted()) {
                throw e;
            }
        } finally {
            waiters.remove(wake);
        }
        return List.of();
    }

    /** Makes one attempt. The caller must {@link #report} its gap. */
    ConsumerFetcher.Round round(int max, boolean last) {
        return fetcher.round(max, last, gapListener != null);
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
        PushWorker worker = new PushWorker(this, concurrency, handler, workers);
        workers.add(worker);
        worker.start();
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

    private void checkOpen() {
        context.retrier().checkOpen();
        if (closed) {
            throw new TopicCacheException("this handle on consumer \"" + name + "\" is closed");
        }
    }

    @Override
    public void close() {
        closed = true;
        waiters.wake(name);
        PushWorker.closeAll(
                workers.stream().filter(worker -> worker.isOf(this)).toList(),
                Deadline.after(context.options().closeTimeout));
    }
}
