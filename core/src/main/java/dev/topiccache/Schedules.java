package dev.topiccache;

import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Messages for later. Thread-safe. Failures of the store are {@link TopicCacheException}s.
 *
 * <p>A waiting message is invisible to readers and does not expire. When it is due, any node moves it into the log,
 * exactly once; it gets its sequence and its retention then. If the adding node has a {@link Dispatcher}, only nodes
 * with one fire the message.
 */
public interface Schedules {
    /**
     * Schedules a message, and returns once that is durable. Adding the same draft again changes nothing, and nor does
     * one whose idempotency key is taken. A message that is set aside, or was replaced during its dispatch, holds no key.
     *
     * @param draft the message; with a schedule key, it replaces the waiting message of that topic and key
     * @param due by the store's clock, at most 100 years ahead; a time in the past fires at once
     * @return the waiting message, or the original of a {@link ScheduledMessage#duplicate duplicate}
     * @throws IllegalArgumentException if the time is beyond the limit or the payload is too large
     * @throws PublishException if it could not be acknowledged
     */
    ScheduledMessage add(Draft draft, Instant due);

    /**
     * Schedules a message after a delay, as {@link #add(Draft, Instant)} does.
     *
     * @param draft the message
     * @param delay zero to 100 years, from the store's present time
     * @return the waiting message, or the original of a duplicate
     * @throws IllegalArgumentException if the delay is out of range or the payload is too large
     * @throws PublishException if it could not be acknowledged
     */
    ScheduledMessage add(Draft draft, Duration delay);

    /**
     * Schedules several messages for one time, all or nothing.
     *
     * @param drafts at most 10,000 messages, which fire in this order
     * @param due as for {@link #add(Draft, Instant)}
     * @return the waiting messages or the originals of duplicates, in order
     * @throws IllegalArgumentException if there are too many, the time is beyond the limit or a payload is too large
     * @throws PublishException if they could not be acknowledged
     */
    List<ScheduledMessage> addAll(List<Draft> drafts, Instant due);

    /**
     * Lists the messages that have not entered the log, in due order, those set aside included.
     *
     * @param topics whose messages to list
     * @param pageSize 1 to 1,000
     * @param pageToken the previous page's token, or null for the first page
     * @return the page
     * @throws IllegalArgumentException if the size or the token is bad
     */
    Page<ScheduledMessage> list(Topics topics, int pageSize, @Nullable String pageToken);

    /**
     * Lists the messages that were set aside: after ten failed dispatches, because their row is damaged or
     * the database refuses it, or because they are larger than the whole limit of a store that refuses new
     * messages.
     *
     * @param pageSize 1 to 1,000
     * @param pageToken the previous page's token, or null for the first page
     * @return the page
     * @throws IllegalArgumentException if the size or the token is bad
     */
    Page<ScheduledMessage> listSetAside(int pageSize, @Nullable String pageToken);

    /**
     * Cancels the message with a schedule key, unless a dispatch of it is running.
     *
     * @param topic its topic
     * @param key its schedule key
     * @return what happened
     * @throws IllegalArgumentException if the topic or the key is bad
     */
    CancelResult cancel(String topic, String key);

    /**
     * Cancels a message by its id, unless a dispatch of it is running.
     *
     * @param id its id
     * @return what happened
     * @throws IllegalArgumentException if the text is not an id
     */
    CancelResult cancelById(String id);

    /**
     * Makes a set-aside message due again, with its attempts reset. If another message has since replaced it or taken
     * its idempotency key, it is dropped instead.
     *
     * @param id its id
     * @return false if it was dropped, or no such message is set aside
     * @throws IllegalArgumentException if the text is not an id
     */
    boolean retry(String id);

    /**
     * Makes or changes a recurring schedule, and returns once that is durable. Every node may call it at every start: a
     * schedule whose recurrence is unchanged keeps its next time, and so does one that is overdue.
     *
     * <p>Each occurrence is a scheduled message with a new id, the name as its schedule key, and its due time in the
     * header {@link Recurrence#DUE_HEADER}. It enters the log exactly once. Runs that were missed collapse into one.
     *
     * @param name 1 to 255 UTF-8 bytes with no control character
     * @param draft the topic, contents and TTL of each occurrence; it has no idempotency key and no schedule key
     * @param recurrence when it fires
     * @return the schedule
     * @throws IllegalArgumentException if the name is bad, or the draft is too large or has a key
     */
    default RecurringSchedule repeat(String name, Draft draft, Recurrence recurrence) {
        throw new TopicCacheException("this Schedules does not implement repeat");
    }

    /**
     * Lists the recurring schedules by name.
     *
     * @param pageSize 1 to 1,000
     * @param pageToken the previous page's token, or null for the first page
     * @return the page
     * @throws IllegalArgumentException if the size or the token is bad
     */
    default Page<RecurringSchedule> listRecurring(int pageSize, @Nullable String pageToken) {
        throw new TopicCacheException("this Schedules does not implement listRecurring");
    }

    /**
     * Deletes a recurring schedule. An occurrence that a node has taken up already stays a scheduled message.
     *
     * @param name its name
     * @return whether there was one
     * @throws IllegalArgumentException if the name is bad
     */
    default boolean stop(String name) {
        throw new TopicCacheException("this Schedules does not implement stop");
    }
}
