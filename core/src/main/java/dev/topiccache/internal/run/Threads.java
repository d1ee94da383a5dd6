package dev.topiccache.internal.run;

import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/** Makes the library's threads: daemons with a common prefix, which inherit nothing from whoever caused them. */
public final class Threads {
    private static final long PAUSE_NANOS = TimeUnit.MILLISECONDS.toNanos(10);

    static {
        // The first call loads classes, which a full heap would not allow.
        pause(0);
    }

    /** Makes threads later, on behalf of the thread that asked for the factory. */
    @FunctionalInterface
    public interface Maker {
        Thread create(String name, Runnable task);
    }

    private Threads() {}

    /** Makes a thread with the caller's context class loader. A part that makes threads later keeps a factory. */
    public static Thread create(String name, Runnable task) {
        Thread thread = new Thread(null, task, "topiccache-" + name, 0, false);
        thread.setDaemon(true);
        return thread;
    }

    /** Returns a factory whose threads have this caller's context class loader, whoever makes them. */
    public static Maker factory() {
        ClassLoader loader = Thread.currentThread().getContextClassLoader();
        return (name, task) -> {
            Thread thread = create(name, task);
            thread.setContextClassLoader(loader);
            return thread;
        };
    }

    /** Waits a moment before a step that ran out of memory or threads is tried again. It allocates nothing. */
    public static void pauseAfterError() {
        pause(PAUSE_NANOS);
    }

    private static void pause(long nanos) {
        boolean interrupted = Thread.interrupted();
        LockSupport.parkNanos(nanos);
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }
}
