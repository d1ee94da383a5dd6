package dev.topiccache.spi;

import dev.topiccache.CancelResult;
import dev.topiccache.ScheduledMessage;
import dev.topiccache.Topics;
import java.util.List;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/**
 * Scheduled and outbox messages that have not entered the log. They leave through {@link Appender#append}.
 *
 * <p>A row is <em>replaceable</em> while it waits for its first or its next attempt, and its due time is not
 * {@link #AT_ONCE}. If a row that a message would replace is claimed or set aside, it is <em>marked</em> instead, and
 * never claimed again. A marked row that is claimed can still be appended; it is deleted when it is released, or by
 * {@link #settle} once its lease has lapsed. {@link ScheduleChange} decides which rows a replacement, a cancellation or
 * a retry changes.
 */
public interface WaitingTable {
    /** The due time of an outbox message that is not scheduled. Such rows go first, in the order of their positions. */
    long AT_ONCE = 0;

    /** The claim that stands for a row's mark in a {@link Transfer}. No node claims with an even number. */
    long REPLACED = 2;

    /**
     * Adds messages in order, all or nothing. One whose id is waiting or in the log is not added, nor is one whose
     * idempotency key has not lapsed or belongs to a row that is neither set aside nor marked. Any other deletes the
     * replaceable rows with its topic and schedule key, and marks the rest.
     *
     * @param settingsVersion the settings that they were prepared under; if they have moved on, it fails as
     *     {@code STALE}
     * @param messages the messages; no two share an id, or a topic and idempotency key
     * @return for each, the row that was added or the original
     */
    List<Added> add(long settingsVersion, List<NewRow> messages);

    /**
     * Adds as {@link #add(long, List)} does, and tells which messages were repeats. The default knows a repeat only by
     * its original having another id or another fixed due time.
     *
     * @param settingsVersion the settings that they were prepared under
     * @param messages the messages
     * @param repeats told of each message that was not added
     * @return for each, the row that was added or the original
     */
    default List<Added> add(long settingsVersion, List<NewRow> messages, RepeatListener repeats) {
        List<Added> added = add(settingsVersion, messages);
        for (int i = 0; i < added.size(); i++) {
            NewRow message = messages.get(i);
            Added answer = added.get(i);
            if (!answer.id().equals(message.content().id())
                    || (!message.relative() && answer.dueAt() != message.due())) {
                repeats.repeated(i, find(message.content().topic(), answer));
            }
        }
        return added;
    }

    private @Nullable Row find(String topic, Added original) {
        Selection selection = new Selection(Topics.of(topic), AT_ONCE, false);
        for (long after = 0; ; ) {
            List<Row> rows = list(selection, original.dueAt(), after, 1000, 1 << 20);
            for (Row row : rows) {
                if (row.content().id().equals(original.id())) {
                    return row;
                }
                after = row.position();
            }
            if (rows.isEmpty() || rows.get(rows.size() - 1).dueAt() != original.dueAt()) {
                return null;
            }
        }
    }

    /** {@return what is due next; its cost does not grow with the table} */
    Outlook outlook();

    /**
     * Lets the committed outbox rows that have a schedule key replace what they should, and deletes the marked rows
     * whose lease has lapsed. An outbox row that repeats a message in the log replaces nothing. Nor does a scheduled
     * one whose id or idempotency key is held by an earlier row that is not set aside: it is deleted if another row has
     * its schedule key.
     */
    default void settle() {}

    /**
     * Reads the rows that are due and need no dispatcher, by due time and then position.
     *
     * @param maxRows how many at most
     * @param maxBytes stop once this many bytes were read
     * @return the rows, without those set aside
     */
    List<Row> due(int maxRows, long maxBytes);

    /**
     * Reads as {@link #due} does, but passes over some rows, so that a node can read on while it appends those.
     *
     * @param positions the rows to leave out
     * @param maxRows how many at most
     * @param maxBytes stop once this many bytes were read
     * @return the rows, or none if the store cannot read ahead
     */
    default List<Row> dueExcept(long[] positions, int maxRows, long maxBytes) {
        return List.of();
    }

    /**
     * Lists rows by due time and then position.
     *
     * @param selection which rows
     * @param afterDue the due time of the row to go on after, or -1
     * @param afterPosition that row's position
     * @param maxRows how many at most
     * @param maxBytes stop once this many bytes were read
     * @return the rows
     */
    List<Row> list(Selection selection, long afterDue, long afterPosition, int maxRows, long maxBytes);

    /**
     * {@return how many rows there are}
     *
     * @param selection which rows
     */
    long count(Selection selection);

    /**
     * Deletes the rows with a topic and schedule key that are replaceable, set aside or past their lease.
     *
     * @param topic the topic
     * @param key the schedule key
     * @return {@code TOO_LATE} if there was none, but one is being dispatched
     */
    CancelResult cancel(String topic, String key);

    /**
     * Deletes the rows with an id that are replaceable, set aside or past their lease.
     *
     * @param id the id
     * @return {@code TOO_LATE} if there was none, but one is being dispatched
     */
    CancelResult cancelById(String id);

    /**
     * Sets a row aside, unless its claim is another.
     *
     * @param position the row's position
     * @param claim its claim, or 0 if it has none
     * @param attempts the attempts to record
     * @param error why
     */
    void setAside(long position, long claim, int attempts, String error);

    /**
     * Makes a set-aside row {@code WAITING} again, with no attempts. It is deleted instead if it is marked, or if
     * {@link #add(long, List)} would find its idempotency key taken.
     *
     * @param id its id
     * @return whether it waits again
     */
    boolean retry(String id);

    /**
     * Deletes a bounded number of the topics' rows, in whatever state.
     *
     * @param topics whose rows
     * @param afterPosition what the step before this one returned; 0 at the start
     * @return where to go on, or nothing at the end
     */
    OptionalLong purge(Topics topics, long afterPosition);

    /** Learns which messages were not added. */
    @FunctionalInterface
    interface RepeatListener {
        /**
         * Takes one repeat.
         *
         * @param index its place among the messages
         * @param original the row that it repeats, whose body may be left empty; null if that has entered the log
         */
        void repeated(int index, @Nullable Row original);
    }

    /**
     * What a waiting message is, apart from its state.
     *
     * @param id its id
     * @param topic its topic
     * @param body its contents
     * @param ttl its TTL, or 0
     * @param idempotencyKey its idempotency key, or null
     * @param scheduleKey its schedule key, or null
     */
    record Content(
            String id,
            String topic,
            Body body,
            long ttl,
            @Nullable String idempotencyKey,
            @Nullable String scheduleKey) {}

    /**
     * A message to add.
     *
     * @param content what it is
     * @param due when it is due: a time, or a delay from the store's present time
     * @param relative whether {@code due} is a delay
     * @param dispatch whether it needs a dispatcher
     */
    record NewRow(Content content, long due, boolean relative, boolean dispatch) {
        /**
         * {@return when it is due}
         *
         * @param now the store's time
         */
        public long dueAt(long now) {
            return relative ? now + due : due;
        }
    }

    /**
     * What {@link #add} made of a message.
     *
     * @param id its id, or the original's
     * @param dueAt when that is due, or when it entered the log
     */
    record Added(String id, long dueAt) {}

    /**
     * A waiting message.
     *
     * @param position a number that rises with each insertion and is never used again
     * @param content what it is
     * @param dueAt when it is due
     * @param state where it stands
     * @param attempts how often it was claimed
     * @param lastError why it last failed, or null
     */
    record Row(
            long position,
            Content content,
            long dueAt,
            ScheduledMessage.State state,
            int attempts,
            @Nullable String lastError) {}

    /**
     * What is due next. A time is {@link Long#MAX_VALUE} if there is none.
     *
     * @param now the store's time
     * @param nextDue when the first row that needs no dispatcher is due
     * @param nextClaimable when the first row that needs one can be claimed
     * @param unsettled whether {@link #settle} has work to do, or a {@link RecurringTable.Entry} is due
     */
    record Outlook(long now, long nextDue, long nextClaimable, boolean unsettled) {}

    /**
     * Which rows to list or count.
     *
     * @param topics whose rows
     * @param minDue the earliest due time
     * @param onlySetAside whether to leave out all that are not set aside
     */
    record Selection(Topics topics, long minDue, boolean onlySetAside) {}
}
