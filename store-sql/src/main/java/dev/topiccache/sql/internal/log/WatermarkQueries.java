package dev.topiccache.sql.internal.log;

import static dev.topiccache.sql.internal.jdbc.SqlBuilder.number;
import static dev.topiccache.sql.internal.jdbc.SqlBuilder.text;

import dev.topiccache.spi.LogReader;
import dev.topiccache.spi.TopicPrefixes;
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

/** Finds what is gone from a reader's topics: by name, or else among the topics that lost something after its place. */
final class WatermarkQueries {
    private static final int PAGE = 1000;
    private static final String[] PARAMETERS = {"after", "time", "version", "alive", "limit", "topics", "to"};

    private final Sql named;
    private final Sql bySequence;

    WatermarkQueries(SqlBuilder q) {
        LogTables.TopicRows t = new LogTables.TopicRows(q);
        List<Field<?>> columns = List.of(t.topic, t.goneSequence, t.goneTime, t.goneVersion, t.goneAliveAt);
        Condition passes = DSL.and(
                t.goneTime.ge(number("time")), t.goneVersion.gt(number("version")), t.goneAliveAt.ge(number("alive")));
        named = q.render(
                q.dsl.select(columns)
                        .from(t.table)
                        .where(q.in(t.topic, "topics"), passes)
                        .and(SqlBuilder.unindexed(t.goneSequence).gt(number("after")))
                        .limit(number("limit")),
                PARAMETERS);
        Field<String> name = SqlBuilder.unindexed(t.topic);
        bySequence = q.render(
                q.dsl.select(columns)
                        .from(t.table)
                        // SQLite seeks by the first of two bounds. The second lets it use the partial index.
                        .where(t.goneSequence.gt(number("after")), t.goneSequence.gt(SqlBuilder.ZERO), passes)
                        .and(name.ge(text("topics")).and(name.lt(text("to"))))
                        .orderBy(t.goneSequence)
                        .limit(number("limit")),
                PARAMETERS);
    }

    List<LogReader.Watermark> find(Session session, LogReader.WatermarkFilter filter, int limit) throws SQLException {
        Map<String, LogReader.Watermark> found = new LinkedHashMap<>();
        if (!filter.topics().names().isEmpty()) {
            Object names = filter.topics().names().toArray(String[]::new);
            read(session, named, filter, filter.afterSequence(), limit, names, "")
                    .forEach(mark -> found.put(mark.topic(), mark));
        }
        int pageSize = Math.max(PAGE, limit);
        for (SegmentFinder.NameRange range : LogScans.ranges(TopicPrefixes.of(filter.topics()))) {
            long after = filter.afterSequence();
            // The first look is small, as one watermark is usually all that is wanted.
            for (int size = limit; after >= 0 && found.size() < limit; size = pageSize) {
                List<LogReader.Watermark> page =
                        read(session, bySequence, filter, after, size, range.from(), range.to());
                page.stream().filter(filter::test).forEach(mark -> found.put(mark.topic(), mark));
                after = page.size() < size ? -1 : page.get(size - 1).sequence();
            }
        }
        return found.values().stream().limit(limit).toList();
    }

    private static List<LogReader.Watermark> read(
            Session session, Sql sql, LogReader.WatermarkFilter filter, long after, int limit, Object topics, String to)
            throws SQLException {
        return session.list(
                sql,
                row -> new LogReader.Watermark(
                        row.getString(1), row.getLong(2), row.getLong(3), row.getLong(4), row.getLong(5)),
                after,
                filter.minTime(),
                filter.afterVersion(),
                filter.minAliveAt(),
                limit,
                topics,
                to);
    }
}
