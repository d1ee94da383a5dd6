package dev.topiccache;

import java.util.Iterator;
import java.util.stream.Stream;

/**
 * What came after a starting point, oldest first, up to the head as of the call that made it. A replay of
 * compacted topics reads on to a later head if a value may have been replaced and removed before it got there.
 *
 * <p>It can be iterated once, by one thread at a time. Pages are read as they are needed, or one ahead in a long and
 * quick replay. No connection is held between them, so there is nothing to close.
 * Iterating throws {@link TopicCacheException} if the store stays
 * unreachable or a row is damaged; {@link #next()} then still says where to go on.
 */
public interface Replay extends Iterable<Message> {
    /**
     * Ends the replay after a number of messages. Go on from {@link #next()}.
     *
     * @param messages zero or more
     * @return this replay
     * @throws IllegalArgumentException if it is negative
     * @throws IllegalStateException if reading has begun
     */
    Replay limit(long messages);

    /**
     * Skips all but the newest messages that fit both bounds. They still come oldest first, and the newest of all is
     * kept even if it alone exceeds {@code bytes}.
     *
     * @param messages at least 1
     * @param bytes at least 1; payloads and headers count
     * @return this replay
     * @throws IllegalArgumentException if a bound is not positive
     * @throws IllegalStateException if reading has begun
     */
    Replay newest(long messages, long bytes);

    /** {@return whether {@link #newest} skipped a message} */
    boolean truncated();

    /**
     * {@return whether anything is missing} It is final once the replay has been iterated. Before that it reads the
     * first page, and {@code COMPLETE} may still turn into another answer.
     */
    Continuity continuity();

    /** {@return where to go on: the marker of the last message handed out, or the head once none is left} */
    Marker next();

    /**
     * {@return the messages}
     *
     * @throws IllegalStateException if they were asked for before
     */
    @Override
    Iterator<Message> iterator();

    /**
     * {@return the messages, as a lazy and sequential stream}
     *
     * @throws IllegalStateException if they were asked for before
     */
    Stream<Message> stream();
}
