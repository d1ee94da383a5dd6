package dev.topiccache.mysql;

import static org.assertj.core.api.Assertions.assertThat;

import dev.topiccache.spi.MessageStore;
import dev.topiccache.testing.Sql;
import dev.topiccache.testing.TestMySql;
import dev.topiccache.testkit.Storage;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Clock;
import java.util.List;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;

/** A database on the shared server. Creating tables is slow there, so a later test gets them again, emptied. */
public final class MySqlStorage implements Storage {
    private static final Queue<TestMySql> EMPTIED = new ConcurrentLinkedQueue<>();

    private final TestMySql database = Objects.requireNonNullElseGet(EMPTIED.poll(), TestMySql.shared()::newDatabase);

    @Override
    public MessageStore open(Clock clock) {
        return MySqlStore.builder(database.url()).clock(clock).open();
    }

    @Override
    public void close() {
        try (Connection connection = database.sql().connect()) {
            String others =
                    "SELECT id FROM information_schema.processlist WHERE db = database() AND id <> connection_id()";
            // An aborted statement may still be running.
            if (Sql.rows(connection, others + " AND command <> 'Sleep'").isEmpty()) {
                List<String> tables = Sql.rows(connection, "SHOW TABLES");
                if (tables.contains("topiccache_tally")) {
                    assertThat(Sql.rows(connection, MySqlTestDatabase.TALLY_ERROR))
                            .as(
                                    "the tally's error, as MySqlSession must know each statement that adds or deletes a waiting row")
                            .containsExactly("0");
                }
                for (String table : tables) {
                    boolean counts = table.equals("topiccache_waiting") || table.equals("topiccache_letters");
                    Sql.execute(connection, (counts ? "TRUNCATE " : "DELETE FROM ") + table);
                }
                EMPTIED.add(database);
            }
        } catch (SQLException e) {
            throw new IllegalStateException(e);
        }
    }
}
