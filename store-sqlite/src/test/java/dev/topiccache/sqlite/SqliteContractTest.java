package dev.topiccache.sqlite;

import dev.topiccache.testkit.Storage;
import dev.topiccache.testkit.StoreContract;

class SqliteContractTest extends StoreContract {
    @Override
    protected Storage newStorage() {
        return new SqliteStorage();
    }

    @Override
    protected boolean requiresEveryRole() {
        return true;
    }
}
