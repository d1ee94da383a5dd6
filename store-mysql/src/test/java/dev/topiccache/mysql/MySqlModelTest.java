package dev.topiccache.mysql;

import dev.topiccache.testkit.Storage;
import dev.topiccache.testkit.StoreModel;
import net.jqwik.api.Tag;

@Tag("slow")
class MySqlModelTest extends StoreModel {
    @Override
    protected Storage newStorage() {
        return new MySqlStorage();
    }

    @Override
    protected boolean requiresEveryRole() {
        return true;
    }
}
