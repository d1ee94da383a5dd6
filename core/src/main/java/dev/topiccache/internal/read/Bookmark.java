package dev.topiccache.internal.read;

import dev.topiccache.Continuity;
import dev.topiccache.Marker;
import dev.topiccache.Topics;
import dev.topiccache.spi.LogReader.WatermarkFilter;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A cursor's whole state between pages, so that a consumer or a mirror can store it and any node can go on from it.
 *
 * @param owedAfter a loss at or below this sequence makes no gap
 * @param notBefore the earliest time of publishing that is wanted
 * @param skipId the message that an overlapping start leaves out, or null
 * @param checkedRemovals the removal version up to which gaps have been looked for
 * @param owedIfAliveAt a message that had expired by this time makes no gap
 * @param toldForgotten whether forgotten watermarks ahead of the position have been reported
 * @param picksThrough the head up to which only each topic's newest message is wanted, or 0
 * @param untold a gap that was found and that the reader has not taken yet
 * @param startHead the head above which every message is owed, whatever its time. Format 1 did not store it
 */
public record Bookmark(
        Marker position,
        long owedAfter,
        long notBefore,
        @Nullable String skipId,
        long checkedRemovals,
        long owedIfAliveAt,
        boolean toldForgotten,
        long picksThrough,
        Continuity untold,
        long startHead) {

    public static Bookmark parse(String text) {
        String[] parts = text.split(" ");
        return new Bookmark(
                Marker.parse(parts[0]),
                Long.parseLong(parts[1]),
                Long.parseLong(parts[2]),
                parts[3].equals("-") ? null : parts[3],
                Long.parseLong(parts[4]),
                Long.parseLong(parts[5]),
                Boolean.parseBoolean(parts[6]),
                Long.parseLong(parts[7]),
                Continuity.valueOf(parts[8]),
                parts.length > 9 ? Long.parseLong(parts[9]) : Long.MAX_VALUE);
    }

    /** Returns this bookmark with another {@code checkedRemovals} and {@code untold}. */
    public Bookmark with(long removals, Continuity continuity) {
        return new Bookmark(
                position,
                owedAfter,
                notBefore,
                skipId,
                removals,
                owedIfAliveAt,
                toldForgotten,
                picksThrough,
                continuity,
                startHead);
    }

    /**
     * Returns the filters that find the loss of a message which this reader is {@linkplain GapWatch owed}, for a reader
     * that comes back to messages behind its position. A watermark need pass only one of them.
     */
    public List<WatermarkFilter> owedLosses(Topics topics, long afterSequence, long afterVersion) {
        long after = Math.max(afterSequence, owedAfter);
        WatermarkFilter ofLater =
                new WatermarkFilter(topics, Math.max(after, startHead), Long.MIN_VALUE, afterVersion, Long.MIN_VALUE);
        return after >= startHead
                ? List.of(ofLater)
                : List.of(new WatermarkFilter(topics, after, notBefore, afterVersion, owedIfAliveAt), ofLater);
    }

    /** Returns the stored form: the fields in order, with a space between them. */
    public String format() {
        return Stream.of(
                        position,
                        owedAfter,
                        notBefore,
                        skipId == null ? "-" : skipId,
                        checkedRemovals,
                        owedIfAliveAt,
                        toldForgotten,
                        picksThrough,
                        untold,
                        startHead)
                .map(String::valueOf)
                .collect(Collectors.joining(" "));
    }
}
