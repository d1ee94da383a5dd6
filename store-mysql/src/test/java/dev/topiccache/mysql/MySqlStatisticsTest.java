package dev.topiccache.mysql;

import dev.topiccache.spi.MessageStore;
import dev.topiccache.testing.suite.SampleRows;
import dev.topiccache.testing.suite.StatisticsSuite;
import dev.topiccache.testing.suite.TestDatabase;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Tag;

@Tag("slow")
class MySqlStatisticsTest extends StatisticsSuite {
    private final SlowLog log = new SlowLog();

    @AfterAll
    void stopServer() {
        log.close();
    }

    @Override
    protected TestDatabase newDatabase() {
        return log.newDatabase();
    }

    @Override
    protected Meter meter(TestDatabase database, MessageStore store) {
        return new StepMeter(log, store);
    }

    @Override
    protected void analyze(TestDatabase database) {
        database.sql().execute("ANALYZE TABLE " + String.join(", ", database.tables()));
    }

    /** The log shows only the outermost call, so these are the procedures that no other one calls. */
    @Override
    protected List<String> storedStatements(TestDatabase database) {
        return database.sql().rows("""
                SELECT r.routine_name FROM information_schema.routines r
                WHERE r.routine_schema = database() AND NOT EXISTS (
                    SELECT 1 FROM information_schema.routines caller WHERE caller.routine_schema = database()
                    AND instr(caller.routine_definition, concat('CALL ', r.routine_name, '(')) > 0)""");
    }

    @Override
    protected boolean isNeverNeeded(String statement) {
        return false;
    }

    @Override
    protected void empty(TestDatabase database, SampleRows rows) {
        rows.delete();
    }
}
