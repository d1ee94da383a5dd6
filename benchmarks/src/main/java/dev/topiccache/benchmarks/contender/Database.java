package dev.topiccache.benchmarks.contender;

import dev.topiccache.postgres.PostgresStore;
import dev.topiccache.spi.MessageStore;
import dev.topiccache.sqlite.SqliteStore;
import dev.topiccache.testing.Sql;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;

/** The place of one log: an SQLite file or a PostgreSQL schema. */
interface Database {
    Store store();

    MessageStore open();

    /** For plain connections, which commit as durably as the store does. */
    String url();

    default Connection connect() throws SQLException {
        return Sql.on(url()).connect();
    }

    /** Writes out what the database has put off. */
    void checkpoint();

    void delete() throws IOException;

    /** An SQLite file. */
    record File(Path path) implements Database {
        @Override
        public Store store() {
            return Store.SQLITE;
        }

        @Override
        public MessageStore open() {
            return SqliteStore.open(path);
        }

        @Override
        public String url() {
            return "jdbc:sqlite:" + path.toUri()
                    + "?synchronous=FULL&fullfsync=ON&busy_timeout=30000&jdbc.get_generated_keys=false";
        }

        @Override
        public void checkpoint() {
            // SQLite checkpoints only as part of a commit.
        }

        @Override
        public void delete() throws IOException {
            Files.delete(path);
        }
    }

    /** A PostgreSQL schema. */
    record Schema(String serverUrl, String name) implements Database {
        @Override
        public Store store() {
            return Store.POSTGRES;
        }

        @Override
        public MessageStore open() {
            return PostgresStore.builder(serverUrl).schema(name).open();
        }

        @Override
        public String url() {
            return serverUrl + "&currentSchema=" + name;
        }

        Sql sql() {
            return Sql.on(url());
        }

        @Override
        public void checkpoint() {
            sql().execute("CHECKPOINT");
        }

        /** Does now what autovacuum would do at a time of its own choosing. */
        void vacuum() {
            for (String table : sql().rows("SELECT tablename FROM pg_tables WHERE schemaname = current_schema()")) {
                sql().execute("VACUUM (ANALYZE) " + table);
            }
        }

        @Override
        public void delete() {
            sql().execute("DROP SCHEMA " + name + " CASCADE");
        }
    }
}
