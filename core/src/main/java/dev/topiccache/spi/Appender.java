package dev.topiccache.spi;

import dev.topiccache.Marker;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The only way into the log. It has a connection of its own, so readers cannot starve it. */
public interface Appender {
    /** The {@link Batch#doubtAfter()} of a batch that no earlier attempt can have committed. */
    long NO_DOUBT = Long.MAX_VALUE;

    /**
     * The {@link Batch#doubtAfter()} of a batch that only asks which of its messages are in the log already, as when the
     * store is full. It is below every sequence, so each message is skipped, as a {@link Duplicate} or else as in doubt.
     */
    long ONLY_REPEATS = -1;

    /**
     * Appends a batch in one transaction, under a lock that all nodes share. {@link AppendPlan} makes the decisions for
     * a store that can call it. The transaction:
     *
     * <ol>
     *   <li>fails as {@code STALE} if the settings do not have the batch's version, or its mirror is not at the expected
     *       position. Otherwise it stores the mirror's next position;
     *   <li>deletes the waiting row that a message comes from. If that row is gone, is set aside or has another claim,
     *       the message is skipped as {@link Dropped#TAKEN};
     *   <li>skips a message as a {@link Duplicate} if its id is in the log, or else if its topic has seen its idempotency
     *       key and the key has not lapsed;
     *   <li>skips all other messages as {@link Dropped#IN_DOUBT}, if the highest sequence ever removed, or 0, is above
     *       {@link Batch#doubtAfter()};
     *   <li>gives the remaining messages the sequences after the head and the time from {@link LogTime}, and stores them
     *       and their idempotency keys. Lifetimes and the keys' window run from the store's present time;
     *   <li>deletes the waiting rows that those messages replace, by topic and schedule key;
     *   <li>opens an epoch at the first of those messages, if the store may have lost or replaced data since its newest
     *       epoch was opened, or if their time is before the head's.
     * </ol>
     *
     * @param batch the batch
     * @return what became of it
     */
    Appended append(Batch batch);

    /**
     * Appends a mirror's copies as {@link #append(Batch)} does, and stores with each its route: the stores that it has
     * come through. A store that keeps no routes cannot stop a removed message from coming back through a ring of mirrors.
     *
     * @param batch the batch
     * @param routes for each message, a text that only core reads; see {@link LogReader#routesAt}
     * @return what became of it
     */
    default Appended append(Batch batch, List<String> routes) {
        return append(batch);
    }

    /**
     * Appends as {@link #append(Batch)} does, but first judges the conditions, in order and under the lock, of the
     * messages that it would append. If one fails, it skips all such messages of that group as {@link Dropped#TAKEN}.
     *
     * @param batch published messages, none of which comes from a waiting row
     * @param conditions their conditions
     * @return what became of it
     * @throws StoreException as {@code REFUSED}, unless the store implements this
     */
    default Appended append(Batch batch, Conditions conditions) {
        throw new StoreException(
                StoreException.Kind.REFUSED,
                "this store cannot check an expected sequence: it does not implement Appender.append(Batch, Conditions)",
                null);
    }

    /** Connects, unless it is connected. It sends no message, so after a failure here the batch is known not to be stored. */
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
     * @param doubtAfter for the retry of an attempt whose answer was lost, a head from before that attempt. If nothing
     *     above it was removed, a message that is not in the log was never stored. Otherwise {@link #NO_DOUBT} or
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
     * @param idempotencyKey its idempotency key, or null
     * @param scheduleKey the schedule key of the waiting message that it replaces, or null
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
     * A change of a mirror's position.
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

    /** Why a message that repeats no other was not appended. */
    enum Dropped implements Skipped {
        /** Its waiting row was fired, cancelled or claimed by somebody else, or a condition of its group failed. */
        TAKEN,
        /** An earlier attempt may have stored it, and it may have been removed since. */
        IN_DOUBT
    }
}
