package dev.topiccache.benchmarks.contender;

import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/** Checks that workers who share a consumer get each message once between them. Thread-safe. */
final class Handled {
    private static final long PATIENCE_MINUTES = 2;

    private final long first;
    private final int topics;
    private final AtomicIntegerArray times;
    private final CountDownLatch missing;
    private final AtomicReference<@Nullable String> fault = new AtomicReference<>();

    /** Expects {@code count} numbers, from {@code first} on, in any order. */
    Handled(long first, int count) {
        this(first, count, count);
    }

    /** Also expects those in order that are a multiple of {@code topics} apart. */
    Handled(long first, int count, int topics) {
        this.topics = topics;
        this.first = first;
        this.times = new AtomicIntegerArray(count);
        this.missing = new CountDownLatch(count);
    }

    void accept(byte[] payload) {
        long index = Workload.number(payload) - first;
        if (index < 0 || index >= times.length()) {
            fault.compareAndSet(null, "message " + (first + index) + " was not expected");
        } else if (times.getAndIncrement((int) index) > 0) {
            fault.compareAndSet(null, "message " + (first + index) + " was handled twice");
        } else if (index >= topics && times.get((int) index - topics) == 0) {
            fault.compareAndSet(null, "message " + (first + index) + " overtook the one before it on its topic");
        }
        missing.countDown();
    }

    /** Waits until every message has arrived, and then until all are {@code acknowledged}. */
    void await(Callable<Boolean> acknowledged) throws Exception {
        long deadline = System.nanoTime() + TimeUnit.MINUTES.toNanos(PATIENCE_MINUTES);
        missing.await(PATIENCE_MINUTES, TimeUnit.MINUTES);
        check();
        while (!acknowledged.call()) {
            if (System.nanoTime() - deadline > 0) {
                throw new IllegalStateException("some messages were never acknowledged");
            }
            TimeUnit.MILLISECONDS.sleep(1);
        }
        check();
    }

    void check() {
        String found = fault.get();
        if (found != null) {
            throw new IllegalStateException(found);
        }
        Arrivals.checkCount("messages that no worker got", missing.getCount(), 0);
    }
}
