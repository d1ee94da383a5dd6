package dev.topiccache.mysql;

import dev.topiccache.spi.MessageStore;
import dev.topiccache.testing.suite.PatternCostSuite;
import dev.topiccache.testing.suite.TestDatabase;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.TestInstance;

@Tag("slow")
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class MySqlPatternCostTest extends PatternCostSuite {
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
    protected Cost measure(MessageStore store, Runnable work) {
        List<SlowLog.Entry> entries = log.during(work);
        return new Cost(
                entries.size(),
                entries.stream().mapToLong(SlowLog.Entry::rowsSent).sum(),
                entries.stream().mapToLong(SlowLog.Entry::rowsRead).sum());
    }
}
