package dev.topiccache.internal.read;

import dev.topiccache.internal.run.Deadline;
import dev.topiccache.internal.run.ElasticPool;
import java.util.Optional;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.Semaphore;
import java.util.function.Supplier;

/** The few threads that read ahead for a node's replays. Nothing ever waits for one to be free. */
final class ReadAheadPool {
    private static final int THREADS = 2;

    private final Semaphore free = new Semaphore(THREADS);
    private final ElasticPool pool = new ElasticPool("read-ahead", THREADS, 0);

    <T> Optional<Future<T>> tryStart(Supplier<T> work) {
        // A FutureTask records a failure without allocating, so a full heap leaves no reader waiting for ever.
        FutureTask<T> task = new FutureTask<>(() -> {
            try {
                return work.get();
            } finally {
                free.release();
            }
        });
        if (!free.tryAcquire()) {
            return Optional.empty();
        }
        pool.execute(task);
        return Optional.of(task);
    }

    void close(Deadline deadline) {
        pool.close(deadline);
    }
}
