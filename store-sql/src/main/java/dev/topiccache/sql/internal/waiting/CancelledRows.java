package dev.topiccache.sql.internal.waiting;

import dev.topiccache.spi.WaitingTable;
import dev.topiccache.sql.internal.jdbc.Call;
import dev.topiccache.sql.internal.jdbc.Database;
import dev.topiccache.sql.internal.jdbc.ScheduleHolds;
import dev.topiccache.sql.internal.jdbc.Session;
import dev.topiccache.sql.internal.jdbc.SqlBuilder;
import java.sql.SQLException;
import java.util.Optional;
import org.jooq.Condition;
import org.jooq.impl.DSL;

/**
 * Keeps a query for due rows away from those that a host is cancelling, in a database with {@link ScheduleHolds}.
 *
 * <p>A host inserts its request, takes its hold and then reads the time. It promises a cancellation only for rows that
 * are not available by that time. A node reads the time, then the holds, and then only rows that were available by its
 * time. So it meets either the hold or the committed request.
 *
 * @param until the time from before the holds were read
 * @param slots the slots that were held
 */
record CancelledRows(long until, long[] slots) {
    /** For a query whose result counts only if no row of it can be cancelled by key. */
    static final CancelledRows UNCHECKED = new CancelledRows(Long.MAX_VALUE, new long[0]);

    static CancelledRows read(Database database, Session session) throws SQLException {
        Optional<ScheduleHolds> holds = database.scheduleHolds();
        if (holds.isEmpty()) {
            return UNCHECKED;
        }
        long now = WaitingInserts.of(SqlBuilder.of(database.dialect())).now(session);
        return new CancelledRows(now, holds.get().held(session));
    }

    static boolean canBeCancelled(WaitingTable.Row row) {
        return row.content().scheduleKey() != null && row.dueAt() != WaitingTable.AT_ONCE;
    }

    /** Holds for the rows that a node may take. */
    static Condition areLeftOut(SqlBuilder q, WaitingColumns w) {
        WaitingColumns request = new WaitingColumns(q, "request");
        Condition held = q.in(w.position.mod(DSL.inline(ScheduleHolds.SLOTS)), "held");
        Condition requested = SqlBuilder.exists(DSL.selectOne()
                .from(request.byIndex("topic"))
                .where(request.topic.eq(w.topic), request.scheduleKey.eq(w.scheduleKey), request.isCancelRequest()));
        return w.availableAt
                .le(SqlBuilder.number("until"))
                .and(DSL.or(
                        SqlBuilder.unindexed(w.scheduleKey).isNull(),
                        SqlBuilder.unindexed(w.dueAt).eq(DSL.inline(WaitingTable.AT_ONCE)),
                        DSL.not(held.or(requested))));
    }

    Call bind(Call call) {
        return call.with("until", until).with("held", slots);
    }
}
