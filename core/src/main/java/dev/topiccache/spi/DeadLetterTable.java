package dev.topiccache.spi;

import dev.topiccache.DeadLetters;
import dev.topiccache.Topics;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.LongFunction;
import java.util.stream.Stream;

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
     * Reads a consumer's dead letters of one topic, by id. The default goes through the whole queue.
     *
     * @param consumer its name
     * @param topic the topic
     * @param afterId the id to go on after
     * @param maxRows how many at most
     * @param maxBytes stop once this many bytes were read
     * @return the letters
     */
    default List<Letter> listOfTopic(String consumer, String topic, long afterId, int maxRows, long maxBytes) {
        List<Letter> page = new ArrayList<>();
        long bytes = 0;
        Iterator<Letter> letters = all(consumer, false, afterId).iterator();
        while (page.size() < maxRows && bytes < maxBytes && letters.hasNext()) {
            Letter letter = letters.next();
            if (letter.message().topic().equals(topic)) {
                page.add(letter);
                bytes += letter.message().body().length();
            }
        }
        return page;
    }

    /**
     * {@return the part of a consumer's queue that is of one topic; its numbers are 0 if there is none}
     *
     * @param consumer its name
     * @param topic the topic
     */
    default QueueRow queueOfTopic(String consumer, String topic) {
        LongSummaryStatistics ids = all(consumer, false, 0)
                .filter(letter -> letter.message().topic().equals(topic))
                .mapToLong(Letter::id)
                .summaryStatistics();
        return new QueueRow(consumer, ids.getCount(), Math.max(0, ids.getMax()));
    }

    /**
     * Finds, for each topic of which a consumer has letters, the letter whose message came first in the log. It should
     * cost about what it returns. The default goes through the whole queue.
     *
     * @param consumer its name
     * @param redriven whether to look among the redriven ones instead of the dead ones. Those that are items may be
     *     left out
     * @return the letters' ids by topic
     */
    default Map<String, Long> firstOfEachTopic(String consumer, boolean redriven) {
        Map<String, Long> ids = new HashMap<>();
        Map<String, Long> sequences = new HashMap<>();
        all(consumer, redriven, 0).forEach(letter -> {
            LogReader.Row message = letter.message();
            if (message.sequence() < sequences.getOrDefault(message.topic(), Long.MAX_VALUE)) {
                sequences.put(message.topic(), message.sequence());
                ids.put(message.topic(), letter.id());
            }
        });
        return ids;
    }

    /** Reads a queue lazily, a page at a time. */
    private Stream<Letter> all(String consumer, boolean redriven, long afterId) {
        LongFunction<List<Letter>> pageAfter = id -> list(consumer, redriven, id, 500, 1 << 20);
        return Stream.iterate(
                        pageAfter.apply(afterId),
                        page -> !page.isEmpty(),
                        page -> pageAfter.apply(page.get(page.size() - 1).id()))
                .flatMap(List::stream);
    }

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
