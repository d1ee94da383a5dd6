package dev.topiccache.sqlite;

import dev.topiccache.sql.internal.jdbc.ResultRow;
import dev.topiccache.sql.internal.jdbc.Sql;
import java.sql.SQLException;
import java.util.List;
import java.util.concurrent.TimeUnit;

/**
 * Keeps one connection from planning with statistics of the store's tables. A host's {@code ANALYZE} or {@code PRAGMA
 * optimize} leaves some in a shared file, and those of a table that was small make SQLite scan it when it is large. No
 * hint rules that out, but without statistics SQLite takes every table to be large.
 *
 * <p>A connection reads statistics only along with the schema: when it is new, and when the schema's version has changed.
 * At those moments this deletes them and reads the schema again. Those of the host's own tables stay.
 */
final class SqliteStatistics {
    private static final long RETRY_NANOS = TimeUnit.SECONDS.toNanos(5);
    private static final Sql SCHEMA_VERSION = Sql.of("PRAGMA schema_version");
    private static final Sql TABLES =
            Sql.of("SELECT name FROM sqlite_schema WHERE name IN ('sqlite_stat1', 'sqlite_stat4')");
    private static final String OURS = " WHERE tbl GLOB 'topiccache_*'";

    private final SqliteSession session;
    private long cleanVersion = Long.MIN_VALUE;
    private long retryAt = System.nanoTime();

    SqliteStatistics(SqliteSession session) {
        this.session = session;
    }

    /** Readies a connection that has just taken the write lock. */
    void dropForWrite() throws SQLException {
        if (!isClean()) {
            List<String> tables = tables();
            for (String table : tables) {
                session.script("DELETE FROM " + table + OURS);
            }
            markClean(tables);
        }
    }

    /** Readies a read-only connection, outside any transaction. It writes only if there are statistics to delete. */
    void dropForRead() throws SQLException {
        if (isClean() || System.nanoTime() - retryAt < 0 || markCleanIfNoneStored()) {
            return;
        }
        session.script("PRAGMA query_only = OFF");
        try {
            session.script("BEGIN IMMEDIATE");
            dropForWrite();
            session.script("COMMIT");
        } catch (SQLException e) {
            // The file is locked or the disk is full. A read that may be slow is better than none.
            retryAt = System.nanoTime() + RETRY_NANOS;
        } finally {
            endTransaction();
            session.script("PRAGMA query_only = ON");
        }
    }

    private boolean markCleanIfNoneStored() throws SQLException {
        session.script("BEGIN");
        try {
            List<String> tables = tables();
            for (String table : tables) {
                if (!session.text("SELECT count(*) FROM " + table + OURS).equals("0")) {
                    return false;
                }
            }
            markClean(tables);
            return true;
        } finally {
            endTransaction();
        }
    }

    private boolean isClean() throws SQLException {
        return session.call(SCHEMA_VERSION).number() == cleanVersion;
    }

    private List<String> tables() throws SQLException {
        return session.call(TABLES).list(ResultRow::onlyText);
    }

    /** Runs in a transaction that sees no statistics of ours, so that none can arrive before the schema is read. */
    private void markClean(List<String> tables) throws SQLException {
        if (!tables.isEmpty()) {
            session.script("PRAGMA writable_schema = RESET; SELECT 1 FROM sqlite_schema LIMIT 1");
        }
        cleanVersion = session.call(SCHEMA_VERSION).number();
    }

    private void endTransaction() {
        try {
            session.script("ROLLBACK");
        } catch (SQLException e) {
            // None is open: it has committed, or an error has rolled it back.
        }
    }
}
