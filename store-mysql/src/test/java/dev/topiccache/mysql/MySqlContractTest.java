package dev.topiccache.mysql;

import dev.topiccache.testkit.Storage;
import dev.topiccache.testkit.StoreContract;

class MySqlContractTest extends StoreContract {
    @Override
    protected Storage newStorage() {
        return new MySqlStorage();
    }

    @Override
    protected boolean requiresEveryRole() {
        return true;
    }
}
