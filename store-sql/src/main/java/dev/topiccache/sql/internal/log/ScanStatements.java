package dev.topiccache.sql.internal.log;

import static dev.topiccache.sql.internal.jdbc.SqlBuilder.number;
import static dev.topiccache.sql.internal.jdbc.SqlBuilder.text;

import dev.topiccache.sql.internal.jdbc.SqlBuilder;
import dev.topiccache.sql.internal.jdbc.TwoWaySql;
import java.util.List;
import org.jooq.Condition;
import org.jooq.Field;
import org.jooq.Select;
import org.jooq.impl.DSL;
import org.jspecify.annotations.Nullable;

/** The queries of {@link LogScans} and {@link TopicSearch}. All but {@link #rowsAt} take {@code @after}, {@code @through} and {@code @limit}. */
final class ScanStatements {
    /**
     * A query for whole rows.
     *
     * @param ofAnyRows ends with the row that fills the page
     * @param ofSmallRows leaves out the bodies of large rows; null where a result is read row by row anyway
     */
    record RowQuery(TwoWaySql ofAnyRows, @Nullable TwoWaySql ofSmallRows) {}

    /** A way through the log, for any columns and in either direction. */
    @FunctionalInterface
    private interface AccessPath {
        Select<?> select(List<Field<?>> columns, TwoWaySql.Order order);
    }

    final LogTables.Messages m;
    final RowQuery allRows;
    final RowQuery rowsOfName;
    final TwoWaySql rowsAt;
    final TwoWaySql allSummaries;
    final TwoWaySql summariesOfName;
    final TwoWaySql summariesOfNames;
    final TwoWaySql summariesOfShapes;
    final TwoWaySql summariesOfPrefixes;

    /** Whether {@link #summariesOfNames} sorts all that the names have in a segment, however low its limit is. */
    final boolean sortsAllOfNames;

    ScanStatements(SqlBuilder q) {
        sortsAllOfNames = !q.seeksFromOuterRows();
        m = new LogTables.Messages(q);
        AccessPath all = byPrimaryKey(q, DSL.noCondition());
        AccessPath oneName = byTopicIndex(q, m.topic.eq(text("topic")));
        allRows = rows(q, all);
        rowsOfName = rows(q, oneName);
        rowsAt = withinBytes(
                q,
                (columns, order) -> q.dsl.select(columns)
                        .from(m.byPrimaryKey())
                        .where(q.in(m.sequence, "sequences"))
                        .orderBy(order.by(m.sequence)));
        allSummaries = render(q, all, m.summaryColumns);
        summariesOfName = render(q, oneName, m.summaryColumns);
        summariesOfNames = render(
                q,
                (columns, order) -> q.forNames(
                        m.topic, topics -> byTopicIndex(q, topics).select(columns, order), order, SqlBuilder.LIMIT),
                m.summaryColumns);
        summariesOfShapes = render(q, byPrimaryKey(q, PatternFilter.fitsShapes(q, m.topic)), m.summaryColumns);
        Field<Long> sequence = SqlBuilder.unindexed(m.sequence);
        Condition underPrefix = DSL.and(
                q.in(m.segment, "segments"),
                PatternFilter.underPrefix(q, m.topic),
                sequence.gt(number("after")),
                sequence.le(number("through")));
        summariesOfPrefixes = render(
                q,
                (columns, order) -> q.dsl.select(columns)
                        .from(q.seek(PatternFilter.prefixes(q), m, m.byIndex("topic"), underPrefix))
                        .where(PatternFilter.fitsShapes(q, m.topic))
                        .orderBy(order.by(sequence))
                        .limit(SqlBuilder.LIMIT),
                m.summaryColumns);
    }

    private AccessPath byPrimaryKey(SqlBuilder q, Condition topics) {
        return (columns, order) -> q.dsl.select(columns)
                .from(m.byPrimaryKey())
                .where(m.sequence.gt(number("after")), m.sequence.le(number("through")), topics)
                .orderBy(order.by(m.sequence))
                .limit(SqlBuilder.LIMIT);
    }

    private AccessPath byTopicIndex(SqlBuilder q, Condition topics) {
        return (columns, order) -> q.dsl.select(columns)
                .from(m.byTopic)
                .where(q.in(m.segment, "segments"), topics)
                .and(m.indexedSequence.gt(number("after")).and(m.indexedSequence.le(number("through"))))
                .orderBy(order.by(m.segment), order.by(m.indexedSequence))
                .limit(SqlBuilder.LIMIT);
    }

    private RowQuery rows(SqlBuilder q, AccessPath path) {
        return new RowQuery(
                withinBytes(q, path), q.dialect.streamsResults() ? null : render(q, path, m.smallRowColumns));
    }

    private TwoWaySql withinBytes(SqlBuilder q, AccessPath path) {
        return TwoWaySql.of(
                order -> q.render(m.withinBytes(path.select(m.rowColumns, order), TwoWaySql.sequenceOrder(order))));
    }

    private TwoWaySql render(SqlBuilder q, AccessPath path, List<Field<?>> columns) {
        return TwoWaySql.of(order -> q.render(path.select(columns, order)));
    }
}
