package dev.topiccache.sqlite;

import dev.topiccache.sql.internal.jdbc.Database.Intent;

/**
 * Gives a file's free pages back to the disk, in short steps. It begins once a quarter of the file is free, since a steady
 * load uses less than that again by itself.
 */
final class FreePages {
    private static final long KEPT = 256;
    private static final int PER_STEP = 512;

    private volatile boolean reclaiming;

    /** Takes one step, and returns whether another should follow. */
    boolean reclaim(SqliteDatabase database) {
        boolean wanted = database.read(session -> {
            SqliteSession reader = (SqliteSession) session;
            long free = Long.parseLong(reader.text("PRAGMA freelist_count"));
            return free > KEPT
                    && (reclaiming || free > Long.parseLong(reader.text("PRAGMA page_count")) / 4)
                    && reader.text("PRAGMA auto_vacuum").equals("2");
        });
        if (wanted) {
            database.write(Intent.MAINTAIN, session -> {
                ((SqliteSession) session).script("PRAGMA incremental_vacuum(" + PER_STEP + ")");
                return true;
            });
        } else if (reclaiming) {
            // The file shrinks only at a checkpoint.
            database.truncateLog();
        }
        reclaiming = wanted;
        return wanted;
    }
}
