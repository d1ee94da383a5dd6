package dev.topiccache;

import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.Consumer;

/** A handle on a consumer. Thread-safe. Its calls throw {@link TopicCacheException} once the consumer is deleted. */
public interface DurableConsumer extends AutoCloseable {
    /** {@return the consumer's name} */
    String name();

    /**
     * Takes messages, each with a lease. Those due again come first, then redriven letters, then new ones in order.
     * With order per topic, once three fetches in a row had no room for new ones, those due again come last in the next.
     *
     * @param max 1 to 10,000; a fetch also ends at the page's byte limit
     * @param wait how long to wait for the first message; may be zero
     * @return the deliveries as soon as there are any, or none if the time ran out, the thread was interrupted or the
     *     handle was closed meanwhile
     * @throws IllegalArgumentException if an argument is out of range
     * @throws TopicCacheException if the store stays unreachable, or the handle or the cache was closed before the call
     */
    List<Delivery> fetch(int max, Duration wait);

    /**
     * Acknowledges deliveries in one transaction.
     *
     * @param deliveries deliveries of this consumer
     * @return how many were acknowledged; the others were settled before or have gone to another worker
     * @throws IllegalArgumentException if one is of another consumer
     */
    int ack(Collection<Delivery> deliveries);

    /**
     * Starts a managed handler. A delivery is acknowledged when the handler returns and retried with backoff when it
     * throws, unless the handler has settled it. Its lease is extended for as long as the handler runs, up to
     * the {@linkplain ConsumerOptions#withHandlerTimeout timeout} if there is one. An idle worker has no thread.
     *
     * @param concurrency 1 to 10,000 deliveries at once; fewer run while the node's workers hold eight pages of bytes
     * @param handler the handler
     * @return the worker, which runs until it, this handle or the cache is closed
     * @throws IllegalArgumentException if the concurrency is out of range
     * @throws TopicCacheException if the handle or the cache is closed
     */
    Worker handle(int concurrency, Handler handler);

    /**
     * Sets who is told when this handle finds that messages went before they were handled. By default a warning is
     * logged. The listener runs within {@link #fetch}, or on a thread of its own for each worker. What it throws is
     * logged. {@link ConsumerInfo#gaps()} counts for all nodes.
     *
     * @param listener the listener
     * @return this handle
     */
    DurableConsumer onGap(Consumer<Gap> listener);

    /**
     * Sets who is told of each failure of this handle's managed handlers. The listener gets the delivery and what the
     * handler threw, on the handler's thread and before the attempt is settled, so it may settle the delivery itself.
     * After a {@linkplain ConsumerOptions#withHandlerTimeout timeout} it gets a {@link
     * java.util.concurrent.TimeoutException} with the handler's stack, on another thread and while the attempt is being
     * settled. What it throws is logged.
     *
     * @param listener the listener
     * @return this handle
     */
    default DurableConsumer onFailure(BiConsumer<Delivery, Throwable> listener) {
        throw new TopicCacheException(getClass().getName() + " does not implement DurableConsumer.onFailure");
    }

    /** Closes this handle's workers and ends its waiting fetches. The consumer stays. */
    @Override
    void close();

    /** The host's work on one delivery. It is called from as many threads at once as the worker's concurrency. */
    @FunctionalInterface
    interface Handler {
        /**
         * Handles a delivery.
         *
         * @param delivery the delivery
         * @throws Exception to have it retried, or dead-lettered after its last delivery
         */
        void handle(Delivery delivery) throws Exception;
    }

    /** A running managed handler. Thread-safe. */
    interface Worker extends AutoCloseable {
        /**
         * Stops fetching, and waits for the running handlers while extending their leases. Those that outlast the
         * grace are interrupted and their messages released.
         *
         * @param grace how long to wait
         */
        void close(Duration grace);

        /** Closes with the cache's close timeout as the grace. */
        @Override
        void close();
    }
}
