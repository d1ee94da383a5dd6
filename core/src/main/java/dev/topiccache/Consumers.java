package dev.topiccache;

import org.jspecify.annotations.Nullable;

/**
 * Named queues over topics, shared by workers on any number of nodes. Thread-safe.
 *
 * <p>A consumer's name remembers its progress. Each matching message is delivered at least once, to one worker at a
 * time, until it is acknowledged or becomes a dead letter. Different consumers are independent. Naming a consumer that
 * does not exist is an {@link IllegalArgumentException}, and failures of the store are {@link TopicCacheException}s.
 */
public interface Consumers {
    /**
     * Creates a consumer with the default options, or attaches to it whatever options it has.
     *
     * @param name 1 to 255 UTF-8 bytes with no control character
     * @param topics whose messages it gets; a new consumer starts at the oldest
     * @return a handle on it
     * @throws TopicCacheException if it exists with other topics
     */
    DurableConsumer open(String name, Topics topics);

    /**
     * Creates a consumer, or attaches to it.
     *
     * @param name 1 to 255 UTF-8 bytes with no control character
     * @param topics whose messages it gets
     * @param options its options; the starting point counts only when it is created
     * @return a handle on it
     * @throws IllegalArgumentException if an option is above the store's ceilings
     * @throws TopicCacheException if it exists with other topics or options
     */
    DurableConsumer open(String name, Topics topics, ConsumerOptions options);

    /**
     * Creates a consumer, or gives it this definition as {@link #update} does. Every node may call it at every start:
     * the place, the unacknowledged deliveries and a pause stay, and the last call's definition holds for all nodes.
     *
     * @param name 1 to 255 UTF-8 bytes with no control character
     * @param topics whose messages it gets from now on
     * @param options its options; the starting point counts only when it is created
     * @return a handle on it
     * @throws IllegalArgumentException if it must be created or changed, and an option is above the store's ceilings
     */
    default DurableConsumer ensure(String name, Topics topics, ConsumerOptions options) {
        throw new TopicCacheException(getClass().getName() + " does not implement Consumers.ensure");
    }

    /**
     * Changes a consumer's definition for all nodes. Its place and its unacknowledged deliveries stay.
     *
     * @param name its name
     * @param topics whose messages it gets from now on
     * @param options its options; the starting point is not used
     * @throws IllegalArgumentException if an option is above the store's ceilings
     */
    void update(String name, Topics topics, ConsumerOptions options);

    /**
     * Stops new deliveries on all nodes. Those that are out can still be settled.
     *
     * @param name its name
     */
    void pause(String name);

    /**
     * Lets deliveries go on.
     *
     * @param name its name
     */
    void resume(String name);

    /**
     * Moves a consumer to another place, and forgets its unacknowledged deliveries.
     *
     * @param name its name
     * @param since where it goes on
     */
    void seek(String name, Since since);

    /**
     * Deletes a consumer and its progress. Its dead letters stay until they are deleted.
     *
     * @param name its name
     * @return whether it existed
     */
    boolean delete(String name);

    /**
     * {@return where a consumer stands}
     *
     * @param name its name
     */
    ConsumerInfo info(String name);

    /**
     * Lists the consumers by name.
     *
     * @param pageSize 1 to 1,000
     * @param pageToken the previous page's token, or null for the first page
     * @return the page
     * @throws IllegalArgumentException if the size or the token is bad
     */
    Page<ConsumerInfo> list(int pageSize, @Nullable String pageToken);

    /**
     * Lists a consumer's messages that are out or wait to be delivered again: redriven letters first, and then in the
     * log's order. Those that have expired or were removed are left out. It changes nothing.
     *
     * @param name its name
     * @param pageSize 1 to 1,000
     * @param pageToken the previous page's token, or null for the first page
     * @return the page
     * @throws IllegalArgumentException if the size or the token is bad
     */
    default Page<PendingDelivery> pending(String name, int pageSize, @Nullable String pageToken) {
        throw new TopicCacheException(getClass().getName() + " does not implement Consumers.pending");
    }

    /** {@return the messages that consumers gave up on} */
    DeadLetters deadLetters();

    /**
     * {@return the most that any consumer may ask for} Only the ack wait, the unacknowledged and the deliveries count.
     * By default they are 12 hours, 100,000 and unlimited.
     */
    ConsumerOptions ceilings();

    /**
     * Stores ceilings for all nodes. Consumers whose options are above them are held to them from now on.
     *
     * @param ceilings the ack wait, the unacknowledged and the deliveries to allow at most. All three are stored, so
     *     start from {@link #ceilings()} to change one
     */
    void setCeilings(ConsumerOptions ceilings);
}
