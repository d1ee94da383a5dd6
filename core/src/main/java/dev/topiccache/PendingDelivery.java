package dev.topiccache;

import java.time.Instant;

/** A message that is out with a worker or waits to be delivered again, at one moment. Immutable and thread-safe. */
public interface PendingDelivery {
    /**
     * {@return the message}
     *
     * @throws TopicCacheException if it cannot be decrypted or decoded
     */
    Message message();

    /** {@return how many deliveries have counted so far, including one that is out} */
    int attempts();

    /** {@return whether a worker holds a lease on it that has not lapsed} */
    boolean leased();

    /** {@return why it last failed; empty if it has not} */
    String lastError();

    /** {@return when it can be delivered again: the end of its lease or of its delay, which may be past} */
    Instant nextTry();
}
