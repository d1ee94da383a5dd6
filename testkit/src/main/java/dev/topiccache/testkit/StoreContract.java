package dev.topiccache.testkit;

import org.junit.jupiter.api.Nested;

/**
 * What every store must do. A store's test extends this class and supplies empty storage:
 *
 * <pre>{@code
 * class AcmeContractTest extends StoreContract {
 *     protected Storage newStorage() {
 *         String table = createTable();
 *         return clock -> AcmeStore.open(table, clock);
 *     }
 * }
 * }</pre>
 *
 * <p>After each test, no thread whose name starts with {@code topiccache-} may be left.
 */
public abstract class StoreContract {
    /** For a store's test. */
    protected StoreContract() {}

    /** {@return storage that holds nothing yet} A test may ask for more than one. */
    protected abstract Storage newStorage();

    /**
     * {@return whether the store must offer every optional role} If not, the tests that need those roles, or a store's own
     * versions of the default methods, run only if it does offer them all.
     */
    protected boolean requiresEveryRole() {
        return false;
    }

    @Nested
    class Publishing extends PublishingContract {
        Publishing() {
            super(StoreContract.this::newStorage);
        }
    }

    @Nested
    class Idempotency extends IdempotencyContract {
        Idempotency() {
            super(StoreContract.this::newStorage);
        }
    }

    @Nested
    class Starting extends StartingContract {
        Starting() {
            super(StoreContract.this::newStorage);
        }
    }

    @Nested
    class Latest extends LatestContract {
        Latest() {
            super(StoreContract.this::newStorage);
        }
    }

    @Nested
    class Values extends ValuesContract {
        Values() {
            super(StoreContract.this::newStorage);
        }
    }

    @Nested
    class ExpectedSequences extends ExpectedSequenceContract {
        ExpectedSequences() {
            super(StoreContract.this::newStorage);
        }
    }

    @Nested
    class StateEdges extends StateEdgesContract {
        StateEdges() {
            super(StoreContract.this::newStorage);
        }
    }

    @Nested
    class Tombstones extends TombstoneContract {
        Tombstones() {
            super(StoreContract.this::newStorage);
        }
    }

    @Nested
    class Gaps extends ContinuityContract {
        Gaps() {
            super(StoreContract.this::newStorage);
        }
    }

    @Nested
    class Describing extends DescribingContract {
        Describing() {
            super(StoreContract.this::newStorage);
        }
    }

    @Nested
    class Erasing extends ErasingContract {
        Erasing() {
            super(StoreContract.this::newStorage);
        }
    }

    @Nested
    class Reading extends ReadingContract {
        Reading() {
            super(StoreContract.this::newStorage);
        }
    }

    @Nested
    class Snapshot extends SnapshotContract {
        Snapshot() {
            super(StoreContract.this::newStorage);
        }
    }

    @Nested
    class Updating extends UpdatingContract {
        Updating() {
            super(StoreContract.this::newStorage);
        }
    }

    @Nested
    class BufferRemovals extends BufferRemovalsContract {
        BufferRemovals() {
            super(StoreContract.this::newStorage);
        }
    }

    @Nested
    class Epochs extends EpochsContract {
        Epochs() {
            super(StoreContract.this::newStorage);
        }
    }

    @Nested
    class Patterns extends PatternsContract {
        Patterns() {
            super(StoreContract.this::newStorage);
        }
    }

    @Nested
    class LongLog extends LongLogContract {
        LongLog() {
            super(StoreContract.this::newStorage);
        }
    }

    @Nested
    class Subscribing extends SubscribingContract {
        Subscribing() {
            super(StoreContract.this::newStorage);
        }
    }

    @Nested
    class Flows extends FlowContract {
        Flows() {
            super(StoreContract.this::newStorage);
        }
    }

    @Nested
    class SubscriberFaults extends SubscriberFaultsContract {
        SubscriberFaults() {
            super(StoreContract.this::newStorage);
        }
    }

    @Nested
    class Scheduling extends SchedulingContract {
        Scheduling() {
            super(StoreContract.this::newStorage);
        }
    }

    @Nested
    class Dispatching extends DispatchingContract {
        Dispatching() {
            super(StoreContract.this::newStorage);
        }
    }

    @Nested
    class Firing extends FiringContract {
        Firing() {
            super(StoreContract.this::newStorage);
        }
    }

    @Nested
    class Recurring extends RecurringContract {
        Recurring() {
            super(StoreContract.this::newStorage);
        }
    }

    @Nested
    class Consuming extends ConsumersContract {
        Consuming() {
            super(StoreContract.this::newStorage);
        }
    }

    @Nested
    class Fetching extends FetchingContract {
        Fetching() {
            super(StoreContract.this::newStorage);
        }
    }

    @Nested
    class Ensuring extends EnsuringContract {
        Ensuring() {
            super(StoreContract.this::newStorage);
        }
    }

    @Nested
    class HandlerFailures extends HandlerFailuresContract {
        HandlerFailures() {
            super(StoreContract.this::newStorage);
        }
    }

    @Nested
    class DrivenHandlers extends DrivenHandlersContract {
        DrivenHandlers() {
            super(StoreContract.this::newStorage);
        }
    }

    @Nested
    class IdleWorkers extends IdleWorkersContract {
        IdleWorkers() {
            super(StoreContract.this::newStorage);
        }
    }

    @Nested
    class Inactivity extends InactivityContract {
        Inactivity() {
            super(StoreContract.this::newStorage);
        }
    }

    @Nested
    class ConsumerReports extends ConsumerReportsContract {
        ConsumerReports() {
            super(StoreContract.this::newStorage);
        }
    }

    @Nested
    class Handling extends HandlingContract {
        Handling() {
            super(StoreContract.this::newStorage);
        }
    }

    @Nested
    class Letters extends DeadLettersContract {
        Letters() {
            super(StoreContract.this::newStorage);
        }
    }

    @Nested
    class Backlogs extends BacklogContract {
        Backlogs() {
            super(StoreContract.this::newStorage);
        }
    }

    @Nested
    class Ordering extends OrderingContract {
        Ordering() {
            super(StoreContract.this::newStorage);
        }
    }

    @Nested
    class OrderedRemovals extends OrderedRemovalContract {
        OrderedRemovals() {
            super(StoreContract.this::newStorage);
        }
    }

    @Nested
    class Ages extends RetentionContract {
        Ages() {
            super(StoreContract.this::newStorage);
        }
    }

    @Nested
    class Compaction extends CompactionContract {
        Compaction() {
            super(StoreContract.this::newStorage);
        }
    }

    @Nested
    class RetentionChanges extends RetentionChangesContract {
        RetentionChanges() {
            super(StoreContract.this::newStorage);
        }
    }

    @Nested
    class Trimming extends TrimmingContract {
        Trimming() {
            super(StoreContract.this::newStorage);
        }
    }

    @Nested
    class WorkQueue extends WorkQueueContract {
        WorkQueue() {
            super(StoreContract.this::newStorage);
        }
    }

    @Nested
    class Sweeping extends SweepingContract {
        Sweeping() {
            super(StoreContract.this::newStorage);
        }
    }

    @Nested
    class Limits extends LimitsContract {
        Limits() {
            super(StoreContract.this::newStorage);
        }
    }

    @Nested
    class Removal extends RemovalContract {
        Removal() {
            super(StoreContract.this::newStorage);
        }
    }

    @Nested
    class Administration extends AdminContract {
        Administration() {
            super(StoreContract.this::newStorage);
        }
    }

    @Nested
    class StoreFaults extends StoreFaultsContract {
        StoreFaults() {
            super(StoreContract.this::newStorage);
        }
    }

    @Nested
    class Closing extends ClosingContract {
        Closing() {
            super(StoreContract.this::newStorage);
        }
    }

    @Nested
    class ConsumerRemovals extends ConsumerRemovalContract {
        ConsumerRemovals() {
            super(StoreContract.this::newStorage);
        }
    }

    @Nested
    class Retrying extends RetryingContract {
        Retrying() {
            super(StoreContract.this::newStorage);
        }
    }

    @Nested
    class Clocks extends ClockContract {
        Clocks() {
            super(StoreContract.this::newStorage);
        }
    }

    @Nested
    class Encryption extends EncryptionContract {
        Encryption() {
            super(StoreContract.this::newStorage);
        }
    }

    @Nested
    class Rotation extends RotationContract {
        Rotation() {
            super(StoreContract.this::newStorage);
        }
    }

    @Nested
    class Mirroring extends MirroringContract {
        Mirroring() {
            super(StoreContract.this::newStorage, StoreContract.this::newStorage);
        }
    }

    @Nested
    class MirroredState extends MirroredStateContract {
        MirroredState() {
            super(StoreContract.this::newStorage, StoreContract.this::newStorage);
        }
    }

    @Nested
    class Moving extends MovingContract {
        Moving() {
            super(StoreContract.this::newStorage, StoreContract.this::newStorage);
        }
    }

    @Nested
    class InterruptedMoves extends InterruptedMoveContract {
        InterruptedMoves() {
            super(StoreContract.this::newStorage, StoreContract.this::newStorage);
        }
    }
}
