package dev.topiccache.spi;

import java.util.Collection;
import java.util.List;

/** Bounded steps that remove what a purge leaves of a topic: its name and its idempotency keys. */
public interface Erasure {
    /**
     * {@return the first names, in order, of the topics that the store remembers, whether or not they hold a message}
     *
     * @param prefix what their names start with
     * @param after the name to go on after; empty at the start
     * @param limit how many at most
     */
    List<String> topics(String prefix, String after, int limit);

    /**
     * {@return the first names, in order, of the topics that have an idempotency key} It is empty only at the end.
     *
     * @param prefix what their names start with
     * @param after the name to go on after; empty at the start
     * @param limit how many at most
     */
    List<String> topicsWithKeys(String prefix, String after, int limit);

    /**
     * Deletes some idempotency keys, lapsed or not.
     *
     * @param topics whose keys
     * @param through only those of messages up to this sequence
     * @return whether there may be more
     */
    boolean eraseKeys(Collection<String> topics, long through);

    /**
     * Deletes those of some topics that hold no message. In the same transaction, each one's watermark is {@linkplain
     * StandIns#merge merged} into that of its {@linkplain StandIns#of stand-in}, which counts as a topic that became
     * empty no earlier than the deleted one.
     *
     * @param topics their names, none of which is a stand-in
     */
    void eraseTopics(Collection<String> topics);
}
