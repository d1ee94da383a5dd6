package dev.topiccache.internal.schedule;

import dev.topiccache.internal.run.Threads;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.Supplier;

/** A step in the store that runs on a thread of its own, beside a job's. Closing waits for it, so none outlives the job. */
final class SideStep<T> implements AutoCloseable {
    private final CompletableFuture<T> result;

    private SideStep(CompletableFuture<T> result) {
        this.result = result;
    }

    static <T> SideStep<T> start(String name, Supplier<T> step) {
        return new SideStep<>(CompletableFuture.supplyAsync(
                step, task -> Threads.create(name, task).start()));
    }

    /** Waits for the step, and fails as it did. */
    T result() {
        try {
            return result.join();
        } catch (CompletionException e) {
            if (e.getCause() instanceof RuntimeException failure) {
                throw failure;
            }
            throw e;
        }
    }

    @Override
    public void close() {
        result.handle((value, failure) -> true).join();
    }
}
