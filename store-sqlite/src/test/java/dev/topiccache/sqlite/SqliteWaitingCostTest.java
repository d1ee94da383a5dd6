package dev.topiccache.sqlite;

import dev.topiccache.spi.MessageStore;
import dev.topiccache.testing.suite.Reachable;
import dev.topiccache.testing.suite.TestDatabase;
import dev.topiccache.testing.suite.WaitingCostSuite;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.io.TempDir;
import org.sqlite.ProgressHandler;

/** Counts the instructions that SQLite runs. Reading a row takes about ten. */
class SqliteWaitingCostTest extends WaitingCostSuite {
    @TempDir
    static Path folder;

    @Override
    protected TestDatabase newDatabase() {
        return StoreFile.in(folder);
    }

    @Override
    protected Cost measure(MessageStore store, Runnable work) throws SQLException {
        AtomicLong rows = new AtomicLong();
        for (Connection connection : Reachable.from(store, Connection.class)) {
            ProgressHandler.setHandler(connection, 10, new ProgressHandler() {
                @Override
                protected int progress() {
                    rows.incrementAndGet();
                    return 0;
                }
            });
        }
        work.run();
        return new Cost(0, rows.get());
    }
}
