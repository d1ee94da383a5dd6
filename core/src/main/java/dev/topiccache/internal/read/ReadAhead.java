package dev.topiccache.internal.read;

import dev.topiccache.TopicCacheException;
import dev.topiccache.spi.LogReader;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Lets a long, fast replay read two pages at once: its own thread reads the next page, and a {@link ReadAheadPool}
 * thread the one after. That begins after eight long pages in a row, each asked for within 100 ms of the one before.
 * The page that was read ahead is used only if the reader keeps that pace, and the epoch and the removal version are
 * still those that the reader knows. Otherwise it is read again. Not thread-safe.
 */
final class ReadAhead implements PageSource {
    private static final int PAGES_BEFORE = 8;
    private static final int LONG_PAGE = 200;
    private static final long FRESH_NANOS = TimeUnit.MILLISECONDS.toNanos(100);

    private final StoredLog log;
    private final ReadAheadPool readAheadPool;
    private final LongSupplier through;
    private @Nullable Ahead ahead;
    private int quickPages;
    private long returnedAt;

    /** Reads for a replay that will want everything up to the sequence that {@code through} gives. */
    ReadAhead(StoredLog log, ReadAheadPool readAheadPool, LongSupplier through) {
        this.log = log;
        this.readAheadPool = readAheadPool;
        this.through = through;
    }

    @Override
    public boolean anyGone(LogReader.WatermarkFilter filter) {
        return log.anyGone(filter);
    }

    @Override
    public Fetched read(LogView view, LogReader.Scan scan) {
        if (System.nanoTime() - returnedAt > FRESH_NANOS) {
            quickPages = 0;
            ahead = null;
        }
        Ahead other = ahead;
        ahead = null;
        Fetched page;
        if (other != null && scan.after() < other.after) {
            page = log.read(view, between(scan, scan.after(), Math.min(scan.through(), other.after)));
            ahead = other;
        } else {
            page = other != null && scan.after() == other.after ? other.take(view) : null;
            page = page != null ? page : log.read(view, scan);
            quickPages = page.entries().size() >= LONG_PAGE ? quickPages + 1 : 0;
            if (quickPages >= PAGES_BEFORE && page.after().continues(view)) {
                start(page.after(), scan, page.reached(), page.reached() - scan.after());
            }
        }
        returnedAt = System.nanoTime();
        return page;
    }

    private void start(LogView view, LogReader.Scan like, long reached, long lastSpan) {
        long after = reached + lastSpan;
        if (after + lastSpan <= through.getAsLong()) {
            LogReader.Scan scan = between(like, after, through.getAsLong());
            readAheadPool
                    .tryStart(() -> decoded(log.read(view, scan)))
                    .ifPresent(page -> ahead = new Ahead(view, after, page));
        }
    }

    private static LogReader.Scan between(LogReader.Scan like, long after, long through) {
        return new LogReader.Scan(like.topics(), after, through, false, like.maxRows(), like.maxBytes());
    }

    static Fetched decoded(Fetched page) {
        try {
            page.entries().forEach(LogEntry::message);
        } catch (TopicCacheException e) {
            // The reader meets it again, when it comes to that message.
        }
        return page;
    }

    private record Ahead(LogView basis, long after, Future<Fetched> page) {
        /** Returns the page with a view that is no older than it or the reader's, or null if there is none. */
        @Nullable
        Fetched take(LogView readers) {
            Fetched read;
            try {
                read = page.get();
            } catch (ExecutionException e) {
                return null;
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
                return null;
            }
            LogReader.State then = read.after().state();
            boolean nothingBetween = read.after().continues(basis)
                    && readers.continues(basis)
                    && then.epoch() == readers.state().epoch()
                    && then.removals() == readers.state().removals();
            return nothingBetween ? new Fetched(read.entries(), read.reached(), readers) : null;
        }
    }
}
