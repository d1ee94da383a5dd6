package dev.topiccache.spi;

import dev.topiccache.DeadLetters;
import dev.topiccache.Topics;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;

/** Dead letters. They are added by {@link ConsumerTable#apply}. A redriven one stays here until it is settled. */
public interface DeadLetterTable {
    /**
     * Reads a consumer's letters by id.
     *
     * @param consumer its name
     * @param redriven whether to read the redriven ones that are not items yet, instead of the dead ones
     * @param afterId the id to go on after
     * @param maxRows how many at most
     * @param maxBytes stop once this many bytes were read
     * @return the letters
     */
    List<Letter> list(String consumer, boolean redriven, long afterId, int maxRows, long maxBytes);

    /**
     * {@return a letter, dead or redriven}
     *
     * @param id its id
     */
    Optional<Letter> find(long id);

    /**
     * {@return the queues that hold a dead letter, by consumer}
     *
     * @param from the first name that may be listed
     * @param limit how many at most
     */
    List<QueueRow> queues(String from, int limit);

    /** {@return how many queues hold a dead letter} */
    long countQueues();

    /**
     * Deletes or redrives a bounded number of a consumer's dead letters, lowest id first.
     *
     * @param consumer its name
     * @param fromId the first id
     * @param throughId the last id
     * @param redrive whether to redrive them rather than delete them
     * @return how many; 0 only if none is left
     */
    int take(String consumer, long fromId, long throughId, boolean redrive);

    /**
     * Deletes a bounded number of the topics' letters, dead or redriven. A redriven letter that fails meanwhile gets a
     * new id, and the steps together must delete it all the same.
     *
     * @param topics whose letters
     * @param afterId the id to go on after; 0 at the start
     * @return the id to go on after, or nothing at the end
     */
    OptionalLong purge(Topics topics, long afterId);

    /**
     * A dead letter.
     *
     * @param id a number that rises within its queue and is never used again
     * @param consumer its consumer's name
     * @param message the copy
     * @param epoch the epoch of the message's marker
     * @param attempts how often it was delivered
     * @param lastError why it last failed
     * @param deadAt when it was added
     * @param redriven whether it has been handed back to its consumer
     */
    record Letter(
            long id,
            String consumer,
            LogReader.Row message,
            long epoch,
            int attempts,
            String lastError,
            long deadAt,
            boolean redriven) {}

    /**
     * A consumer's dead letters.
     *
     * @param consumer its name
     * @param messages how many there are
     * @param lastId the highest id among them
     */
    record QueueRow(String consumer, long messages, long lastId) implements DeadLetters.Queue {}
}
