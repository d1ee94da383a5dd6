package dev.topiccache.sql.internal.server;

import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Makes a store's threads. They have the class loader of whoever opened it, and inherit nothing else. */
public final class StoreThreads {
    private static final Logger log = LoggerFactory.getLogger(StoreThreads.class);
    private static final long PAUSE_NANOS = TimeUnit.MILLISECONDS.toNanos(200);

    private final @Nullable ClassLoader loader = Thread.currentThread().getContextClassLoader();

    private final String prefix;

    /** Takes the kind of store, for the threads' names. */
    public StoreThreads(String store) {
        this.prefix = "topiccache-" + store + "-";
    }

    public Thread create(String name, Runnable task) {
        Thread thread = new Daemon(prefix + name, task);
        thread.setDaemon(true);
        thread.setContextClassLoader(loader);
        return thread;
    }

    /** Tells whether this is one of those threads, on which no transaction of the host's can be under way. */
    public static boolean isCurrent() {
        return Thread.currentThread() instanceof Daemon;
    }

    public static void join(Thread thread, Duration timeout) {
        try {
            thread.join(timeout.toMillis());
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    /** Runs one turn of a thread's loop, and lets nothing end the thread. Make the turn once, before the loop. */
    public static void survive(Runnable turn) {
        try {
            // Nobody stops these threads by an interrupt, and a stray one would keep them from ever parking.
            Thread.interrupted();
            turn.run();
        } catch (Throwable failure) {
            try {
                LockSupport.parkNanos(PAUSE_NANOS);
                log.warn(
                        "{} goes on after {}",
                        Thread.currentThread().getName(),
                        failure.getClass().getName());
            } catch (Throwable alsoInLogging) {
                // While the heap is full, logging fails too.
            }
        }
    }

    private static final class Daemon extends Thread {
        Daemon(String name, Runnable task) {
            super(null, task, name, 0, false);
        }
    }
}
