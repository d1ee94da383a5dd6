package dev.topiccache.postgres;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.topiccache.testing.suite.MigrationFiles;
import dev.topiccache.testkit.Await;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** A store of format 1 is migrated while a host's transaction, which has written to the outbox, is open. */
class BusyMigrationTest {
    private static final List<String> SCRIPTS = MigrationFiles.of(PostgresStore.class, "postgres");
    private static final String APPEND_OF_FORMAT_1 = """
        CALL topiccache_append('{id}', '{t}', '{0}', '{60000000}', '{9223372036854775807}', '{}', '{}', '{""}', '{}', '{}',
            '{}', '{}', current_schema(), 1, '', 'node:', NULL, 1, 0, 9223372036854775807, '', '', '', NULL, NULL)""";

    private final PostgresSchema schema = PostgresSchema.create();
    private Connection host;

    @BeforeEach
    void openHostTransaction() throws SQLException {
        schema.sql().execute(SCRIPTS.get(0));
        host = schema.sql().connect();
        host.setAutoCommit(false);
        inHost("LOCK TABLE topiccache_waiting IN ROW EXCLUSIVE MODE");
    }

    @AfterEach
    void closeHost() throws SQLException {
        host.close();
    }

    @Test
    void publishingGoesOnWhileTheMigrationWaits() throws SQLException {
        Future<?> migration = waitingMigration();

        assertThat(schema.sql().rows(APPEND_OF_FORMAT_1)).hasSize(1);

        assertThat(migration).isNotDone();
        host.commit();
        Await.result(migration);
        assertThat(format()).isEqualTo(SCRIPTS.size());
    }

    @Test
    void aTransactionThatGoesOnToAnotherTableIsInNoDeadlock() throws SQLException {
        Future<?> migration = waitingMigration();

        inHost("SELECT count(*) FROM topiccache_messages");
        host.commit();

        Await.result(migration);
        assertThat(format()).isEqualTo(SCRIPTS.size());
    }

    @Test
    void theMigrationGivesUpAfterItsLockTimeoutAndSaysWhy() {
        assertThatThrownBy(() -> schema.sql().execute("SET lock_timeout = '200ms'", SCRIPTS.get(1)))
                .hasStackTraceContaining("open transactions");

        assertThat(format()).isEqualTo(1);
    }

    private Future<?> waitingMigration() {
        Future<?> migration = CompletableFuture.runAsync(() -> schema.open().close(), task -> new Thread(task).start());
        String waits = "SELECT count(*) FROM pg_locks WHERE NOT granted AND relation = 'topiccache_waiting'::regclass";
        Await.equal(1L, () -> schema.sql().number(waits));
        return migration;
    }

    private long format() {
        return schema.sql().number("SELECT max(version) FROM topiccache_format");
    }

    private void inHost(String sql) throws SQLException {
        try (Statement statement = host.createStatement()) {
            statement.execute(sql);
        }
    }
}
