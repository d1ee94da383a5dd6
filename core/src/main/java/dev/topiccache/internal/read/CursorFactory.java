package dev.topiccache.internal.read;

import dev.topiccache.Marker;
import dev.topiccache.Since;
import dev.topiccache.TopicCacheException;
import dev.topiccache.Topics;
import dev.topiccache.internal.run.SizeLimit;
import dev.topiccache.spi.Catalog;
import dev.topiccache.spi.LogReader;
import dev.topiccache.spi.SinceResolver;

/** Opens cursors, and holds what all of a node's cursors share: the log, the resolver and the size of a page. */
public final class CursorFactory {
    private final StoredLog log;
    private final Catalog catalog;
    private final SinceResolver resolver;
    private final SizeLimit page;
    private final RememberedPicks remembered = new RememberedPicks();

    public CursorFactory(StoredLog log, Catalog catalog, SinceResolver resolver, SizeLimit page) {
        this.log = log;
        this.catalog = catalog;
        this.resolver = resolver;
        this.page = page;
    }

    public StoredLog log() {
        return log;
    }

    public Catalog catalog() {
        return catalog;
    }

    public SinceResolver resolver() {
        return resolver;
    }

    public SizeLimit page() {
        return page;
    }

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

    /**
     * Opens a cursor at a bookmark. If the log has lost that position, it starts earlier and reports {@code UNCERTAIN}.
     */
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

    Picks lastPerTopic(long head, long now, Topics topics) {
        return LastPerTopic.find(log, catalog, head, now, topics);
    }

    /** Picks for a bookmark, unless this node has lately done so for the same start. */
    Picks lastPerTopicAgain(Marker head, long now, Topics topics) {
        return remembered.get(topics, head, now, () -> lastPerTopic(head.sequence(), now, topics));
    }

    boolean lostLastPerTopic(LogReader.WatermarkFilter filter, long head) {
        return LastPerTopic.anyLost(log, catalog, head, filter);
    }
}
