package dev.topiccache.sql.internal.jdbc;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Map;
import java.util.Objects;
import org.jooq.Field;
import org.jspecify.annotations.Nullable;

/** The present row of a result. A column is found by its field's name, so an expression needs an alias. */
public final class ResultRow {
    private final Sql sql;
    private final ResultSet result;
    private final Map<String, Integer> columns;

    ResultRow(Sql sql, ResultSet result) throws SQLException {
        this.sql = sql;
        this.result = result;
        this.columns = sql.columns(result);
    }

    /** Returns a number, or 0 for NULL. */
    public long number(Field<? extends Number> field) throws SQLException {
        return result.getLong(index(field.getName()));
    }

    public int integer(Field<? extends Number> field) throws SQLException {
        return result.getInt(index(field.getName()));
    }

    /** Tells whether a number is not 0. */
    public boolean flag(Field<? extends Number> field) throws SQLException {
        return number(field) != 0;
    }

    /** Returns a text, which is empty for NULL. */
    public String text(Field<String> field) throws SQLException {
        return Objects.requireNonNullElse(textOrNull(field), "");
    }

    /** Returns a text by its column's label, for a statement that was written without jOOQ. */
    public String text(String label) throws SQLException {
        return Objects.requireNonNullElse(result.getString(index(label)), "");
    }

    public @Nullable String textOrNull(Field<String> field) throws SQLException {
        return textAt(index(field.getName()));
    }

    private @Nullable String textAt(int index) throws SQLException {
        // SQLite's driver gives a text's bytes in a third of the time that it takes for the text.
        byte[] bytes = result.getBytes(index);
        return bytes == null ? null : new String(bytes, UTF_8);
    }

    public byte @Nullable [] bytesOrNull(Field<byte[]> field) throws SQLException {
        return result.getBytes(index(field.getName()));
    }

    /** Returns the value of a query that has one column. */
    public long onlyNumber() throws SQLException {
        return result.getLong(only());
    }

    public String onlyText() throws SQLException {
        return Objects.requireNonNullElse(textAt(only()), "");
    }

    private int only() {
        if (columns.size() != 1 || columns.containsValue(0)) {
            throw new IllegalArgumentException("there is more than one column in " + sql);
        }
        return 1;
    }

    private int index(String name) {
        Integer index = columns.get(name);
        if (index == null || index == 0) {
            throw new IllegalArgumentException(
                    "there is " + (index == null ? "no" : "more than one") + " column " + name + " in " + sql);
        }
        return index;
    }
}
