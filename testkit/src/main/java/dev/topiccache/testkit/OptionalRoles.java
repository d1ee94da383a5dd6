package dev.topiccache.testkit;

import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.topiccache.spi.MessageStore;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.extension.BeforeTestExecutionCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/** Leaves out what {@link NeedsEveryRole} marks, for a store that neither has those roles nor is required to. */
final class OptionalRoles implements BeforeTestExecutionCallback {
    static final String LACKING = "the store lacks an optional role; see requiresEveryRole()";

    @Override
    public void beforeTestExecution(ExtensionContext context) {
        assumeTrue(
                context.getRequiredTestInstances().getEnclosingInstances().stream()
                        .allMatch(OptionalRoles::runsEverything),
                LACKING);
    }

    static boolean runsEverything(Object test) {
        if (test instanceof StorePairContract pair) {
            return pair.requiresEveryRole() || (areOfferedBy(pair.newSource()) && areOfferedBy(pair.newDestination()));
        }
        return !(test instanceof StoreContract contract)
                || contract.requiresEveryRole()
                || areOfferedBy(contract.newStorage());
    }

    /** Closes the storage. The roles for hosts' transactions do not count, as they are only for stores on JDBC. */
    static boolean areOfferedBy(Storage storage) {
        try (storage;
                MessageStore store = storage.open(new TestClock())) {
            return Stream.of(
                            store.epochTable(),
                            store.erasure(),
                            store.sweeps(),
                            store.recurring(),
                            store.consumerActivity())
                    .allMatch(Optional::isPresent);
        }
    }
}
