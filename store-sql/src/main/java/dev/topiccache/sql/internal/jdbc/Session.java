package dev.topiccache.sql.internal.jdbc;

import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Types;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One connection, for the length of a step. Each store says how statements are prepared and lists are bound. */
public abstract class Session {
    /** Something to do with a prepared statement. */
    @FunctionalInterface
    public interface Use<T> {
        T with(PreparedStatement statement) throws SQLException;
    }

    /** Prepares a text, lends the statement, and releases it. */
    public abstract <T> T prepared(String text, Use<T> use) throws SQLException;

    /** Binds a {@code long[]}, {@code String[]} or {@code byte[][]}. */
    protected void bindList(PreparedStatement statement, int index, Object list) throws SQLException {
        statement.setObject(index, list);
    }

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

    protected int update(Sql sql, @Nullable Object[] values) throws SQLException {
        return prepared(text(sql), statement -> {
            bind(statement, 0, sql, values);
            return statement.executeUpdate();
        });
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
