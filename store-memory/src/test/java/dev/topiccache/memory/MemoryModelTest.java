package dev.topiccache.memory;

import dev.topiccache.testkit.Storage;
import dev.topiccache.testkit.StoreModel;

class MemoryModelTest extends StoreModel {
    @Override
    protected Storage newStorage() {
        return new MemoryStorage();
    }

    /** Runs are cheap here, and most of what they try is in core. */
    @Override
    protected int runsPerSeed() {
        return 30;
    }

    @Override
    protected boolean requiresEveryRole() {
        return true;
    }
}
