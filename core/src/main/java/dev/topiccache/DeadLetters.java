package dev.topiccache;

import org.jspecify.annotations.Nullable;

/**
 * Each consumer's queue of messages that it gave up on. Letters outlive retention, and stay until they are deleted,
 * redriven or purged. Thread-safe. Naming a consumer that neither exists nor has letters is an
 * {@link IllegalArgumentException}, as is a bad page size or token. Failures of the store are
 * {@link TopicCacheException}s.
 */
public interface DeadLetters {
    /**
     * Lists the queues that hold a letter, by consumer.
     *
     * @param pageSize 1 to 1,000
     * @param pageToken the previous page's token, or null for the first page
     * @return the page
     */
    Page<Queue> queues(int pageSize, @Nullable String pageToken);

    /**
     * Reads a queue, oldest letter first.
     *
     * @param consumer whose queue
     * @param pageSize 1 to 1,000
     * @param pageToken the previous page's token, or null for the first page
     * @return the page
     */
    Page<DeadLetter> read(String consumer, int pageSize, @Nullable String pageToken);

    /**
     * Reads the letters of one topic in a queue, oldest first. It does not go through the other topics' letters.
     *
     * @param consumer whose queue
     * @param topic the topic's name
     * @param pageSize 1 to 1,000
     * @param pageToken the previous page's token, or null for the first page
     * @return the page
     */
    default Page<DeadLetter> read(String consumer, String topic, int pageSize, @Nullable String pageToken) {
        throw new TopicCacheException("this implementation of DeadLetters cannot read the letters of one topic");
    }

    /**
     * Deletes a letter.
     *
     * @param consumer whose queue
     * @param id the letter's id
     * @return whether it was there
     */
    boolean delete(String consumer, long id);

    /**
     * Deletes the letters up to and including an id, in small steps.
     *
     * @param consumer whose queue
     * @param id the last id to delete
     * @return how many this call deleted
     */
    long deleteThrough(String consumer, long id);

    /**
     * Hands a letter back to its consumer alone, with its attempts reset. If it fails again it gets a new id.
     *
     * @param consumer whose queue; the consumer must exist
     * @param id the letter's id
     * @return whether it was there
     */
    boolean redrive(String consumer, long id);

    /**
     * Redrives the letters up to and including an id, in small steps.
     *
     * @param consumer whose queue; the consumer must exist
     * @param id the last id to redrive
     * @return how many this call redrove
     */
    long redriveThrough(String consumer, long id);

    /**
     * Redrives the letters that are there now. Those that fail again meanwhile are not redriven twice.
     *
     * @param consumer whose queue; the consumer must exist
     * @return how many this call redrove
     */
    long redriveAll(String consumer);

    /** One consumer's queue. */
    interface Queue {
        /** {@return the consumer's name} */
        String consumer();

        /** {@return how many letters it holds} */
        long messages();
    }
}
