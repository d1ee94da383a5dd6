package dev.topiccache.examples;

import dev.topiccache.postgres.PostgresStore;
import dev.topiccache.spi.MessageStore;
import dev.topiccache.sqlite.SqliteStore;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import picocli.CommandLine.ITypeConverter;

/** Where a store lives, as given on the command line. Its {@code toString()} holds no credentials. */
sealed interface StoreLocation {
    String LABEL = "PATH|JDBC-URL";

    MessageStore open();

    /** Opens a store, but creates none. */
    MessageStore openExisting() throws IOException;

    /** Connects to the same database, as the host application does for its own tables. */
    Connection connect() throws SQLException;

    record Sqlite(Path file) implements StoreLocation {
        @Override
        public MessageStore open() {
            return SqliteStore.open(file);
        }

        @Override
        public MessageStore openExisting() throws IOException {
            if (!Files.exists(file)) {
                throw new IOException("there is no file " + file);
            }
            return SqliteStore.builder(file).validateOnly().open();
        }

        @Override
        public Connection connect() throws SQLException {
            // A transaction that reads before it takes the write lock fails if the store has written in between.
            return DriverManager.getConnection("jdbc:sqlite:" + file.toUri() + "?transaction_mode=IMMEDIATE");
        }

        @Override
        public String toString() {
            return "SQLite file " + file;
        }
    }

    record Postgres(String url) implements StoreLocation {
        @Override
        public MessageStore open() {
            return PostgresStore.open(url);
        }

        @Override
        public MessageStore openExisting() {
            return PostgresStore.builder(url).validateOnly().open();
        }

        @Override
        public Connection connect() throws SQLException {
            return DriverManager.getConnection(url);
        }

        @Override
        public String toString() {
            return "PostgreSQL";
        }
    }

    /** Reads the value of an option such as {@code --store}. */
    final class Converter implements ITypeConverter<StoreLocation> {
        @Override
        public StoreLocation convert(String text) {
            return StoreSyntax.parse(text);
        }
    }
}
