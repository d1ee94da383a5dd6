package dev.topiccache.sql.internal.consumers;

import dev.topiccache.spi.ConsumerTable;
import dev.topiccache.spi.DeadLetterTable;
import dev.topiccache.sql.internal.jdbc.BodyTable;
import dev.topiccache.sql.internal.jdbc.MessageValues;
import dev.topiccache.sql.internal.jdbc.SqlBuilder;
import dev.topiccache.sql.internal.jdbc.StoreTable;
import dev.topiccache.sql.internal.log.LogTables;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import org.jooq.Condition;
import org.jooq.Field;
import org.jooq.impl.DSL;

/** The tables of consumers. The stores' migrations define them, and say what each column means. */
public final class ConsumerTables {
    private ConsumerTables() {}

    public static final class Rows extends StoreTable {
        public final Field<String> name = text("name");
        public final Field<Long> version = number("version");
        public final Field<String> definition = text("definition");
        public final Field<String> progress = text("progress");
        public final Field<Long> lowItem = number("low_item");

        /** All but {@link #lowItem}, whose default is always right. */
        public final List<Field<?>> columns = List.of(name, version, definition, progress);

        public Rows(SqlBuilder queries) {
            super(queries, "consumers", null);
        }

        /** Holds for a consumer's items. */
        public Condition owns(Items items) {
            return items.consumer.eq(name).and(items.item.ge(lowItem));
        }

        public static ConsumerTable.Row read(ResultSet row) throws SQLException {
            return new ConsumerTable.Row(row.getString(1), row.getLong(2), row.getString(3), row.getString(4));
        }
    }

    public static final class Items extends StoreTable {
        public final Field<String> consumer = text("consumer");
        public final Field<Long> item = number("item");
        public final Field<Long> attempts = number("attempts");
        public final Field<Long> availableAt = number("available_at");
        public final Field<Long> expiresAt = number("expires_at");
        public final Field<Long> lease = number("lease");
        public final Field<String> lastError = text("last_error");

        public final Field<Long> firstItem = number("first_item");
        public final Field<Long> items = number("items");
        /** All but the consumer. */
        public final List<Field<?>> columns =
                List.of(item, attempts, availableAt, expiresAt, lease, lastError, firstItem, items, bytes("members"));

        public Items(SqlBuilder queries) {
            super(queries, "pending", null);
        }
    }

    public static final class Letters extends BodyTable {
        public final Field<Long> letter = number("letter");
        public final Field<String> consumer = text("consumer");
        public final Field<Long> redriven = number("redriven");
        public final Field<Long> deadAt = number("dead_at");

        /** The columns that a new letter brings. A stored one also has {@link #given}. */
        public final List<Field<?>> copied = List.of(
                number("sequence"),
                id,
                topic,
                number("published_at"),
                number("expires_at"),
                keyId,
                headers,
                payload,
                consumer,
                number("epoch"),
                number("attempts"),
                text("last_error"));

        public final List<Field<?>> given = List.of(letter, deadAt, redriven);
        public final List<Field<?>> columns = SqlBuilder.concat(copied, given);

        /** The letter's id, for queries that must go through the index of queues. */
        public final Field<Long> inQueue;

        public Letters(SqlBuilder queries) {
            super(queries, "letters", null);
            this.inQueue = DSL.field(queries.dialect.keyInSecondaryIndex(), Long.class, letter);
        }

        /** Holds for the redriven letters that have not been delivered yet, and for all dead ones. */
        public Condition isNoItem(Items items) {
            return SqlBuilder.notExists(
                    DSL.selectOne().from(items.table).where(items.consumer.eq(consumer), items.item.eq(letter.neg())));
        }

        public static DeadLetterTable.Letter read(ResultSet row) throws SQLException {
            return new DeadLetterTable.Letter(
                    row.getLong(13),
                    row.getString(9),
                    LogTables.Messages.row(row),
                    row.getLong(10),
                    row.getInt(11),
                    row.getString(12),
                    row.getLong(14),
                    row.getLong(15) != 0);
        }

        /** Returns an array for each of {@link #copied}, and then more values. */
        public static Object[] values(List<DeadLetterTable.Letter> letters, Object... more) {
            return MessageValues.join(
                    LogTables.Messages.values(
                            letters.stream()
                                    .map(DeadLetterTable.Letter::message)
                                    .toList(),
                            MessageValues.texts(letters, DeadLetterTable.Letter::consumer),
                            MessageValues.numbers(letters, DeadLetterTable.Letter::epoch),
                            MessageValues.numbers(letters, DeadLetterTable.Letter::attempts),
                            MessageValues.texts(letters, DeadLetterTable.Letter::lastError)),
                    more);
        }
    }
}
