package dev.topiccache.internal.read;

import dev.topiccache.Since;
import dev.topiccache.TopicCacheException;
import dev.topiccache.Topics;
import dev.topiccache.internal.run.SizeLimit;
import dev.topiccache.spi.Catalog;
import dev.topiccache.spi.LogReader;
import dev.topiccache.spi.SinceResolver;

/** What every reader on a node shares, and the way to open a cursor. */
public record CursorFactory(StoredLog log, Catalog catalog, SinceResolver resolver, SizeLimit page) {
    /** Opens a cursor as of the present head. */
    public Cursor open(Topics topics, Since since) {
        LogView view = log.view();
        SinceResolver.Start start = resolver.resolve(since, new StartLookup(log, view));
        Cursor cursor = open(topics, start, view);
        if (TimeSearch.passesOverLoss(log, view, topics, start)) {
            cursor.reportGap();
        }
        return cursor;
    }

    public Cursor open(Topics topics, SinceResolver.Start start, LogView view) {
        if (!view.contains(start.after())) {
            throw new TopicCacheException("the resolver gave a start that is not in this log");
        }
        return new Cursor(this, topics, start, view);
    }

    /** Goes on from a bookmark, or starts over as uncertain if that is of another history. */
    public Cursor resume(Topics topics, Bookmark bookmark, LogView view) {
        if (!view.contains(bookmark.position())) {
            return open(topics, resolver.resolve(bookmark.position(), new StartLookup(log, view)), view);
        }
        Cursor cursor = open(
                topics,
                new SinceResolver.Start(
                        bookmark.position(),
                        SinceResolver.Promise.EVERYTHING,
                        bookmark.owedAfter(),
                        bookmark.notBefore(),
                        bookmark.skipId()),
                view);
        cursor.restore(bookmark);
        return cursor;
    }

    long[] lastPerTopic(long head, long now, Topics topics) {
        return LastPerTopic.find(log, catalog, head, now, topics);
    }

    boolean lostLastPerTopic(LogReader.WatermarkFilter filter, long head) {
        return LastPerTopic.anyLost(log, catalog, head, filter);
    }
}
