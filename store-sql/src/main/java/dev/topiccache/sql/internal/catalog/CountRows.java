package dev.topiccache.sql.internal.catalog;

import dev.topiccache.sql.internal.catalog.StretchCounts.Count;
import dev.topiccache.sql.internal.jdbc.Call;
import dev.topiccache.sql.internal.jdbc.SqlBuilder;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.ToLongFunction;
import org.jooq.Field;
import org.jooq.Table;
import org.jooq.impl.DSL;

/**
 * Gives a statement many counts as the table {@code r}, so that it runs once for all of them. Where {@link
 * SqlBuilder#rows} would run it for each, which takes several times as long, they go as one JSON text.
 */
final class CountRows {
    record Column(Field<Long> field, ToLongFunction<Count> value) {}

    final Table<?> table;
    final List<Field<?>> fields;

    private final Field<String> topic;
    private final List<Column> numbers;
    private final boolean json;

    CountRows(SqlBuilder q, Field<String> topic, Column... numbers) {
        this.topic = topic;
        this.numbers = List.of(numbers);
        List<Field<?>> all = new ArrayList<>(List.of(topic));
        this.numbers.forEach(column -> all.add(column.field));
        this.fields = List.copyOf(all);
        Optional<String> fromJson =
                q.dialect.rowsFromJson(fields.stream().map(Field::getName).toList());
        this.json = fromJson.isPresent();
        this.table = json ? DSL.table(fromJson.get()) : q.rows(fields);
    }

    /** Runs a statement that reads {@link #table}, and returns how many rows it changed. */
    int update(Call call, List<Count> counts) throws SQLException {
        if (counts.isEmpty()) {
            return 0;
        }
        if (json) {
            return call.with("json", toJson(counts)).update();
        }
        Call.Rows<Count> rows = call.rows(counts).text(topic, Count::topic);
        numbers.forEach(column -> rows.number(column.field, column.value));
        return rows.update();
    }

    private String toJson(List<Count> counts) {
        StringBuilder text = new StringBuilder();
        for (Count count : counts) {
            // Names hold no control character, so these two are all that JSON needs escaped.
            text.append(text.isEmpty() ? "{\"" : ",\"")
                    .append(count.topic().replace("\\", "\\\\").replace("\"", "\\\""))
                    .append("\":[");
            numbers.forEach(
                    column -> text.append(column.value.applyAsLong(count)).append(','));
            text.setCharAt(text.length() - 1, ']');
        }
        return text.append('}').toString();
    }
}
