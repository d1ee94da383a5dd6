package dev.topiccache.internal.run;

import dev.topiccache.Health;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Runs many jobs as {@link BackgroundLoop} runs one, on a few threads between them. A job has a thread only during a
 * pass, and one timer serves all of their pauses.
 */
public final class SharedLoops {
    /** The pause of a job that has nothing to do until it is woken. */
    public static final Duration UNTIL_WOKEN = Duration.ofDays(1);

    private final ElasticPool pool;
    private final BackgroundLoop timer;
    private final Set<Loop> loops = ConcurrentHashMap.newKeySet();
    private volatile long timerDueAt = System.nanoTime();

    /** Makes loops of which {@code base} passes run at once, and up to {@code maxBlocked} more while they block. */
    public SharedLoops(String name, int base, int maxBlocked) {
        this.pool = new ElasticPool(name, base, maxBlocked);
        this.timer = new BackgroundLoop(name + "-timer", this::queueDueLoops);
    }

    /** Makes a loop. It makes no pass until it is started and woken. */
    public Loop loop(String name, BackgroundLoop.Pass pass) {
        return new Loop(new BackgroundLoop(name, pass));
    }

    private Duration queueDueLoops() {
        long now = System.nanoTime();
        long next = now + UNTIL_WOKEN.toNanos();
        // A loop that sets its time during the walk finds this one, and so wakes the timer for another walk.
        timerDueAt = next;
        for (Loop loop : loops) {
            long dueAt = loop.dueAt;
            if (dueAt - now <= 0) {
                loop.wakeEvenIfFailing();
            } else if (dueAt - next < 0) {
                next = dueAt;
            }
        }
        timerDueAt = next;
        return new Deadline(next).left();
    }

    /** Ends the threads. The loops must have been stopped. */
    public void close(Deadline deadline) {
        timer.stop();
        pool.close(deadline);
        timer.join(deadline);
    }

    /** One job. Its passes never overlap, and each sees what the last one wrote. */
    public final class Loop {
        // Its thread is never started. It runs a pass under guard, and keeps the record for health.
        private final BackgroundLoop passes;
        private final Runnable turn = this::takeTurn;
        private final long untilWoken = UNTIL_WOKEN.toNanos();
        private volatile long dueAt = System.nanoTime() + untilWoken;
        private volatile boolean urgent;
        // These two are guarded by this loop.
        private boolean hasTurn;
        private boolean woken;

        private Loop(BackgroundLoop passes) {
            this.passes = passes;
        }

        public void start() {
            timer.start();
            loops.add(this);
        }

        /** Says whether its passes must not wait behind a crowd of ordinary ones. */
        public void setUrgent(boolean value) {
            urgent = value;
        }

        /** Asks for a pass. It does not cut a backoff short, or a busy node would hammer a store that is down. */
        public void wake() {
            if (!passes.isFailing()) {
                wakeEvenIfFailing();
            } else {
                synchronized (this) {
                    woken = true;
                }
                // The pass that was under way may have succeeded meanwhile.
                if (!passes.isFailing()) {
                    wakeEvenIfFailing();
                }
            }
        }

        public void wakeEvenIfFailing() {
            synchronized (this) {
                woken = true;
                if (hasTurn || passes.isStopped()) {
                    return;
                }
                hasTurn = true;
                dueAt = System.nanoTime() + untilWoken;
            }
            queue();
        }

        private void queue() {
            if (urgent) {
                pool.executeAgain(turn);
            } else {
                pool.execute(turn);
            }
        }

        private void takeTurn() {
            synchronized (this) {
                woken = false;
            }
            long next = passes.isStopped() ? dueAt : passes.runPass();
            boolean again;
            synchronized (this) {
                again = !passes.isStopped() && ((woken && !passes.isFailing()) || next - System.nanoTime() <= 0);
                hasTurn = again;
                dueAt = again ? dueAt : next;
            }
            if (again) {
                queue();
            } else if (next - timerDueAt < 0) {
                timer.wake();
            }
        }

        /** Tells whether no pass is under way or waits for a thread. */
        public synchronized boolean isResting() {
            return !hasTurn;
        }

        public boolean isFailing() {
            return passes.isFailing();
        }

        /** Lets the present pass be the last. */
        public void stop() {
            passes.stop();
            loops.remove(this);
        }

        public Health.Job status() {
            return passes.status();
        }
    }
}
