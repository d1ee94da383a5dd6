package dev.topiccache.mysql;

import dev.topiccache.spi.MessageStore;
import dev.topiccache.testing.Sql;
import dev.topiccache.testing.TestMySql;
import dev.topiccache.testing.suite.MigrationFiles;
import dev.topiccache.testing.suite.TestDatabase;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Clock;
import java.util.ArrayList;
import java.util.List;

/** A database that holds a store, or is about to. */
public final class MySqlTestDatabase implements TestDatabase {
    /** A query for how far the tally is from the number of waiting rows. */
    static final String TALLY_ERROR =
            "SELECT (SELECT coalesce(sum(waiting), 0) FROM topiccache_tally) - (SELECT count(*) FROM topiccache_waiting)";

    private final TestMySql database;

    public MySqlTestDatabase(String address) {
        database = TestMySql.at(address);
    }

    static MySqlTestDatabase createIn(TestMySql server) {
        return new MySqlTestDatabase(server.newDatabase().url());
    }

    static MySqlTestDatabase create() {
        return createIn(TestMySql.shared());
    }

    /** The statements of the jar's migration files, cut where the command-line client would cut them. */
    static List<String> migrationStatements() {
        List<String> statements = new ArrayList<>();
        for (String file : MigrationFiles.of(MySqlStore.class, "mysql")) {
            String delimiter = ";";
            StringBuilder statement = new StringBuilder();
            for (String line : file.lines().toList()) {
                if (line.startsWith("DELIMITER ")) {
                    delimiter = line.substring("DELIMITER ".length());
                } else if (line.endsWith(delimiter) && !line.strip().startsWith("--")) {
                    statements.add(statement + line.substring(0, line.length() - delimiter.length()));
                    statement.setLength(0);
                } else {
                    statement.append(line).append('\n');
                }
            }
        }
        return statements;
    }

    TestMySql database() {
        return database;
    }

    MySqlStore.Builder builder() {
        return MySqlStore.builder(address());
    }

    @Override
    public String address() {
        return database.url();
    }

    @Override
    public MessageStore open() {
        return builder().open();
    }

    @Override
    public MessageStore open(Clock clock) {
        return builder().clock(clock).open();
    }

    @Override
    public MessageStore openValidateOnly() {
        return builder().validateOnly().open();
    }

    @Override
    public Sql sql() {
        return database.sql();
    }

    @Override
    public void migrateByHand() {
        run(migrationStatements());
    }

    /** Runs the statements on one connection. */
    void run(List<String> statements) {
        try (Connection connection = sql().connect()) {
            for (String statement : statements) {
                Sql.execute(connection, statement);
            }
        } catch (SQLException e) {
            throw new IllegalStateException(e);
        }
    }

    @Override
    public List<String> tables() {
        return sql().rows("SHOW TABLES").stream().sorted().toList();
    }

    @Override
    public List<String> structure() {
        return List.of("""
                SELECT table_name, engine, row_format FROM information_schema.tables WHERE table_schema = database()
                """, """
                SELECT table_name, ordinal_position, column_name, column_type, is_nullable, column_default,
                       collation_name, extra, generation_expression
                FROM information_schema.columns WHERE table_schema = database()
                """, """
                SELECT table_name, index_name, non_unique, seq_in_index, column_name
                FROM information_schema.statistics WHERE table_schema = database()
                """, """
                SELECT routine_name, security_type, sql_mode, routine_definition
                FROM information_schema.routines WHERE routine_schema = database()
                """).stream()
                .flatMap(query -> sql().rows(query).stream())
                // Some tools send a procedure's comments along, and others do not.
                .map(line -> line.replaceAll("(?m)^ *-- .*", "").replaceAll("\\s+", " "))
                .sorted()
                .toList();
    }

    /** The server reports the sizes that it saw when it last analyzed the tables. */
    @Override
    public long bytesOnDisk() {
        catchUpOnHousekeeping();
        return sql().number("SELECT sum(data_length + index_length) FROM information_schema.tables"
                + " WHERE table_schema = database()");
    }

    @Override
    public long bytesInWal() {
        return 0;
    }

    @Override
    public void catchUpOnHousekeeping() {
        sql().execute("ANALYZE TABLE " + String.join(", ", tables()));
    }
}
