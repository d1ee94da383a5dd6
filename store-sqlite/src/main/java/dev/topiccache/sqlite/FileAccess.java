package dev.topiccache.sqlite;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Objects;
import org.sqlite.SQLiteOpenMode;

/**
 * How a store's connections open its file. A reader of a file in WAL mode needs the log and its index, and creates them if
 * they are missing. One that may not write the file would leave them behind as its own, and so lock the file's owner out.
 */
enum FileAccess {
    /** The store writes. */
    WRITE(SQLiteOpenMode.READWRITE, ""),
    /** It only reads, but may write the file, so SQLite removes the log when the last connection closes. */
    READ_WRITABLE(SQLiteOpenMode.READWRITE, ""),
    /** It may not write the file, and shares the log of a process that does. */
    READ_BESIDE_WRITER(SQLiteOpenMode.READONLY, ""),
    /** It may not write the file, which nobody has open. It reads with no log and no locks. */
    READ_AT_REST(SQLiteOpenMode.READONLY, "?immutable=1");

    final int openMode;
    final String uriOptions;

    FileAccess(SQLiteOpenMode openMode, String uriOptions) {
        this.openMode = openMode.flag;
        this.uriOptions = uriOptions;
    }

    /** Chooses how to read a file that exists, by its absolute path without links. */
    static FileAccess toRead(Path file) {
        if (Files.isWritable(file) && Files.isWritable(Objects.requireNonNull(file.getParent()))) {
            return READ_WRITABLE;
        }
        return Files.exists(Path.of(file + "-wal")) ? READ_BESIDE_WRITER : READ_AT_REST;
    }
}
