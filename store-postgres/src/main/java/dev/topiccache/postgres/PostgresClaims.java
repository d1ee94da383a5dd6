package dev.topiccache.postgres;

import dev.topiccache.spi.ClaimStrategy;
import dev.topiccache.spi.WaitingTable;
import dev.topiccache.sql.internal.jdbc.Database;
import dev.topiccache.sql.internal.jdbc.Sql;
import dev.topiccache.sql.internal.waiting.SqlWaiting;
import dev.topiccache.sql.internal.waiting.WaitingResults;
import java.util.List;

/** Claims with one statement. It passes over the rows that another node is claiming, and so never waits for one. */
final class PostgresClaims implements ClaimStrategy {
    private static final String CLAIM = """
            UPDATE %1$s
            SET state = 1, attempts = attempts + 1, claim = @claim, available_at = %2$s + @lease
            WHERE position = ANY (ARRAY(
                SELECT position FROM (
                    SELECT position, sum(bytes) OVER (ORDER BY available_at, position) - bytes AS bytes_before FROM (
                        SELECT position, available_at, octet_length(payload) + coalesce(octet_length(headers), 0) AS bytes
                        FROM %1$s
                        WHERE dispatch = 1 AND available_at <= %2$s AND unsettled + 0 = 0
                        ORDER BY available_at, position + 0 LIMIT @limit
                        FOR UPDATE SKIP LOCKED) due) sized
                WHERE bytes_before < @bytes))
            RETURNING %3$s""";

    private final PostgresDatabase database;
    private final SqlWaiting waiting;
    private final Sql claimRows;

    PostgresClaims(PostgresDatabase database, SqlWaiting waiting) {
        StoreSchema schema = database.schema();
        this.database = database;
        this.waiting = waiting;
        this.claimRows = Sql.of(
                CLAIM.formatted(schema.qualified("waiting"), database.dialect().now(), WaitingResults.COLUMNS),
                "claim",
                "limit",
                "bytes",
                "lease");
    }

    @Override
    public List<WaitingTable.Row> claim(long claim, int maxRows, long lease) {
        return claim(claim, maxRows, Long.MAX_VALUE, lease);
    }

    @Override
    public List<WaitingTable.Row> claim(long claim, int maxRows, long maxBytes, long lease) {
        List<WaitingTable.Row> rows = database.write(
                Database.Intent.WRITE,
                session -> session.list(claimRows, WaitingResults::read, claim, maxRows, maxBytes, lease));
        return rows.stream().sorted(WaitingResults.DUE_ORDER).toList();
    }

    @Override
    public void release(long position, long claim, long delay, String error) {
        waiting.release(position, claim, delay, error);
    }
}
