package dev.topiccache.sql.internal;

import dev.topiccache.spi.LogReader;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.function.UnaryOperator;
import org.jooq.Field;
import org.jooq.Table;
import org.jooq.impl.DSL;

/** The log's state in one statement. Appends update no row, so the head is the log's last or the last one folded. */
final class StateQuery {
    static final int COLUMNS = 9;

    final Sql sql;
    private final Queries q;
    private final Database database;

    StateQuery(Queries q, Database database) {
        this.q = q;
        this.database = database;
        this.sql = with(List.of());
    }

    /** Renders the state with more columns after it, which may refer to the totals and the settings. */
    Sql with(List<Field<?>> more) {
        Tables.Messages m = new Tables.Messages(q);
        Tables.TotalsRow t = new Tables.TotalsRow(q);
        Tables.SettingsRow s = new Tables.SettingsRow(q);
        Tables.Epochs e = new Tables.Epochs(q);
        Table<?> newest = DSL.select(m.sequence, m.publishedAt)
                .from(m.table)
                .orderBy(m.sequence.desc())
                .limit(Queries.ONE)
                .asTable("newest");
        UnaryOperator<Field<Long>> last =
                column -> DSL.coalesce(DSL.field(DSL.name("newest", column.getName()), Long.class), Queries.ZERO);
        return q.render(q.dsl.select(
                        DSL.greatest(t.folded, last.apply(m.sequence)),
                        DSL.when(last.apply(m.sequence).ge(t.folded), last.apply(m.publishedAt))
                                .otherwise(t.foldedTime),
                        q.now,
                        DSL.field(DSL.select(e.id)
                                .from(e.table)
                                .orderBy(e.firstSequence.desc())
                                .limit(Queries.ONE)),
                        t.removals,
                        t.removedThrough,
                        t.forgottenThrough,
                        t.forgottenTime,
                        s.version)
                .select(more)
                .from(t.table.crossJoin(s.table).leftJoin(newest).on(DSL.trueCondition())));
    }

    LogReader.State read(Session session) throws SQLException {
        return session.one(sql, this::map);
    }

    LogReader.State map(ResultSet row) throws SQLException {
        long now = row.getLong(3);
        database.noteNow(now);
        return new LogReader.State(
                row.getLong(1),
                row.getLong(2),
                now,
                row.getLong(4),
                row.getLong(5),
                row.getLong(6),
                row.getLong(7),
                row.getLong(8),
                row.getLong(9));
    }
}
