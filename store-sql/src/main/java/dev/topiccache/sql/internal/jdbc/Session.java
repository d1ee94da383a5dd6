package dev.topiccache.sql.internal.jdbc;

import dev.topiccache.spi.StoreException;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Types;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/** One connection, for the length of a step. Each store says how statements are prepared and lists are bound. */
public abstract class Session {
    /** Makes a value of the present row. */
    @FunctionalInterface
    public interface Mapper<T> {
        T map(ResultSet row) throws SQLException;
    }

    /** Takes the present row, and returns whether it wants another. */
    @FunctionalInterface
    public interface Visitor {
        boolean visit(ResultSet row) throws SQLException;
    }

    /** Something to do with a prepared statement. */
    @FunctionalInterface
    public interface Use<T> {
        T with(PreparedStatement statement) throws SQLException;
    }

    /** Prepares a text, lends the statement, and releases it. */
    public abstract <T> T prepared(String text, Use<T> use) throws SQLException;

    /** Binds a {@code long[]}, {@code String[]} or {@code byte[][]}. */
    protected abstract void bindList(PreparedStatement statement, int index, Object list) throws SQLException;

    /** Returns what {@code @now} stands for. */
    protected abstract long now();

    /** Runs a statement over {@link Dialect#rows}. Its array arguments have one length; the others serve every row. */
    protected abstract int updateRows(Sql sql, int rows, @Nullable Object[] values) throws SQLException;

    /** A query with its values, and who takes its rows. */
    public record BoundQuery(Sql sql, @Nullable Object[] values, Call.Visitor visitor) {}

    /** Starts a run of a statement. */
    public final Call call(Sql sql) {
        return new Call(this, sql);
    }

    /** Returns a statement's text for this store. */
    protected String text(Sql sql) {
        return sql.text();
    }

    /** Runs queries in order. */
    protected void query(List<BoundQuery> queries) throws SQLException {
        for (BoundQuery query : queries) {
            prepared(text(query.sql), statement -> {
                bind(statement, 0, query.sql, query.values);
                return visit(statement.executeQuery(), query);
            });
        }
    }

    protected static boolean visit(ResultSet result, BoundQuery query) throws SQLException {
        try (ResultSet rows = result) {
            ResultRow row = new ResultRow(query.sql, rows);
            boolean more = true;
            while (more && rows.next()) {
                more = query.visitor.visit(row);
            }
            return more;
        }
    }

    // POSITIONAL
    public final int updateRows(Sql sql, Object... arguments) throws SQLException {
        return updateRows(sql, java.lang.reflect.Array.getLength(arguments[0]), arguments);
    }

    /** Runs a query, and offers its rows until the visitor has enough. */
    public final void forEach(Sql sql, Visitor visitor, Object... arguments) throws SQLException {
        query(List.of(new BoundQuery(sql, arguments, row -> visitor.visit(row.result))));
    }

    public final void forEachThen(Sql first, Visitor visitor, Sql second, Visitor secondVisitor, Object... arguments)
            throws SQLException {
        query(List.of(
                new BoundQuery(first, arguments, row -> visitor.visit(row.result)),
                new BoundQuery(second, arguments, row -> secondVisitor.visit(row.result))));
    }

    public int update(Sql sql, @Nullable Object... arguments) throws SQLException {
        return prepared(text(sql), statement -> {
            bind(statement, 0, sql, arguments);
            return statement.executeUpdate();
        });
    }

    public final <T> List<T> list(Sql sql, Mapper<T> mapper, Object... arguments) throws SQLException {
        List<T> rows = new ArrayList<>();
        forEach(sql, row -> rows.add(mapper.map(row)), arguments);
        return rows;
    }

    /** Reads rows, up to the one with which their sizes reach a bound. */
    public final <T> List<T> page(Sql sql, Mapper<T> mapper, ToLongFunction<T> size, long maxBytes, Object... arguments)
            throws SQLException {
        List<T> rows = new ArrayList<>();
        long[] bytes = {0};
        forEach(
                sql,
                row -> {
                    T value = mapper.map(row);
                    rows.add(value);
                    bytes[0] += size.applyAsLong(value);
                    return bytes[0] < maxBytes;
                },
                arguments);
        return rows;
    }

    public final <T> Optional<T> first(Sql sql, Mapper<T> mapper, Object... arguments) throws SQLException {
        return list(sql, mapper, arguments).stream().findFirst();
    }

    /** Runs a query that always has a row. */
    public final <T> T one(Sql sql, Mapper<T> mapper, Object... arguments) throws SQLException {
        return first(sql, mapper, arguments)
                .orElseThrow(() -> new StoreException(
                        StoreException.Kind.PERMANENT, "the store is damaged: a table has lost its only row", null));
    }

    public final long number(Sql sql, Object... arguments) throws SQLException {
        return one(sql, row -> row.getLong(1), arguments);
    }

    public final long[] numbers(Sql sql, Object... arguments) throws SQLException {
        return list(sql, row -> row.getLong(1), arguments).stream()
                .mapToLong(Long::longValue)
                .toArray();
    }

    /** Binds a statement's parameters, after those of the statements that precede it in the same text. */
    protected final void bind(PreparedStatement statement, int preceding, Sql sql, @Nullable Object[] arguments)
            throws SQLException {
        int index = preceding;
        long now = Long.MIN_VALUE;
        for (int slot : sql.slots()) {
            index++;
            if (slot == Sql.NOW) {
                now = now == Long.MIN_VALUE ? now() : now;
                statement.setLong(index, now);
                continue;
            }
            Object argument = arguments[slot];
            if (argument instanceof Number number) {
                statement.setLong(index, number.longValue());
            } else if (argument instanceof String text) {
                statement.setString(index, text);
            } else if (argument instanceof byte[] bytes) {
                statement.setBytes(index, bytes);
            } else if (argument == null) {
                statement.setNull(index, Types.VARCHAR);
            } else {
                bindList(statement, index, argument);
            }
        }
    }
}
