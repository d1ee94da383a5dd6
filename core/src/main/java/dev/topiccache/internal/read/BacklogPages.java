package dev.topiccache.internal.read;

import dev.topiccache.Topics;
import dev.topiccache.spi.LogReader;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Reads ahead for a consumer that works through a backlog, so that reading overlaps its commits. That begins after a
 * few reads in quick succession. A read is then served from the page in hand while a {@link ReadAheadPool} thread reads
 * the next, wherever in those pages the consumer has got to.
 *
 * <p>A page is used only if the reader's view shows that nothing in it has been removed, so the reader must bring a
 * fresh view to each read. One thread reads at a time.
 */
public final class BacklogPages implements PageSource {
    private static final int READS_BEFORE = 4;
    private static final int PAGE_MESSAGES = 1000;
    private static final long PAGE_BYTES = 1 << 20;
    /** A page with fewer has large messages, which are not worth holding. */
    private static final int LONG_PAGE = 200;

    private static final long FRESH_NANOS = TimeUnit.MILLISECONDS.toNanos(100);

    /** The few readers of a node that may hold pages, which bounds their memory however many consumers there are. */
    static final class Holders {
        private static final int MOST = 4;

        private final List<BacklogPages> holders = new ArrayList<>();

        /** Gives a reader a place if one is free, or is taken by a reader that has paused. */
        private synchronized boolean admit(BacklogPages reader) {
            holders.stream().filter(other -> !other.isFresh()).forEach(other -> other.held = null);
            holders.removeIf(other -> other.held == null);
            return holders.contains(reader) || (holders.size() < MOST && holders.add(reader));
        }
    }

    /** The messages after a sequence, read within a view. */
    private record Page(long after, LogView basis, Future<Fetched> read) {}

    /** The page in hand, if any, and the one that follows it, if any. */
    private record Held(
            Topics topics, @Nullable Page present, @Nullable Page next) {}

    private final StoredLog log;
    private final ReadAheadPool pool;
    private final Holders holders;
    private volatile @Nullable Held held;
    private volatile long readAt;
    private int quickReads;

    BacklogPages(StoredLog log, ReadAheadPool pool, Holders holders) {
        this.log = log;
        this.pool = pool;
        this.holders = holders;
    }

    @Override
    public boolean anyGone(LogReader.WatermarkFilter filter) {
        return log.anyGone(filter);
    }

    private boolean isFresh() {
        return System.nanoTime() - readAt < FRESH_NANOS;
    }

    @Override
    public Fetched read(LogView view, LogReader.Scan scan) {
        quickReads = isFresh() ? quickReads + 1 : 0;
        readAt = System.nanoTime();
        Held pages = held;
        Fetched part = pages != null && pages.topics.equals(scan.topics()) ? serve(pages, view, scan) : null;
        if (part == null) {
            held = null;
            part = log.read(view, scan);
            boolean small = part.entries().stream().mapToLong(LogEntry::length).sum()
                    < part.entries().size() * (PAGE_BYTES / LONG_PAGE);
            if (quickReads >= READS_BEFORE && small && part.after().continues(view)) {
                hold(scan.topics(), null, part);
            }
        }
        return part;
    }

    private @Nullable Fetched serve(Held pages, LogView view, LogReader.Scan scan) {
        Page next = pages.next;
        boolean turns = next != null && scan.after() >= next.after;
        Page page = turns ? next : pages.present;
        Fetched whole = page == null || scan.after() < page.after ? null : await(page);
        if (page == null || whole == null || scan.after() >= whole.reached() || !isIntact(page, whole, view, scan)) {
            return null;
        }
        if (turns) {
            hold(pages.topics, page, whole);
        }
        return part(whole, view, scan);
    }

    /** Keeps a page, and starts to read what follows the last one if the backlog is long enough. */
    private void hold(Topics topics, @Nullable Page present, Fetched last) {
        LogView view = last.after();
        Page next = null;
        if (view.head() - last.reached() >= PAGE_MESSAGES
                && (present == null || last.entries().size() >= LONG_PAGE)
                && holders.admit(this)) {
            LogReader.Scan scan =
                    new LogReader.Scan(topics, last.reached(), view.head(), false, PAGE_MESSAGES, PAGE_BYTES);
            next = pool.tryStart(() -> ReadAhead.decoded(log.read(view, scan)))
                    .map(read -> new Page(last.reached(), view, read))
                    .orElse(null);
        }
        held = present == null && next == null ? null : new Held(topics, present, next);
    }

    /** Returns null if the read failed. The reader then meets that failure itself. */
    private static @Nullable Fetched await(Page page) {
        try {
            return page.read.get();
        } catch (ExecutionException e) {
            return null;
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            return null;
        }
    }

    /** Tells whether a page holds what a scan would find, and the reader's view knows of each removal that it lacks. */
    private static boolean isIntact(Page page, Fetched whole, LogView view, LogReader.Scan scan) {
        LogReader.State then = whole.after().state();
        LogReader.State now = view.state();
        return whole.after().continues(page.basis)
                && view.continues(page.basis)
                && then.epoch() == now.epoch()
                && (then.removals() == now.removals()
                        || (then.removals() < now.removals() && now.removedThrough() <= scan.after()));
    }

    private static Fetched part(Fetched whole, LogView view, LogReader.Scan scan) {
        List<LogEntry> entries = new ArrayList<>();
        long bytes = 0;
        for (LogEntry entry : whole.entries()) {
            if (entry.sequence() > scan.after() && entry.sequence() <= scan.through()) {
                entries.add(entry);
                bytes += entry.length();
                if (entries.size() == scan.maxRows() || bytes >= scan.maxBytes()) {
                    return new Fetched(entries, entry.sequence(), view);
                }
            }
        }
        return new Fetched(entries, Math.min(whole.reached(), scan.through()), view);
    }
}
