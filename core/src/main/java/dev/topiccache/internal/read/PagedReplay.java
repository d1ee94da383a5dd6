package dev.topiccache.internal.read;

import dev.topiccache.Continuity;
import dev.topiccache.Marker;
import dev.topiccache.Message;
import dev.topiccache.Replay;
import dev.topiccache.Topics;
import dev.topiccache.internal.run.Meters;
import dev.topiccache.internal.run.Retrier;
import dev.topiccache.internal.run.SizeLimit;
import dev.topiccache.internal.text.Checks;
import java.util.Iterator;
import java.util.NoSuchElementException;
import java.util.Objects;
import java.util.Spliterator;
import java.util.Spliterators;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import org.jspecify.annotations.Nullable;

/**
 * A replay: it moves a cursor, a page at a time and on the caller's thread, up to the head as of the replay's start.
 */
final class PagedReplay implements Replay {
    private static final long EXPIRY_STRETCH = 1024;

    private final CursorFactory cursors;
    private final Retrier retrier;
    private final Meters meters;
    private final Topics topics;
    private final Cursor cursor;
    private final PageSource pages;
    private long through;
    private long remaining = Long.MAX_VALUE;
    private long newestMessages;
    private long newestBytes;
    private Marker next;
    private Continuity continuity = Continuity.COMPLETE;
    private boolean begun;
    private boolean iterated;
    private boolean truncated;
    private boolean counted;

    PagedReplay(
            CursorFactory cursors,
            Retrier retrier,
            Meters meters,
            ReadAheadPool readAheadPool,
            Topics topics,
            Cursor cursor) {
        this.cursors = cursors;
        this.retrier = retrier;
        this.meters = meters;
        this.topics = topics;
        this.cursor = cursor;
        cursor.watchForOvertaking();
        this.through = cursor.view().head();
        this.next = cursor.position();
        this.pages = new ReadAhead(
                cursors.log(),
                readAheadPool,
                () -> remaining > 3L * cursors.page().messages() ? through : 0);
    }

    @Override
    public Replay limit(long messages) {
        checkNotBegun();
        remaining = Checks.between(messages, 0, Long.MAX_VALUE, "limit");
        return this;
    }

    @Override
    public Replay newest(long messages, long bytes) {
        checkNotBegun();
        newestBytes = Checks.positive(bytes, "newest bytes");
        newestMessages = Checks.positive(messages, "newest messages");
        return this;
    }

    private void checkNotBegun() {
        if (begun || iterated) {
            throw new IllegalStateException("limit and newest must be set before the replay is read");
        }
    }

    @Override
    public boolean truncated() {
        begin();
        return truncated;
    }

    @Override
    public Continuity continuity() {
        if (!iterated || !begun) {
            peek();
        }
        takeContinuity();
        return continuity;
    }

    @Override
    public Marker next() {
        return next;
    }

    @Override
    public Iterator<Message> iterator() {
        if (iterated) {
            throw new IllegalStateException("a replay can be read once; make another from its next()");
        }
        iterated = true;
        return new Iterator<>() {
            // Once hasNext has returned true, the message is handed out even if it expires before next is called.
            private @Nullable LogEntry promised;

            @Override
            public boolean hasNext() {
                if (promised == null) {
                    promised = peek();
                }
                return promised != null;
            }

            @Override
            public Message next() {
                if (!hasNext()) {
                    throw new NoSuchElementException();
                }
                Message message = Objects.requireNonNull(promised).message();
                promised = null;
                take(message);
                return message;
            }
        };
    }

    @Override
    public Stream<Message> stream() {
        return StreamSupport.stream(
                Spliterators.spliteratorUnknownSize(iterator(), Spliterator.ORDERED | Spliterator.NONNULL), false);
    }

    private void take(Message message) {
        cursor.advance();
        next = message.marker();
        remaining--;
    }

    private @Nullable LogEntry peek() {
        begin();
        while (remaining > 0) {
            LogEntry entry = cursor.peek();
            if (entry != null) {
                return entry;
            }
            if (!cursor.isBefore(through) && newestMessages == 0) {
                cursor.takeLaterEnd().ifPresent(later -> through = cursor.view().head());
            }
            if (!cursor.isBefore(through)) {
                next = cursor.position();
                break;
            }
            SizeLimit page = cursors.page();
            SizeLimit bound = new SizeLimit((int) Math.min(page.messages(), remaining), page.bytes());
            retrier.run(() -> cursor.fetch(pages, through, bound));
            if (cursor.takeRestarted()) {
                through = cursor.view().head();
            }
        }
        if (!counted) {
            counted = true;
            takeContinuity();
            meters.replayed(continuity);
        }
        return null;
    }

    private void takeContinuity() {
        Continuity news = cursor.takeContinuity();
        if (continuity != Continuity.UNCERTAIN && news != Continuity.COMPLETE) {
            continuity = news;
        }
    }

    private void begin() {
        if (!begun) {
            if (newestMessages > 0) {
                retrier.run(this::skipToNewest);
            } else if (remaining == 0) {
                retrier.run(() -> cursor.checkRemovals(cursors.log(), cursor.view()));
            }
            begun = true;
        }
    }

    /** Moves the cursor to where the newest messages begin. It reads summaries backwards, and so holds no bodies. */
    private void skipToNewest() {
        long[] taken = {0, 0};
        long[] skipThrough = {0};
        cursor.forEachSummary(through, true, Math.max(newestMessages, newestMessages + 1), summary -> {
            if (!cursor.wants(summary)) {
                return true;
            }
            boolean fits = taken[0] == 0 || (taken[0] < newestMessages && taken[1] + summary.size() <= newestBytes);
            taken[0]++;
            taken[1] += summary.size();
            skipThrough[0] = fits ? 0 : summary.sequence();
            return fits;
        });
        if (skipThrough[0] > 0) {
            noteExpiredThrough(skipThrough[0]);
            cursor.checkRemovals(cursors.log(), cursors.log().view());
            cursor.skipTo(skipThrough[0]);
            truncated = true;
        }
    }

    /**
     * Looks for a gap in the part that is skipped. A message that has expired but is not swept yet has no watermark, so
     * only its row shows the loss.
     */
    private void noteExpiredThrough(long end) {
        StoredLog log = cursors.log();
        long after = cursor.readThrough();
        while (cursor.owesPast() && continuity == Continuity.COMPLETE && after < end) {
            long from = Math.min(end, log.primary().unexpiredThrough(after, log.now()));
            after = Math.min(end, from + EXPIRY_STRETCH);
            log.forEachSummary(topics, from, after, false, EXPIRY_STRETCH, summary -> {
                boolean unused = cursor.wants(summary);
                return true;
            });
            takeContinuity();
        }
    }
}
