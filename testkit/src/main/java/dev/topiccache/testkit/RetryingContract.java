package dev.topiccache.testkit;

import java.util.function.Supplier;

/** Scheduled messages between their attempts, and after the last. */
abstract class RetryingContract extends Concern {
    RetryingContract(Supplier<Storage> newStorage) {
        super(newStorage);
    }
}
