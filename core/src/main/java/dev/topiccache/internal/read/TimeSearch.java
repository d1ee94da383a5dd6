package dev.topiccache.internal.read;

import dev.topiccache.Topics;
import dev.topiccache.spi.LogReader;
import dev.topiccache.spi.LogTime;
import dev.topiccache.spi.SinceResolver;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Finds a time in a log whose times may fall at some epochs, because the store's clock was set back there. */
final class TimeSearch {
    private static final int MAX_WATERMARKS = 1000;

    private TimeSearch() {}

    /** Returns a sequence up to which every stored message entered the log before a time, and no lower than need be. */
    static long sequenceBefore(StoredLog log, LogView view, long time) {
        for (long fall : view.timeFalls()) {
            if (newestTime(log, fall - 1) >= time) {
                return search(log, fall - 1, time);
            }
        }
        return time > view.state().headTime() ? view.head() : log.primary().sequenceBefore(time);
    }

    /**
     * Tells whether a message that a reader by time is owed was removed from before its place, which can be only if
     * times fall on the way there. A removed message whose time is still to come was stamped by a wrong clock.
     */
    static boolean passesOverLoss(StoredLog log, LogView view, Topics topics, SinceResolver.Start start) {
        long time = start.notBefore();
        if (time == Long.MIN_VALUE
                || view.timeFalls().stream()
                        .noneMatch(fall -> fall <= start.after().sequence())) {
            return false;
        }
        long present = Math.max(view.state().now(), time);
        return log
                .primary()
                .watermarks(new LogReader.WatermarkFilter(topics, 0, time, 0, Long.MIN_VALUE), MAX_WATERMARKS)
                .stream()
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
        // The sequences between the last earlier message and the first later one were removed, perhaps from the reader.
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
