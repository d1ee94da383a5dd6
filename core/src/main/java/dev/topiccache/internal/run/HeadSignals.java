package dev.topiccache.internal.run;

import dev.topiccache.spi.MessageStore;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.LongConsumer;

/** Tells this node's readers that the head may have moved. The store is watched only once somebody listens. */
public final class HeadSignals {
    private final MessageStore store;
    private final List<LongConsumer> listeners = new CopyOnWriteArrayList<>();
    private final AtomicBoolean watching = new AtomicBoolean();
    // Is open except while a call of store.watch is under way.
    private volatile CountDownLatch watchBegun = new CountDownLatch(0);
    private volatile boolean closed;

    public HeadSignals(MessageStore store) {
        this.store = store;
    }

    /** Adds a listener, which takes a sequence that the head has reached, or {@link Long#MAX_VALUE}. */
    public void listen(LongConsumer listener) {
        CountDownLatch begun = new CountDownLatch(1);
        listeners.add(listener);
        if (watching.compareAndSet(false, true)) {
            watchBegun = begun;
            try {
                if (!closed) {
                    store.watch(this::announce);
                }
            } catch (RuntimeException | Error e) {
                listeners.remove(listener);
                watching.set(false);
                throw e;
            } finally {
                begun.countDown();
            }
        }
    }

    /** Begins no watch from here on, and waits for one that is beginning, so that closing the store ends it. */
    public void close(Deadline deadline) {
        closed = true;
        boolean unused = deadline.await(watchBegun);
    }

    public void remove(LongConsumer listener) {
        listeners.remove(listener);
    }

    public void announce(long head) {
        for (LongConsumer listener : listeners) {
            listener.accept(head);
        }
    }
}
