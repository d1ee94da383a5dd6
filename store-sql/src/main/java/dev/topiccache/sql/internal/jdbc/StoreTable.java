package dev.topiccache.sql.internal.jdbc;

import org.jooq.Field;
import org.jooq.Table;
import org.jooq.impl.DSL;
import org.jspecify.annotations.Nullable;

/** A table's name, and the way to its columns. */
public abstract class StoreTable {
    public final Table<?> table;
    public final String qualifier;

    public StoreTable(SqlBuilder queries, String name, @Nullable String alias) {
        this.table = alias == null ? queries.table(name) : queries.table(name).as(alias);
        this.qualifier = alias == null ? "topiccache_" + name : alias;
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
