package dev.topiccache.spi;

import dev.topiccache.Marker;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The only way into the log. It has a connection of its own, so readers cannot starve it. */
public interface Appender {
    /** Means that no earlier attempt at a batch can have been committed. */
    long NO_DOUBT = Long.MAX_VALUE;

    /** A doubt that holds even if nothing was ever removed: the batch finds its originals, and appends nothing. */
    long ONLY_REPEATS = -1;

    /**
     * Appends a batch in one transaction, under a lock that all nodes share. In that transaction it:
     *
     * <ol>
     *   <li>fails as {@code STALE} unless the settings have the given version and the mirror the expected position,
     *       and then stores the mirror's next position;
     *   <li>deletes each message's waiting row, and skips the message if that row, with that claim, is not there;
     *   <li>skips a message whose id is in the log, or else whose idempotency key has not lapsed;
     *   <li>skips all others as in doubt, if a sequence above {@code doubtAfter} was ever removed;
     *   <li>numbers the rest from the head on, with the one time that {@link LogTime} gives, and stores their keys.
     *       Lifetimes and the keys' window run from the store's present time;
     *   <li>deletes the replaceable waiting rows that have the topic and schedule key of one of them;
     *   <li>opens an epoch at the first of them, if the store may have lost or replaced data since the last one,
     *       or if their time is before the head's.
     * </ol>
     *
     * @param batch the batch
     * @return what became of it
     */
    Appended append(Batch batch);

    /**
     * Appends a mirror's copies as {@link #append(Batch)} does, each with its route. A store that keeps no routes cannot
     * stop a removed message from coming back through a ring of mirrors.
     *
     * @param batch the batch
     * @param routes for each message, a text that only core reads; see {@link LogReader#routesAt}
     * @return what became of it
     */
    default Appended append(Batch batch, List<String> routes) {
        return append(batch);
    }

    /** Makes the connection if there is none. As it sends no message, its failure never leaves one in doubt. */
    default void connect() {}

    /** {@return whether {@link #append} would start at once, without connecting} */
    default boolean connected() {
        return true;
    }

    /** Makes an append that is under way fail soon, without waiting for it. */
    default void abort() {}

    /**
     * What to append.
     *
     * @param settingsVersion the version of the settings that the messages were prepared under
     * @param messages the messages; no two share an id, or a topic and idempotency key
     * @param idempotencyWindow how long their idempotency keys hold
     * @param doubtAfter a head from before an earlier attempt that may have been committed, {@link #NO_DOUBT} or
     *     {@link #ONLY_REPEATS}
     * @param mirror a position to store with them, or null
     */
    record Batch(
            long settingsVersion,
            List<NewMessage> messages,
            long idempotencyWindow,
            long doubtAfter,
            @Nullable MirrorAdvance mirror) {}

    /**
     * A message on its way into the log.
     *
     * @param id its id
     * @param topic its topic
     * @param body its contents
     * @param size the bytes that it counts as
     * @param lifetime how long it lives from the store's present time
     * @param notAfter when it expires at the latest
     * @param idempotencyKey its key, or null
     * @param scheduleKey the key of the waiting message that it replaces, or null
     * @param waitingPosition the position of the waiting row that it comes from, or 0
     * @param claim that row's claim, or 0 if it has none
     */
    record NewMessage(
            String id,
            String topic,
            Body body,
            int size,
            long lifetime,
            long notAfter,
            @Nullable String idempotencyKey,
            @Nullable String scheduleKey,
            long waitingPosition,
            long claim) {
        /**
         * {@return when it expires}
         *
         * @param now the store's time as it enters the log
         */
        public long expiresAt(long now) {
            return Math.min(now + lifetime, notAfter);
        }
    }

    /**
     * A step of a mirror's position.
     *
     * @param name the mirror's name
     * @param expected the position that must be stored; empty if none must be
     * @param next the position to store
     */
    record MirrorAdvance(String name, String expected, String next) {}

    /**
     * What became of a batch. The messages that were not skipped follow the previous head without a hole.
     *
     * @param previousHead the head before the batch
     * @param time when they entered the log
     * @param epoch the newest epoch's id
     * @param skipped the messages that were not appended, by their index in the batch
     */
    record Appended(long previousHead, long time, long epoch, Map<Integer, Skipped> skipped) {}

    /** Why a message was not appended. */
    sealed interface Skipped {}

    /**
     * Its id or idempotency key was taken by an earlier message.
     *
     * @param id that message's id
     * @param marker that message's marker
     */
    record Duplicate(String id, Marker marker) implements Skipped {}

    /** A reason that has no details. */
    enum Dropped implements Skipped {
        /** Its waiting row was fired, cancelled or claimed by somebody else. */
        TAKEN,
        /** An earlier attempt may have stored it, and it may have been removed since. */
        IN_DOUBT
    }
}
