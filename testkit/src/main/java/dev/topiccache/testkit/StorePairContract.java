package dev.topiccache.testkit;

import org.junit.jupiter.api.Nested;

/**
 * The parts of {@link StoreContract} about mirroring and moving, from one kind of store to another. Both kinds must
 * take the clock that they are given.
 */
public abstract class StorePairContract {
    /** For a pair's test. */
    protected StorePairContract() {}

    /** {@return storage to copy from that holds nothing yet} A test may ask for more than one. */
    protected abstract Storage newSource();

    /** {@return storage to copy to that holds nothing yet} */
    protected abstract Storage newDestination();

    /**
     * {@return whether each store must offer every optional role} If not, the tests that need those roles, or a store's own
     * versions of the default methods, run only if it does offer them all.
     */
    protected boolean requiresEveryRole() {
        return false;
    }

    @Nested
    class Mirroring extends MirroringContract {
        Mirroring() {
            super(StorePairContract.this::newSource, StorePairContract.this::newDestination);
        }
    }

    @Nested
    class MirroredState extends MirroredStateContract {
        MirroredState() {
            super(StorePairContract.this::newSource, StorePairContract.this::newDestination);
        }
    }

    @Nested
    class Moving extends MovingContract {
        Moving() {
            super(StorePairContract.this::newSource, StorePairContract.this::newDestination);
        }
    }

    @Nested
    class InterruptedMoves extends InterruptedMoveContract {
        InterruptedMoves() {
            super(StorePairContract.this::newSource, StorePairContract.this::newDestination);
        }
    }
}
