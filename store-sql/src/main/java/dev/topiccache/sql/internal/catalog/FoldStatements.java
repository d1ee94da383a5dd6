package dev.topiccache.sql.internal.catalog;

import static dev.topiccache.sql.internal.jdbc.SqlBuilder.ZERO;
import static dev.topiccache.sql.internal.jdbc.SqlBuilder.given;
import static dev.topiccache.sql.internal.jdbc.SqlBuilder.number;
import static dev.topiccache.sql.internal.jdbc.SqlBuilder.text;

import dev.topiccache.sql.internal.jdbc.Sql;
import dev.topiccache.sql.internal.jdbc.SqlBuilder;
import dev.topiccache.sql.internal.log.LogTables;
import java.util.List;
import org.jooq.Field;
import org.jooq.impl.DSL;

/** The statements of {@link CountWriter}. */
final class FoldStatements {
    final LogTables.TopicRows p;
    final LogTables.Segments s;
    final LogTables.Chunks c;
    final Sql lock;
    final Sql holding;
    final Sql addToTopics;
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
        p = new LogTables.TopicRows(q);
        s = new LogTables.Segments(q);
        c = new LogTables.Chunks(q);
        lock = q.render(q.locking(q.dsl.select(t.folded).from(t.table)));
        holding = q.render(q.dsl.selectCount().from(p.table).where(q.in(p.topic, "topics"), p.messages.gt(ZERO)));
        List<Field<?>> counts = List.of(p.topic, p.firstSequence, p.messages, p.bytes);
        addToTopics = q.render(q.insertRows(p, counts)
                .onConflict(p.topic)
                .doUpdate()
                .set(p.messages, p.messages.plus(DSL.excluded(p.messages)))
                .set(p.bytes, p.bytes.plus(DSL.excluded(p.bytes)))
                .set(p.emptiedAt, DSL.inline(null, Long.class)));
        List<Field<?>> segments = List.of(s.topic, s.segment, s.messages);
        addToSegments = q.render(q.dsl.insertInto(s.table, SqlBuilder.concat(List.of(s.era), segments))
                .select(DSL.select(LogTables.eraOf(given(s.segment)))
                        .select(given(segments))
                        .from(q.rows(segments))
                        .where(DSL.trueCondition()))
                .onConflict(s.era, s.topic, s.segment)
                .doUpdate()
                .set(s.messages, s.messages.plus(DSL.excluded(s.messages))));
        addEra = q.render(q.unlessPresent(q.dsl.insertInto(e.table, e.era).values(number("era"))));
        dropEmptyEras = q.render(q.dsl.deleteFrom(e.table)
                .where(SqlBuilder.notExists(DSL.selectOne().from(s.table).where(s.era.eq(e.era)))));
        List<Field<?>> chunks = List.of(c.chunk, c.nextExpiry);
        addToChunks = q.render(q.insertRows(c, chunks)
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
}
