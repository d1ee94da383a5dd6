package dev.topiccache.spi;

import dev.topiccache.Topics;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.ToLongFunction;
import java.util.stream.Collectors;

/** Reads the log. Expired messages are returned like any other until they are removed. */
public interface LogReader {
    /** {@return the log's state, all from one moment} */
    State state();

    /** {@return all epochs, oldest first; the first starts at sequence 0 and is made with the store} */
    List<Epoch> epochs();

    /**
     * Reads messages. It should cost about what it returns.
     *
     * @param scan what to read
     * @return at least one message, or else some progress
     */
    Slice<Row> rows(Scan scan);

    /**
     * Reads messages as {@link #rows(Scan)} does, and then the state. A store can save a round trip here.
     *
     * @param scan what to read
     * @return the messages, and a state that is no older than they are
     */
    default RowsAndState rowsAndState(Scan scan) {
        Slice<Row> rows = rows(scan);
        return new RowsAndState(rows, state());
    }

    /**
     * Reads the state, and then the messages that it calls for, from the same server. A replica's address can lead to
     * several servers that lag differently.
     *
     * @param plan what to read given the state, if anything
     * @return the messages as {@link #rows(Scan)} gives them, or nothing if none were asked for
     */
    default Optional<Slice<Row>> rowsGiven(Function<State, Optional<Scan>> plan) {
        return plan.apply(state()).map(this::rows);
    }

    /**
     * Reads the state, and then a message if the state shows that it can be trusted, from the same server.
     *
     * @param id the message's id
     * @param through the highest sequence to accept given the state; with 0 the message is not looked for
     * @return the message
     */
    default Optional<Row> findGiven(String id, ToLongFunction<State> through) {
        long highest = through.applyAsLong(state());
        return highest == 0 ? Optional.empty() : find(id).filter(row -> row.sequence() <= highest);
    }

    /**
     * Reads messages by sequence.
     *
     * @param sequences at least one, rising
     * @param maxBytes stop once this many bytes were read
     * @return those that are stored, up to the sequence that was reached
     */
    Slice<Row> rowsAt(long[] sequences, long maxBytes);

    /**
     * Reads the summaries of messages, and with no bound on bytes.
     *
     * @param scan what to read
     * @return at least one message, or else some progress
     */
    Slice<Key> keys(Scan scan);

    /**
     * {@return the summaries of those of the messages that are stored, in order}
     *
     * @param sequences rising sequences
     */
    List<Key> keysAt(long[] sequences);

    /**
     * {@return the routes of those of the messages that are stored, by sequence; empty text for one that has none}
     *
     * @param sequences rising sequences
     */
    default Map<Long, String> routesAt(long[] sequences) {
        return keysAt(sequences).stream().collect(Collectors.toMap(Key::sequence, key -> ""));
    }

    /**
     * {@return the message with an id}
     *
     * @param id the id
     */
    Optional<Row> find(String id);

    /**
     * {@return the highest sequence of a stored message that entered the log before a time, or 0} Core asks only if all
     * such messages come before all others.
     *
     * @param time the time
     */
    long sequenceBefore(long time);

    /**
     * {@return a sequence, not below {@code after}, up to which no later message has expired}
     *
     * @param after where to look from
     * @param now the time to judge by
     */
    long unexpiredThrough(long after, long now);

    /**
     * {@return some of the topics' watermarks that pass a filter, in no order} A topic that lost an unexpired message
     * after the filter's version counts as alive at the filter's time, and its {@code aliveAt} is raised to that;
     * {@link StoredWatermark} does this.
     *
     * @param filter which ones
     * @param limit how many at most
     */
    List<Watermark> watermarks(WatermarkFilter filter, int limit);

    /** {@return where the last few removals were, as of now} Without it, a node checks its whole buffer after each. */
    default RecentRemovals recentRemovals() {
        return new RecentRemovals("");
    }

    /**
     * The log's state.
     *
     * @param head the highest sequence ever given, whether or not its message is still stored
     * @param headTime that message's time, or 0
     * @param now the store's time
     * @param epoch the newest epoch's id
     * @param removals a version that rises with every step that removes or rewrites a message
     * @param removedThrough the highest sequence ever removed, retractions included
     * @param forgottenThrough the highest sequence in a watermark that was forgotten
     * @param forgottenTime that message's time
     * @param settingsVersion the version of the settings
     */
    record State(
            long head,
            long headTime,
            long now,
            long epoch,
            long removals,
            long removedThrough,
            long forgottenThrough,
            long forgottenTime,
            long settingsVersion) {}

    /**
     * A stretch of history in which no commit can have been lost. It ends where the next begins.
     *
     * @param id a random number
     * @param firstSequence where it begins
     */
    record Epoch(long id, long firstSequence) {}

    /**
     * What to read.
     *
     * @param topics whose messages
     * @param after the sequence before the range
     * @param through the range's last sequence, above {@code after}; it is above the head only for all topics
     * @param backward whether to read from the range's end, newest first
     * @param maxRows how many at most
     * @param maxBytes stop once this many bytes were read
     */
    record Scan(Topics topics, long after, long through, boolean backward, int maxRows, long maxBytes) {
        /**
         * {@return what {@link Slice#reached()} is when a read stops at a message}
         *
         * @param sequence that message's sequence
         */
        public long reachedAt(long sequence) {
            return backward ? sequence - 1 : sequence;
        }

        /** {@return what {@link Slice#reached()} is when the whole range was read} */
        public long end() {
            return backward ? after : through;
        }
    }

    /**
     * A part of a range.
     *
     * @param <T> what was read
     * @param items every matching message of that part, in the order of reading
     * @param reached the {@code after} from which to go on, or for a backward read the {@code through}
     */
    record Slice<T>(List<T> items, long reached) {}

    /**
     * Messages, and a state that is no older.
     *
     * @param rows the messages
     * @param state the state
     */
    record RowsAndState(Slice<Row> rows, State state) {}

    /**
     * A stored message.
     *
     * @param sequence its sequence
     * @param id its id
     * @param topic its topic
     * @param publishedAt when it entered the log
     * @param expiresAt when it expires
     * @param body its contents
     */
    record Row(long sequence, String id, String topic, long publishedAt, long expiresAt, Body body) {}

    /**
     * A message's summary: what is stored of it, without its id and contents.
     *
     * @param sequence its sequence
     * @param topic its topic
     * @param publishedAt when it entered the log
     * @param expiresAt when it expires
     * @param size the bytes that it counts as
     */
    record Key(long sequence, String topic, long publishedAt, long expiresAt, int size) {}

    /**
     * What is gone from a topic. Each number is the highest over all of its removed messages, retractions aside.
     *
     * @param topic the topic
     * @param sequence their sequence
     * @param time when they entered the log
     * @param version the {@link State#removals()} of the step that removed them
     * @param aliveAt the last moment at which they were both stored and not expired
     */
    record Watermark(String topic, long sequence, long time, long version, long aliveAt) {}

    /**
     * Which watermarks matter to a reader.
     *
     * @param topics the reader's topics
     * @param afterSequence the sequence must be above this
     * @param minTime the time must be at least this
     * @param afterVersion the version must be above this
     * @param minAliveAt {@code aliveAt} must be at least this
     */
    record WatermarkFilter(Topics topics, long afterSequence, long minTime, long afterVersion, long minAliveAt) {
        /**
         * {@return whether a watermark passes}
         *
         * @param mark the watermark
         */
        public boolean test(Watermark mark) {
            return mark.sequence() > afterSequence
                    && mark.time() >= minTime
                    && mark.version() > afterVersion
                    && mark.aliveAt() >= minAliveAt
                    && topics.matches(mark.topic());
        }
    }
}
