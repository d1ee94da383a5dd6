package dev.topiccache.sql.internal.waiting;

import static dev.topiccache.sql.internal.jdbc.SqlBuilder.NEVER;
import static dev.topiccache.sql.internal.jdbc.SqlBuilder.ZERO;
import static dev.topiccache.sql.internal.jdbc.SqlBuilder.number;
import static dev.topiccache.sql.internal.jdbc.SqlBuilder.text;
import static dev.topiccache.sql.internal.jdbc.SqlBuilder.unindexed;

import dev.topiccache.spi.WaitingTable;
import dev.topiccache.sql.internal.jdbc.Session;
import dev.topiccache.sql.internal.jdbc.Sql;
import dev.topiccache.sql.internal.jdbc.SqlBuilder;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.jooq.Condition;
import org.jooq.Field;
import org.jooq.impl.DSL;

/** Finds the waiting rows that are due, and records the attempts that failed. */
final class WaitingFiring {
    private final WaitingColumns w;
    private final Field<Long> now;
    private final Field<Long> nextDue;
    private final Field<Long> nextClaimable;
    private final Field<Long> hasWork;
    private final Sql outlook;
    private final Sql due;
    private final Sql setAside;
    private final Sql release;
    private final Sql deleteReplaced;

    private WaitingFiring(SqlBuilder q) {
        w = new WaitingColumns(q, null);
        Condition plain = w.dispatch.eq(DSL.inline(WaitingColumns.PLAIN));
        Condition needsDispatcher = w.dispatch.eq(DSL.inline(WaitingColumns.NEEDS_DISPATCHER));
        now = q.now.as("now");
        nextDue = SqlBuilder.lowest(w, w.availableAt, plain, NEVER).as("next_due");
        nextClaimable =
                SqlBuilder.lowest(w, w.availableAt, needsDispatcher, NEVER).as("next_claimable");
        hasWork = WaitingChanges.of(q).hasWork;
        outlook = q.render(q.dsl.select(now, nextDue, nextClaimable, hasWork));
        due = q.render(q.withinBytes(
                q.dsl.select(w.rowColumns)
                        .select(w.unsettled, w.availableAt)
                        .from(w.table)
                        .where(plain, w.availableAt.le(q.now), CancelledRows.areLeftOut(q, w))
                        .orderBy(w.availableAt, w.indexedPosition)
                        .limit(number("limit")),
                "available_at, position"));
        setAside = q.render(q.dsl.update(w.table)
                .set(w.state, WaitingColumns.SET_ASIDE)
                .set(w.availableAt, NEVER)
                .set(w.claim, ZERO)
                .set(w.attempts, number("attempts"))
                .set(w.lastError, text("error"))
                .where(w.isHeld()));
        release = q.render(q.dsl.update(w.table)
                .set(w.availableAt, q.now.plus(number("delay")))
                .set(w.claim, ZERO)
                .set(w.lastError, text("error"))
                .where(w.isHeld()));
        deleteReplaced = q.render(q.dsl.deleteFrom(w.table)
                .where(
                        w.position.eq(number("position")),
                        w.claim.eq(ZERO),
                        unindexed(w.dispatch).eq(DSL.inline(WaitingColumns.REPLACED))));
    }

    static WaitingFiring of(SqlBuilder q) {
        return q.once(WaitingFiring.class, WaitingFiring::new);
    }

    WaitingTable.Outlook outlook(Session session) throws SQLException {
        return session.call(outlook)
                .one(row -> new WaitingTable.Outlook(
                        row.number(now), row.number(nextDue), row.number(nextClaimable), row.flag(hasWork)));
    }

    List<WaitingTable.Row> due(Session session, CancelledRows cancelled, int maxRows, long maxBytes)
            throws SQLException {
        List<WaitingTable.Row> rows = new ArrayList<>();
        long[] bytes = {0};
        cancelled
                .bind(session.call(due))
                .with("limit", maxRows)
                .withByteLimit(maxBytes)
                .forEach(result -> {
                    // An unsettled row must replace others before it fires, and the rows behind it must not overtake
                    // it.
                    if (result.flag(w.unsettled)) {
                        return false;
                    }
                    WaitingTable.Row row = w.row(result);
                    rows.add(row);
                    bytes[0] += row.content().body().length();
                    return bytes[0] < maxBytes;
                });
        return rows;
    }

    int setAside(Session session, long position, long claim, int attempts, String error) throws SQLException {
        return session.call(setAside)
                .with("position", position)
                .with("claim", claim)
                .with("attempts", attempts)
                .with("error", error)
                .update();
    }

    /** Ends a claim, and returns whether the row had been replaced and so was deleted. */
    boolean release(Session session, long position, long claim, long delay, String error) throws SQLException {
        // The update comes first, as it locks the row against being marked.
        int released = session.call(release)
                .with("position", position)
                .with("claim", claim)
                .with("delay", delay)
                .with("error", error)
                .update();
        return released > 0
                && session.call(deleteReplaced).with("position", position).update() > 0;
    }
}
