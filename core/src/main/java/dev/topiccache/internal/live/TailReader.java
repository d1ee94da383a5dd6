package dev.topiccache.internal.live;

import dev.topiccache.Topics;
import dev.topiccache.internal.body.BodyCodec;
import dev.topiccache.internal.read.LogEntry;
import dev.topiccache.internal.read.LogView;
import dev.topiccache.internal.read.PageSource;
import dev.topiccache.internal.read.StoredLog;
import dev.topiccache.internal.run.NodeOptions;
import dev.topiccache.spi.Appender;
import dev.topiccache.spi.LogReader;
import dev.topiccache.spi.StoreException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.stream.LongStream;

/** Keeps the buffer equal to the end of the log, and routes what is new. Only the tail's thread uses it. */
final class TailReader {
    private static final int BACKFILL_ROWS = 8192;

    private final StoredLog log;
    private final Router router;
    private final NodeOptions options;
    private long reconciledRemovals;

    TailReader(StoredLog log, Router router, NodeOptions options) {
        this.log = log;
        this.router = router;
        this.options = options;
    }

    /** Takes this node's own commit without a read, if nothing can lie between it and the buffer. */
    void takeOwn(List<Appender.NewMessage> batch, Appender.Appended appended, BodyCodec codec, long committedAt) {
        TailBuffer buffer = router.buffer();
        if (buffer == null) {
            return;
        }
        LogView view = buffer.view();
        long sequence = appended.previousHead();
        // While the log's time stands still, only the store knows the moment that lifetimes ran from.
        boolean standingStill = appended.time() == view.state().headTime() && appended.time() != committedAt;
        if (standingStill
                || view.head() != sequence
                || view.state().epoch() != appended.epoch()
                || view.state().removedThrough() > sequence) {
            return;
        }
        List<LogEntry> entries = new ArrayList<>(batch.size());
        for (int i = 0; i < batch.size(); i++) {
            if (!appended.skipped().containsKey(i)) {
                Appender.NewMessage message = batch.get(i);
                long time = appended.time();
                entries.add(new LogEntry(
                        new LogReader.Row(
                                ++sequence,
                                message.id(),
                                message.topic(),
                                time,
                                message.expiresAt(time),
                                message.body()),
                        view,
                        codec));
            }
        }
        buffer.extend(entries, view.withHead(sequence, appended.time()));
        router.route(entries, List.of(), sequence);
    }

    /**
     * Reads up to a head that is no older than this call.
     *
     * @param expectRows whether there was a signal, so that asking for rows at once is likely to save a round trip
     */
    void poll(boolean expectRows, BooleanSupplier stop) {
        TailBuffer buffer = router.buffer();
        LogView view = buffer != null && expectRows ? readAhead(buffer) : log.view();
        buffer = router.buffer();
        if (buffer == null
                || !view.continues(buffer.view())
                || view.state().forgottenThrough() > buffer.view().head()) {
            refill(view);
            return;
        }
        boolean kept = true;
        if (buffer.view().head() == view.head()) {
            kept = take(buffer, List.of(), view.head(), view);
        }
        while (kept && buffer.view().head() < view.head() && !stop.getAsBoolean()) {
            PageSource.Fetched page = read(view, buffer.view().head(), view.head());
            kept = take(buffer, page.entries(), page.reached(), continuing(view, page.after()));
        }
    }

    private LogView readAhead(TailBuffer buffer) {
        LogView known = buffer.view();
        PageSource.Fetched page = read(known, known.head(), Long.MAX_VALUE);
        if (page.entries().isEmpty()) {
            return page.after();
        }
        long last = page.entries().get(page.entries().size() - 1).sequence();
        if (page.after().state().epoch() == known.state().epoch()
                && page.after().head() >= last
                && !take(buffer, page.entries(), last, page.after())) {
            return log.view();
        }
        return page.after();
    }

    private PageSource.Fetched read(LogView view, long after, long through) {
        return log.readPrimary(
                view,
                new LogReader.Scan(Topics.all(), after, through, false, options.page.messages(), options.page.bytes()));
    }

    /** Extends the buffer, and returns false if it had to be replaced instead. */
    private boolean take(TailBuffer buffer, List<LogEntry> entries, long reached, LogView after) {
        LogView before = buffer.view();
        LogView latest = after.state().removals() < before.state().removals() ? withRemovalsOf(before, after) : after;
        long checkThrough = Math.min(after.state().removedThrough(), reached);
        long[] stored = null;
        if (after.state().removals() != reconciledRemovals && after.state().removedThrough() > buffer.floor()) {
            // Keys, then the state, then watermarks: whatever the keys lack has a watermark under that state.
            LongStream.Builder summaries = LongStream.builder();
            long from = Math.max(buffer.floor(), reached - options.liveBuffer.messages());
            log.forEachSummary(Topics.all(), from, checkThrough, false, Long.MAX_VALUE, summary -> {
                summaries.add(summary.sequence());
                return true;
            });
            stored = summaries.build().toArray();
            latest = continuing(after, log.view());
            if (!loadWatermarks(buffer, Math.min(before.state().removals(), reconciledRemovals))) {
                refill(latest);
                return false;
            }
        }
        long time = reached == after.head()
                ? after.state().headTime()
                : entries.isEmpty()
                        ? before.state().headTime()
                        : entries.get(entries.size() - 1).publishedAt();
        buffer.extend(entries, latest.withHead(reached, time));
        if (stored != null) {
            buffer.keepOnly(stored, checkThrough);
        }
        reconciledRemovals = after.state().removals();
        router.route(entries, buffer.topicsGoneIn(before.head(), reached), reached);
        return true;
    }

    /** The buffer's view can be newer than a poll's first one, and its removal version must never fall back. */
    private static LogView withRemovalsOf(LogView newer, LogView older) {
        return newer.state().epoch() == older.state().epoch() ? newer : older;
    }

    /** Makes a new buffer from the newest messages, so that a node which has just started can serve resumes too. */
    private void refill(LogView view) {
        long lowest = Math.max(0, view.head() - options.liveBuffer.messages());
        long floor = view.head();
        long room = options.liveBuffer.bytes();
        LogView latest = view;
        Deque<LogEntry> entries = new ArrayDeque<>();
        while (floor > lowest && room > 0) {
            PageSource.Fetched page = log.readPrimary(
                    view,
                    new LogReader.Scan(
                            Topics.all(), lowest, floor, true, BACKFILL_ROWS, Math.min(room, options.page.bytes())));
            latest = continuing(view, page.after());
            for (LogEntry entry : page.entries()) {
                entries.addFirst(entry);
                room -= TailBuffer.cost(entry.length());
            }
            floor = page.reached();
        }
        long headTime = view.state().headTime();
        long floorTime = floor == 0
                ? 0
                : entries.isEmpty() ? headTime : entries.getFirst().publishedAt();
        LogView published = latest.withHead(view.head(), headTime);
        TailBuffer buffer = new TailBuffer(log, options.liveBuffer, published, floor, floorTime);
        buffer.extend(List.copyOf(entries), published);
        if (latest.state().removedThrough() > buffer.floor() && !loadWatermarks(buffer, 0)) {
            throw new StoreException(StoreException.Kind.TRANSIENT, "removals overtook the live buffer", null);
        }
        reconciledRemovals = view.state().removals();
        router.replace(buffer);
    }

    private boolean loadWatermarks(TailBuffer buffer, long afterVersion) {
        return buffer.addWatermarks(log.primary()
                .watermarks(
                        new LogReader.WatermarkFilter(
                                Topics.all(), buffer.floor(), Long.MIN_VALUE, afterVersion, Long.MIN_VALUE),
                        options.liveBuffer.messages() + 1));
    }

    private static LogView continuing(LogView earlier, LogView later) {
        if (!later.continues(earlier)) {
            throw StoredLog.historyChanged();
        }
        return later;
    }
}
