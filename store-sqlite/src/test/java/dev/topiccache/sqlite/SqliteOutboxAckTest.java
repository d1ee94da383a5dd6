package dev.topiccache.sqlite;

import dev.topiccache.spi.MessageStore;
import dev.topiccache.testing.suite.OutboxAckSuite;
import dev.topiccache.testing.suite.TestDatabase;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Clock;
import org.junit.jupiter.api.io.TempDir;

class SqliteOutboxAckTest extends OutboxAckSuite {
    @TempDir
    static Path folder;

    private final TestDatabase database = StoreFile.in(folder);

    @Override
    protected MessageStore open(Clock storeClock) {
        return database.open(storeClock);
    }

    @Override
    protected OutboxAckSuite elsewhere() {
        return new SqliteOutboxAckTest();
    }

    @Override
    protected Connection connect() throws SQLException {
        return database.sql().connect();
    }
}
