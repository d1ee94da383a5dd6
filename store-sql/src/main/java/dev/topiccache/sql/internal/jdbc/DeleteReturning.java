package dev.topiccache.sql.internal.jdbc;

import java.sql.SQLException;
import java.util.List;
import java.util.function.UnaryOperator;
import org.jooq.Condition;
import org.jooq.Field;
import org.jspecify.annotations.Nullable;

/**
 * Deletes rows by their primary keys, and returns columns of them. The caller holds a lock that keeps others off those
 * rows, as some databases need a query first.
 */
public final class DeleteReturning {
    private final @Nullable Sql query;
    private final Sql delete;

    public DeleteReturning(
            SqlBuilder q, StoreTable table, Field<?> key, String parameter, Condition onlyIf, List<Field<?>> columns) {
        Condition keys = q.in(key, parameter).and(onlyIf);
        boolean inOne = q.dialect.returnsChangedRows();
        query = inOne
                ? null
                : q.render(q.dsl.select(columns).from(table.byPrimaryKey()).where(keys));
        delete = q.render(
                inOne
                        ? q.dsl.deleteFrom(table.table).where(keys).returningResult(columns)
                        : q.changes.deleteByKeys(table, key, parameter, onlyIf));
    }

    public <T> List<T> run(Session session, UnaryOperator<Call> bind, Call.Mapper<T> mapper) throws SQLException {
        List<T> rows = bind.apply(session.call(query == null ? delete : query)).list(mapper);
        if (query != null && !rows.isEmpty()) {
            bind.apply(session.call(delete)).update();
        }
        return rows;
    }
}
