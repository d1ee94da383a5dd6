package dev.topiccache.sql.internal.waiting;

import dev.topiccache.sql.internal.jdbc.BodyTable;
import dev.topiccache.sql.internal.jdbc.SqlBuilder;
import java.util.List;
import org.jooq.Field;
import org.jooq.impl.DSL;
import org.jspecify.annotations.Nullable;

/** The table of scheduled and outbox messages. The stores' migrations say what each column means. */
public final class WaitingColumns extends BodyTable {
    public static final Field<Long> WAITING = DSL.inline(0L);
    public static final Field<Long> DISPATCHING = DSL.inline(1L);
    public static final Field<Long> SET_ASIDE = DSL.inline(2L);

    public final Field<Long> position = number("position");
    public final Field<Long> dueAt = number("due_at");
    public final Field<Long> availableAt = number("available_at");
    public final Field<Long> dispatch = number("dispatch");
    public final Field<Long> state = number("state");
    public final Field<Long> attempts = number("attempts");
    public final Field<Long> claim = number("claim");
    public final Field<Long> unsettled = number("unsettled");
    public final Field<Long> ttl = number("ttl");
    public final Field<String> idempotencyKey = text("idempotency_key");
    public final Field<String> scheduleKey = text("schedule_key");
    public final Field<String> lastError = text("last_error");

    /** What {@link WaitingResults#read} reads. */
    public final List<Field<?>> columns = List.of(
            position,
            id,
            topic,
            keyId,
            headers,
            payload,
            ttl,
            idempotencyKey,
            scheduleKey,
            dueAt,
            state,
            attempts,
            lastError,
            unsettled);

    public WaitingColumns(SqlBuilder queries, @Nullable String alias) {
        super(queries, "waiting", alias);
    }
}
