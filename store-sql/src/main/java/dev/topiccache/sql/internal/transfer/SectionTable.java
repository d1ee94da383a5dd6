package dev.topiccache.sql.internal.transfer;

import dev.topiccache.spi.Transfer;
import dev.topiccache.sql.internal.jdbc.Session;
import dev.topiccache.sql.internal.jdbc.Sql;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * How the items of one section are read from their table, written to it and deleted.
 *
 * @param read takes what {@code place} gives, then a number of rows and one of bytes
 * @param write takes what {@code values} gives
 * @param place gives the two values to go on after, of an item or of null
 */
record SectionTable<T extends Transfer.Item>(
        Class<T> type,
        Sql read,
        Sql write,
        Sql deleteSome,
        Contents<T> contents,
        Function<@Nullable T, List<Object>> place,
        Function<List<T>, Object[]> values) {

    /** Gives the items of the present row that come after another. */
    @FunctionalInterface
    interface Contents<T> {
        List<Transfer.Item> of(ResultSet row, @Nullable T after) throws SQLException;
    }

    /** Describes a table with one item in each row. */
    SectionTable(
            Class<T> type,
            Sql read,
            Sql write,
            Sql deleteSome,
            Session.Mapper<Transfer.Item> mapper,
            Function<@Nullable T, List<Object>> place,
            Function<List<T>, Object[]> values) {
        this(type, read, write, deleteSome, (row, after) -> List.of(mapper.map(row)), place, values);
    }

    List<Transfer.Item> read(Session session, Transfer.@Nullable Item after, int maxRows, long maxBytes)
            throws SQLException {
        T last = after == null ? null : type.cast(after);
        List<Object> from = place.apply(last);
        List<Transfer.Item> items = new ArrayList<>();
        long[] bytes = {0};
        session.forEach(
                read,
                row -> {
                    for (Transfer.Item item : contents.of(row, last)) {
                        items.add(item);
                        bytes[0] += item instanceof Transfer.Sealed sealed
                                ? sealed.body().length()
                                : 0;
                    }
                    return items.size() < maxRows && bytes[0] < maxBytes;
                },
                from.get(0),
                from.get(from.size() - 1),
                maxRows,
                maxBytes);
        return items.subList(0, Math.min(items.size(), maxRows));
    }

    int write(Session session, List<Transfer.Item> items) throws SQLException {
        return session.updateRows(
                write, values.apply(items.stream().map(type::cast).toList()));
    }
}
