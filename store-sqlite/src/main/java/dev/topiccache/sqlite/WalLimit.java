package dev.topiccache.sqlite;

import java.io.File;
import java.sql.SQLException;

/**
 * Keeps the write-ahead log short. SQLite's own checkpoints wait for nobody, so while reads overlap it never finds the
 * moment to start the log over. Used only by whoever holds the writing connection.
 */
final class WalLimit {
    /** The size that the log is cut back to when it starts over. */
    static final long BYTES = 16 << 20;

    private final SqliteSession writer;
    private String walPath = "";
    private long nextTryAt = BYTES;

    WalLimit(SqliteSession writer) {
        this.writer = writer;
    }

    /** Waits briefly for the readers if the log has outgrown its limit. It never fails, as it follows a commit. */
    void enforce() {
        try {
            if (walPath.isEmpty()) {
                // SQLite's name for the file has symbolic links resolved.
                walPath = writer.text("SELECT file FROM pragma_database_list WHERE name = 'main'") + "-wal";
            }
            long size = new File(walPath).length();
            if (size <= BYTES) {
                nextTryAt = BYTES;
            } else if (size > nextTryAt) {
                // A host's long transaction cannot be waited out, and must not delay every commit.
                nextTryAt = size + size / 4;
                writer.checkpoint("RESTART");
            }
        } catch (SQLException | OutOfMemoryError e) {
            // A later commit tries again, and reports a disk that is full or failing by itself.
        }
    }
}
