package dev.topiccache.sqlite;

import dev.topiccache.spi.MessageStore;
import dev.topiccache.testing.suite.StatisticsSuite;
import dev.topiccache.testing.suite.SweepCostSuite;
import dev.topiccache.testing.suite.TestDatabase;
import java.nio.file.Path;
import java.sql.SQLException;
import org.junit.jupiter.api.io.TempDir;

class SqliteSweepCostTest extends SweepCostSuite {
    @TempDir
    static Path folder;

    @Override
    protected TestDatabase newDatabase() {
        return StoreFile.in(folder);
    }

    @Override
    protected StatisticsSuite.Meter meter(MessageStore store) throws SQLException {
        return new SqliteStatisticsTest.Instructions(store);
    }
}
