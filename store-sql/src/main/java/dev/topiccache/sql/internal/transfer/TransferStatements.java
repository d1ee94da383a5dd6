package dev.topiccache.sql.internal.transfer;

import static dev.topiccache.sql.internal.jdbc.SqlBuilder.ONE;
import static dev.topiccache.sql.internal.jdbc.SqlBuilder.ZERO;
import static dev.topiccache.sql.internal.jdbc.SqlBuilder.number;

import dev.topiccache.spi.Body;
import dev.topiccache.spi.Transfer.Section;
import dev.topiccache.sql.internal.consumers.LetterColumns;
import dev.topiccache.sql.internal.jdbc.BodyTable;
import dev.topiccache.sql.internal.jdbc.Session;
import dev.topiccache.sql.internal.jdbc.Sql;
import dev.topiccache.sql.internal.jdbc.SqlBuilder;
import dev.topiccache.sql.internal.log.LogTables;
import dev.topiccache.sql.internal.waiting.WaitingColumns;
import java.sql.SQLException;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jooq.Field;
import org.jooq.impl.DSL;

/** The statements that move and rewrite a store's contents. */
final class TransferStatements {
    /** Gives some of a table's rows new bodies. */
    record BodyUpdate(BodyTable table, Field<Long> primaryKey, Sql sql) {
        static BodyUpdate of(SqlBuilder q, BodyTable table, Field<Long> primaryKey) {
            List<Field<?>> body = List.of(table.keyId, table.headers, table.payload);
            return new BodyUpdate(
                    table, primaryKey, q.render(q.changes.updateForRows(table, List.of(primaryKey), body)));
        }

        int run(Session session, Map<Long, Body> bodies) throws SQLException {
            return table.bind(session.call(sql)
                            .rows(List.copyOf(bodies.entrySet()))
                            .number(primaryKey, Map.Entry::getKey)
                            .part(Map.Entry::getValue))
                    .update();
        }
    }

    final LogTables.Messages m;
    final LogTables.TopicRows p;
    final Sql deleteSomeSegments;
    final Sql deleteSomeChunks;
    final Sql deleteSomeExpiries;
    final Sql resetCounts;
    final Sql setCounters;
    final Sql raiseRemovals;
    final Sql writeRoutes;
    final Sql writeRememberedFrom;
    private final BodyUpdate rewriteMessages;
    private final BodyUpdate rewriteWaiting;
    private final BodyUpdate rewriteLetters;
    private final Map<Section, SectionTable<?>> tables = new EnumMap<>(Section.class);

    TransferStatements(SqlBuilder q) {
        m = new LogTables.Messages(q);
        WaitingColumns w = new WaitingColumns(q, null);
        LetterColumns l = new LetterColumns(q);
        LogTables.Segments s = new LogTables.Segments(q);
        LogTables.Chunks c = new LogTables.Chunks(q);
        LogTables.TotalsRow t = new LogTables.TotalsRow(q);
        Sections sections = new Sections(q);
        for (Section section : Section.values()) {
            tables.put(section, sections.of(section));
        }
        deleteSomeSegments = sections.deleteSome(s, s.era, s.topic, s.segment);
        deleteSomeChunks = sections.deleteSome(c, c.chunk);
        LogTables.Expiries x = new LogTables.Expiries(q);
        deleteSomeExpiries = sections.deleteSome(x, x.chunk, x.expiresAt, x.sequence);
        resetCounts = q.render(q.dsl.update(t.table)
                .set(t.foldingThrough, ZERO)
                .set(t.foldingAfter, DSL.inline(""))
                .set(t.messages, ZERO)
                .set(t.bytes, ZERO)
                .set(t.topics, ZERO));
        setCounters = q.render(q.dsl.update(t.table)
                .set(t.folded, number("head"))
                .set(t.foldedTime, number("head_time"))
                .set(t.published, number("published"))
                .set(t.removals, number("removals"))
                .set(t.removedThrough, number("removed_through"))
                .set(t.forgottenThrough, number("forgotten_through"))
                .set(t.forgottenTime, number("forgotten_time")));
        raiseRemovals = q.render(q.dsl.update(t.table).set(t.removals, DSL.greatest(t.removals.plus(ONE), q.now)));
        writeRoutes = q.render(q.changes.updateForRows(m, List.of(m.sequence), List.of(m.route)));
        p = new LogTables.TopicRows(q);
        writeRememberedFrom = q.render(q.changes.updateForRows(p, List.of(p.topic), List.of(p.firstSequence)));
        rewriteMessages = BodyUpdate.of(q, m, m.sequence);
        rewriteWaiting = BodyUpdate.of(q, w, w.position);
        rewriteLetters = BodyUpdate.of(q, l, l.letter);
    }

    SectionTable<?> table(Section section) {
        return Objects.requireNonNull(tables.get(section));
    }

    BodyUpdate rewrite(Section section) {
        return switch (section) {
            case MESSAGES -> rewriteMessages;
            case WAITING -> rewriteWaiting;
            default -> rewriteLetters;
        };
    }
}
