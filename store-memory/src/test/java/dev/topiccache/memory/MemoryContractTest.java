package dev.topiccache.memory;

import dev.topiccache.testkit.Storage;
import dev.topiccache.testkit.StoreContract;

class MemoryContractTest extends StoreContract {
    @Override
    protected Storage newStorage() {
        return new MemoryStorage();
    }

    @Override
    protected boolean requiresEveryRole() {
        return true;
    }
}
