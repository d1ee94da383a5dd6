package dev.topiccache.mysql;

import dev.topiccache.sql.internal.jdbc.Database;
import dev.topiccache.sql.internal.jdbc.SqlBuilder;
import dev.topiccache.sql.internal.waiting.SqlClaims;
import dev.topiccache.sql.internal.waiting.SqlWaiting;
import dev.topiccache.sql.internal.waiting.WaitingColumns;
import java.util.List;
import org.jooq.Field;
import org.jooq.Select;
import org.jooq.impl.DSL;

/** Passes over the rows that another node is claiming. Claims are disjoint only if an index supplies their order. */
final class MySqlClaims extends SqlClaims {
    MySqlClaims(Database database, SqlWaiting waiting) {
        super(database, waiting, MySqlClaims::firstUnlocked);
    }

    private static Select<?> firstUnlocked(WaitingColumns w, List<Field<?>> columns) {
        return DSL.select(columns)
                .from(DSL.table("{0} force index (topiccache_waiting_available)", w.table))
                .where(w.claimable(), w.unsettled.eq(SqlBuilder.ZERO))
                .orderBy(w.availableAt, w.position)
                .limit(SqlBuilder.LIMIT)
                .forUpdate()
                .skipLocked();
    }
}
