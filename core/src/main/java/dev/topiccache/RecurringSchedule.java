package dev.topiccache;

import java.time.Instant;
import java.util.Map;

/** A {@linkplain Schedules#repeat recurring schedule}, as it was when it was read. Immutable and thread-safe. */
public interface RecurringSchedule {
    /** {@return its name} */
    String name();

    /** {@return the topic of its occurrences} */
    String topic();

    /**
     * {@return when it fires}
     *
     * @throws TopicCacheException if its row is damaged, or this JVM does not know its zone
     */
    Recurrence recurrence();

    /** {@return when its next occurrence is due, by the store's clock; in the past if that is overdue} */
    Instant nextAt();

    /**
     * {@return its draft's headers, unmodifiable and in order}
     *
     * @throws TopicCacheException if its row is damaged
     */
    Map<String, String> headers();

    /**
     * {@return a copy of its draft's payload}
     *
     * @throws TopicCacheException if its row is damaged
     */
    byte[] payload();

    /**
     * {@return that payload read as UTF-8}
     *
     * @throws TopicCacheException if its row is damaged
     */
    String text();

    /**
     * {@return whether its draft is a {@link Draft#tombstone tombstone}}
     *
     * @throws TopicCacheException if its row is damaged
     */
    default boolean isTombstone() {
        return false;
    }
}
