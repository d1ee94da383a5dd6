package dev.topiccache.testkit;

import java.util.function.Supplier;

/** What holds when the store's clock steps. */
abstract class ClockContract extends Concern {
    ClockContract(Supplier<Storage> newStorage) {
        super(newStorage);
    }
}
