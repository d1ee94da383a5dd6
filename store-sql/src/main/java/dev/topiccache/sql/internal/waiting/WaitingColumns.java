package dev.topiccache.sql.internal.waiting;

import static dev.topiccache.sql.internal.jdbc.SqlBuilder.unindexed;

import dev.topiccache.ScheduledMessage;
import dev.topiccache.spi.RecurringTable;
import dev.topiccache.spi.Transfer;
import dev.topiccache.spi.WaitingTable;
import dev.topiccache.sql.internal.jdbc.BodyTable;
import dev.topiccache.sql.internal.jdbc.Call;
import dev.topiccache.sql.internal.jdbc.ResultRow;
import dev.topiccache.sql.internal.jdbc.SqlBuilder;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import org.jooq.Condition;
import org.jooq.Field;
import org.jooq.impl.DSL;
import org.jspecify.annotations.Nullable;

/** The table of scheduled and outbox messages. The stores' migrations say what each column means. */
public final class WaitingColumns extends BodyTable {
    // The values of the column dispatch.
    static final long PLAIN = 0;
    static final long NEEDS_DISPATCHER = 1;
    static final long REPLACED = 2;
    static final long RECURRING = 3;

    // Each state's index is its value in the column state.
    private static final List<ScheduledMessage.State> STATES = List.of(
            ScheduledMessage.State.WAITING, ScheduledMessage.State.DISPATCHING, ScheduledMessage.State.SET_ASIDE);
    static final Field<Long> WAITING = DSL.inline(code(ScheduledMessage.State.WAITING));
    static final Field<Long> DISPATCHING = DSL.inline(code(ScheduledMessage.State.DISPATCHING));
    static final Field<Long> SET_ASIDE = DSL.inline(code(ScheduledMessage.State.SET_ASIDE));

    public final Field<Long> position = number("position");
    public final Field<Long> availableAt = number("available_at");
    public final Field<Long> unsettled = number("unsettled");
    final Field<Long> dueAt = number("due_at");
    final Field<Long> dispatch = number("dispatch");
    final Field<Long> state = number("state");
    final Field<Long> attempts = number("attempts");
    final Field<Long> claim = number("claim");
    final Field<Long> ttl = number("ttl");
    final Field<String> idempotencyKey = text("idempotency_key");
    final Field<String> scheduleKey = text("schedule_key");
    final Field<String> lastError = text("last_error");

    /** What {@link #bindContents} binds. */
    final List<Field<?>> contentColumns = List.of(id, topic, keyId, headers, payload, ttl, idempotencyKey, scheduleKey);

    /** What {@link #row} reads. */
    final List<Field<?>> rowColumns =
            SqlBuilder.concat(contentColumns, List.of(position, dueAt, state, attempts, lastError));

    /** What {@link #item} reads and {@link #bindItems} binds. */
    public final List<Field<?>> allColumns =
            SqlBuilder.concat(rowColumns, List.of(unsettled, dispatch, availableAt, claim));

    /**
     * The position as the table's other indexes spell it, to order by. On PostgreSQL only the primary key has the plain
     * column, so no plan can look for positions by walking another index.
     */
    public final Field<Long> indexedPosition;

    /** The due time as the index of set-aside rows spells it, which on PostgreSQL no other index does. */
    final Field<Long> setAsideDueAt;

    private final SqlBuilder q;

    public WaitingColumns(SqlBuilder q, @Nullable String alias) {
        super(q, "waiting", alias, "position");
        indexedPosition = DSL.field(q.dialect.keyInSecondaryIndex(), Long.class, position);
        setAsideDueAt = DSL.field(q.dialect.keyInSecondaryIndex(), Long.class, dueAt);
        this.q = q;
    }

    /** Holds for the rows that need a dispatcher, are due, have no running lease, and are not being cancelled. */
    public Condition claimable() {
        return DSL.and(
                new WaitingQueues(q, this).needsDispatcher, availableAt.le(q.now), CancelledRows.areLeftOut(q, this));
    }

    /** A host's request to cancel is an unscheduled outbox row that is marked as replaced from the start. */
    Condition isCancelRequest() {
        return unindexed(dispatch).eq(DSL.inline(REPLACED)).and(unindexed(dueAt).eq(DSL.inline(WaitingTable.AT_ONCE)));
    }

    static long code(ScheduledMessage.State state) {
        return STATES.indexOf(state);
    }

    /** Holds for the row at {@code @position}, unless it is set aside or its claim is not {@code @claim}. */
    Condition isHeld() {
        return DSL.and(
                position.eq(SqlBuilder.number("position")),
                claim.eq(SqlBuilder.number("claim")),
                unindexed(state).ne(SET_ASIDE));
    }

    /** A row gives up its idempotency key when it is set aside or marked as replaced. */
    Condition holdsIdempotencyKey(Field<String> wantedTopic, Field<String> wantedKey) {
        return DSL.and(
                idempotencyKey.eq(wantedKey),
                q.inOwnIndex(topic).eq(wantedTopic),
                unindexed(state).ne(SET_ASIDE),
                unindexed(dispatch).ne(DSL.inline(REPLACED)));
    }

    /** Returns {@link #rowColumns}, with an empty body in place of the row's. */
    List<Field<?>> rowColumnsWithoutBody() {
        Map<Field<?>, Field<?>> blanks = Map.of(
                headers, DSL.field("null").as(headers.getName()),
                payload, DSL.field("substr({0}, 1, 0)", DSL.inline(new byte[1])).as(payload.getName()));
        return rowColumns.stream()
                .<Field<?>>map(column -> blanks.getOrDefault(column, column))
                .toList();
    }

    WaitingTable.Row row(ResultRow row) throws SQLException {
        return new WaitingTable.Row(
                row.number(position),
                new WaitingTable.Content(
                        row.text(id),
                        row.text(topic),
                        body(row),
                        row.number(ttl),
                        row.textOrNull(idempotencyKey),
                        row.textOrNull(scheduleKey)),
                row.number(dueAt),
                state(row),
                row.integer(attempts),
                row.textOrNull(lastError));
    }

    ScheduledMessage.State state(ResultRow row) throws SQLException {
        return STATES.get(row.integer(state));
    }

    /** Reads a row for a move, in which its claim tells that it has been replaced. */
    public Transfer.WaitingItem item(ResultRow row) throws SQLException {
        return new Transfer.WaitingItem(
                row(row),
                row.number(dispatch) != PLAIN,
                row.number(availableAt),
                row.number(dispatch) == REPLACED ? WaitingTable.REPLACED : row.number(claim),
                row.flag(unsettled));
    }

    public void bindItems(Call.Rows<Transfer.WaitingItem> items) {
        items.number(unsettled, item -> item.unsettled() ? 1 : 0)
                .number(dispatch, WaitingColumns::dispatch)
                .number(availableAt, Transfer.WaitingItem::availableAt)
                .number(claim, Transfer.WaitingItem::claim);
        bindContents(items.part(Transfer.WaitingItem::row)
                .number(position, WaitingTable.Row::position)
                .number(dueAt, WaitingTable.Row::dueAt)
                .number(state, row -> code(row.state()))
                .number(attempts, WaitingTable.Row::attempts)
                .text(lastError, WaitingTable.Row::lastError)
                .part(WaitingTable.Row::content));
    }

    private static long dispatch(Transfer.WaitingItem item) {
        if (item.claim() == RecurringTable.CLAIM) {
            return RECURRING;
        }
        return item.claim() == WaitingTable.REPLACED ? REPLACED : dispatch(item.dispatch());
    }

    static long dispatch(boolean needsDispatcher) {
        return needsDispatcher ? NEEDS_DISPATCHER : PLAIN;
    }

    void bindContents(Call.Rows<WaitingTable.Content> contents) {
        bind(contents.text(id, WaitingTable.Content::id)
                .text(topic, WaitingTable.Content::topic)
                .number(ttl, WaitingTable.Content::ttl)
                .text(idempotencyKey, WaitingTable.Content::idempotencyKey)
                .text(scheduleKey, WaitingTable.Content::scheduleKey)
                .part(WaitingTable.Content::body));
    }
}
