package dev.topiccache.sqlite;

import dev.topiccache.memory.MemoryStore;
import dev.topiccache.spi.MessageStore;
import dev.topiccache.testing.roles.RolesSuite;
import dev.topiccache.testkit.Storage;
import java.time.Clock;

class SqliteRolesTest extends RolesSuite {
    @Override
    protected Storage newStorage() {
        return new SqliteStorage();
    }

    @Override
    protected MessageStore newMemoryStore(Clock clock) {
        return MemoryStore.builder().clock(clock).open();
    }
}
