package dev.topiccache.sql.internal.catalog;

import static dev.topiccache.sql.internal.jdbc.SqlBuilder.ZERO;
import static dev.topiccache.sql.internal.jdbc.SqlBuilder.given;
import static dev.topiccache.sql.internal.jdbc.SqlBuilder.number;
import static dev.topiccache.sql.internal.jdbc.SqlBuilder.text;

import dev.topiccache.sql.internal.catalog.StretchCounts.Count;
import dev.topiccache.sql.internal.jdbc.Sql;
import dev.topiccache.sql.internal.jdbc.SqlBuilder;
import dev.topiccache.sql.internal.log.LogTables;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.jooq.Condition;
import org.jooq.Field;
import org.jooq.InsertOnDuplicateStep;
import org.jooq.impl.DSL;

/** The statements of {@link CountWriter}. */
final class FoldStatements {
    final CountRows additions;
    final CountRows beginnings;
    final CountRows segments;
    final LogTables.Chunks c;
    final Sql lock;
    final Sql addToHolding;
    final Sql addToOthers;
    final Sql addSegments;
    final Sql addToSegments;
    final Sql addEra;
    final Sql dropEmptyEras;
    final Sql addToChunks;
    final Sql noteSlice;
    final Sql addToTotals;

    FoldStatements(SqlBuilder q) {
        LogTables.Messages m = new LogTables.Messages(q);
        LogTables.TotalsRow t = new LogTables.TotalsRow(q);
        LogTables.Eras e = new LogTables.Eras(q);
        LogTables.TopicRows p = new LogTables.TopicRows(q);
        LogTables.Segments s = new LogTables.Segments(q);
        c = new LogTables.Chunks(q);
        lock = q.render(q.locking(q.dsl.select(t.folded).from(t.table)));
        CountRows.Column messages = new CountRows.Column(p.messages, Count::messages);
        CountRows.Column bytes = new CountRows.Column(p.bytes, Count::bytes);
        additions = new CountRows(q, p.topic, messages, bytes);
        Condition holding = p.messages.gt(ZERO);
        Map<Field<?>, Field<?>> sums = new LinkedHashMap<>();
        sums.put(p.messages, p.messages.plus(given(p.messages)));
        sums.put(p.bytes, p.bytes.plus(given(p.bytes)));
        addToHolding = q.render(q.changes.updateForRows(
                p,
                sums,
                additions.table,
                q.changes.keyIs(List.of(p.topic), List.of(given(p.topic))).and(holding)));
        beginnings =
                new CountRows(q, p.topic, messages, bytes, new CountRows.Column(p.firstSequence, Count::firstSequence));
        addToOthers = q.render(q.dsl.insertInto(p.table, beginnings.fields)
                .select(DSL.select(given(beginnings.fields))
                        .from(beginnings.table)
                        .where(SqlBuilder.notExists(
                                DSL.selectOne().from(p.byPrimaryKey()).where(p.topic.eq(given(p.topic)), holding))))
                .onConflict(p.topic)
                .doUpdate()
                .set(p.messages, DSL.excluded(p.messages))
                .set(p.bytes, DSL.excluded(p.bytes))
                .set(p.emptiedAt, DSL.inline(null, Long.class)));
        segments = new CountRows(
                q,
                s.topic,
                new CountRows.Column(s.segment, Count::segment),
                new CountRows.Column(s.messages, Count::messages));
        Supplier<InsertOnDuplicateStep<?>> insertSegments =
                () -> q.dsl.insertInto(s.table, SqlBuilder.concat(List.of(s.era), segments.fields))
                        .select(DSL.select(LogTables.eraOf(given(s.segment)))
                                .select(given(segments.fields))
                                .from(segments.table)
                                .where(DSL.trueCondition()));
        addSegments = q.render(insertSegments.get());
        addToSegments = q.render(insertSegments
                .get()
                .onConflict(s.era, s.topic, s.segment)
                .doUpdate()
                .set(s.messages, s.messages.plus(DSL.excluded(s.messages))));
        addEra = q.render(
                q.changes.unlessPresent(q.dsl.insertInto(e.table, e.era).values(number("era"))));
        dropEmptyEras = q.render(q.dsl.deleteFrom(e.table).where(isEmpty(q, e)));
        List<Field<?>> chunks = List.of(c.chunk, c.nextExpiry);
        addToChunks = q.render(q.changes
                .insertRows(c, chunks)
                .onConflict(c.chunk)
                .doUpdate()
                .set(c.nextExpiry, DSL.least(c.nextExpiry, DSL.excluded(c.nextExpiry))));
        noteSlice = q.render(q.dsl.update(t.table)
                .set(t.foldingThrough, number("through"))
                .set(t.foldingAfter, text("after"))
                .set(t.topics, t.topics.plus(number("topics"))));
        addToTotals = q.render(q.dsl.update(t.table)
                .set(t.folded, number("through"))
                .set(
                        t.foldedTime,
                        SqlBuilder.scalar(
                                DSL.select(m.publishedAt).from(m.table).where(m.sequence.eq(number("through"))),
                                number("time")))
                .set(t.foldingThrough, ZERO)
                .set(t.foldingAfter, DSL.inline(""))
                .set(t.published, t.published.plus(number("messages")))
                .set(t.messages, t.messages.plus(number("messages")))
                .set(t.bytes, t.bytes.plus(number("bytes")))
                .set(t.topics, t.topics.plus(number("topics"))));
    }

    /** Where the segments' key does not lead with the era, the chunks tell. They are far fewer, but are folded last. */
    private static Condition isEmpty(SqlBuilder q, LogTables.Eras e) {
        if (q.seeksFromOuterRows()) {
            LogTables.Segments s = new LogTables.Segments(q);
            return SqlBuilder.notExists(DSL.selectOne().from(s.table).where(s.era.eq(e.era)));
        }
        LogTables.Chunks c = new LogTables.Chunks(q);
        LogTables.TotalsRow t = new LogTables.TotalsRow(q);
        Field<Long> foldedEra = LogTables.eraOf(t.folded.shr(DSL.inline(LogTables.SEGMENT_BITS)));
        Field<Long> eraOfChunk =
                LogTables.eraOf(c.chunk.shr(DSL.inline(LogTables.SEGMENT_BITS - LogTables.CHUNK_BITS)));
        return e.era.lt(DSL.select(foldedEra).from(t.table))
                .and(e.era.notIn(DSL.select(eraOfChunk).from(c.table)));
    }
}
