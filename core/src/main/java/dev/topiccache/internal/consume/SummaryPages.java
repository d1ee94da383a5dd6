package dev.topiccache.internal.consume;

import dev.topiccache.internal.body.BodyCodec;
import dev.topiccache.internal.read.LogEntry;
import dev.topiccache.internal.read.LogView;
import dev.topiccache.internal.read.PageSource;
import dev.topiccache.internal.read.StoredLog;
import dev.topiccache.spi.Body;
import dev.topiccache.spi.LogReader;
import java.util.List;

/** Lets a cursor pass over a backlog without reading its payloads. The entries have no id and no contents. */
record SummaryPages(StoredLog log, BodyCodec codec) implements PageSource {
    private static final Body NO_BODY = new Body(null, new byte[0], null);

    @Override
    public Fetched read(LogView view, LogReader.Scan scan) {
        LogReader.Slice<LogReader.Key> summaries = log.primary().keys(scan);
        List<LogEntry> entries = summaries.items().stream()
                .map(key ->
                        new LogReader.Row(key.sequence(), "", key.topic(), key.publishedAt(), key.expiresAt(), NO_BODY))
                .map(row -> new LogEntry(row, view, codec))
                .toList();
        return new Fetched(entries, summaries.reached(), log.view());
    }

    @Override
    public boolean anyGone(LogReader.WatermarkFilter filter) {
        return log.anyGone(filter);
    }
}
