package dev.topiccache.sql.internal.catalog;

import static dev.topiccache.sql.internal.jdbc.SqlBuilder.NEVER;
import static dev.topiccache.sql.internal.jdbc.SqlBuilder.lowest;
import static dev.topiccache.sql.internal.jdbc.SqlBuilder.number;
import static dev.topiccache.sql.internal.jdbc.SqlBuilder.text;

import dev.topiccache.spi.Catalog;
import dev.topiccache.spi.TopicPrefixes;
import dev.topiccache.sql.internal.jdbc.Database;
import dev.topiccache.sql.internal.jdbc.Sql;
import dev.topiccache.sql.internal.jdbc.SqlBuilder;
import dev.topiccache.sql.internal.jdbc.TwoWaySql;
import dev.topiccache.sql.internal.log.LogTables;
import dev.topiccache.sql.internal.log.StateQuery;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Collection;
import java.util.List;
import org.jooq.Condition;
import org.jooq.Field;
import org.jooq.impl.DSL;

/** The counts of a SQL store. */
public final class SqlCatalog implements Catalog {
    private static final long TOPICS_PER_SEGMENT_TO_WAIT_FOR = 4L << LogTables.SEGMENT_BITS;
    private static final long MAX_SEGMENTS_TO_WAIT_FOR = 8;

    private final Database database;
    private final StateQuery state;
    private final CountWriter folder;
    private final Sql totals;
    private final Sql topicsFrom;
    private final Sql topicsNamed;
    private final Sql countTopics;
    private final Sql markTrimmed;

    public SqlCatalog(SqlBuilder q, Database database) {
        LogTables.TotalsRow t = new LogTables.TotalsRow(q);
        LogTables.SettingsRow settings = new LogTables.SettingsRow(q);
        LogTables.TopicRows p = new LogTables.TopicRows(q);
        LogTables.Chunks c = new LogTables.Chunks(q);
        LogTables.UsedKeys k = new LogTables.UsedKeys(q);
        this.database = database;
        this.state = new StateQuery(q, database);
        this.folder = new CountWriter(q, database, state);
        totals = state.with(List.of(
                t.folded,
                DSL.when(t.trimmedVersion.eq(settings.version), t.trimmed).otherwise(SqlBuilder.ZERO),
                t.published,
                t.messages,
                t.bytes,
                t.topics,
                lowest(c, c.nextExpiry, DSL.noCondition(), NEVER),
                lowest(k, k.lapsesAt, DSL.noCondition(), NEVER),
                lowest(p, p.emptiedAt, p.emptiedAt.isNotNull(), NEVER)));

        List<Field<?>> columns = List.of(p.topic, p.messages, p.bytes, end(q, p, Field::asc), end(q, p, Field::desc));
        Condition holding = p.messages.gt(SqlBuilder.ZERO);
        Condition inRange = p.topic.ge(text("from")).and(p.topic.lt(text("to")));
        topicsFrom = q.render(
                q.dsl.select(columns)
                        .from(p.table)
                        .where(inRange, p.topic.ne(text("after")), holding)
                        .orderBy(p.topic)
                        .limit(number("limit")),
                "from",
                "to",
                "after",
                "limit");
        topicsNamed = q.render(q.dsl.select(columns).from(p.table).where(q.in(p.topic, "topics"), holding), "topics");
        countTopics = q.render(q.dsl.selectCount().from(p.table).where(inRange, holding), "from", "to");
        markTrimmed = q.render(
                q.dsl.update(t.table)
                        .set(t.trimmed, number("sequence"))
                        .set(t.trimmedVersion, number("version"))
                        .where(number("version").eq(DSL.select(settings.version).from(settings.table)))
                        .and(t.trimmedVersion.ne(number("version")).or(t.trimmed.lt(number("sequence")))),
                "sequence",
                "version");
    }

    /**
     * A topic's first or last folded sequence: one probe in each era until its segment is found, and one within that.
     * Adding 0 takes the column's affinity away, which would keep SQLite from seeking in an index on an
     * expression.
     */
    private static Field<Long> end(SqlBuilder q, LogTables.TopicRows topic, TwoWaySql.Order order) {
        LogTables.Messages m = new LogTables.Messages(q);
        LogTables.Segments s = new LogTables.Segments(q);
        LogTables.TotalsRow t = new LogTables.TotalsRow(q);
        Field<Long> counted =
                DSL.when(topic.topic.le(t.foldingAfter), t.foldingThrough).otherwise(t.folded);
        return DSL.field(DSL.select(m.sequence)
                .from(m.byTopic)
                .where(m.segment.eq(DSL.select(s.segment.plus(SqlBuilder.ZERO))
                        .from(s.table)
                        .where(s.inAnyEra, s.topic.eq(topic.topic))
                        .orderBy(order.by(s.era), order.by(s.segment))
                        .limit(SqlBuilder.ONE)))
                .and(m.topic.eq(topic.topic))
                .and(m.indexedSequence.le(DSL.select(counted).from(t.table)))
                .orderBy(order.by(m.indexedSequence))
                .limit(SqlBuilder.ONE));
    }

    @Override
    public Totals totals() {
        int more = StateQuery.COLUMNS;
        return database.read(session -> session.one(
                totals,
                row -> new Totals(
                        state.map(row),
                        row.getLong(more + 1),
                        row.getLong(more + 2),
                        row.getLong(more + 3),
                        row.getLong(more + 4),
                        row.getLong(more + 5),
                        row.getLong(more + 6),
                        row.getLong(more + 7),
                        row.getLong(more + 8),
                        row.getLong(more + 9))));
    }

    @Override
    public long fold() {
        return folder.step();
    }

    /**
     * A part of a segment costs nearly as much to fold as all of it. Folding also rewrites most of the topics' rows
     * however little it takes, so with many topics it waits for several segments.
     */
    @Override
    public boolean worthFolding(long first, long last, long topics) {
        long fullSegments = (last >> LogTables.SEGMENT_BITS) - (first >> LogTables.SEGMENT_BITS);
        return fullSegments >= Math.min(MAX_SEGMENTS_TO_WAIT_FOR, 1 + topics / TOPICS_PER_SEGMENT_TO_WAIT_FOR);
    }

    @Override
    public List<TopicRow> topics(String prefix, String after, int limit) {
        String from = TopicPrefixes.ORDER.compare(after, prefix) > 0 ? after : prefix;
        return database.read(session ->
                session.list(topicsFrom, SqlCatalog::topic, from, TopicPrefixes.upperBound(prefix), after, limit));
    }

    @Override
    public List<TopicRow> topicsNamed(Collection<String> names) {
        Object list = names.toArray(String[]::new);
        return database.read(session -> session.list(topicsNamed, SqlCatalog::topic, list));
    }

    private static TopicRow topic(ResultSet row) throws SQLException {
        return new TopicRow(row.getString(1), row.getLong(2), row.getLong(3), row.getLong(4), row.getLong(5));
    }

    @Override
    public long countTopics(String prefix) {
        return database.read(session -> session.number(countTopics, prefix, TopicPrefixes.upperBound(prefix)));
    }

    @Override
    public void markTrimmed(long sequence, long settingsVersion) {
        database.write(Database.Intent.WRITE, session -> session.update(markTrimmed, sequence, settingsVersion));
    }
}
