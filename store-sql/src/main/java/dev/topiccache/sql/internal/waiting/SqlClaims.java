package dev.topiccache.sql.internal.waiting;

import static dev.topiccache.sql.internal.jdbc.SqlBuilder.ONE;
import static dev.topiccache.sql.internal.jdbc.SqlBuilder.number;

import dev.topiccache.spi.ClaimStrategy;
import dev.topiccache.spi.WaitingTable;
import dev.topiccache.sql.internal.jdbc.Call;
import dev.topiccache.sql.internal.jdbc.Database;
import dev.topiccache.sql.internal.jdbc.Sql;
import dev.topiccache.sql.internal.jdbc.SqlBuilder;
import java.util.Comparator;
import java.util.List;
import org.jooq.Condition;
import org.jooq.Field;
import org.jooq.Select;
import org.jooq.Table;
import org.jooq.UpdateReturningStep;
import org.jooq.impl.DSL;
import org.jspecify.annotations.Nullable;

/** Claims rows. Each store supplies the query that picks them. */
public abstract class SqlClaims implements ClaimStrategy {
    private static final Comparator<WaitingTable.Row> DUE_ORDER =
            Comparator.comparingLong(WaitingTable.Row::dueAt).thenComparingLong(WaitingTable.Row::position);

    /** Picks the rows to claim. It is asked once for each dialect. */
    @FunctionalInterface
    public interface ClaimQuery {
        /**
         * Selects {@code columns} of the first {@code @limit} rows that are claimable and not unsettled, by availability
         * and then position. Concurrent claims must get disjoint rows.
         */
        Select<?> select(WaitingColumns w, List<Field<?>> columns);
    }

    /**
     * The statements of a claim.
     *
     * @param choose null where {@code claim} both chooses the rows and returns them
     * @param read likewise
     */
    private record ClaimStatement(
            WaitingColumns w,
            @Nullable Sql choose,
            Sql claim,
            @Nullable Sql read) {}

    private final Database database;
    private final SqlWaiting waiting;
    private final ClaimStatement statement;

    protected SqlClaims(Database database, SqlWaiting waiting, ClaimQuery query) {
        this.database = database;
        this.waiting = waiting;
        this.statement = SqlBuilder.of(database.dialect()).once(ClaimStatement.class, q -> render(q, query));
    }

    private static ClaimStatement render(SqlBuilder q, ClaimQuery query) {
        WaitingColumns w = new WaitingColumns(q, null);
        WaitingColumns due = new WaitingColumns(q, "due");
        Field<Long> bytes = w.bodyBytes.as("bytes");
        Field<Long> bytesBefore = DSL.field(
                        "sum({0}) over (order by {1}, {2}) - {0}", Long.class, bytes, due.availableAt, due.position)
                .as("bytes_before");
        Table<?> sized = DSL.select(due.position, bytesBefore)
                .from(query.select(w, List.of(w.position, w.availableAt, bytes)).asTable("due"))
                .asTable("sized");
        Select<?> chosen = DSL.select(sized.field(due.position)).from(sized).where(bytesBefore.lt(number("bytes")));
        boolean inOne = q.dialect.returnsChangedRows();
        Condition listed = inOne ? q.in(w.position, chosen) : q.in(w.position, "positions");
        UpdateReturningStep<?> claim = q.dsl.update(w.byPrimaryKey())
                .set(w.state, WaitingColumns.DISPATCHING)
                .set(w.attempts, w.attempts.plus(ONE))
                .set(w.claim, number("claim"))
                .set(w.availableAt, q.now.plus(number("lease")))
                .where(listed);
        return inOne
                ? new ClaimStatement(w, null, new WaitingQueues(q, w).render(claim.returningResult(w.rowColumns)), null)
                : new ClaimStatement(
                        w,
                        q.render(chosen),
                        q.render(claim),
                        q.render(q.dsl.select(w.rowColumns)
                                .from(w.byPrimaryKey())
                                .where(listed)));
    }

    @Override
    public final List<WaitingTable.Row> claim(long claim, int maxRows, long lease) {
        return claim(claim, maxRows, Long.MAX_VALUE, lease);
    }

    @Override
    public final List<WaitingTable.Row> claim(long claim, int maxRows, long maxBytes, long lease) {
        Sql choose = statement.choose;
        Sql read = statement.read;
        List<WaitingTable.Row> rows = database.write(Database.Intent.WRITE, session -> {
            Call first = CancelledRows.read(database, session)
                    .bind(session.call(choose == null ? statement.claim : choose))
                    .with("limit", maxRows)
                    .with("bytes", maxBytes);
            if (read == null) {
                return first.with("claim", claim).with("lease", lease).list(statement.w::row);
            }
            long[] positions = first.numbers();
            session.call(statement.claim)
                    .with("positions", positions)
                    .with("claim", claim)
                    .with("lease", lease)
                    .update();
            return session.call(read).with("positions", positions).list(statement.w::row);
        });
        return rows.stream().sorted(DUE_ORDER).toList();
    }

    @Override
    public final void release(long position, long claim, long delay, String error) {
        waiting.release(position, claim, delay, error);
    }
}
