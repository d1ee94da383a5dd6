package dev.topiccache.sqlite;

import dev.topiccache.spi.MessageStore;
import dev.topiccache.testing.suite.Reachable;
import dev.topiccache.testing.suite.SampleRows;
import dev.topiccache.testing.suite.StatisticsSuite;
import dev.topiccache.testing.suite.TestDatabase;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.sqlite.ProgressHandler;

@Tag("slow")
class SqliteStatisticsTest extends StatisticsSuite {
    @TempDir
    static Path folder;

    @Override
    protected TestDatabase newDatabase() {
        return StoreFile.in(folder);
    }

    @Override
    protected Meter meter(TestDatabase database, MessageStore store) throws SQLException {
        return new Instructions(store);
    }

    @Override
    protected List<String> storedStatements(TestDatabase database) {
        return database.sql()
                .rows("SELECT sql FROM sqlite_schema WHERE type IN ('trigger', 'view')"
                        + " AND sql NOT LIKE '%UPDATE topiccache_tally%WHERE one = 1;%'");
    }

    /**
     * A row is taken back, and an acknowledgement noted, only on a host's connection, which is not metered. A host that
     * cancels has the file's write lock, so it never needs the query that locks nothing.
     */
    @Override
    protected boolean isNeverNeeded(String statement) {
        return statement.startsWith("select max((topiccache_waiting.position")
                || statement.equals("delete from topiccache_waiting where topiccache_waiting.position = ?")
                || statement.startsWith("insert into topiccache_acks ")
                || (statement.contains("topiccache_waiting.unsettled")
                        && statement.endsWith("topiccache_waiting.schedule_key = ?)"));
    }

    @Override
    protected void empty(TestDatabase database, SampleRows rows) {
        rows.delete();
    }

    @Test
    void statisticsFromPragmaOptimize() throws SQLException {
        TestDatabase database = newStore();
        check(database, rows -> {
            rows.fillTiny();
            database.sql().execute("PRAGMA optimize = 0x10002");
            rows.delete();
        });
    }

    /** An open connection reads statistics when the schema changes. */
    @Test
    void statisticsThatArriveWhileTheStoreIsOpen() throws SQLException {
        TestDatabase database = newStore();
        analyze(database);
        try (MessageStore store = database.open()) {
            store.catalog().markTrimmed(0, store.settings().read().version());
            checkOpen(database, store, rows -> {
                rows.fillTiny();
                analyze(database);
                rows.delete();
                database.sql().execute("CREATE TABLE orders (id)", "DROP TABLE orders");
            });
        }
    }

    /** Counts the instructions that SQLite runs on a store's connections. Reading a row takes about ten. */
    static final class Instructions extends ProgressHandler implements Meter {
        private static final int PER_ROW = 10;

        private final MessageStore store;
        private final List<Reading> readings = new ArrayList<>();
        private String step = "";
        private long rows;

        /** One thread needs only the connection for reading that it has used already. */
        Instructions(MessageStore store) throws SQLException {
            this.store = store;
            store.catalog().markTrimmed(0, store.settings().read().version());
            for (Connection connection : Reachable.from(store, Connection.class)) {
                setHandler(connection, PER_ROW, this);
            }
        }

        @Override
        protected int progress() {
            rows++;
            return 0;
        }

        @Override
        public void begin(String next) {
            readings.add(new Reading(step, "", rows, ""));
            step = next;
            rows = 0;
        }

        @Override
        public List<Reading> finish() {
            begin("");
            return readings;
        }

        /** A session keeps each statement that it has run, by its text. */
        @Override
        public Set<String> statementsRun() {
            return Reachable.from(store, SqliteSession.class).stream()
                    .flatMap(session -> Reachable.from(session, Map.class).stream())
                    .<Object>flatMap(statements -> ((Map<?, ?>) statements).keySet().stream())
                    .map(Object::toString)
                    .collect(Collectors.toSet());
        }
    }
}
