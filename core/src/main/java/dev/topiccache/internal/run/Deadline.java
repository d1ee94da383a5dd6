package dev.topiccache.internal.run;

import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;

/** A moment on this node's monotonic clock. It bounds waits; what is stored follows the store's clock instead. */
public record Deadline(long nanoTime) {
    private static final long LONGEST = Long.MAX_VALUE / 4;
    private static final long FIRST_PAUSE_NANOS = 100_000;
    private static final long LAST_PAUSE_NANOS = 1_000_000;

    public static Deadline after(Duration duration) {
        return new Deadline(System.nanoTime() + Math.max(0, Math.min(LONGEST, TimeUnit.NANOSECONDS.convert(duration))));
    }

    public long nanosLeft() {
        return nanoTime - System.nanoTime();
    }

    public Duration left() {
        return Duration.ofNanos(Math.max(0, nanosLeft()));
    }

    public boolean passed() {
        return nanosLeft() <= 0;
    }

    /** Returns this deadline, or a later one if less than {@code minimum} is left. */
    public Deadline atLeast(Duration minimum) {
        return left().compareTo(minimum) < 0 ? after(minimum) : this;
    }

    /** Waits for a latch. An interrupt ends the wait and stays set. */
    public boolean await(CountDownLatch latch) {
        try {
            return latch.getCount() == 0 || latch.await(nanosLeft(), TimeUnit.NANOSECONDS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            return false;
        }
    }

    /** Polls a condition, where no latch can stand for it. An interrupt ends the wait and stays set. */
    public boolean await(BooleanSupplier condition) {
        for (long pause = FIRST_PAUSE_NANOS; !condition.getAsBoolean(); pause = Math.min(2 * pause, LAST_PAUSE_NANOS)) {
            if (passed() || Thread.currentThread().isInterrupted()) {
                return false;
            }
            LockSupport.parkNanos(pause);
        }
        return true;
    }

    /** Waits for another thread to end. An interrupt ends the wait and stays set. */
    public void join(Thread thread) {
        try {
            if (!thread.equals(Thread.currentThread())) {
                TimeUnit.NANOSECONDS.timedJoin(thread, nanosLeft());
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }
}
