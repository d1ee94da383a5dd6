package dev.topiccache.postgres;

import dev.topiccache.spi.MessageStore;
import dev.topiccache.testing.PostgresCluster;
import dev.topiccache.testing.suite.SampleRows;
import dev.topiccache.testing.suite.StatisticsSuite;
import dev.topiccache.testing.suite.TestDatabase;
import java.sql.SQLException;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("slow")
class PostgresStatisticsTest extends StatisticsSuite {
    /** From a table's name to the end of its line, short of what belongs to the procedure's own language. */
    private static final Pattern USE_OF_TABLE =
            Pattern.compile("(?m)\\b(FROM|INTO|UPDATE|JOIN) topiccache_.*?(?=;| INTO | THEN$| LOOP$|$)");

    private final PostgresCluster server = PostgresCluster.create(
            String.join("\n", PlanLog.SETTINGS), "autovacuum = off", "fsync = off", "statement_timeout = 20s");

    @AfterAll
    void stopServer() {
        server.close();
    }

    /** A statement's first plan is kept, and not only its fifth. */
    @Override
    protected TestDatabase newDatabase() {
        return PostgresSchema.createIn(server.database()).with("prepareThreshold=1");
    }

    @Override
    protected Meter meter(TestDatabase database, MessageStore store) throws SQLException {
        return new PlanLog(server);
    }

    @Override
    protected List<String> storedStatements(TestDatabase database) {
        return database
                .sql()
                .rows("SELECT prosrc FROM pg_proc WHERE pronamespace = current_schema()::regnamespace")
                .stream()
                .flatMap(source -> USE_OF_TABLE.matcher(source).results())
                .map(MatchResult::group)
                .toList();
    }

    @Override
    protected boolean isNeverNeeded(String statement) {
        return false;
    }

    @Override
    protected void empty(TestDatabase database, SampleRows rows) {
        database.sql()
                .execute(
                        "TRUNCATE " + String.join(", ", rows.growingTables()),
                        "INSERT INTO topiccache_epochs (first_sequence, id) VALUES (0, -1)");
    }

    /** Pages without rows make the planner take a table to be empty, however many pages it gains. */
    @Test
    void statisticsOfLargeTablesThatWereEmptiedAndVacuumed() throws SQLException {
        TestDatabase database = newStore();
        check(database, rows -> {
            rows.fillLarge();
            analyze(database);
            rows.delete();
            database.sql().execute("VACUUM (TRUNCATE false) " + String.join(", ", database.tables()));
        });
    }
}
