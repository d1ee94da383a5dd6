package dev.topiccache.sqlite;

import dev.topiccache.spi.MessageStore;
import dev.topiccache.testing.suite.OutboxCancelSuite;
import dev.topiccache.testing.suite.TestDatabase;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Clock;
import org.junit.jupiter.api.io.TempDir;

class SqliteOutboxCancelTest extends OutboxCancelSuite {
    @TempDir
    static Path folder;

    private final TestDatabase database = StoreFile.in(folder);

    @Override
    protected MessageStore open(Clock storeClock) {
        return database.open(storeClock);
    }

    @Override
    protected Connection connect() throws SQLException {
        return database.sql().connect();
    }
}
