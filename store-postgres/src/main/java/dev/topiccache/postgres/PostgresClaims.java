package dev.topiccache.postgres;

import static dev.topiccache.sql.internal.jdbc.SqlBuilder.ZERO;
import static dev.topiccache.sql.internal.jdbc.SqlBuilder.unindexed;

import dev.topiccache.sql.internal.jdbc.Database;
import dev.topiccache.sql.internal.jdbc.SqlBuilder;
import dev.topiccache.sql.internal.waiting.SqlClaims;
import dev.topiccache.sql.internal.waiting.SqlWaiting;
import dev.topiccache.sql.internal.waiting.WaitingColumns;
import java.util.List;
import org.jooq.Field;
import org.jooq.Select;
import org.jooq.impl.DSL;

/** Passes over the rows that another node is claiming, and so never waits for one. */
final class PostgresClaims extends SqlClaims {
    PostgresClaims(Database database, SqlWaiting waiting) {
        super(database, waiting, PostgresClaims::firstUnlocked);
    }

    private static Select<?> firstUnlocked(WaitingColumns w, List<Field<?>> columns) {
        return DSL.select(columns)
                .from(w.table)
                .where(w.claimable(), unindexed(w.unsettled).eq(ZERO))
                .orderBy(w.availableAt, w.indexedPosition)
                .limit(SqlBuilder.LIMIT)
                .forUpdate()
                .skipLocked();
    }
}
