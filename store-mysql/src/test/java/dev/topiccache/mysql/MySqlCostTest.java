package dev.topiccache.mysql;

import dev.topiccache.testing.suite.CostSuite;
import dev.topiccache.testing.suite.TestDatabase;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Tag;

@Tag("slow")
class MySqlCostTest extends CostSuite {
    private final SlowLog log = new SlowLog();
    private long rowsRead;

    @AfterAll
    void stopServer() {
        log.close();
    }

    @Override
    protected TestDatabase newDatabase() {
        return log.newDatabase();
    }

    /** A row counts as a page. The server's own count of pages includes its work in the background. */
    @Override
    protected long pagesRead(TestDatabase database) {
        rowsRead += log.take().stream().mapToLong(SlowLog.Entry::rowsRead).sum();
        return rowsRead;
    }
}
