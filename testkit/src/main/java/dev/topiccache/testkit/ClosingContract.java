package dev.topiccache.testkit;

import java.util.function.Supplier;

/** What running work can still do while its cache closes. */
abstract class ClosingContract extends Concern {
    ClosingContract(Supplier<Storage> newStorage) {
        super(newStorage);
    }
}
