package dev.topiccache.sql.internal.waiting;

import dev.topiccache.ScheduledMessage;
import dev.topiccache.spi.WaitingTable;
import dev.topiccache.sql.internal.jdbc.BodyTable;
import dev.topiccache.sql.internal.jdbc.Session;
import dev.topiccache.sql.internal.jdbc.Sql;
import dev.topiccache.sql.internal.jdbc.SqlBuilder;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import org.jooq.Field;
import org.jooq.impl.DSL;

/** Reads rows of the waiting table, for the shared queries and the stores' claim strategies. */
public final class WaitingResults {
    /** The columns that {@link #read} expects, in order. */
    public static final String COLUMNS = "position, id, topic, key_id, headers, payload, ttl, idempotency_key,"
            + " schedule_key, due_at, state, attempts, last_error";

    public static final int UNSETTLED_COLUMN = 14;

    /** The order in which claimed rows are handed out. */
    public static final Comparator<WaitingTable.Row> DUE_ORDER =
            Comparator.comparingLong(WaitingTable.Row::dueAt).thenComparingLong(WaitingTable.Row::position);

    private static final List<ScheduledMessage.State> STATES = List.of(
            ScheduledMessage.State.WAITING, ScheduledMessage.State.DISPATCHING, ScheduledMessage.State.SET_ASIDE);

    private WaitingResults() {}

    public static WaitingTable.Row read(ResultSet row) throws SQLException {
        return new WaitingTable.Row(
                row.getLong(1),
                new WaitingTable.Content(
                        row.getString(2),
                        row.getString(3),
                        BodyTable.body(row, 4),
                        row.getLong(7),
                        row.getString(8),
                        row.getString(9)),
                row.getLong(10),
                STATES.get(row.getInt(11)),
                row.getInt(12),
                row.getString(13));
    }

    /** Returns the columns that {@link #read} expects, with an empty body in place of the row's. */
    public static List<Field<?>> columnsWithoutBody(WaitingColumns w) {
        Map<Field<?>, Field<?>> blanks = Map.of(
                w.headers, DSL.field("null"), w.payload, DSL.field("substr({0}, 1, 0)", DSL.inline(new byte[1])));
        return w.columns.stream()
                .<Field<?>>map(column -> blanks.getOrDefault(column, column))
                .toList();
    }

    /**
     * Returns the position as the table's other indexes spell it, to order by. On PostgreSQL only the primary key has the
     * plain column, so no plan can look for positions by walking another index.
     */
    public static Field<Long> order(SqlBuilder q, WaitingColumns w) {
        return inIndex(q, w.position);
    }

    /** Returns the due time as the index of set-aside rows spells it, which on PostgreSQL no other index does. */
    public static Field<Long> asideDue(SqlBuilder q, WaitingColumns w) {
        return inIndex(q, w.dueAt);
    }

    private static Field<Long> inIndex(SqlBuilder q, Field<Long> column) {
        return DSL.field(q.dialect.keyInSecondaryIndex(), Long.class, column);
    }

    public static long code(ScheduledMessage.State state) {
        return STATES.indexOf(state);
    }

    /** Reads rows until they reach a number of bytes, or up to the first that {@code before} declines. */
    public static List<WaitingTable.Row> page(
            Session session, Sql sql, long maxBytes, Session.Visitor before, Object... arguments) throws SQLException {
        List<WaitingTable.Row> rows = new ArrayList<>();
        long[] bytes = {0};
        session.forEach(
                sql,
                result -> {
                    if (!before.visit(result)) {
                        return false;
                    }
                    WaitingTable.Row row = read(result);
                    rows.add(row);
                    bytes[0] += row.content().body().length();
                    return bytes[0] < maxBytes;
                },
                arguments);
        return rows;
    }
}
