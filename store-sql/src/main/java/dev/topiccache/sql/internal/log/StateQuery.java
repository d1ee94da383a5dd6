package dev.topiccache.sql.internal.log;

import dev.topiccache.spi.LogReader;
import dev.topiccache.sql.internal.jdbc.Database;
import dev.topiccache.sql.internal.jdbc.Session;
import dev.topiccache.sql.internal.jdbc.Sql;
import dev.topiccache.sql.internal.jdbc.SqlBuilder;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.function.UnaryOperator;
import org.jooq.Field;
import org.jooq.Table;
import org.jooq.impl.DSL;

/** The log's state in one statement. Appends update no row, so the head is the log's last or the last one folded. */
public final class StateQuery {
    public static final int COLUMNS = 9;

    public final Sql sql;
    private final SqlBuilder q;
    private final Database database;

    public StateQuery(SqlBuilder q, Database database) {
        this.q = q;
        this.database = database;
        this.sql = with(List.of());
    }

    /** Renders the state with more columns after it, which may refer to the totals and the settings. */
    public Sql with(List<Field<?>> more) {
        LogTables.Messages m = new LogTables.Messages(q);
        LogTables.TotalsRow t = new LogTables.TotalsRow(q);
        LogTables.SettingsRow s = new LogTables.SettingsRow(q);
        LogTables.Epochs e = new LogTables.Epochs(q);
        Table<?> newest = DSL.select(m.sequence, m.publishedAt)
                .from(m.table)
                .orderBy(m.sequence.desc())
                .limit(SqlBuilder.ONE)
                .asTable("newest");
        UnaryOperator<Field<Long>> last =
                column -> DSL.coalesce(DSL.field(DSL.name("newest", column.getName()), Long.class), SqlBuilder.ZERO);
        return q.render(q.dsl.select(
                        DSL.greatest(t.folded, last.apply(m.sequence)),
                        DSL.when(last.apply(m.sequence).ge(t.folded), last.apply(m.publishedAt))
                                .otherwise(t.foldedTime),
                        q.now,
                        DSL.field(DSL.select(e.id)
                                .from(e.table)
                                .orderBy(e.firstSequence.desc())
                                .limit(SqlBuilder.ONE)),
                        t.removals,
                        t.removedThrough,
                        t.forgottenThrough,
                        t.forgottenTime,
                        s.version)
                .select(more)
                .from(t.table.crossJoin(s.table).leftJoin(newest).on(DSL.trueCondition())));
    }

    public LogReader.State read(Session session) throws SQLException {
        return session.one(sql, this::map);
    }

    public LogReader.State map(ResultSet row) throws SQLException {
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
