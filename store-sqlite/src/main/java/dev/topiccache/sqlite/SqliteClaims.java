package dev.topiccache.sqlite;

import static dev.topiccache.sql.internal.jdbc.SqlBuilder.ZERO;

import dev.topiccache.sql.internal.jdbc.Database;
import dev.topiccache.sql.internal.jdbc.SqlBuilder;
import dev.topiccache.sql.internal.waiting.SqlClaims;
import dev.topiccache.sql.internal.waiting.SqlWaiting;
import dev.topiccache.sql.internal.waiting.WaitingColumns;
import java.util.List;
import org.jooq.Field;
import org.jooq.Select;
import org.jooq.impl.DSL;

/** Claims in an immediate transaction, which no other process can overlap. */
final class SqliteClaims extends SqlClaims {
    SqliteClaims(Database database, SqlWaiting waiting) {
        super(database, waiting, SqliteClaims::first);
    }

    private static Select<?> first(WaitingColumns w, List<Field<?>> columns) {
        return DSL.select(columns)
                .from(w.table)
                .where(w.claimable(), w.unsettled.eq(ZERO))
                .orderBy(w.availableAt, w.position)
                .limit(SqlBuilder.LIMIT);
    }
}
