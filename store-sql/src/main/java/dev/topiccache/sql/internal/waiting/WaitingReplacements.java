package dev.topiccache.sql.internal.waiting;

import static dev.topiccache.sql.internal.jdbc.SqlBuilder.ONE;
import static dev.topiccache.sql.internal.jdbc.SqlBuilder.ZERO;
import static dev.topiccache.sql.internal.jdbc.SqlBuilder.unindexed;

import dev.topiccache.sql.internal.jdbc.Database;
import dev.topiccache.sql.internal.jdbc.Session;
import dev.topiccache.sql.internal.jdbc.Sql;
import dev.topiccache.sql.internal.jdbc.SqlBuilder;
import dev.topiccache.sql.internal.log.LogTables;
import java.sql.SQLException;
import org.jooq.Condition;
import org.jooq.Field;
import org.jooq.Table;
import org.jooq.impl.DSL;

/**
 * Lets rows with a schedule key replace others. Such a row goes in <em>unsettled</em>, and replaces when it is settled:
 * at once for a schedule, and after the host's commit for the outbox.
 *
 * <p>A row that is being dispatched or is set aside cannot be deleted by its replacement, and is marked instead. No
 * claim looks at marked rows. One goes when its dispatch ends or its lease lapses, or when it is retried.
 */
final class WaitingReplacements {
    /** The mark, as a value of the column {@code dispatch}. */
    static final Field<Long> REPLACED = DSL.inline(2L);

    private static final int STEP = 1000;

    private final Database database;
    private final Field<Long> pending;
    private final Sql anyPending;
    private final Sql unsettled;
    private final Sql olders;
    private final Sql delete;
    private final Sql mark;
    private final Sql markSettled;
    private final Sql deleteLapsed;

    WaitingReplacements(SqlBuilder q, Database database) {
        WaitingColumns w = new WaitingColumns(q, null);
        this.database = database;
        Condition lapsed = w.dispatch.eq(REPLACED).and(w.availableAt.le(q.now));
        pending = DSL.when(
                        SqlBuilder.exists(DSL.selectOne().from(w.table).where(w.unsettled.eq(ONE)))
                                .or(SqlBuilder.exists(
                                        DSL.selectOne().from(w.table).where(lapsed))),
                        ONE)
                .otherwise(ZERO);
        anyPending = q.render(q.dsl.select(pending));
        unsettled = q.render(q.dsl.select(w.position)
                .from(w.table)
                .where(w.unsettled.eq(ONE))
                .orderBy(WaitingResults.order(q, w))
                .limit(DSL.inline(STEP)));
        olders = olders(q);
        Condition given = q.in(w.position, "positions");
        delete = q.render(q.dsl.deleteFrom(w.table).where(given, replaceable(w)), "positions");
        mark = q.render(q.dsl.update(w.table).set(w.dispatch, REPLACED).where(given), "positions");
        markSettled = q.render(q.dsl.update(w.table).set(w.unsettled, ZERO).where(given), "positions");
        deleteLapsed = q.render(q.dsl.deleteFrom(w.table).where(lapsed));
    }

    /** Matches a scheduled row that waits for its first or its next attempt. */
    static Condition replaceable(WaitingColumns w) {
        return DSL.and(
                unindexed(w.state).ne(WaitingColumns.SET_ASIDE),
                w.claim.eq(ZERO),
                unindexed(w.dueAt).ne(ZERO));
    }

    /**
     * Finds what some unsettled rows replace: what was settled before them, or inserted before them. Only the last of
     * each key is joined, or many rows with one key would cost their number squared.
     */
    private static Sql olders(SqlBuilder q) {
        WaitingColumns newer = new WaitingColumns(q, "newer");
        WaitingColumns older = new WaitingColumns(q, "older");
        LogTables.Messages m = new LogTables.Messages(q);
        LogTables.UsedKeys k = new LogTables.UsedKeys(q);
        Condition duplicate = DSL.or(
                SqlBuilder.exists(DSL.selectOne().from(m.table).where(m.id.eq(newer.id))),
                SqlBuilder.exists(DSL.selectOne()
                        .from(k.table)
                        .where(k.topic.eq(newer.topic), k.key.eq(newer.idempotencyKey))
                        .and(unindexed(k.lapsesAt).gt(q.now))));
        Table<?> last = DSL.select(
                        unindexed(newer.topic).as("topic"),
                        unindexed(newer.scheduleKey).as("schedule_key"),
                        DSL.max(unindexed(newer.position)).as("position"))
                .from(newer.table)
                .where(q.in(newer.position, "positions"), DSL.not(duplicate))
                .groupBy(unindexed(newer.topic), unindexed(newer.scheduleKey))
                .asTable("newest");
        WaitingColumns newest = new WaitingColumns(q, "newest");
        return q.render(
                q.dsl.select(older.position)
                        .from(q.seek(
                                last,
                                older,
                                older.topic.eq(newest.topic).and(older.scheduleKey.eq(newest.scheduleKey))))
                        .where(unindexed(older.dueAt).ne(ZERO))
                        .and(unindexed(older.unsettled)
                                .eq(ZERO)
                                .or(unindexed(older.position).lt(newest.position))),
                "positions");
    }

    /** Returns an expression that is 1 if {@link #settle()} has work to do, and otherwise 0. */
    Field<Long> pending() {
        return pending;
    }

    void settle() {
        boolean more = database.read(session -> session.number(anyPending) != 0);
        while (more) {
            more = database.write(Database.Intent.WRITE, session -> {
                database.lockScheduleKeys(session);
                boolean full = settleSome(session);
                session.update(deleteLapsed);
                return full;
            });
        }
    }

    /** Settles the earliest unsettled rows, and returns whether there may be more. The caller has locked the keys. */
    boolean settleSome(Session session) throws SQLException {
        long[] positions = session.numbers(unsettled);
        if (positions.length > 0) {
            long[] replaced = session.numbers(olders, positions);
            if (replaced.length > 0 && session.update(delete, replaced) < replaced.length) {
                session.update(mark, replaced);
            }
            session.update(markSettled, positions);
        }
        return positions.length == STEP;
    }
}
