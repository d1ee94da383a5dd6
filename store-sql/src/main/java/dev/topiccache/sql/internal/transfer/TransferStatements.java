package dev.topiccache.sql.internal.transfer;

import static dev.topiccache.sql.internal.jdbc.SqlBuilder.ZERO;
import static dev.topiccache.sql.internal.jdbc.SqlBuilder.given;

import dev.topiccache.spi.Transfer.Section;
import dev.topiccache.sql.internal.consumers.ConsumerTables;
import dev.topiccache.sql.internal.jdbc.Sql;
import dev.topiccache.sql.internal.jdbc.SqlBuilder;
import dev.topiccache.sql.internal.jdbc.StoreTable;
import dev.topiccache.sql.internal.log.LogTables;
import dev.topiccache.sql.internal.waiting.WaitingColumns;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import org.jooq.Field;
import org.jooq.impl.DSL;

/** The statements that move and rewrite a store's contents. */
final class TransferStatements {
    final Sql deleteSomeSegments;
    final Sql deleteSomeChunks;
    final Sql resetCounts;
    final Sql setCounters;
    final Sql raiseRemovals;
    final Sql writeRoutes;
    private final Sql rewriteMessages;
    private final Sql rewriteWaiting;
    private final Sql rewriteLetters;
    private final Map<Section, SectionTable<?>> tables = new EnumMap<>(Section.class);

    TransferStatements(SqlBuilder q) {
        LogTables.Messages m = new LogTables.Messages(q);
        WaitingColumns w = new WaitingColumns(q, null);
        ConsumerTables.Letters l = new ConsumerTables.Letters(q);
        LogTables.Segments s = new LogTables.Segments(q);
        LogTables.Chunks c = new LogTables.Chunks(q);
        LogTables.TotalsRow t = new LogTables.TotalsRow(q);
        Sections sections = new Sections(q);
        for (Section section : Section.values()) {
            tables.put(section, sections.of(section));
        }
        deleteSomeSegments = sections.deleteSome(s, s.era, s.topic, s.segment);
        deleteSomeChunks = sections.deleteSome(c, c.chunk);
        resetCounts = q.render(q.dsl.update(t.table)
                .set(t.foldingThrough, ZERO)
                .set(t.foldingAfter, DSL.inline(""))
                .set(t.messages, ZERO)
                .set(t.bytes, ZERO)
                .set(t.topics, ZERO));
        List<Field<?>> counters = List.of(
                t.folded, t.foldedTime, t.published, t.removals, t.removedThrough, t.forgottenThrough, t.forgottenTime);
        setCounters = q.render(
                q.dsl.update(t.table).set(assign(counters, counter -> SqlBuilder.number(counter.getName()))),
                SqlBuilder.names(counters));
        raiseRemovals =
                q.render(q.dsl.update(t.table).set(t.removals, DSL.greatest(t.removals.plus(SqlBuilder.ONE), q.now)));
        writeRoutes = overwrite(q, m, m.sequence, List.of(m.route));
        rewriteMessages = overwrite(q, m, m.sequence, List.of(m.keyId, m.headers, m.payload));
        rewriteWaiting = overwrite(q, w, w.position, List.of(w.keyId, w.headers, w.payload));
        rewriteLetters = overwrite(q, l, l.letter, List.of(l.keyId, l.headers, l.payload));
    }

    SectionTable<?> table(Section section) {
        return Objects.requireNonNull(tables.get(section));
    }

    Sql rewrite(Section section) {
        return switch (section) {
            case MESSAGES -> rewriteMessages;
            case WAITING -> rewriteWaiting;
            default -> rewriteLetters;
        };
    }

    /** Takes an array of keys, and one for each of the columns. */
    private static Sql overwrite(SqlBuilder q, StoreTable table, Field<Long> key, List<Field<?>> columns) {
        List<Field<?>> row = SqlBuilder.concat(List.of(key), columns);
        return q.render(
                q.dsl.update(table.table)
                        .set(assign(columns, SqlBuilder::given))
                        .from(q.rows(row))
                        .where(q.keyIs(List.of(key), List.of(given(key)))),
                SqlBuilder.names(row));
    }

    private static Map<Field<?>, Field<?>> assign(List<Field<?>> columns, Function<Field<?>, Field<?>> value) {
        Map<Field<?>, Field<?>> values = new LinkedHashMap<>();
        columns.forEach(column -> values.put(column, value.apply(column)));
        return values;
    }
}
