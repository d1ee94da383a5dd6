package dev.topiccache.sqlite;

import java.util.concurrent.TimeUnit;

/** A wait for a lock or a turn, which tells whether it got it. */
@FunctionalInterface
interface TimedWait {
    boolean within(long time, TimeUnit unit) throws InterruptedException;

    /** Waits briefly whether or not the thread is interrupted, as the driver would. */
    static boolean despiteInterrupts(TimedWait wait, long millis) {
        boolean interrupted = Thread.interrupted();
        long deadline = System.nanoTime() + TimeUnit.MILLISECONDS.toNanos(millis);
        try {
            while (true) {
                try {
                    return wait.within(deadline - System.nanoTime(), TimeUnit.NANOSECONDS);
                } catch (InterruptedException e) {
                    interrupted = true;
                }
            }
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }
}
