package dev.topiccache.spi;

import dev.topiccache.CancelResult;
import java.util.List;

/**
 * What replacing, cancelling or retrying does to rows of a {@link WaitingTable}. A store reads the rows and keeps
 * others from changing them, asks for the change, and writes it in the same transaction. Immutable.
 *
 * @param <R> the store's own type of row
 */
public final class ScheduleChange<R extends ScheduleChange.Candidate> {
    /** What the rules need to know of a waiting row. */
    public interface Candidate {
        /** {@return when it is due, or {@link WaitingTable#AT_ONCE}} */
        long dueAt();

        /** {@return when it can next be taken, which for a claimed row is when its lease lapses} */
        long availableAt();

        /** {@return its claim, or 0 if it has none} */
        long claim();

        /** {@return whether it is set aside} */
        boolean isSetAside();

        /** {@return whether it is marked as replaced} */
        boolean isMarked();
    }

    private final List<R> deleted;
    private final List<R> marked;
    private final List<R> revived;
    private final boolean foundAny;

    private ScheduleChange(List<R> found, List<R> deleted, List<R> marked, List<R> revived) {
        this.deleted = deleted;
        this.marked = marked;
        this.revived = revived;
        this.foundAny = !found.isEmpty();
    }

    /**
     * Decides what a message with a schedule key does to earlier rows. Those that wait for an attempt are deleted, and
     * those that are claimed or set aside are marked. An outbox message that is not scheduled is left alone.
     *
     * @param <R> the store's type of row
     * @param earlier the earlier rows with its topic and schedule key
     * @return the change
     */
    public static <R extends Candidate> ScheduleChange<R> replace(List<R> earlier) {
        return new ScheduleChange<>(
                earlier,
                earlier.stream().filter(ScheduleChange::isReplaceable).toList(),
                earlier.stream()
                        .filter(row -> isScheduled(row) && !isReplaceable(row) && !row.isMarked())
                        .toList(),
                List.of());
    }

    /**
     * Decides what a cancellation does. It deletes the rows that a replacement would, those that are set aside, and
     * those whose lease has lapsed.
     *
     * @param <R> the store's type of row
     * @param rows the rows with the id, or with the topic and schedule key
     * @param now the store's time
     * @return the change, which has the {@link #cancelResult}
     */
    public static <R extends Candidate> ScheduleChange<R> cancel(List<R> rows, long now) {
        List<R> cancelled = rows.stream()
                .filter(row -> isReplaceable(row) || row.isSetAside() || (row.claim() != 0 && row.availableAt() <= now))
                .toList();
        return new ScheduleChange<>(rows, cancelled, List.of(), List.of());
    }

    /**
     * Answers a cancellation that deletes its rows only later, and keeps nodes from taking them from now on. A row that
     * is available already may be on its way into the log.
     *
     * @param rows the rows with the topic and schedule key
     * @param now the store's time, read once the rows were out of the nodes' reach
     * @return the answer
     */
    public static CancelResult answerInAdvance(List<? extends Candidate> rows, long now) {
        List<? extends Candidate> cancelled = cancel(rows, now).deleted;
        return cancelled.stream().anyMatch(row -> row.availableAt() <= now)
                ? CancelResult.TOO_LATE
                : cancel(rows, now).cancelResult();
    }

    /**
     * Decides what a retry does to one row. If it is set aside it is revived, or deleted if another message has taken
     * its place. A revived row holds its idempotency key again, so write each change before asking for the next.
     *
     * @param <R> the store's type of row
     * @param row a row with the id
     * @param idempotencyKeyTaken whether {@link WaitingTable#add(long, List)} would find its idempotency key taken
     * @return the change
     */
    public static <R extends Candidate> ScheduleChange<R> retry(R row, boolean idempotencyKeyTaken) {
        List<R> setAside = row.isSetAside() ? List.of(row) : List.of();
        return row.isMarked() || idempotencyKeyTaken
                ? new ScheduleChange<>(List.of(row), setAside, List.of(), List.of())
                : new ScheduleChange<>(List.of(row), List.of(), List.of(), setAside);
    }

    private static boolean isScheduled(Candidate row) {
        return row.dueAt() != WaitingTable.AT_ONCE;
    }

    private static boolean isReplaceable(Candidate row) {
        return isScheduled(row) && !row.isSetAside() && row.claim() == 0;
    }

    /** {@return the rows to delete} */
    public List<R> deleted() {
        return deleted;
    }

    /** {@return the rows to mark as replaced, so that they are never claimed again} */
    public List<R> marked() {
        return marked;
    }

    /** {@return the rows to make {@code WAITING} again, with no attempts and available at their due time} */
    public List<R> revived() {
        return revived;
    }

    /** {@return the answer to the cancellation that this change is for} */
    public CancelResult cancelResult() {
        if (!deleted.isEmpty()) {
            return CancelResult.CANCELLED;
        }
        return foundAny ? CancelResult.TOO_LATE : CancelResult.NOT_FOUND;
    }
}
