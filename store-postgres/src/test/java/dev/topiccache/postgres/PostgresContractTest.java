package dev.topiccache.postgres;

import dev.topiccache.testkit.Storage;
import dev.topiccache.testkit.StoreContract;

class PostgresContractTest extends StoreContract {
    @Override
    protected Storage newStorage() {
        return new PostgresStorage();
    }

    @Override
    protected boolean requiresEveryRole() {
        return true;
    }
}
