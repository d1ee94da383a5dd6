package dev.topiccache.internal.read;

import dev.topiccache.Continuity;
import dev.topiccache.Marker;
import dev.topiccache.Topics;
import dev.topiccache.spi.LogReader;
import dev.topiccache.spi.Micros;
import dev.topiccache.spi.SinceResolver.Promise;
import dev.topiccache.spi.SinceResolver.Start;
import java.time.Duration;
import java.util.function.Predicate;

/**
 * Knows which messages one reader is owed, and notices when one of them is gone. Not thread-safe.
 *
 * <p>Times decide only among the messages that were in the log when the reader started: it is not owed those that had
 * expired by then, or that are older than the time that it asked for. It is owed every later sequence, so no step of the
 * clock can hide the loss of one.
 */
public final class GapWatch {
    /** How long the store remembers what a topic has lost, once that topic is empty. */
    public static final long REMEMBERED_FOR = Micros.of(Duration.ofDays(30));

    private static final long ALWAYS = Long.MIN_VALUE;

    private final Topics topics;
    private final Start start;
    private long startHead;
    private long owedFrom;
    private long checkedRemovals;
    private boolean toldForgotten;
    private Continuity untold;

    GapWatch(Topics topics, Start start, LogReader.State state) {
        this.topics = topics;
        this.start = start;
        // An uncertain reader has been told the worst; only what goes from now on is news to it.
        boolean fromNow = start.promise() != Promise.EVERYTHING;
        // A reader that waits for a time to come must judge later messages by their times too.
        startHead = start.notBefore() > state.now() ? Long.MAX_VALUE : state.head();
        owedFrom = fromNow ? state.now() : ALWAYS;
        checkedRemovals = fromNow ? state.removals() : 0;
        untold = start.promise() == Promise.UNCERTAIN ? Continuity.UNCERTAIN : Continuity.COMPLETE;
    }

    Bookmark bookmark(Marker position, long picksThrough) {
        return new Bookmark(
                position,
                start.owedAfter(),
                start.notBefore(),
                start.skipId(),
                checkedRemovals,
                owedFrom,
                toldForgotten,
                picksThrough,
                untold,
                startHead);
    }

    void restore(Bookmark bookmark) {
        startHead = bookmark.startHead();
        owedFrom = bookmark.owedFrom();
        checkedRemovals = bookmark.checkedRemovals();
        toldForgotten = bookmark.toldForgotten();
        untold = bookmark.untold();
    }

    /** Takes a shorter history than the reader started in, whose sequences above a head will be given out again. */
    void historyEndsAt(long head) {
        startHead = startHead == Long.MAX_VALUE ? startHead : Math.min(startHead, head);
    }

    /** Tells whether the reader is owed messages that had expired before it started. */
    boolean owesPast() {
        return owedFrom == ALWAYS;
    }

    /** Tells whether the reader should get a message, and notes a gap if it was owed one that has expired. */
    boolean wants(long sequence, long publishedAt, long expiresAt, long now) {
        boolean later = sequence > startHead;
        if (!later && publishedAt < start.notBefore()) {
            return false;
        }
        if (expiresAt <= now && sequence > start.owedAfter() && (later || expiresAt > owedFrom)) {
            report(Continuity.GAP);
        }
        return expiresAt > now;
    }

    /**
     * Looks for removals above a sequence that the reader has not been told of.
     *
     * @param anyGone tells whether a watermark that matters passes a filter, as of the state or later
     */
    void checkRemovals(LogReader.State state, long readThrough, Predicate<LogReader.WatermarkFilter> anyGone) {
        if (state.removals() <= checkedRemovals) {
            return;
        }
        long after = Math.max(readThrough, start.owedAfter());
        boolean timesDecide = after < startHead && (!owesPast() || start.notBefore() != ALWAYS);
        long allOwedAfter = timesDecide ? startHead : after;
        if ((timesDecide && state.removedThrough() > after && anyGone.test(filter(after, start.notBefore(), owedFrom)))
                || (state.removedThrough() > allOwedAfter && anyGone.test(filter(allOwedAfter, ALWAYS, ALWAYS)))) {
            report(Continuity.GAP);
        } else if (!toldForgotten && state.forgottenThrough() > after && mayBeOwedWhatIsForgotten(state)) {
            toldForgotten = true;
            report(Continuity.UNCERTAIN);
        }
        checkedRemovals = state.removals();
    }

    /** Takes how far the reader has read. Once it is past all that is forgotten, more of that is news again. */
    void reached(long sequence, LogReader.State state) {
        toldForgotten &= sequence < state.forgottenThrough();
        // The time that the reader waited for has come, or its bookmark is of format 1.
        if (startHead == Long.MAX_VALUE && state.now() >= start.notBefore()) {
            startHead = state.head();
        }
    }

    private LogReader.WatermarkFilter filter(long after, long minTime, long minAliveAt) {
        return new LogReader.WatermarkFilter(topics, after, minTime, checkedRemovals, minAliveAt);
    }

    /** A loss that came after the reader's start is forgotten only when that start is long ago. */
    private boolean mayBeOwedWhatIsForgotten(LogReader.State state) {
        return state.forgottenThrough() > startHead
                || (owesPast() ? state.forgottenTime() >= start.notBefore() : state.now() - owedFrom >= REMEMBERED_FOR);
    }

    void report(Continuity continuity) {
        if (untold != Continuity.UNCERTAIN) {
            untold = continuity;
        }
    }

    /** Returns what the reader must be told before it goes on, and forgets it. */
    Continuity take() {
        Continuity taken = untold;
        untold = Continuity.COMPLETE;
        return taken;
    }
}
