package dev.topiccache.sqlite;

import dev.topiccache.spi.ClaimStrategy;
import dev.topiccache.spi.WaitingTable;
import dev.topiccache.sql.internal.jdbc.Database;
import dev.topiccache.sql.internal.jdbc.Sql;
import dev.topiccache.sql.internal.waiting.SqlWaiting;
import dev.topiccache.sql.internal.waiting.WaitingResults;
import java.util.List;

/** Claims in an immediate transaction, which no other process can overlap. */
final class SqliteClaims implements ClaimStrategy {
    private static final Sql CLAIM = Sql.of("""
            UPDATE topiccache_waiting
            SET state = 1, attempts = attempts + 1, claim = @claim, available_at = @now + @lease
            WHERE position IN (
                SELECT position FROM (
                    SELECT position, sum(bytes) OVER (ORDER BY available_at, position) - bytes AS bytes_before FROM (
                        SELECT position, available_at, length(payload) + coalesce(length(headers), 0) AS bytes
                        FROM topiccache_waiting
                        WHERE dispatch = 1 AND available_at <= @now AND unsettled = 0
                        ORDER BY available_at, position LIMIT @limit))
                WHERE bytes_before < @bytes)
            RETURNING\s""" + WaitingResults.COLUMNS, "claim", "limit", "bytes", "lease");

    private final Database database;
    private final SqlWaiting waiting;

    SqliteClaims(Database database, SqlWaiting waiting) {
        this.database = database;
        this.waiting = waiting;
    }

    @Override
    public List<WaitingTable.Row> claim(long claim, int maxRows, long lease) {
        return claim(claim, maxRows, Long.MAX_VALUE, lease);
    }

    @Override
    public List<WaitingTable.Row> claim(long claim, int maxRows, long maxBytes, long lease) {
        List<WaitingTable.Row> rows = database.write(
                Database.Intent.WRITE,
                session -> session.list(CLAIM, WaitingResults::read, claim, maxRows, maxBytes, lease));
        return rows.stream().sorted(WaitingResults.DUE_ORDER).toList();
    }

    @Override
    public void release(long position, long claim, long delay, String error) {
        waiting.release(position, claim, delay, error);
    }
}
