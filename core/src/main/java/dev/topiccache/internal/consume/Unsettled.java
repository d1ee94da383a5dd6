package dev.topiccache.internal.consume;

import dev.topiccache.Topics;
import dev.topiccache.spi.ConsumerTable;
import java.util.Arrays;

/**
 * The messages that a consumer has not settled. A dead letter counts as settled, as it has its own copy. What this calls
 * settled stays so, until a seek moves the consumer back. Immutable.
 */
public final class Unsettled {
    private final Topics topics;
    private final long floor;
    private final long readThrough;
    private final long[] items;

    private Unsettled(ConsumerTable.Status status, long[] items) {
        this.topics = ConsumerDefinition.parse(status.row().definition()).topics();
        this.floor = ConsumerPosition.floor(status);
        this.readThrough = ConsumerPosition.parse(status.row().progress())
                .bookmark()
                .position()
                .sequence();
        this.items = items;
    }

    /**
     * Reads all of a consumer's items, in one attempt. They are read after its status, so a message that the status has
     * passed is among them unless it is settled.
     */
    public static Unsettled of(ConsumerTable table, ConsumerTable.Status status) {
        return new Unsettled(
                status,
                status.pending() == 0
                        ? new long[0]
                        : table.pending(status.row().name(), Long.MAX_VALUE, Integer.MAX_VALUE).stream()
                                .mapToLong(ConsumerTable.Pending::item)
                                .toArray());
    }

    /** Returns the consumer's topics. It may also have unsettled messages of its former ones. */
    public Topics topics() {
        return topics;
    }

    /** Returns the sequence up to which everything is settled. */
    public long floor() {
        return floor;
    }

    /** Returns the sequence after which every message of its topics is unsettled. */
    public long readThrough() {
        return readThrough;
    }

    public boolean contains(String topic, long sequence) {
        return sequence > readThrough ? topics.matches(topic) : Arrays.binarySearch(items, sequence) >= 0;
    }
}
