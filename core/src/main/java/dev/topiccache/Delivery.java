package dev.topiccache;

import java.time.Duration;

/**
 * A message that is leased to one worker. Thread-safe.
 *
 * <p>Each call is durable when it returns true. It returns false, and changes nothing, once the delivery is settled or
 * its message has gone to another worker. A call that is repeated because the store's answer was lost also returns false.
 * Failures of the store are {@link TopicCacheException}s.
 */
public interface Delivery {
    /** {@return the message} */
    Message message();

    /** {@return which delivery of the message this is, from 1} */
    int attempt();

    /**
     * Says that the message is handled.
     *
     * @return whether this delivery still held it
     */
    boolean ack();

    /**
     * Says that this attempt failed. After the last one, the message becomes a dead letter.
     *
     * @param delay how long until it is delivered again; may be zero
     * @return whether this delivery still held it
     * @throws IllegalArgumentException if the delay is negative
     */
    boolean retry(Duration delay);

    /**
     * Gives the message back without counting this attempt.
     *
     * @param delay how long until it is delivered again; may be zero
     * @return whether this delivery still held it
     * @throws IllegalArgumentException if the delay is negative
     */
    boolean release(Duration delay);

    /**
     * Renews the lease for the consumer's ack wait.
     *
     * @return whether this delivery still held it
     */
    boolean extend();

    /**
     * Renews the lease.
     *
     * @param lease how long from now it lasts
     * @return whether this delivery still held it
     * @throws IllegalArgumentException if it is above the store's ceiling on the ack wait
     */
    boolean extend(Duration lease);

    /**
     * Gives up on the message, and keeps a copy as a dead letter. If the message has been removed meanwhile, no copy is
     * kept, and the consumer reports a gap unless it was retracted.
     *
     * @param reason why; its first 1,000 characters are kept as printable text, and are not encrypted
     * @return whether this delivery still held it
     */
    boolean deadLetter(String reason);
}
