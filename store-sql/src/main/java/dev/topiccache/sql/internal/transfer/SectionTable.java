package dev.topiccache.sql.internal.transfer;

import dev.topiccache.spi.Transfer;
import dev.topiccache.sql.internal.jdbc.Call;
import dev.topiccache.sql.internal.jdbc.ResultRow;
import dev.topiccache.sql.internal.jdbc.Session;
import dev.topiccache.sql.internal.jdbc.Sql;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * How the items of one section are read from their table, written to it and deleted.
 *
 * @param read a query for {@code @limit} rows, whose other parameters {@code goOnAfter} sets
 * @param write an insert, whose parameters {@code bind} sets
 * @param goOnAfter makes a read start after an item, or at the beginning for null
 */
record SectionTable<T extends Transfer.Item>(
        Class<T> type,
        Sql read,
        Sql write,
        Sql deleteSome,
        RowItems<T> contents,
        BiConsumer<Call, @Nullable T> goOnAfter,
        Consumer<Call.Rows<T>> bind) {

    /** Gives the items of the present row that come after another. */
    @FunctionalInterface
    interface RowItems<T> {
        List<T> of(ResultRow row, @Nullable T after) throws SQLException;
    }

    /** Describes a table with one item in each row. */
    SectionTable(
            Class<T> type,
            Sql read,
            Sql write,
            Sql deleteSome,
            Call.Mapper<T> mapper,
            BiConsumer<Call, @Nullable T> goOnAfter,
            Consumer<Call.Rows<T>> bind) {
        this(type, read, write, deleteSome, (row, after) -> List.of(mapper.map(row)), goOnAfter, bind);
    }

    List<Transfer.Item> read(Session session, Transfer.@Nullable Item after, int maxRows, long maxBytes)
            throws SQLException {
        T last = after == null ? null : type.cast(after);
        Call page = session.call(read).with("limit", maxRows).withByteLimit(maxBytes);
        goOnAfter.accept(page, last);
        List<Transfer.Item> items = new ArrayList<>();
        long[] bytes = {0};
        page.forEach(row -> {
            for (T item : contents.of(row, last)) {
                items.add(item);
                bytes[0] += item instanceof Transfer.Sealed withBody
                        ? withBody.body().length()
                        : 0;
            }
            return items.size() < maxRows && bytes[0] < maxBytes;
        });
        return items.subList(0, Math.min(items.size(), maxRows));
    }

    int write(Session session, List<Transfer.Item> items) throws SQLException {
        Call.Rows<T> rows =
                session.call(write).rows(items.stream().map(type::cast).toList());
        bind.accept(rows);
        return rows.update();
    }
}
