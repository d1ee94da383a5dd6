package dev.topiccache.internal.retention;

import dev.topiccache.Topics;
import dev.topiccache.spi.ConsumerTable;
import java.util.Arrays;
import java.util.Map;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/** What one consumer has not settled. It errs towards unsettled. A dead letter is settled, as it has its own copy. */
public final class Unsettled {
    /** Reads a consumer. The package that knows its stored form supplies this. */
    public interface Reader {
        Topics topics(ConsumerTable.Status status);

        /** Tells whether it may have unsettled messages of topics that an update has taken from it. */
        boolean mayHoldOtherTopics(ConsumerTable.Status status);

        Unsettled read(ConsumerTable.Status status);
    }

    /**
     * Which messages a consumer is meant to get. Only creating, seeking and updating it change this.
     *
     * @param startedAfter the sequence after which it began
     * @param added the topics that its last update brought, or null
     * @param addedAfter where it stood then
     */
    public record Scope(
            Topics topics, long startedAfter, @Nullable Topics added, long addedAfter) {
        boolean includes(String topic, long sequence) {
            return sequence > startedAfter
                    && topics.matches(topic)
                    && (sequence > addedAfter || added == null || !added.matches(topic));
        }
    }

    /** The sequences between which an ordered consumer holds back a topic's messages, both included. */
    public record HeldBack(long from, long through) {}

    final Scope scope;
    final long readThrough;
    final Map<String, HeldBack> heldBack;
    private final long[] items;

    /**
     * Takes a consumer's state.
     *
     * @param readThrough the sequence after which all messages of its topics are unsettled
     * @param items the sequences of the messages that are out or wait for a retry, rising
     */
    public Unsettled(Scope scope, long readThrough, long[] items, Map<String, HeldBack> heldBack) {
        this.scope = scope;
        this.readThrough = readThrough;
        this.items = items;
        this.heldBack = heldBack;
    }

    LongStream items() {
        return Arrays.stream(items);
    }

    boolean hasItem(long sequence) {
        return Arrays.binarySearch(items, sequence) >= 0;
    }

    /** Tells whether a message is yet to be delivered for the first time. */
    boolean awaits(String topic, long sequence) {
        HeldBack held = heldBack.get(topic);
        return (held != null && sequence >= held.from) || (sequence > readThrough && scope.topics.matches(topic));
    }

    /** Returns the sequence up to which all is settled. */
    long floor() {
        long lowest = heldBack.values().stream()
                .mapToLong(HeldBack::from)
                .reduce(items.length == 0 ? Long.MAX_VALUE : items[0], Math::min);
        return Math.min(readThrough, lowest - 1);
    }
}
