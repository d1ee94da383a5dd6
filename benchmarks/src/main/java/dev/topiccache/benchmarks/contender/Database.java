package dev.topiccache.benchmarks.contender;

import dev.topiccache.mysql.MySqlStore;
import dev.topiccache.postgres.PostgresStore;
import dev.topiccache.spi.MessageStore;
import dev.topiccache.sqlite.SqliteStore;
import dev.topiccache.testing.Sql;
import dev.topiccache.testing.TestMySql;
import dev.topiccache.testkit.Await;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;

/** The place of one log: an SQLite file, a PostgreSQL schema or a MySQL database. */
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

    /** A database on a MySQL or MariaDB server. */
    record MySql(TestMySql place) implements Database {
        // Upkeep changes a few pages at any time.
        private static final int FEW_PAGES = 100;

        @Override
        public Store store() {
            return Store.MYSQL;
        }

        @Override
        public MessageStore open() {
            return MySqlStore.open(place.url());
        }

        @Override
        public String url() {
            return place.with("useServerPrepStmts=true&useLocalSessionState=true")
                    .url();
        }

        Sql sql() {
            return place.sql();
        }

        /** InnoDB has no such command, so for a while it is allowed no changed pages. */
        @Override
        public void checkpoint() {
            sql().execute(
                            "SET GLOBAL innodb_max_dirty_pages_pct_lwm = 0.001, GLOBAL innodb_max_dirty_pages_pct = 0.001");
            Await.until("InnoDB to write its pages", Duration.ofMinutes(2), () -> changedPages() < FEW_PAGES);
            sql().execute(
                            "SET GLOBAL innodb_max_dirty_pages_pct = DEFAULT, GLOBAL innodb_max_dirty_pages_pct_lwm = DEFAULT");
        }

        private long changedPages() {
            String row = sql().text("SHOW GLOBAL STATUS LIKE 'Innodb_buffer_pool_pages_dirty'");
            return Long.parseLong(row.substring(row.indexOf('|') + 1));
        }

        @Override
        public void delete() {
            sql().execute("DROP DATABASE " + place.database());
        }
    }
}
