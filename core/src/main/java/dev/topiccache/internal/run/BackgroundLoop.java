package dev.topiccache.internal.run;

import dev.topiccache.Health;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * Runs a job on a thread of its own, again and again. Polling makes a job correct and {@link #wake} makes it fast; a
 * wake-up during a pass is remembered. The thread has the context class loader of whoever made the loop.
 *
 * <p>No failure ends the loop. Recording one needs memory and can fail too, so that has a guard of its own, and nothing
 * outside the guards allocates.
 */
public final class BackgroundLoop implements JobLoop {
    // A class that fails to initialize on a full heap is lost for good, so the backoff is loaded and used beforehand.
    private static final long FIRST_BACKOFF_NANOS = Backoff.STORE.jittered(1).toNanos();

    static {
        StreamClasses.initialize();
    }

    /** One pass of a job. */
    @FunctionalInterface
    public interface Pass {
        /** Does a bounded amount of work, and returns how long to wait before the next pass. */
        Duration run();

        /** Returns the status to report, given how the passes went. A job may know of a failure that outlasts a pass. */
        default Health.Job status(JobStatus ofPasses) {
            return ofPasses;
        }
    }

    private final String name;
    private final Pass pass;
    private final Threads.Maker threads;
    private final String failedMessage;
    private final WarningLog warning = new WarningLog(BackgroundLoop.class);
    private volatile @Nullable Thread thread;
    private volatile boolean woken;
    private volatile boolean stopped;
    private volatile boolean inPass;
    private volatile long progressAt;
    private volatile @Nullable Instant lastSuccess;
    private volatile @Nullable String lastError;
    private volatile long lastErrorMillis;
    private volatile boolean failing;
    // Belongs to the loop's thread.
    private int failures;

    public BackgroundLoop(String name, Pass pass) {
        this(name, pass, Threads.factory());
    }

    BackgroundLoop(String name, Pass pass, Threads.Maker threads) {
        this.name = name;
        this.pass = pass;
        this.threads = threads;
        this.failedMessage = "The " + name + " job failed and will try again";
    }

    @Override
    public synchronized void start() {
        if (!stopped && thread == null) {
            Thread made = threads.create(name, this::loop);
            made.start();
            thread = made;
        }
    }

    @Override
    public void wake() {
        if (!woken) {
            woken = true;
            LockSupport.unpark(thread);
        }
    }

    @Override
    public void progressed() {
        progressAt = System.nanoTime();
    }

    @Override
    public synchronized void stop() {
        stopped = true;
        LockSupport.unpark(thread);
    }

    @Override
    public boolean isStopped() {
        return stopped;
    }

    @Override
    public void join(Deadline deadline) {
        Thread started = thread;
        if (started != null) {
            deadline.join(started);
        }
    }

    @Override
    public Health.Job status() {
        boolean failed = failing;
        Optional<String> error = Optional.ofNullable(lastError);
        JobStatus status = new JobStatus(
                name,
                Optional.ofNullable(lastSuccess),
                error,
                error.map(unused -> Instant.ofEpochMilli(lastErrorMillis)),
                failed,
                Duration.ofNanos(inPass ? System.nanoTime() - progressAt : 0));
        Thread started = thread;
        boolean died = started != null && !started.isAlive() && !stopped;
        return died ? status.failingBecause("its thread died") : pass.status(status);
    }

    private void loop() {
        // A wake-up needs the thread's field, which is set when start lets go of the lock.
        synchronized (this) {
            progressed();
        }
        while (!stopped) {
            woken = false;
            long next = runPass();
            // Wake-ups do not cut a backoff short, or a busy node would hammer a store that is down.
            while (!stopped && next - System.nanoTime() > 0 && (failures > 0 || !woken)) {
                boolean unused = Thread.interrupted();
                LockSupport.parkNanos(this, next - System.nanoTime());
            }
        }
    }

    boolean isFailing() {
        return failing;
    }

    /** Returns the moment of the next pass. */
    long runPass() {
        progressed();
        inPass = true;
        try {
            long next = Deadline.after(pass.run()).nanoTime();
            lastSuccess = Instant.now();
            failures = 0;
            failing = false;
            return next;
        } catch (Throwable e) {
            return System.nanoTime() + failed(e);
        } finally {
            inPass = false;
        }
    }

    /** Records a failure, and returns the nanoseconds to wait. */
    private long failed(Throwable failure) {
        failures = failures < Short.MAX_VALUE ? failures + 1 : failures;
        try {
            lastErrorMillis = System.currentTimeMillis();
            lastError = FailureText.describe(failure);
            if (!stopped) {
                warning.log(failedMessage, failure);
            }
            return Backoff.STORE.jittered(failures).toNanos();
        } catch (Throwable e) {
            return 10 * FIRST_BACKOFF_NANOS;
        } finally {
            failing = true;
        }
    }
}
