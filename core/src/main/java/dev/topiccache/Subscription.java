package dev.topiccache;

import java.time.Duration;

/** A replay that goes on with live messages, with no hole or repeat at the seam. Thread-safe. */
public interface Subscription extends AutoCloseable {
    /**
     * Waits until {@link Subscriber#onCaughtUp} has returned.
     *
     * @param timeout how long to wait
     * @return false if the time ran out, the subscription ended first, or the thread was interrupted
     */
    boolean awaitCaughtUp(Duration timeout);

    /**
     * {@return where to resume: after the last message whose callback returned} Right after subscribing from anything
     * but a marker or {@code now()}, it waits until the starting point is found.
     *
     * @throws TopicCacheException if the starting point is not found within the operation timeout
     */
    Marker marker();

    /**
     * Changes the topics, from the head as of this call. Messages up to there are delivered by the topics that held
     * before, even if the subscriber is behind, and later ones by these. So nothing earlier of a new topic is delivered,
     * and topics that stay lose and repeat nothing. It does not wait for the subscriber, and may be called from a
     * callback. On a subscription that has ended, it only returns the head.
     *
     * @param topics all topics to follow from now on
     * @return the head: the change applies to the messages after it
     * @throws TopicCacheException if the head cannot be read within the operation timeout, or the subscriber has not
     *     reached 10,000 earlier changes. The topics are then unchanged
     */
    default Marker update(Topics topics) {
        throw new TopicCacheException(getClass().getName() + " does not implement Subscription.update");
    }

    /**
     * Ends the subscription, without waiting: a callback that is under way finishes, and {@link Subscriber#onClosed}
     * follows. It may be called from a callback, and more than once.
     */
    @Override
    void close();
}
