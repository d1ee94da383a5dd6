package dev.topiccache.sqlite;

import dev.topiccache.spi.StoreException;
import java.nio.file.Path;
import java.sql.SQLException;
import org.sqlite.SQLiteErrorCode;

/** Tells what SQLite's result codes mean for a step. Its messages hold no bound values. */
final class SqliteErrors {
    private SqliteErrors() {}

    static boolean is(SQLException error, SQLiteErrorCode primary) {
        return (error.getErrorCode() & 0xFF) == primary.code;
    }

    /**
     * Translates a failure.
     *
     * @param committing whether it came from COMMIT
     */
    static StoreException translate(SQLException error, Path file, boolean committing) {
        StoreException.Kind kind = StoreException.Kind.PERMANENT;
        String cause = String.valueOf(error.getMessage());
        if (is(error, SQLiteErrorCode.SQLITE_BUSY) || is(error, SQLiteErrorCode.SQLITE_LOCKED)) {
            kind = StoreException.Kind.TRANSIENT;
            cause = "another connection holds its write lock";
        } else if (is(error, SQLiteErrorCode.SQLITE_FULL)) {
            // The commit's last frame was not written, so nothing of it counts.
            kind = StoreException.Kind.TRANSIENT;
            cause = "the disk is full";
        } else if (is(error, SQLiteErrorCode.SQLITE_INTERRUPT)) {
            kind = committing ? StoreException.Kind.IN_DOUBT : StoreException.Kind.TRANSIENT;
            cause = "a statement took too long, and was stopped";
        } else if (is(error, SQLiteErrorCode.SQLITE_IOERR)
                || is(error, SQLiteErrorCode.SQLITE_NOMEM)
                || isHeapFull(error)
                || is(error, SQLiteErrorCode.SQLITE_PROTOCOL)) {
            kind = committing ? StoreException.Kind.IN_DOUBT : StoreException.Kind.TRANSIENT;
        } else if (is(error, SQLiteErrorCode.SQLITE_CONSTRAINT) || is(error, SQLiteErrorCode.SQLITE_TOOBIG)) {
            kind = StoreException.Kind.REFUSED;
        } else if (is(error, SQLiteErrorCode.SQLITE_NOTADB)) {
            cause = "it is not an SQLite database";
        } else if (is(error, SQLiteErrorCode.SQLITE_READONLY)) {
            cause = "it or its folder is read-only";
        } else if (is(error, SQLiteErrorCode.SQLITE_CANTOPEN)) {
            cause = "it cannot be opened or created; its folder may be missing or read-only";
        }
        return new StoreException(kind, "SQLite file " + file + ": " + cause, error);
    }

    /** The driver's native code gives no code when it cannot allocate a Java array. */
    private static boolean isHeapFull(SQLException error) {
        return error.getErrorCode() == 0 && "Out of memory".equals(error.getMessage());
    }

    static StoreException refused(Path file, String cause) {
        return new StoreException(StoreException.Kind.PERMANENT, "SQLite file " + file + ": " + cause, null);
    }
}
