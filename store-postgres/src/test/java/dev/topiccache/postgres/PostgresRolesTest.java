package dev.topiccache.postgres;

import dev.topiccache.memory.MemoryStore;
import dev.topiccache.spi.MessageStore;
import dev.topiccache.testing.roles.RolesSuite;
import dev.topiccache.testkit.Storage;
import java.time.Clock;

class PostgresRolesTest extends RolesSuite {
    @Override
    protected Storage newStorage() {
        return new PostgresStorage();
    }

    @Override
    protected MessageStore newMemoryStore(Clock clock) {
        return MemoryStore.builder().clock(clock).open();
    }
}
