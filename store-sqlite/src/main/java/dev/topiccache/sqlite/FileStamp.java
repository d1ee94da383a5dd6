package dev.topiccache.sqlite;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.FileTime;
import java.time.Clock;
import org.jspecify.annotations.Nullable;

/**
 * What the file system says of a database and its write-ahead log, without either being opened. A commit changes it, a
 * little before it can be read. Reading does not: an empty log, which any reader makes, counts as none.
 */
record FileStamp(@Nullable Object key, long size, FileTime modified, long logSize, long logModifiedMillis) {
    /** Longer than the coarsest file times, and than a commit usually takes from its last write to being visible. */
    private static final long SETTLING_MILLIS = 3000;

    static FileStamp of(Path file) throws IOException {
        // The log comes first, as its pages move into the database. The older API needs no exception if it is missing.
        File log = new File(file + "-wal");
        long logSize = log.length();
        long logModified = logSize == 0 ? 0 : log.lastModified();
        BasicFileAttributes database = Files.readAttributes(file, BasicFileAttributes.class, LinkOption.NOFOLLOW_LINKS);
        if (!database.isRegularFile()) {
            throw new IOException("it is not a regular file");
        }
        return new FileStamp(database.fileKey(), database.size(), database.lastModifiedTime(), logSize, logModified);
    }

    /** Tells whether a commit may be under way that will not change the stamp again. */
    boolean hasLog() {
        return logSize > 0;
    }

    /** Tells whether the last write is so old that it can be read, and that the next one will get another time. */
    boolean hasSettled(Clock clock) {
        long now = clock.millis();
        return Math.abs(now - modified.toMillis()) > SETTLING_MILLIS
                && Math.abs(now - logModifiedMillis) > SETTLING_MILLIS;
    }
}
