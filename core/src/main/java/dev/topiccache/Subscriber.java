package dev.topiccache;

import dev.topiccache.internal.text.Failures;
import org.slf4j.LoggerFactory;

/**
 * Receives a subscription's messages in order. Callbacks of one subscription never overlap, and each sees what the one
 * before it wrote. They may block: a slow subscriber reads at its own pace. It holds up others only when blocked
 * subscribers have taken all of the node's threads, or all of its memory for messages over 64 KiB.
 *
 * <p>A callback that throws, or leaves its thread's interrupt flag set, ends the subscription: {@link #onError} and
 * then {@link #onClosed} follow. An outage of the store does not; delivery goes on when the store is back.
 */
@FunctionalInterface
public interface Subscriber {
    /**
     * Receives the next message.
     *
     * @param message the message
     * @throws Exception to end the subscription, whose marker then stands before this message
     */
    void onMessage(Message message) throws Exception;

    /**
     * Says, once, that what was stored when the subscription began has been delivered. Only if a host keeps making
     * resumes one after another, each when the last has caught up, can other nodes' last 200 ms come after it.
     *
     * @param marker where the subscription stands
     */
    default void onCaughtUp(Marker marker) {}

    /**
     * Says that something is gone, or that the place is uncertain. It can come before the reader reaches the missing
     * part, and more than once. By default it logs a warning.
     *
     * @param gap the report
     */
    default void onGap(Gap gap) {
        LoggerFactory.getLogger(Subscriber.class).warn("A subscriber may have missed messages: {}", gap);
    }

    /**
     * Says why the subscription is about to end. By default it logs a warning with the error's classes, frames and
     * causes, but not their texts, which could hold a payload.
     *
     * @param error what a callback threw, or a failure that retrying cannot mend
     */
    default void onError(Throwable error) {
        LoggerFactory.getLogger(Subscriber.class)
                .warn(
                        "A subscription ended with {}",
                        error instanceof TopicCacheException ? Failures.message(error) : Failures.withoutText(error),
                        Failures.framesOnly(error));
    }

    /** The last callback, however the subscription ended. */
    default void onClosed() {}
}
