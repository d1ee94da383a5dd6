package dev.topiccache.sql.internal.jdbc;

import org.jooq.Field;
import org.jooq.Table;
import org.jooq.impl.DSL;
import org.jspecify.annotations.Nullable;

/** A table's name, and the way to its columns. */
public abstract class StoreTable {
    public final Table<?> table;
    public final String qualifier;

    private final SqlBuilder queries;
    private final String fullName;

    public StoreTable(SqlBuilder queries, String name, @Nullable String alias) {
        this.table = alias == null ? queries.table(name) : queries.table(name).as(alias);
        this.qualifier = alias == null ? "topiccache_" + name : alias;
        this.queries = queries;
        this.fullName = "topiccache_" + name;
    }

    /** Returns the table for a query that is to enter it only by its primary key. */
    public final Table<?> byPrimaryKey() {
        return withHint("primary");
    }

    /** Like {@link #byPrimaryKey}, for the index whose name is the table's with that ending. */
    public final Table<?> byIndex(String ending) {
        return withHint(fullName + "_" + ending);
    }

    private Table<?> withHint(String index) {
        String hint = queries.dialect.indexHint(index);
        return hint.isEmpty() ? table : DSL.table("{0}" + hint, queries.declared(table));
    }

    public final Field<Long> number(String column) {
        return DSL.field(DSL.name(qualifier, column), Long.class);
    }

    public final Field<String> text(String column) {
        return DSL.field(DSL.name(qualifier, column), String.class);
    }

    public final Field<byte[]> bytes(String column) {
        return DSL.field(DSL.name(qualifier, column), byte[].class);
    }
}
