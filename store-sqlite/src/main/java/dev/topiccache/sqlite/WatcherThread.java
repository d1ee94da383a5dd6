package dev.topiccache.sqlite;

import java.sql.SQLException;
import java.util.concurrent.locks.LockSupport;

/** A thread that looks at files again and again, and outlives every failure, even that of a full heap. */
final class WatcherThread {
    /** One look, which returns the nanoseconds that the next can wait. */
    @FunctionalInterface
    interface Look {
        long take() throws SQLException;
    }

    private final Look look;
    private final Runnable disconnect;
    private final Thread thread;
    private volatile boolean stopped;

    /** Runs {@code disconnect} after each failure, and at the end. */
    WatcherThread(String name, Look look, Runnable disconnect) {
        this.look = look;
        this.disconnect = disconnect;
        this.thread = new Thread(null, this::run, "topiccache-sqlite-" + name, 0, false);
        thread.setDaemon(true);
    }

    void start() {
        thread.start();
    }

    private void run() {
        // The first call loads classes, which a full heap would not allow.
        pause(0);
        while (!stopped) {
            try {
                try {
                    while (!stopped) {
                        pause(look.take());
                    }
                } finally {
                    disconnect.run();
                }
            } catch (SQLException | RuntimeException | Error e) {
                // Core's own polling meets the same failure, and reports it. Nothing here may need memory.
                pause(HeadWatch.FAILURE_PAUSE_NANOS);
            }
        }
    }

    /** Only {@link #stop} ends the thread. An interrupt flag that stayed set would make it spin. */
    private void pause(long nanos) {
        boolean unused = Thread.interrupted();
        if (!stopped) {
            LockSupport.parkNanos(nanos);
        }
    }

    void stop() {
        stopped = true;
        LockSupport.unpark(thread);
        try {
            thread.join(1000);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }
}
