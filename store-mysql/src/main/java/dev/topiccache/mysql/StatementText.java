package dev.topiccache.mysql;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.topiccache.sql.internal.jdbc.Sql;
import java.lang.reflect.Array;
import java.util.HexFormat;
import org.jspecify.annotations.Nullable;

/**
 * Writes a statement out with its values. The server has no lists as parameters, and seeks by one only if its members
 * are constants. A value is a decimal number or hexadecimal bytes, so no driver, character set or {@code sql_mode} can
 * read it in another way.
 */
final class StatementText {
    private static final String EACH = "/*each:";
    private static final String END = "/*end*/";
    private static final String SCHEMA = '`' + Sql.SCHEMA + '`';
    private static final HexFormat HEX = HexFormat.of();

    private final String template;
    private final int[] slots;
    private final @Nullable Object[] values;
    private final long now;
    private final StringBuilder text = new StringBuilder();

    // Which rows of the lists to write.
    private final int firstRow;
    private final int maxRows;

    private StatementText(String template, Sql sql, @Nullable Object[] values, long now, int firstRow, int maxRows) {
        this.template = template;
        this.slots = sql.slots();
        this.values = values;
        this.now = now;
        this.firstRow = firstRow;
        this.maxRows = maxRows;
    }

    /** Marks a piece of a statement that stands once for each member of the lists that it names. */
    static String repeated(String piece, String separator, String ifNone) {
        return EACH + separator + ":" + ifNone + "*/" + piece + END;
    }

    /** Returns the name of one of the store's tables or procedures, for a statement that is written without jOOQ. */
    static String own(String name) {
        return SCHEMA + ".`topiccache_" + name + "`";
    }

    static String quoted(String name) {
        return '`' + name.replace("`", "``") + '`';
    }

    /** Writes a statement with some of its lists' members. */
    static String of(Sql sql, @Nullable Object[] values, String database, long now, int firstRow, int maxRows) {
        StatementText writer = new StatementText(sql.text(), sql, values, now, firstRow, maxRows);
        writer.writeAll(quoted(database));
        return writer.text.toString();
    }

    private void writeAll(String database) {
        int slot = 0;
        int at = 0;
        for (int each = template.indexOf(EACH); each >= 0; each = template.indexOf(EACH, at)) {
            slot = write(template.substring(at, each), database, slot, 0);
            int start = template.indexOf("*/", each + EACH.length()) + 2;
            int end = template.indexOf(END, start);
            String[] words = template.substring(each + EACH.length(), start - 2).split(":", 2);
            String piece = template.substring(start, end);
            int after = slot + (int) piece.chars().filter(c -> c == '?').count();
            int rows = Math.min(maxRows, members(slot, after) - firstRow);
            for (int row = 0; row < rows; row++) {
                text.append(row == 0 ? "" : words[0]);
                write(piece, database, slot, firstRow + row);
            }
            text.append(rows == 0 ? words[1] : "");
            slot = after;
            at = end + END.length();
        }
        write(template.substring(at), database, slot, 0);
    }

    private int members(int fromSlot, int toSlot) {
        for (int slot = fromSlot; slot < toSlot; slot++) {
            Object value = slots[slot] == Sql.NOW ? null : values[slots[slot]];
            if (value instanceof long[] || value instanceof Object[]) {
                return Array.getLength(value);
            }
        }
        throw new IllegalArgumentException("a repeated piece has no list in " + template);
    }

    /** Writes a piece, and returns the slot that follows it. */
    private int write(String piece, String database, int firstSlot, int row) {
        int slot = firstSlot;
        int at = 0;
        for (int mark = piece.indexOf('?'); mark >= 0; mark = piece.indexOf('?', at)) {
            text.append(piece.substring(at, mark).replace(SCHEMA, database));
            Object value = slots[slot] == Sql.NOW ? Long.valueOf(now) : values[slots[slot]];
            literal(text, value instanceof long[] || value instanceof Object[] ? Array.get(value, row) : value);
            slot++;
            at = mark + 1;
        }
        text.append(piece.substring(at).replace(SCHEMA, database));
        return slot;
    }

    /** Appends a number, a truth value, a text, bytes or null. */
    static StringBuilder literal(StringBuilder text, @Nullable Object value) {
        if (value instanceof String string) {
            return literal(text, string.getBytes(UTF_8));
        }
        if (value instanceof byte[] bytes) {
            // In a table of rows, MariaDB silently cuts a plain literal's length down to 16 bits.
            return HEX.formatHex(text.append(bytes.length > 0xffff ? "_binary x'" : "x'"), bytes)
                    .append('\'');
        }
        if (value == null || value instanceof Number || value instanceof Boolean) {
            return text.append(value);
        }
        throw new IllegalArgumentException(
                "a statement cannot take a " + value.getClass().getSimpleName());
    }
}
