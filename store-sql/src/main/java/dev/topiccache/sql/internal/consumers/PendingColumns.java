package dev.topiccache.sql.internal.consumers;

import static dev.topiccache.sql.internal.jdbc.SqlBuilder.ONE;
import static dev.topiccache.sql.internal.jdbc.SqlBuilder.ZERO;

import dev.topiccache.spi.ConsumerTable;
import dev.topiccache.sql.internal.jdbc.Call;
import dev.topiccache.sql.internal.jdbc.ResultRow;
import dev.topiccache.sql.internal.jdbc.SqlBuilder;
import dev.topiccache.sql.internal.jdbc.StoreTable;
import dev.topiccache.sql.internal.jdbc.Unions;
import java.sql.SQLException;
import java.util.List;
import java.util.function.Supplier;
import java.util.function.ToLongFunction;
import java.util.stream.LongStream;
import org.jooq.Condition;
import org.jooq.Field;
import org.jooq.Query;
import org.jooq.Table;
import org.jooq.impl.DSL;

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
    final Field<Long> parked = number("parked");
    private final Field<byte[]> members = bytes("members");

    /** What {@link #row} reads and {@link #bindRows} binds. */
    final List<Field<?>> rowColumns =
            List.of(item, attempts, availableAt, expiresAt, lease, lastError, firstItem, items, members, parked);

    public final List<Field<?>> allColumns = SqlBuilder.concat(rowColumns, List.of(consumer));

    /** The item as the indexes other than the primary key spell it. */
    final Field<Long> indexedItem;

    private final SqlBuilder q;

    public PendingColumns(SqlBuilder q) {
        super(q, "pending", null);
        this.q = q;
        this.indexedItem = q.inOwnIndex(item);
    }

    /** Holds for a consumer's rows that are not parked, through the index that has them by {@link #indexedItem}. */
    Condition isOutOf(Field<String> name) {
        return parked.eq(ZERO).and(isOf(name));
    }

    /** Holds for a consumer's parked rows, through the index that has them by when they are available. */
    Condition isParkedOf(Field<String> name) {
        return parked.eq(ONE).and(isOf(name));
    }

    /** Holds for the same rows, through the index that has them by expiry. */
    private Condition isParkedByExpiryOf(Field<String> name) {
        return q.inOwnIndex(parked).eq(ONE).and(isOf(name));
    }

    /** The primary key cannot answer this. SQLite seeks only if neither side is a plain column. */
    private Condition isOf(Field<String> name) {
        return q.inOwnIndex(consumer).eq(q.inOwnIndex(name));
    }

    /** Returns the first item of a consumer's first row from an item on, or {@link SqlBuilder#NEVER}. */
    Field<Long> firstItemFrom(Field<String> name, Field<Long> low) {
        return SqlBuilder.scalar(
                DSL.select(firstItem)
                        .from(byPrimaryKey())
                        .where(consumer.eq(name), item.ge(low))
                        .orderBy(q.indexOrder(List.of(consumer), Field::asc, item))
                        .limit(ONE),
                SqlBuilder.NEVER);
    }

    /** Like {@link #firstItemFrom}, among the rows that are not parked. */
    Field<Long> firstOutFrom(Field<String> name, Field<Long> low) {
        return SqlBuilder.scalar(
                DSL.select(firstItem)
                        .from(byIndex("out"))
                        .where(isOutOf(name), indexedItem.ge(low))
                        .orderBy(q.indexOrder(List.of(consumer, parked), Field::asc, indexedItem))
                        .limit(ONE),
                SqlBuilder.NEVER);
    }

    /** Returns when the first of a consumer's parked rows is available. */
    Field<Long> firstAvailableParked(Field<String> name) {
        return q.lowestUnder(byIndex("due"), List.of(consumer, parked), availableAt, isParkedOf(name));
    }

    /** Returns when the first of a consumer's parked rows expires. */
    Field<Long> firstExpiryParked(Field<String> name) {
        return q.lowestUnder(byIndex("expiry"), List.of(consumer, parked), expiresAt, isParkedByExpiryOf(name));
    }

    /** Sums the items of the rows that have been delivered more than once. */
    Field<Long> sumRedelivered() {
        return SqlBuilder.sum(DSL.when(attempts.gt(ONE), items));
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
                .bytes(members, PendingRow::members)
                .number(parked, row -> row.isUnleased() ? 1 : 0);
    }

    /** Reads for each of the items {@code @wanted} the first row from it on that meets a condition. See {@link #readAtOrAbove}. */
    Query atOrAbove(Condition own) {
        if (!q.seeksFromOuterRows()) {
            return q.forEachMember(DSL.select(rowColumns)
                    .from(byPrimaryKey())
                    .where(own, item.ge(SqlBuilder.number("wanted")))
                    .orderBy(item)
                    .limit(ONE));
        }
        Field<Long> wanted = DSL.field(DSL.name("wanted", "value")).cast(Long.class);
        Field<Long> rowKey = DSL.field(DSL.name("found", "row_key"), Long.class);
        Table<?> rowKeys = DSL.selectDistinct(
                        SqlBuilder.lowest(byPrimaryKey(), item, own.and(item.ge(wanted)), SqlBuilder.NEVER)
                                .as("row_key"))
                .from(DSL.table(q.dialect.textTable("wanted")))
                .asTable("found");
        return q.dsl.select(rowColumns).from(q.seek(rowKeys, this, byPrimaryKey(), own.and(item.eq(rowKey))));
    }

    /** Runs a call of {@link #atOrAbove} for some items. {@code key} gives the item under which a row is stored. */
    <T> List<T> readAtOrAbove(long[] items, Supplier<Call> call, Call.Mapper<T> mapper, ToLongFunction<T> key)
            throws SQLException {
        return q.seeksFromOuterRows()
                ? call.get()
                        .withTexts(
                                "wanted",
                                LongStream.of(items).mapToObj(Long::toString).toList())
                        .list(mapper)
                : Unions.firstAtOrAbove(items, some -> call.get().with("wanted", some), mapper, key);
    }
}
