package dev.topiccache.testkit;

import java.util.function.Supplier;

/** What consumers do when their messages are removed under them. */
abstract class ConsumerRemovalContract extends Concern {
    ConsumerRemovalContract(Supplier<Storage> newStorage) {
        super(newStorage);
    }
}
