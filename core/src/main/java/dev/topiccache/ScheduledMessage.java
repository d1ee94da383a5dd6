package dev.topiccache;

import java.time.Instant;
import java.util.Map;
import java.util.Optional;

/** A message that waits to enter the log, as it was when it was read. Immutable and thread-safe. */
public interface ScheduledMessage {
    /** Where a scheduled message stands. */
    enum State {
        /** It can still be cancelled or replaced. */
        WAITING,
        /** Its first dispatch has begun. Between two attempts it can be cancelled or replaced. */
        DISPATCHING,
        /** It stays until it is retried or cancelled. */
        SET_ASIDE
    }

    /** {@return the id that it will have in the log} */
    String id();

    /** {@return the topic} */
    String topic();

    /** {@return the schedule key, if it has one} */
    Optional<String> scheduleKey();

    /**
     * {@return the headers, unmodifiable and in order}
     *
     * @throws TopicCacheException if its row is damaged, or it is the original of a duplicate and is gone
     */
    Map<String, String> headers();

    /**
     * {@return a copy of the payload}
     *
     * @throws TopicCacheException if its row is damaged, or it is the original of a duplicate and is gone
     */
    byte[] payload();

    /**
     * {@return the payload read as UTF-8}
     *
     * @throws TopicCacheException if its row is damaged, or it is the original of a duplicate and is gone
     */
    String text();

    /**
     * {@return whether it is a {@link Draft#tombstone tombstone}}
     *
     * @throws TopicCacheException if its row is damaged, or it is the original of a duplicate and is gone
     */
    default boolean isTombstone() {
        return false;
    }

    /** {@return when it is due, by the store's clock} */
    Instant dueAt();

    /** {@return where it stands} */
    State state();

    /** {@return how many dispatches have begun, the running one included} */
    int attempts();

    /** {@return why its last dispatch failed or it was set aside} */
    Optional<String> lastError();

    /**
     * {@return whether {@link Schedules#add(Draft, Instant) add} dropped its draft as a repeat of this message}
     *
     * <p>The id, the state and the contents are then the original's. Its contents cannot be read if it has expired or
     * was removed.
     */
    default boolean duplicate() {
        return false;
    }

    /**
     * {@return whether this is the original of a {@link #duplicate}, and has entered the log}
     *
     * <p>Its state is then {@code DISPATCHING}, it is due when it entered, and it has no schedule key and no attempts.
     */
    default boolean inLog() {
        return false;
    }
}
