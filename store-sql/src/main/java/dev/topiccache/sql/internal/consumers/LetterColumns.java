package dev.topiccache.sql.internal.consumers;

import dev.topiccache.spi.DeadLetterTable;
import dev.topiccache.sql.internal.jdbc.BodyTable;
import dev.topiccache.sql.internal.jdbc.Call;
import dev.topiccache.sql.internal.jdbc.ResultRow;
import dev.topiccache.sql.internal.jdbc.SqlBuilder;
import dev.topiccache.sql.internal.log.LogTables;
import java.sql.SQLException;
import java.util.List;
import org.jooq.Condition;
import org.jooq.Field;
import org.jooq.impl.DSL;

/** The table of dead letters. The stores' migrations say what each column means. */
public final class LetterColumns extends BodyTable {
    public final Field<Long> letter = number("letter");
    final Field<String> consumer = text("consumer");
    final Field<Long> redriven = number("redriven");
    final Field<Long> deadAt = number("dead_at");
    final Field<Long> sequence = number("sequence");
    private final Field<Long> epoch = number("epoch");
    private final Field<Long> attempts = number("attempts");
    private final Field<String> lastError = text("last_error");

    /** The columns that a new letter brings. The store fills the others. */
    final List<Field<?>> newColumns = List.of(
            sequence,
            id,
            topic,
            number("published_at"),
            number("expires_at"),
            keyId,
            headers,
            payload,
            consumer,
            epoch,
            attempts,
            lastError);

    public final List<Field<?>> allColumns = SqlBuilder.concat(newColumns, List.of(letter, deadAt, redriven));

    /** The letter's id, for queries that must go through the index of queues. */
    final Field<Long> inQueue;

    // A letter's message has the same column names as in the log.
    private final LogTables.Messages message;

    public LetterColumns(SqlBuilder q) {
        super(q, "letters", null, "letter");
        inQueue = DSL.field(q.dialect.keyInSecondaryIndex(), Long.class, letter);
        message = new LogTables.Messages(q);
    }

    /** Holds for the redriven letters that have not been delivered yet, and for all dead ones. */
    Condition isNoItem(PendingColumns p) {
        return SqlBuilder.notExists(
                DSL.selectOne().from(p.byPrimaryKey()).where(p.consumer.eq(consumer), p.item.eq(letter.neg())));
    }

    /** Reads {@link #allColumns}. */
    public DeadLetterTable.Letter letter(ResultRow row) throws SQLException {
        return new DeadLetterTable.Letter(
                row.number(letter),
                row.text(consumer),
                message.row(row),
                row.number(epoch),
                row.integer(attempts),
                row.text(lastError),
                row.number(deadAt),
                row.flag(redriven));
    }

    /** Gives {@link #newColumns} their values. */
    Call.Rows<DeadLetterTable.Letter> bindNew(Call.Rows<DeadLetterTable.Letter> letters) {
        message.bindRows(letters.part(DeadLetterTable.Letter::message));
        return letters.text(consumer, DeadLetterTable.Letter::consumer)
                .number(epoch, DeadLetterTable.Letter::epoch)
                .number(attempts, DeadLetterTable.Letter::attempts)
                .text(lastError, DeadLetterTable.Letter::lastError);
    }

    /** Gives {@link #allColumns} their values. */
    public void bindAll(Call.Rows<DeadLetterTable.Letter> letters) {
        bindNew(letters)
                .number(letter, DeadLetterTable.Letter::id)
                .number(deadAt, DeadLetterTable.Letter::deadAt)
                .number(redriven, stored -> stored.redriven() ? 1 : 0);
    }
}
