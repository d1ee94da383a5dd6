package dev.topiccache.mysql;

import dev.topiccache.spi.MessageStore;
import dev.topiccache.testing.suite.StatisticsSuite;
import dev.topiccache.testing.suite.SweepCostSuite;
import dev.topiccache.testing.suite.TestDatabase;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.TestInstance;

@Tag("slow")
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class MySqlSweepCostTest extends SweepCostSuite {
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
    protected StatisticsSuite.Meter meter(MessageStore store) {
        return new StepMeter(log, store);
    }
}
