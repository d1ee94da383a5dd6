package dev.topiccache.postgres;

import dev.topiccache.testkit.Storage;
import dev.topiccache.testkit.StoreModel;
import net.jqwik.api.Tag;

@Tag("slow")
class PostgresModelTest extends StoreModel {
    @Override
    protected Storage newStorage() {
        return new PostgresStorage();
    }

    @Override
    protected boolean requiresEveryRole() {
        return true;
    }
}
