package dev.topiccache.sqlite;

import dev.topiccache.spi.MessageStore;
import dev.topiccache.testing.suite.PatternCostSuite;
import dev.topiccache.testing.suite.Reachable;
import dev.topiccache.testing.suite.TestDatabase;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;
import org.sqlite.ProgressHandler;

/** SQLite counts its instructions, of which reading a row takes about ten. Its rows are sent nowhere. */
@Tag("slow")
class SqlitePatternCostTest extends PatternCostSuite {
    @TempDir
    static Path folder;

    @Override
    protected TestDatabase newDatabase() {
        return StoreFile.in(folder);
    }

    @Override
    protected Cost measure(MessageStore store, Runnable work) {
        AtomicLong rows = new AtomicLong();
        ProgressHandler counter = new ProgressHandler() {
            @Override
            protected int progress() {
                rows.incrementAndGet();
                return 0;
            }
        };
        try {
            for (Connection connection : Reachable.from(store, Connection.class)) {
                ProgressHandler.setHandler(connection, 10, counter);
            }
        } catch (SQLException e) {
            throw new IllegalStateException(e);
        }
        work.run();
        return new Cost(0, 0, rows.get());
    }
}
