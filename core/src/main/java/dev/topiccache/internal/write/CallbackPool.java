package dev.topiccache.internal.write;

import dev.topiccache.Health;
import dev.topiccache.Receipt;
import dev.topiccache.internal.run.Deadline;
import dev.topiccache.internal.run.ElasticPool;
import dev.topiccache.internal.run.Threads;
import dev.topiccache.spi.BatchingWriter;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** Completes futures on a pool of its own, where their callbacks then run. A full heap only delays that. */
final class CallbackPool {
    private static final ThreadLocal<@Nullable CallbackPool> running = new ThreadLocal<>();

    private final ElasticPool pool;
    private final Threads.Maker threads = Threads.factory();
    // Futures that were handed to the pool, oldest first. Guarded by itself.
    private final Queue<CompletableFuture<Receipt>> handedOver = new ConcurrentLinkedQueue<>();
    private final AtomicInteger notBegun = new AtomicInteger();

    CallbackPool(String name, int maxBlocked) {
        this.pool = new ElasticPool(name, 1, maxBlocked);
    }

    /** Tells whether the caller is one of the callbacks that run here. */
    boolean isCaller() {
        return equals(running.get());
    }

    void complete(CompletableFuture<Receipt> future, @Nullable Receipt receipt, @Nullable Throwable failure) {
        Runnable task = null;
        while (task == null) {
            try {
                remember(future);
                task = () -> completeHere(future, receipt, failure);
            } catch (OutOfMemoryError e) {
                Threads.pauseAfterError();
            }
        }
        notBegun.incrementAndGet();
        pool.execute(task);
    }

    private void remember(CompletableFuture<Receipt> future) {
        synchronized (handedOver) {
            while (!handedOver.isEmpty() && handedOver.element().isDone()) {
                handedOver.remove();
            }
            handedOver.add(future);
        }
    }

    private void completeHere(
            CompletableFuture<Receipt> future, @Nullable Receipt receipt, @Nullable Throwable failure) {
        notBegun.decrementAndGet();
        while (true) {
            try {
                // The pool's threads do nothing else, so the mark stays.
                running.set(this);
                boolean unused = failure == null ? future.complete(receipt) : future.completeExceptionally(failure);
                return;
            } catch (OutOfMemoryError e) {
                // Completing it again also runs the callbacks that are left.
                Threads.pauseAfterError();
            }
        }
    }

    boolean hasRoom(int limit) {
        return notBegun.get() < limit;
    }

    boolean awaitRoom(int limit, Deadline deadline) {
        return deadline.await(() -> hasRoom(limit));
    }

    /** A future is done before its callbacks run, so this does not wait for them. */
    void awaitDone(Deadline deadline) {
        List<CompletableFuture<Receipt>> futures;
        synchronized (handedOver) {
            futures = List.copyOf(handedOver);
        }
        for (CompletableFuture<Receipt> future : futures) {
            if (!deadline.await(future::isDone)) {
                return;
            }
        }
    }

    /**
     * Waits until a writer has completed what it holds, and the callbacks for that have returned, except the caller.
     */
    void awaitReturned(BatchingWriter writer, Deadline deadline) {
        if (!deadline.passed() && writer.queued() + writer.inProgress() > 0) {
            // A flush has no time limit, so another thread makes it. It ends when the writer is closed, at the latest.
            Thread flushing = threads.create("last-flush", new FutureTask<>(writer::flush, true));
            try {
                flushing.start();
                deadline.join(flushing);
            } catch (OutOfMemoryError e) {
                // Closing the writer still commits what it holds.
            }
        }
        pool.awaitEarlierTasks(deadline);
    }

    Health.Queue status() {
        return pool.status();
    }

    void close(Deadline deadline) {
        pool.close(deadline);
    }
}
