package dev.topiccache.internal.consume;

import dev.topiccache.DurableConsumer;
import dev.topiccache.internal.run.Backoff;
import dev.topiccache.internal.run.FailureText;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/**
 * One call of a managed handler. Whichever comes first decides its outcome: the handler returns or throws, its time runs
 * out, or its worker gives it up.
 */
final class HandlerCall implements Runnable {
    /** What the calls of one worker share. Each runs with the class loader of whoever started the worker. */
    record Setting(
            ConsumerHandle handle,
            DurableConsumer.Handler handler,
            @Nullable ClassLoader loader,
            Runnable onEnd,
            Runnable onTimeoutReported) {}

    private static final ThreadLocal<@Nullable HandlerCall> CURRENT = new ThreadLocal<>();

    final LeasedDelivery lease;
    // Whether its outcome is in the store. It belongs to the worker's loop.
    boolean settled;

    private final Setting setting;
    // Guarded by this call, so that an interrupt cannot reach the thread's next task.
    private @Nullable Thread thread;
    private boolean interrupted;
    private long startNanos;
    private long startTime;
    private volatile boolean returned;
    private volatile @Nullable String error;
    private volatile boolean timedOut;
    private volatile boolean reportingTimeout;
    private volatile boolean done;

    HandlerCall(Setting setting, LeasedDelivery lease) {
        this.setting = setting;
        this.lease = lease;
    }

    /** Returns the call whose handler or failure listener is running on this thread. */
    static @Nullable HandlerCall current() {
        return CURRENT.get();
    }

    @Override
    public void run() {
        try {
            if (begin()) {
                callHandler();
            }
        } finally {
            synchronized (this) {
                thread = null;
                done = true;
            }
            setting.onEnd.run();
            CURRENT.remove();
        }
    }

    private synchronized boolean begin() {
        if (interrupted || lease.isEnded()) {
            return false;
        }
        enter();
        startNanos = System.nanoTime();
        startTime = setting.handle.context.store().now();
        thread = Thread.currentThread();
        return true;
    }

    private void enter() {
        Thread.currentThread().setContextClassLoader(setting.loader);
        CURRENT.set(this);
    }

    private void callHandler() {
        try {
            setting.handler.handle(lease);
            synchronized (this) {
                returned = !interrupted;
            }
        } catch (Throwable e) {
            synchronized (this) {
                if (interrupted) {
                    return;
                }
                // This text stands if there is no memory for a better one.
                error = "its handler failed";
                // An interrupt that the handler left behind must not cut the listener's calls short.
                boolean unused = Thread.interrupted();
            }
            error = FailureText.forOperator(e);
            setting.handle.context.meters().handlerExceptions.increment();
            setting.handle.reportFailure(lease, e);
        }
    }

    /**
     * Returns how long it has been running, or zero if it is not. That is the longer of what the store's clock and this
     * node's say, so a test's clock can drive it and a clock that is set back cannot stop it.
     */
    synchronized Duration age(long now) {
        return thread == null
                ? Duration.ZERO
                : Duration.of(Math.max(now - startTime, (System.nanoTime() - startNanos) / 1000), ChronoUnit.MICROS);
    }

    /** Returns how long it may still run, if that is limited. */
    @Nullable
    Duration timeLeft(long now) {
        Duration timeout = lease.options.handlerTimeout().orElse(null);
        return timeout == null || timedOut || done ? null : timeout.minus(age(now));
    }

    /** Fails the attempt and interrupts the handler if its time is up. The host is told on a thread of the pool. */
    void timeOutIfDue(long now, Executor pool) {
        Duration left = timeLeft(now);
        if (left == null || left.compareTo(Duration.ZERO) > 0) {
            return;
        }
        String text =
                "its handler timed out after " + lease.options.handlerTimeout().orElseThrow();
        TimeoutException timeout = new TimeoutException(text);
        Runnable report = () -> reportTimeout(timeout);
        synchronized (this) {
            if (thread == null || returned || interrupted) {
                return;
            }
            timeout.setStackTrace(thread.getStackTrace());
            // If it has failed already, it is the listener that takes so long.
            reportingTimeout = error == null;
            error = reportingTimeout ? text : error;
            timedOut = true;
            interrupt();
        }
        if (reportingTimeout) {
            setting.handle.context.meters().handlerTimeouts.increment();
            pool.execute(report);
        }
    }

    private void reportTimeout(TimeoutException timeout) {
        try {
            enter();
            setting.handle.reportFailure(lease, timeout);
        } finally {
            reportingTimeout = false;
            setting.onTimeoutReported.run();
            CURRENT.remove();
        }
    }

    /** Interrupts the handler, or keeps it from starting. What it does from here on no longer counts. */
    synchronized void interrupt() {
        interrupted = true;
        lease.giveUp();
        if (thread != null) {
            thread.interrupt();
        }
    }

    boolean hasOutcome() {
        return done || timedOut;
    }

    /** Tells whether it has ended, and a plain acknowledgement settles it. */
    boolean hasSucceeded() {
        return done && outcome().equals(lease.acking());
    }

    /** Tells whether none of the host's code is running for it any more. */
    boolean hasEnded() {
        return done && !reportingTimeout;
    }

    /** Tells whether its handler is still running, some time after it timed out. */
    boolean hasIgnoredTimeoutFor(Duration time, long now) {
        return timedOut
                && age(now).minus(time).compareTo(lease.options.handlerTimeout().orElseThrow()) > 0;
    }

    /** Returns how to settle it. One that has not ended, or was never handled, is released. */
    LeasedDelivery.Action outcome() {
        String failure = error;
        if (failure == null && returned && lease.isLeftToHost()) {
            // If the host has committed, the store makes an acknowledgement of this.
            failure = "its handler returned without committing the transaction that acknowledges it";
        }
        if (failure != null) {
            Backoff backoff = new Backoff(lease.options.firstBackoff(), lease.options.maxBackoff());
            return lease.retrying(backoff.after(lease.attempt()), failure);
        }
        return returned ? lease.acking() : lease.releasing(Duration.ZERO);
    }
}
