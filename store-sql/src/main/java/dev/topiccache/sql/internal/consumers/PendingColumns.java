package dev.topiccache.sql.internal.consumers;

import dev.topiccache.spi.ConsumerTable;
import dev.topiccache.sql.internal.jdbc.Call;
import dev.topiccache.sql.internal.jdbc.ResultRow;
import dev.topiccache.sql.internal.jdbc.SqlBuilder;
import dev.topiccache.sql.internal.jdbc.StoreTable;
import java.sql.SQLException;
import java.util.List;
import org.jooq.Field;

/** The table of consumers' unacknowledged items. The stores' migrations say what each column means. */
public final class PendingColumns extends StoreTable {
    public final Field<String> consumer = text("consumer");
    public final Field<Long> item = number("item");
    final Field<Long> attempts = number("attempts");
    final Field<Long> availableAt = number("available_at");
    final Field<Long> expiresAt = number("expires_at");
    final Field<Long> lease = number("lease");
    final Field<String> lastError = text("last_error");
    final Field<Long> firstItem = number("first_item");
    final Field<Long> items = number("items");
    private final Field<byte[]> members = bytes("members");

    /** What {@link #row} reads and {@link #bindRows} binds. */
    final List<Field<?>> rowColumns =
            List.of(item, attempts, availableAt, expiresAt, lease, lastError, firstItem, items, members);

    public final List<Field<?>> allColumns = SqlBuilder.concat(rowColumns, List.of(consumer));

    public PendingColumns(SqlBuilder q) {
        super(q, "pending", null);
    }

    /** Reads a row, which need not have its consumer. */
    public PendingRow row(ResultRow row) throws SQLException {
        return PendingRow.unpack(
                new ConsumerTable.Pending(
                        row.number(item),
                        row.integer(attempts),
                        row.number(availableAt),
                        row.number(expiresAt),
                        row.number(lease),
                        row.text(lastError)),
                row.bytesOrNull(members));
    }

    /** Gives all columns but the consumer their values. */
    public Call.Rows<PendingRow> bindRows(Call.Rows<PendingRow> rows) {
        return rows.number(item, PendingRow::highestItem)
                .number(attempts, row -> row.first().attempts())
                .number(availableAt, row -> row.first().availableAt())
                .number(expiresAt, PendingRow::earliestExpiry)
                .number(lease, row -> row.first().lease())
                .text(lastError, row -> row.first().lastError())
                .number(firstItem, row -> row.first().item())
                .number(items, row -> row.items().size())
                .bytes(members, PendingRow::members);
    }
}
