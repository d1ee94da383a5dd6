package dev.topiccache.sql.internal.jdbc;

import static dev.topiccache.sql.internal.jdbc.SqlBuilder.concat;
import static dev.topiccache.sql.internal.jdbc.SqlBuilder.given;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import org.jooq.Condition;
import org.jooq.Field;
import org.jooq.InsertOnDuplicateStep;
import org.jooq.Name;
import org.jooq.Query;
import org.jooq.Select;
import org.jooq.Table;
import org.jooq.impl.DSL;

/** Writes the statements that insert, update or delete many rows at once, in the form in which each database seeks. */
public final class ChangeBuilder {
    private final SqlBuilder q;

    ChangeBuilder(SqlBuilder q) {
        this.q = q;
    }

    /** Deletes the rows whose primary key is in a list, and waits for no others. */
    public Query deleteByKeys(StoreTable table, Field<?> key, String parameter) {
        return deleteByKeys(table, key, parameter, DSL.noCondition());
    }

    /** Like {@link #deleteByKeys(StoreTable, Field, String)}, for those of the rows that meet a condition. */
    public Query deleteByKeys(StoreTable table, Field<?> key, String parameter, Condition onlyIf) {
        return q.dialect
                .deleteByKeys(parameter)
                .<Query>map(delete -> DSL.query(delete + " and {2}", table.table, key, onlyIf))
                .orElseGet(() -> q.dsl.deleteFrom(table.table).where(q.in(key, parameter), onlyIf));
    }

    /**
     * Makes an update from {@link SqlBuilder#rows} seek once for each of them. Each of the values must come from those rows, and
     * no other condition may fit an index.
     */
    public Condition keyIs(List<Field<?>> key, List<Field<?>> values) {
        Condition first = DSL.condition(q.dialect.seekEquals(), key.get(0), values.get(0));
        return IntStream.range(1, key.size())
                .mapToObj(i -> DSL.condition("{0} = {1}", key.get(i), values.get(i)))
                .reduce(first, Condition::and);
    }

    /**
     * Deletes the first rows of a table that meet a condition, in the order of an index.
     *
     * @param still spares a row that has changed since it was chosen; no index may fit it
     */
    public Query deleteFirst(
            StoreTable table, List<Field<?>> key, Condition which, List<Field<?>> order, int rows, Condition still) {
        if (q.dialect.limitsDeletions()) {
            // Without a condition any rows will do, and the primary key may have its columns in another order.
            return DSL.query(
                    "delete from {0} " + (which.equals(DSL.noCondition()) ? "" : "where {1} order by {2} ") + "limit "
                            + rows,
                    table.table,
                    which,
                    DSL.list(order));
        }
        Field<?> address = DSL.field(q.dialect.rowAddress(), DSL.list(key));
        Select<?> first = DSL.select(address)
                .from(table.table)
                .where(which)
                .orderBy(order)
                .limit(DSL.inline(rows));
        return q.dsl.deleteFrom(table.table).where(q.in(address, first), still);
    }

    /** Deletes by a whole key for each of {@link SqlBuilder#rows}, from which {@code values} are worked out. */
    public Query deleteForRows(
            StoreTable table, List<Field<?>> key, List<Field<?>> values, List<Field<?>> like, Condition onlyIf) {
        return DSL.query(
                q.dialect.deleteForRows() + " and {5}",
                table.table,
                q.rows(like),
                keyIs(key, values),
                DSL.list(key),
                DSL.list(values),
                onlyIf);
    }

    /** Inserts each of {@link SqlBuilder#rows}. SQLite needs the condition before it can parse what follows an upsert's select. */
    public InsertOnDuplicateStep<?> insertRows(StoreTable table, List<Field<?>> columns) {
        return q.dsl.insertInto(table.table, columns)
                .select(DSL.select(given(columns)).from(q.rows(columns)).where(DSL.trueCondition()));
    }

    /**
     * Inserts values that are worked out from each of {@link SqlBuilder#rows}, into a table that generates its keys. Where the
     * rows can be listed one by one, they are, and there can be no condition. A select would skip keys there.
     */
    public Query insertWithNewKeys(
            StoreTable table, List<Field<?>> columns, List<Field<?>> values, List<Field<?>> like, Condition onlyIf) {
        Optional<String> repeated = q.dialect.forEachMember(",", "");
        if (repeated.isEmpty()) {
            return q.dsl.insertInto(table.table, columns)
                    .select(DSL.select(values).from(q.rows(like)).where(onlyIf));
        }
        String row = q.dsl.renderInlined(DSL.list(values));
        for (Field<?> column : like) {
            row = row.replace(q.dsl.render(given(column)), "@" + column.getName());
        }
        List<Name> names = columns.stream().map(Field::getUnqualifiedName).toList();
        return DSL.query(
                "insert into {0} ({1}) values " + repeated.get().replace("{0}", "(" + row + ")"),
                table.table,
                DSL.list(names));
    }

    /** Makes an insert pass over the rows whose key is taken. */
    public Query unlessPresent(InsertOnDuplicateStep<?> insert) {
        return insert.onConflictDoNothing();
    }

    /** Updates once for each of the rows {@code r}, by a condition from {@link #keyIs}. */
    public Query updateForRows(StoreTable table, Map<Field<?>, Field<?>> values, Table<?> rows, Condition key) {
        Optional<String> join = q.dialect.joinToUpdate();
        return join.isPresent()
                ? q.dsl.update(DSL.table(join.get(), table.table, rows))
                        .set(values)
                        .where(key)
                : q.dsl.update(table.table).set(values).from(rows).where(key);
    }

    /** Sets columns to those of each of {@link SqlBuilder#rows}, which also holds the key. */
    public Query updateForRows(StoreTable table, List<Field<?>> key, List<Field<?>> columns) {
        return updateForRows(table, asGiven(columns), q.rows(concat(key, columns)), keyIs(key, given(key)));
    }

    /** Pairs columns with those of {@link SqlBuilder#rows}, in a map that can take more. */
    public static Map<Field<?>, Field<?>> asGiven(List<Field<?>> columns) {
        Map<Field<?>, Field<?>> values = new LinkedHashMap<>();
        columns.forEach(column -> values.put(column, given(column)));
        return values;
    }
}
