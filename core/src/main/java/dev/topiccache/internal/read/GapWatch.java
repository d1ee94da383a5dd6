package dev.topiccache.internal.read;

import dev.topiccache.Continuity;
import dev.topiccache.Marker;
import dev.topiccache.Topics;
import dev.topiccache.spi.Catalog;
import dev.topiccache.spi.LogReader;
import dev.topiccache.spi.Micros;
import dev.topiccache.spi.SinceResolver.Promise;
import dev.topiccache.spi.SinceResolver.Start;
import dev.topiccache.spi.StandIns;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * Decides whether a reader has missed a message. Not thread-safe.
 *
 * <p>A reader is <em>owed</em> a message if its start promises it, and it is a gap when an owed message has expired or
 * was removed. An expired message that is still stored is noticed in {@link #wants}. A removed one has left a
 * watermark, which {@link #checkRemovals} finds. The store forgets the watermarks of topics that have long been empty,
 * and a reader that may have needed one is told {@code UNCERTAIN}. An erased topic's is under its {@link StandIns
 * stand-in}.
 *
 * <p>Among the messages that were in the log when the reader started, times decide what is owed. A reader from a time
 * is not owed older ones, and a reader of what is retained is not owed those that had already expired. Every message
 * that was appended later is owed whatever its time, so a step of the clock cannot hide its loss.
 */
public final class GapWatch {
    /** How long the store remembers what a topic has lost, once that topic is empty. */
    public static final long REMEMBERED_FOR = Micros.of(Duration.ofDays(30));

    private static final long ALWAYS = Long.MIN_VALUE;

    private final Topics topics;
    private final Start start;
    // These are described in Bookmark, which stores them.
    private long openedAt;
    private long startHead;
    private long owedIfAliveAt;
    private long checkedRemovals;
    private boolean toldForgotten;
    private Continuity untold;
    // Worked out at the first removal that may concern the reader.
    private List<Topics> searchOrder = List.of();

    GapWatch(Topics topics, Start start, LogReader.State state) {
        this.topics = topics;
        this.start = start;
        openedAt = state.head();
        // Only a start that promises everything is owed what went before this moment. An uncertain one is told so
        // anyway, and needs to hear only of later losses.
        boolean excusesEarlierLosses = start.promise() != Promise.EVERYTHING;
        // If the start is a time in the future, messages that are appended later are judged by their times too.
        startHead = start.notBefore() > state.now() ? Long.MAX_VALUE : state.head();
        owedIfAliveAt = excusesEarlierLosses ? state.now() : ALWAYS;
        checkedRemovals = excusesEarlierLosses ? state.removals() : 0;
        untold = start.promise() == Promise.UNCERTAIN ? Continuity.UNCERTAIN : Continuity.COMPLETE;
    }

    Bookmark bookmark(Marker position, long picksThrough) {
        return new Bookmark(
                position,
                start.owedAfter(),
                start.notBefore(),
                start.skipId(),
                checkedRemovals,
                owedIfAliveAt,
                toldForgotten,
                picksThrough,
                untold,
                startHead);
    }

    void restore(Bookmark bookmark) {
        openedAt = bookmark.position().sequence();
        startHead = bookmark.startHead();
        owedIfAliveAt = bookmark.owedIfAliveAt();
        checkedRemovals = bookmark.checkedRemovals();
        toldForgotten = bookmark.toldForgotten();
        untold = bookmark.untold();
    }

    /** Notes that the history was cut back to a head. Sequences above it will be used again, for new messages. */
    void historyEndsAt(long head) {
        startHead = startHead == Long.MAX_VALUE ? startHead : Math.min(startHead, head);
    }

    /** Tells whether the reader is owed messages that had expired before it started. */
    boolean owesPast() {
        return owedIfAliveAt == ALWAYS;
    }

    /** Tells whether the reader should get a message, and notes a gap if it was owed one that has expired. */
    boolean wants(long sequence, long publishedAt, long expiresAt, long now) {
        boolean later = sequence > startHead;
        if (!later && publishedAt < start.notBefore()) {
            return false;
        }
        if (expiresAt <= now && sequence > start.owedAfter() && (later || expiresAt > owedIfAliveAt)) {
            report(Continuity.GAP);
        }
        return expiresAt > now;
    }

    /**
     * Records a gap if an owed message after {@code readThrough} was removed since the last check. It costs nothing
     * while the removal version stands still.
     *
     * @param anyGone tells whether any watermark passes a filter, as of {@code state} or later
     */
    void checkRemovals(
            LogReader.State state, long readThrough, Catalog catalog, Predicate<LogReader.WatermarkFilter> anyGone) {
        if (state.removals() <= checkedRemovals) {
            return;
        }
        long after = Math.max(readThrough, start.owedAfter());
        boolean timesDecide = after < startHead && (!owesPast() || start.notBefore() != ALWAYS);
        long allOwedAfter = timesDecide ? startHead : after;
        if ((timesDecide
                        && state.removedThrough() > after
                        && filters(after, start.notBefore(), owedIfAliveAt).anyMatch(anyGone))
                || (state.removedThrough() > allOwedAfter
                        && filters(allOwedAfter, ALWAYS, ALWAYS).anyMatch(anyGone))) {
            report(Continuity.GAP);
        } else if (!toldForgotten
                && state.forgottenThrough() > after
                && mayBeOwedWhatIsForgotten(state)
                && !isRemembered(catalog, after)) {
            toldForgotten = true;
            report(Continuity.UNCERTAIN);
        }
        checkedRemovals = state.removals();
    }

    /** Notes how far the reader has read. Once it is past the forgotten watermarks, it can be told of later ones. */
    void reached(long sequence, LogView view) {
        LogReader.State state = view.state();
        toldForgotten &= sequence < state.forgottenThrough();
        if (startHead == Long.MAX_VALUE) {
            // Times stop deciding once the time that the reader waits for has come. It may have come unseen if they
            // have fallen since. A bookmark of format 1 gets its start head here too.
            long lastJudged = state.now() >= start.notBefore() ? state.head() : Long.MAX_VALUE;
            startHead = view.timeFalls().stream()
                    .filter(fall -> fall > openedAt)
                    .map(fall -> fall - 1)
                    .reduce(lastJudged, Math::min);
        }
    }

    private Stream<LogReader.WatermarkFilter> filters(long after, long minTime, long minAliveAt) {
        if (searchOrder.isEmpty()) {
            searchOrder = StandIns.searchOrder(topics);
        }
        return searchOrder.stream()
                .map(where -> new LogReader.WatermarkFilter(where, after, minTime, checkedRemovals, minAliveAt));
    }

    /**
     * Tells whether the store has remembered all of the reader's topics since a position, so that none of them is a
     * forgotten one. Ask after looking for watermarks: what is remembered now was also remembered then.
     */
    private boolean isRemembered(Catalog catalog, long after) {
        if (!topics.patterns().isEmpty()) {
            return false;
        }
        Map<String, Long> from = catalog.rememberedFrom(topics.names());
        return from.size() == topics.names().size() && from.values().stream().allMatch(first -> first <= after + 1);
    }

    /**
     * Tells whether a forgotten watermark may have stood for an owed message. A reader that is owed only later losses
     * need not fear that until it has run for as long as watermarks are remembered.
     */
    private boolean mayBeOwedWhatIsForgotten(LogReader.State state) {
        return state.forgottenThrough() > startHead
                || (owesPast()
                        ? state.forgottenTime() >= start.notBefore()
                        : state.now() - owedIfAliveAt >= REMEMBERED_FOR);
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
