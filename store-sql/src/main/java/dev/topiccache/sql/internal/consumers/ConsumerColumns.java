package dev.topiccache.sql.internal.consumers;

import dev.topiccache.spi.ConsumerTable;
import dev.topiccache.sql.internal.jdbc.Call;
import dev.topiccache.sql.internal.jdbc.ResultRow;
import dev.topiccache.sql.internal.jdbc.SqlBuilder;
import dev.topiccache.sql.internal.jdbc.StoreTable;
import java.sql.SQLException;
import java.util.List;
import org.jooq.Condition;
import org.jooq.Field;

/** The table of consumers. The stores' migrations say what each column means. */
public final class ConsumerColumns extends StoreTable {
    public final Field<String> name = text("name");
    final Field<Long> version = number("version");
    final Field<String> definition = text("definition");
    final Field<String> progress = text("progress");
    final Field<Long> lowItem = number("low_item");
    final Field<Long> countedVersion = number("counted_version");
    final Field<Long> parkedItems = number("parked_items");
    final Field<Long> parkedRedelivered = number("parked_redelivered");
    final Field<Long> lowOut = number("low_out");

    /** Holds while the counts of the parked rows, and {@link #lowOut}, are right. */
    final Condition isCounted = countedVersion.eq(version);

    /** All but those whose default is always right. */
    public final List<Field<?>> columns = List.of(name, version, definition, progress);

    public ConsumerColumns(SqlBuilder q) {
        super(q, "consumers", null);
    }

    /** Reads {@link #columns}. */
    public ConsumerTable.Row row(ResultRow row) throws SQLException {
        return new ConsumerTable.Row(row.text(name), row.number(version), row.text(definition), row.text(progress));
    }

    /** Gives {@link #columns} their values. */
    public Call.Rows<ConsumerTable.Row> bindRows(Call.Rows<ConsumerTable.Row> rows) {
        return rows.text(name, ConsumerTable.Row::name)
                .number(version, ConsumerTable.Row::version)
                .text(definition, ConsumerTable.Row::definition)
                .text(progress, ConsumerTable.Row::progress);
    }
}
