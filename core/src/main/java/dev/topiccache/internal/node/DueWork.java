package dev.topiccache.internal.node;

import dev.topiccache.internal.consume.ConsumerRegistry;
import dev.topiccache.internal.retention.Capacity;
import dev.topiccache.internal.retention.Sweeper;
import dev.topiccache.internal.run.Retrier;
import dev.topiccache.internal.schedule.DispatchJob;
import dev.topiccache.internal.schedule.DueJob;
import dev.topiccache.internal.settings.SharedSettings;
import dev.topiccache.spi.StoreException;
import org.jspecify.annotations.Nullable;

/**
 * Does on the caller's thread what the background jobs would do: fires what is due, waits for the managed handlers, and
 * then deletes inactive consumers and applies retention.
 */
record DueWork(
        SharedSettings settings,
        DueJob dueJob,
        @Nullable DispatchJob dispatchJob,
        ConsumerRegistry consumers,
        Sweeper sweeper,
        Retrier retrier) {
    void run() {
        retrier.run(settings::refresh);
        consumers.workers().runUntilIdle(this::fire);
        retrier.run(consumers.inactive()::deleteDue);
        sweep();
    }

    private void fire() {
        fireMakingRoom(dueJob::runDue);
        if (dispatchJob != null) {
            fireMakingRoom(dispatchJob::runDue);
        }
    }

    /** If the store is full, sweeps and tries once more. Messages that still do not fit go on waiting. */
    private void fireMakingRoom(Runnable fire) {
        if (!fitted(fire)) {
            sweep();
            boolean unused = fitted(fire);
        }
    }

    private boolean fitted(Runnable fire) {
        try {
            retrier.run(fire);
            return true;
        } catch (StoreException e) {
            if (!Capacity.isFull(e)) {
                throw e;
            }
            return false;
        }
    }

    private void sweep() {
        retrier.run(() -> sweeper.sweep(retrier::isClosed));
    }
}
