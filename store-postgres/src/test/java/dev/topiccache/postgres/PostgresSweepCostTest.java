package dev.topiccache.postgres;

import dev.topiccache.spi.MessageStore;
import dev.topiccache.testing.PostgresCluster;
import dev.topiccache.testing.suite.StatisticsSuite;
import dev.topiccache.testing.suite.SweepCostSuite;
import dev.topiccache.testing.suite.TestDatabase;
import java.sql.SQLException;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.TestInstance;

@Tag("slow")
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class PostgresSweepCostTest extends SweepCostSuite {
    private final PostgresCluster server =
            PostgresCluster.create(String.join("\n", PlanLog.SETTINGS), "autovacuum = off", "fsync = off");

    @AfterAll
    void stopServer() {
        server.close();
    }

    @Override
    protected TestDatabase newDatabase() {
        return PostgresSchema.createIn(server.database());
    }

    @Override
    protected StatisticsSuite.Meter meter(MessageStore store) throws SQLException {
        return new PlanLog(server);
    }
}
