package dev.topiccache.internal.run;

import dev.topiccache.TopicCacheException;
import dev.topiccache.spi.StoreException;
import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import java.util.function.Predicate;
import java.util.function.Supplier;

/**
 * Retries the store's steps on behalf of a caller, for a bounded time and only while the cache is open. A caller whose
 * interrupt flag is set gets one attempt, on every store, and keeps the flag.
 */
public final class Retrier {
    private final Duration timeout;
    private final CountDownLatch closed = new CountDownLatch(1);
    private final WarningLog warning = new WarningLog(Retrier.class);

    public Retrier(Duration timeout) {
        this.timeout = timeout;
    }

    /** Retries a step that is harmless to repeat. */
    public <T> T call(Supplier<T> step) {
        return call(step, StoreException::retryable);
    }

    public void run(Runnable step) {
        call(() -> {
            step.run();
            return true;
        });
    }

    /** Retries only while the step is known to have done nothing, for steps whose repeat would answer wrongly. */
    public <T> T callAtMostOnce(Supplier<T> step) {
        return call(step, failure -> failure.kind() == StoreException.Kind.TRANSIENT);
    }

    private <T> T call(Supplier<T> step, Predicate<StoreException> mayRetry) {
        Deadline deadline = Deadline.after(timeout);
        for (int failures = 1; ; failures++) {
            checkOpen();
            try {
                return Interrupts.setAsideDuring(step);
            } catch (StoreException e) {
                Duration pause = Backoff.STORE.jittered(failures);
                if (!mayRetry.test(e) || pause.compareTo(deadline.left()) >= 0) {
                    throw e;
                }
                warning.log("The store failed, and the call will be retried", e);
                if (Deadline.after(pause).await(closed)
                        || Thread.currentThread().isInterrupted()) {
                    throw e;
                }
            }
        }
    }

    public void checkOpen() {
        if (isClosed()) {
            throw new TopicCacheException("the cache is closed");
        }
    }

    public boolean isClosed() {
        return closed.getCount() == 0;
    }

    public void close() {
        closed.countDown();
    }
}
