package dev.topiccache.mysql;

import dev.topiccache.memory.MemoryStore;
import dev.topiccache.spi.MessageStore;
import dev.topiccache.testing.roles.RolesSuite;
import dev.topiccache.testkit.Storage;
import java.time.Clock;

class MySqlRolesTest extends RolesSuite {
    @Override
    protected Storage newStorage() {
        return new MySqlStorage();
    }

    @Override
    protected MessageStore newMemoryStore(Clock clock) {
        return MemoryStore.builder().clock(clock).open();
    }
}
