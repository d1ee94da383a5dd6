package dev.topiccache.sqlite;

import dev.topiccache.testkit.Storage;
import dev.topiccache.testkit.StoreModel;

class SqliteModelTest extends StoreModel {
    @Override
    protected Storage newStorage() {
        return new SqliteStorage();
    }

    @Override
    protected boolean requiresEveryRole() {
        return true;
    }
}
