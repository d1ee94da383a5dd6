package dev.topiccache.sql.internal.log;

import static dev.topiccache.sql.internal.jdbc.SqlBuilder.number;
import static dev.topiccache.sql.internal.jdbc.SqlBuilder.text;

import dev.topiccache.Topics;
import dev.topiccache.spi.LogReader;
import dev.topiccache.spi.StoredWatermark;
import dev.topiccache.spi.TopicPrefixes;
import dev.topiccache.sql.internal.jdbc.Call;
import dev.topiccache.sql.internal.jdbc.Session;
import dev.topiccache.sql.internal.jdbc.Sql;
import dev.topiccache.sql.internal.jdbc.SqlBuilder;
import java.sql.SQLException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jooq.Condition;
import org.jooq.Field;
import org.jooq.impl.DSL;

/** Finds what is gone from a reader's topics: by name, or else among the topics that lost something after its position. */
final class WatermarkQueries {
    private static final int PAGE = 1000;

    private final LogTables.TopicRows t;
    private final Sql named;
    private final Sql bySequence;
    private final Sql byPrefixes;

    WatermarkQueries(SqlBuilder q) {
        t = new LogTables.TopicRows(q);
        // This only spares the database from sending rows that StoredWatermark would not let through.
        Condition passes = DSL.and(
                t.goneTime.ge(number("time")),
                t.goneVersion.gt(number("version")),
                t.goneAliveAt.ge(number("alive")).or(t.goneEarlyVersion.gt(number("version"))));
        named = q.render(q.dsl.select(t.watermarkColumns)
                .from(t.byPrimaryKey())
                .where(q.in(t.topic, "topics"), passes)
                .and(SqlBuilder.unindexed(t.goneSequence).gt(number("after")))
                .limit(SqlBuilder.LIMIT));
        Field<String> name = SqlBuilder.unindexed(t.topic);
        bySequence = q.render(q.dsl.select(t.watermarkColumns)
                .from(t.byIndex("gone"))
                // SQLite seeks by the first of two bounds. The second lets it use the partial index.
                .where(t.goneSequence.gt(number("after")), t.goneSequence.gt(SqlBuilder.ZERO), passes)
                .and(name.ge(text("from")).and(name.lt(text("to"))))
                .and(PatternFilter.fitsShapes(q, t.topic))
                .orderBy(t.goneSequence)
                .limit(SqlBuilder.LIMIT));
        byPrefixes = q.render(q.dsl.select(t.watermarkColumns)
                .from(q.seek(PatternFilter.prefixes(q), t, t.byPrimaryKey(), PatternFilter.underPrefix(q, t.topic)))
                .where(SqlBuilder.unindexed(t.goneSequence).gt(number("after")), passes)
                .and(PatternFilter.fitsShapes(q, t.topic))
                .limit(SqlBuilder.LIMIT));
    }

    List<LogReader.Watermark> find(Session session, LogReader.WatermarkFilter filter, int limit) throws SQLException {
        Map<String, LogReader.Watermark> found = new LinkedHashMap<>();
        if (!filter.topics().names().isEmpty()) {
            Call call = session.call(named).withTexts("topics", filter.topics().names());
            read(call, filter, filter.afterSequence(), limit, found);
        }
        if (!filter.topics().patterns().isEmpty()) {
            findByPatterns(session, filter, limit, found);
        }
        return found.values().stream().limit(limit).toList();
    }

    /**
     * Follows the watermarks after the reader's position, which are mostly few. If the patterns are too many for the
     * database to test, and the watermarks outnumber them, it seeks by their prefixes instead.
     */
    private void findByPatterns(
            Session session, LogReader.WatermarkFilter filter, int limit, Map<String, LogReader.Watermark> found)
            throws SQLException {
        Topics patterns = Topics.matching(filter.topics().patterns());
        List<String> prefixes =
                TopicPrefixes.of(patterns).stream().sorted(TopicPrefixes.ORDER).toList();
        boolean filtered = PatternFilter.canFilter(patterns);
        long after = filter.afterSequence();
        // The first page is small, as one watermark is usually all that is wanted.
        int size = filtered ? limit : Math.max(limit, prefixes.size());
        do {
            Call call = session.call(bySequence)
                    .with("from", prefixes.get(0))
                    .with("to", TopicPrefixes.upperBound(prefixes.get(prefixes.size() - 1)))
                    .withTexts("shapes", PatternFilter.shapes(patterns));
            List<StoredWatermark> page = read(call, filter, after, size, found);
            if (page.size() < size) {
                return;
            }
            after = page.get(size - 1).watermark().sequence();
            size = Math.max(PAGE, limit);
        } while (filtered && found.size() < limit);
        for (size = limit; found.size() < limit; size *= 8) {
            Call call = session.call(byPrefixes)
                    .withTexts("prefixes", prefixes)
                    .withTexts("shapes", PatternFilter.shapesUnderPrefixes(patterns.patterns()));
            if (read(call, filter, after, size, found).size() < size) {
                return;
            }
        }
    }

    /** Reads a page, and adds to {@code found} the watermarks in it that pass the filter. */
    private List<StoredWatermark> read(
            Call call, LogReader.WatermarkFilter filter, long after, int limit, Map<String, LogReader.Watermark> found)
            throws SQLException {
        List<StoredWatermark> page = call.with("after", after)
                .with("time", filter.minTime())
                .with("version", filter.afterVersion())
                .with("alive", filter.minAliveAt())
                .with("limit", limit)
                .list(t::watermark);
        page.forEach(stored -> stored.seenThrough(filter).ifPresent(mark -> found.put(mark.topic(), mark)));
        return page;
    }
}
