package dev.topiccache.internal.read;

import dev.topiccache.Continuity;
import dev.topiccache.Marker;
import dev.topiccache.RetentionRule;
import dev.topiccache.Topics;
import dev.topiccache.internal.run.SizeLimit;
import dev.topiccache.internal.settings.Policy;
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
import java.util.Optional;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * A reader's position in the log. Replays, subscriptions, consumers and mirrors all read through one: {@link #fetch}
 * reads a page, {@link #peek} and {@link #advance} take its messages one by one, and {@link #takeContinuity} says
 * whether any were missed. Not thread-safe. A call that fails changes nothing, and can be repeated.
 *
 * <p>Each fetch reads the page first and the log's state second, and that order is why no gap is missed. A removal
 * raises the state's removal version and its topic's watermark in the transaction that deletes the message. So if a
 * message is missing from the page, the state read after it has a new version, and the {@link GapWatch} then finds the
 * watermark.
 *
 * <p>The same state shows whether the store still has the history that the cursor was reading. After a restore or a
 * failover that lost commits it may not. The page is then dropped, and the cursor restarts: from its position if that
 * survived, and otherwise from a little before that position's time, reporting {@code UNCERTAIN}.
 */
public final class Cursor {
    private static final long MIN_WINDOW = 2048;

    private final CursorFactory cursors;
    private final Topics topics;
    private final Deque<LogEntry> page = new ArrayDeque<>(1);
    private Start start;
    private LogView view;
    // After the last entry that the reader has taken. The page in hand lies between this and readThrough.
    private Marker position;
    private long readThrough;
    private GapWatch gaps;
    private ReplacedValues replaced;
    // How many sequences the next read may span.
    private long window;
    // For Since.lastPerTopic: each topic's newest message up to the head at the start. Up to there the cursor reads
    // only these, and after it everything. Null for other readers, and once it is past them.
    private @Nullable Picks picks;
    private @Nullable Overtaking overtaking;
    private boolean restarted;
    // When the page in hand was cleared of replaced values that had expired.
    private long pageClearedAt;

    Cursor(CursorFactory cursors, Topics topics, Start start, LogView view) {
        this.cursors = cursors;
        this.topics = topics;
        this.start = start;
        this.view = view;
        this.position = start.after();
        this.gaps = new GapWatch(topics, start, view.state());
        startAt(start, view);
    }

    private void startAt(Start from, LogView at) {
        picks = from.promise() == Promise.LAST_PER_TOPIC
                ? cursors.lastPerTopic(at.head(), at.state().now(), topics)
                : null;
        overtaking = picks == null ? null : new Overtaking(at, false);
        start = from;
        view = at;
        position = from.after();
        readThrough = position.sequence();
        replaced = new ReplacedValues(
                cursors, topics, from.promise() == Promise.LAST_PER_TOPIC ? at.head() : readThrough, at.head());
        window = Long.MAX_VALUE;
        page.clear();
    }

    /** Returns the position after the last entry that was taken or passed over. */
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

    /**
     * Switches to a newer view. If that has lost what this cursor has read, the cursor restarts; see {@link
     * #takeRestarted}.
     */
    public void adopt(LogView newer, SinceResolver.Log lookup) {
        // The first test holds even if the epoch in which this cursor stands has been merged with others.
        if (newer.continues(view) || newer.contains(view.markerAt(readThrough, 0))) {
            view = newer;
        } else {
            restart(newer, lookup);
        }
    }

    /** Goes on in a history that lacks some of what this cursor has read. */
    private void restart(LogView newer, SinceResolver.Log lookup) {
        if (newer.contains(position)) {
            page.clear();
            readThrough = position.sequence();
            picks = null;
            view = newer;
            replaced = new ReplacedValues(cursors, topics, readThrough, newer.head());
            gaps.historyEndsAt(position.sequence());
        } else {
            Start anew = cursors.resolver().resolve(position, lookup);
            startAt(anew, newer);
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
        return gaps.bookmark(position, picks != null && position.sequence() < picks.through() ? picks.through() : 0);
    }

    /** Takes over a bookmark's state. This cursor must have been opened at its place. */
    void restore(Bookmark bookmark) {
        gaps.restore(bookmark);
        gaps.historyEndsAt(view.head());
        long picksThrough = Math.min(bookmark.picksThrough(), view.head());
        // Pick as of the reader's start. A pick that has expired since is then still met, and reported as a gap.
        picks = picksThrough == 0
                ? null
                : cursors.lastPerTopicAgain(view.markerAt(picksThrough, 0), bookmark.owedIfAliveAt(), topics);
    }

    /** Passes over a stretch that is known to hold nothing that the reader wants. The page in hand must be done. */
    public void skipTo(long sequence) {
        if (sequence > readThrough) {
            readThrough = sequence;
            movePositionIfPageIsDone();
        }
    }

    /** Reads the next page, which may be empty. The page in hand must be done, and {@code through} within the view. */
    public void fetch(PageSource source, long through, SizeLimit bound) {
        replaced.lookAhead();
        Picks ahead = picksAhead();
        long end = through - readThrough > window ? readThrough + window : through;
        PageSource.Fetched fetched = ahead != null
                ? readPicks(ahead, through, bound)
                : source.read(
                        view, new LogReader.Scan(topics, readThrough, end, false, bound.messages(), bound.bytes()));
        if (!fetched.after().continues(view)) {
            restart(fetched.after(), new StartLookup(cursors.log(), fetched.after()));
            return;
        }
        pageClearedAt = ahead != null ? Long.MAX_VALUE : cursors.log().now();
        List<LogEntry> entries = ahead != null
                ? fetched.entries()
                : replaced.without(fetched.entries(), fetched.after().head());
        checkRemovals(source, fetched.after());
        if (ahead != null) {
            noteMissingPicks(ahead, fetched);
        } else {
            resizeWindow(fetched, end);
            if (overtaking != null) {
                overtaking.readOn(readThrough, fetched.after());
            }
        }
        page.addAll(entries);
        view = fetched.after();
        readThrough = fetched.reached();
        gaps.reached(readThrough, view);
        movePositionIfPageIsDone();
    }

    /**
     * Reads picked messages. Even if there are none it reads the state, as a topic's newest message may have been
     * removed before it could be picked.
     */
    private PageSource.Fetched readPicks(Picks ahead, long through, SizeLimit bound) {
        long[] wanted = ahead.within(readThrough, through, bound.messages());
        return wanted.length == 0
                ? new PageSource.Fetched(
                        List.of(),
                        Math.min(through, ahead.through()),
                        cursors.log().view())
                : cursors.log().readAt(view, wanted, bound.bytes());
    }

    /** A message that was removed after it was picked is a gap, unless it is a value. */
    private void noteMissingPicks(Picks ahead, PageSource.Fetched fetched) {
        long[] missing = ahead.missingFrom(fetched.entries(), readThrough, fetched.reached());
        if (!Arrays.stream(missing).allMatch(ahead::isValue)) {
            reportGap();
        }
        if (overtaking != null) {
            overtaking.readPicks(
                    ahead.lacksValue() || Arrays.stream(missing).anyMatch(ahead::isValue), fetched.after());
        }
    }

    /** A reader that stops at a head calls this first, so that {@link #takeLaterEnd} serves it from any start. */
    void watchForOvertaking() {
        Policy policy = cursors.log().policy();
        if (overtaking == null
                && policy.compacts()
                && !policy.under(RetentionRule::isCompacted, topics).isEmpty()) {
            overtaking = new Overtaking(view, true);
        }
    }

    /**
     * A reader calls this when it has reached the head that it set out for. If compaction has {@linkplain Overtaking
     * overtaken} it, it gets a view whose head it must reach as well, and then asks again.
     */
    public Optional<LogView> takeLaterEnd() {
        return overtaking == null ? Optional.empty() : overtaking.nextRound();
    }

    /**
     * Adapts the range of the next read. Where the reader's topics are dense, a store is fastest when asked for a range
     * of about one page. Where they are sparse, it is fastest with one long range.
     */
    private void resizeWindow(PageSource.Fetched fetched, long end) {
        if (fetched.reached() < end) {
            window = Math.max(MIN_WINDOW, 2 * (fetched.reached() - readThrough));
        } else if (window < Long.MAX_VALUE / 8) {
            window *= 8;
        }
    }

    /** Looks for removals past this cursor's place that it has not been told of. */
    public void checkRemovals(PageSource source, LogView asOf) {
        long picksThrough = picks == null ? 0 : picks.through();
        boolean picking = readThrough < picksThrough;
        gaps.checkRemovals(
                asOf.state(),
                readThrough,
                cursors.catalog(),
                picking ? filter -> cursors.lostLastPerTopic(filter, picksThrough) : source::anyGone);
    }

    /** Records a gap that the caller has found. */
    void reportGap() {
        gaps.report(Continuity.GAP);
    }

    /** Returns the next entry of the page in hand that the reader should get, without taking it. */
    public @Nullable LogEntry peek() {
        for (LogEntry entry = page.peek(); entry != null; entry = page.peek()) {
            long now = cursors.log().now();
            if (entry.expiresAt() > pageClearedAt
                    && entry.expiresAt() <= now
                    && cursors.log().policy().isCompacted(entry.topic())) {
                // It has expired in hand. Only a new read tells whether it was replaced, and so is no gap.
                dropPage();
                return null;
            }
            if (!entry.id().equals(start.skipId())
                    && wants(entry.topic(), entry.sequence(), entry.publishedAt(), entry.expiresAt(), now)) {
                return entry;
            }
            advance();
        }
        return null;
    }

    /** Takes the entry that {@link #peek} gave. */
    public void advance() {
        position = page.remove().marker();
        movePositionIfPageIsDone();
    }

    /** Tells whether the reader should get a message, and notes a gap if it was owed one that has expired. */
    public boolean wants(LogReader.Key summary) {
        return !replaced.hides(summary, view.head())
                && wants(
                        summary.topic(),
                        summary.sequence(),
                        summary.publishedAt(),
                        summary.expiresAt(),
                        cursors.log().now());
    }

    /** The time must not be the view's: the live buffer's view can be from before a step back of the clock. */
    private boolean wants(String topic, long sequence, long publishedAt, long expiresAt, long now) {
        StoredLog log = cursors.log();
        if (expiresAt <= now && picks != null && picks.isValue(sequence)) {
            return false;
        }
        return gaps.wants(sequence, publishedAt, log.readableUntil(topic, expiresAt), now);
    }

    /**
     * Passes the summary of each message that is left to read, up to a sequence, to {@code more} until that returns
     * false. It does not move the cursor, and the caller must filter with {@link #wants}.
     */
    public void forEachSummary(long through, boolean backward, long expected, Predicate<LogReader.Key> more) {
        replaced.lookAhead();
        Picks ahead = picksAhead();
        if (ahead == null) {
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
        long[] all = ahead.within(readThrough, through, Integer.MAX_VALUE);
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
            cursors.log().forEachSummary(topics, ahead.through(), through, false, expected, more);
        }
    }

    /** Tells whether the reader is owed messages from before its call, so that their expiry would be a gap. */
    boolean owesPast() {
        return gaps.owesPast();
    }

    /** Returns the picks, unless the cursor is past them. It lets go of them then. */
    private @Nullable Picks picksAhead() {
        if (picks != null && readThrough >= picks.through()) {
            picks = null;
        }
        return picks;
    }

    private void movePositionIfPageIsDone() {
        if (page.isEmpty() && position.sequence() < readThrough) {
            position = view.markerAt(readThrough, Micros.of(position.time()));
        }
    }
}
