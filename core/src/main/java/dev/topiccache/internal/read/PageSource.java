package dev.topiccache.internal.read;

import dev.topiccache.spi.LogReader;
import java.util.List;

/** Where a cursor reads: the store, or this node's buffer of the newest messages. */
public interface PageSource {
    /** Reads a part of a range that lies within {@code view}. */
    Fetched read(LogView view, LogReader.Scan scan);

    /** Tells whether any watermark passes a filter, as of the last page or later. */
    boolean anyGone(LogReader.WatermarkFilter filter);

    /**
     * A page. Its entries are valid only if {@code after} continues the view that was passed to the read.
     *
     * @param reached the sequence to go on from
     * @param after a view that was taken after the entries were read, or together with them
     */
    record Fetched(List<LogEntry> entries, long reached, LogView after) {}
}
