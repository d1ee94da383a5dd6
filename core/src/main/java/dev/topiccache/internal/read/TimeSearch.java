package dev.topiccache.internal.read;

import dev.topiccache.Topics;
import dev.topiccache.spi.LogReader;
import dev.topiccache.spi.LogTime;
import dev.topiccache.spi.SinceResolver;
import dev.topiccache.spi.StandIns;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * Finds where a time lies in the log. Times rise with the sequence, except that they can fall at the start of an epoch,
 * if the store's clock was set back there.
 */
final class TimeSearch {
    private static final int MAX_WATERMARKS = 1000;

    private TimeSearch() {}

    /** Returns the sequence just before the first stored message that entered the log at or after a time. */
    static long sequenceBefore(StoredLog log, LogView view, long time) {
        for (long fall : view.timeFalls()) {
            if (newestTime(log, fall - 1) >= time) {
                return search(log, fall - 1, time);
            }
        }
        return time > view.state().headTime() ? view.head() : log.primary().sequenceBefore(time);
    }

    /**
     * Tells whether a reader from a time has lost a message that lay before its starting position. That is possible
     * only if times fall somewhere before that position. A watermark whose time is still in the future came from a
     * wrong clock, and does not count.
     */
    static boolean passesOverLoss(StoredLog log, LogView view, Topics topics, SinceResolver.Start start) {
        long time = start.notBefore();
        if (time == Long.MIN_VALUE
                || view.timeFalls().stream()
                        .noneMatch(fall -> fall <= start.after().sequence())) {
            return false;
        }
        long present = Math.max(view.state().now(), time);
        return StandIns.searchOrder(topics).stream()
                .map(where -> new LogReader.WatermarkFilter(where, 0, time, 0, Long.MIN_VALUE))
                .flatMap(filter -> log.primary().watermarks(filter, MAX_WATERMARKS).stream())
                .anyMatch(mark -> LogTime.next(present, mark.time()) >= mark.time());
    }

    /** A binary search, for a range in which the messages from before the time all come first. */
    private static long search(StoredLog log, long through, long time) {
        long low = 0;
        long high = through;
        while (low < high) {
            long middle = (low + high + 1) >>> 1;
            if (newestTime(log, middle) < time) {
                low = middle;
            } else {
                high = middle - 1;
            }
        }
        // Start right after the last earlier message. Those that were removed just after it may have been owed to the
        // reader, whose cursor must pass them to find the gap.
        return newest(log, low).map(LogReader.Key::sequence).orElse(0L);
    }

    private static long newestTime(StoredLog log, long through) {
        return newest(log, through).map(LogReader.Key::publishedAt).orElse(Long.MIN_VALUE);
    }

    private static Optional<LogReader.Key> newest(StoredLog log, long through) {
        List<LogReader.Key> found = new ArrayList<>();
        log.forEachSummary(Topics.all(), 0, through, true, 1, summary -> !found.add(summary));
        return found.stream().findFirst();
    }
}
