package dev.topiccache.sqlite;

import dev.topiccache.memory.MemoryStore;
import dev.topiccache.spi.MessageStore;
import dev.topiccache.testing.suite.OutboxAckSuite;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Clock;

/** It is in this module for the same reason as {@link MemoryOutboxTest}. */
class MemoryOutboxAckTest extends OutboxAckSuite.BesideOtherWriters {
    private final MemoryStore store = MemoryStore.builder().clock(clock).open();

    @Override
    protected MessageStore open(Clock storeClock) {
        return store.connect();
    }

    @Override
    protected OutboxAckSuite elsewhere() {
        return new MemoryOutboxAckTest();
    }

    @Override
    protected Connection connect() throws SQLException {
        return store.dataSource().getConnection();
    }
}
