package dev.topiccache.internal.read;

import dev.topiccache.Continuity;
import dev.topiccache.Marker;
import dev.topiccache.Topics;
import dev.topiccache.internal.run.SizeLimit;
import dev.topiccache.spi.LogReader;
import dev.topiccache.spi.Micros;
import dev.topiccache.spi.SinceResolver;
import dev.topiccache.spi.SinceResolver.Promise;
import dev.topiccache.spi.SinceResolver.Start;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.Deque;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * A reader's place in the log, with the {@link GapWatch} that says what it has missed. Replays,
 * subscriptions, consumers and mirrors all read through it. Not thread-safe. A failed call changes nothing, and can be
 * repeated.
 *
 * <p>A gap is never missed because of the order of reading: first a page, then the state. Whatever was removed before
 * the page was read has by then raised the state's removal version and its topic's watermark. The same state shows
 * whether the history that the page was asked of still stands.
 */
public final class Cursor {
    private static final long MIN_WINDOW = 2048;

    private final CursorFactory cursors;
    private final Topics topics;
    private final Deque<LogEntry> page = new ArrayDeque<>(1);
    private Start start;
    private LogView view;
    private Marker position;
    private long readThrough;
    private GapWatch gaps;
    private long window;
    private long @Nullable [] picks;
    private long picksThrough;
    private boolean restarted;

    Cursor(CursorFactory cursors, Topics topics, Start start, LogView view) {
        this.cursors = cursors;
        this.topics = topics;
        this.start = start;
        this.view = view;
        this.position = start.after();
        this.gaps = new GapWatch(topics, start, view.state());
        begin(start, view);
    }

    private void begin(Start from, LogView at) {

        picks = from.promise() == Promise.LAST_PER_TOPIC
                ? cursors.lastPerTopic(at.head(), at.state().now(), topics)
                : null;
        picksThrough = at.head();
        start = from;
        view = at;
        position = from.after();
        readThrough = position.sequence();
        window = Long.MAX_VALUE;
        page.clear();
    }

    /** Returns the place after the last entry that was taken or passed over. */
    public Marker position() {
        return position;
    }

    /** Returns the newest view that this cursor has seen. */
    public LogView view() {
        return view;
    }

    /** Returns the sequence from which the next page would be read. */
    public long readThrough() {
        return readThrough;
    }

    /** Returns what is left of the page in hand, for a reader that must count its bytes. It must not be changed. */
    public Collection<LogEntry> pageInHand() {
        return page;
    }

    /** Returns what the reader must be told before it goes on, and forgets it. */
    public Continuity takeContinuity() {
        return gaps.take();
    }

    /** Tells whether the history changed since this was last asked, so that sequences from before mean nothing. */
    public boolean takeRestarted() {
        boolean taken = restarted;
        restarted = false;
        return taken;
    }

    /** Tells whether there is more to read up to a sequence. */
    public boolean isBefore(long through) {
        return !page.isEmpty() || readThrough < through;
    }

    /** Moves on to a newer view. If it lacks this cursor's place, the cursor starts over and says so. */
    public void adopt(LogView newer, SinceResolver.Log places) {
        if (newer.contains(view.markerAt(readThrough, 0))) {
            view = newer;
        } else {
            restart(newer, places);
        }
    }

    private void restart(LogView newer, SinceResolver.Log places) {
        if (newer.contains(position)) {
            page.clear();
            readThrough = position.sequence();
            picks = null;
            view = newer;
            gaps.historyEndsAt(position.sequence());
        } else {
            Start anew = cursors.resolver().resolve(position, places);
            begin(anew, newer);
            gaps = new GapWatch(topics, anew, newer.state());
        }
        restarted = true;
    }

    /** Gives up the page in hand if something in it may have been removed since it was read. */
    public void dropPageIfOutdated(LogReader.State state) {
        if (state.removals() > view.state().removals() && state.removedThrough() > position.sequence()) {
            dropPage();
        }
    }

    /** Gives up what is left of the page in hand, so that it is read again. */
    public void dropPage() {
        page.clear();
        readThrough = position.sequence();
    }

    /** Returns what another cursor needs to go on from this one's place. */
    public Bookmark bookmark() {
        return gaps.bookmark(position, picks != null && position.sequence() < picksThrough ? picksThrough : 0);
    }

    /** Takes over a bookmark's state. This cursor must have been opened at its place. */
    void restore(Bookmark bookmark) {
        gaps.restore(bookmark);
        gaps.historyEndsAt(view.head());
        picksThrough = Math.min(bookmark.picksThrough(), view.head());
        // As of the reader's start, so that a pick which has expired since is met, and is a gap.
        picks = picksThrough == 0 ? null : cursors.lastPerTopic(picksThrough, bookmark.owedFrom(), topics);
    }

    /** Passes over a stretch that is known to hold nothing that the reader wants. The page in hand must be done. */
    public void skipTo(long sequence) {
        if (sequence > readThrough) {
            readThrough = sequence;
            catchUpPosition();
        }
    }

    /** Reads the next page, which may be empty. The page in hand must be done, and {@code through} within the view. */
    public void fetch(PageSource source, long through, SizeLimit bound) {
        long[] wanted = picksAfter(readThrough, through, bound.messages());

        long end = through - readThrough > window ? readThrough + window : through;
        PageSource.Fetched fetched = wanted != null
                ? readPicks(wanted, Math.min(through, picksThrough), bound)
                : source.read(
                        view, new LogReader.Scan(topics, readThrough, end, false, bound.messages(), bound.bytes()));
        if (!fetched.after().continues(view)) {
            restart(fetched.after(), new StartLookup(cursors.log(), fetched.after()));
            return;
        }
        checkRemovals(source, fetched.after());
        if (wanted == null) {
            resizeWindow(fetched, end);
        } else if (fetched.entries().size() < Arrays.binarySearch(wanted, fetched.reached()) + 1) {
            reportGap();
        }
        page.addAll(fetched.entries());
        view = fetched.after();
        readThrough = fetched.reached();
        gaps.reached(readThrough, view.state());
        catchUpPosition();
    }

    /** With no pick left the state is read all the same, as one may have been removed before it could be picked. */
    private PageSource.Fetched readPicks(long[] wanted, long end, SizeLimit bound) {
        return wanted.length == 0
                ? new PageSource.Fetched(List.of(), end, cursors.log().view())
                : cursors.log().readAt(view, wanted, bound.bytes());
    }

    /** A store can read a dense stretch best when it is asked for about a page of it, and a sparse one all at once. */
    private void resizeWindow(PageSource.Fetched fetched, long end) {
        if (fetched.reached() < end) {
            window = Math.max(MIN_WINDOW, 2 * (fetched.reached() - readThrough));
        } else if (window < Long.MAX_VALUE / 8) {
            window *= 8;
        }
    }

    /** Looks for removals past this cursor's place that it has not been told of. */
    public void checkRemovals(PageSource source, LogView asOf) {
        boolean picking = picks != null && readThrough < picksThrough;
        gaps.checkRemovals(
                asOf.state(),
                readThrough,
                picking ? filter -> cursors.lostLastPerTopic(filter, picksThrough) : source::anyGone);
    }

    /** Notes that something is gone that only the caller could see. */
    void reportGap() {
        gaps.report(Continuity.GAP);
    }

    /** Returns the next entry of the page in hand that the reader should get, without taking it. */
    public @Nullable LogEntry peek() {
        for (LogEntry entry = page.peek(); entry != null; entry = page.peek()) {
            if (!entry.id().equals(start.skipId()) && wants(entry.sequence(), entry.publishedAt(), entry.expiresAt())) {
                return entry;
            }
            advance();
        }
        return null;
    }

    /** Takes the entry that {@link #peek} gave. */
    public void advance() {
        position = page.remove().marker();
        catchUpPosition();
    }

    /** Tells whether the reader should get a message, and notes a gap if it was owed one that has expired. */
    public boolean wants(long sequence, long publishedAt, long expiresAt) {
        // Not the view's time: the live buffer's view can be from before a step back of the clock.
        return gaps.wants(sequence, publishedAt, expiresAt, cursors.log().now());
    }

    /** Offers the keys of what is left to read up to a sequence, whether the reader wants them or not. */
    public void forEachSummary(long through, boolean backward, long expected, Predicate<LogReader.Key> more) {
        long[] all = picksAfter(readThrough, through, Integer.MAX_VALUE);
        if (all == null) {
            String skipId = start.skipId();
            long skipped = skipId == null
                    ? 0
                    : cursors.log().find(view, skipId).map(LogEntry::sequence).orElse(0L);
            cursors.log()
                    .forEachSummary(
                            topics,
                            readThrough,
                            through,
                            backward,
                            expected,
                            summary -> summary.sequence() == skipped || more.test(summary));
            return;
        }
        int step = cursors.page().messages();
        for (int done = 0; done < all.length; done += step) {
            int from = backward ? Math.max(0, all.length - done - step) : done;
            int to = backward ? all.length - done : Math.min(all.length, done + step);
            List<LogReader.Key> summaries =
                    new ArrayList<>(cursors.log().primary().keysAt(Arrays.copyOfRange(all, from, to)));
            if (backward) {
                Collections.reverse(summaries);
            }
            if (!summaries.stream().allMatch(more)) {
                return;
            }
        }
        // A cursor that was restored from a bookmark also has all that came after its picks.
        if (!backward) {
            cursors.log().forEachSummary(topics, picksThrough, through, false, expected, more);
        }
    }

    /** Tells whether the reader is owed messages from before its call, so that their expiry would be a gap. */
    boolean owesPast() {
        return gaps.owesPast();
    }

    /** Returns the next of the picked sequences, or null if the cursor reads ranges. */
    private long @Nullable [] picksAfter(long after, long through, int limit) {
        if (picks == null || after >= picksThrough) {
            picks = null;
            return null;
        }
        int from = indexAfter(picks, after);
        return Arrays.copyOfRange(picks, from, from + Math.min(limit, indexAfter(picks, through) - from));
    }

    private static int indexAfter(long[] sorted, long value) {
        int found = Arrays.binarySearch(sorted, value);
        return found >= 0 ? found + 1 : -found - 1;
    }

    private void catchUpPosition() {
        if (page.isEmpty() && position.sequence() < readThrough) {
            position = view.markerAt(readThrough, Micros.of(position.time()));
        }
    }
}
