package dev.topiccache.internal.retention;

import dev.topiccache.TopicCacheException;
import dev.topiccache.internal.run.Meters;
import dev.topiccache.internal.settings.Policy;
import dev.topiccache.spi.Catalog;
import dev.topiccache.spi.MessageStore;
import dev.topiccache.spi.Removals;
import dev.topiccache.spi.StoreException;
import dev.topiccache.spi.Sweeps;
import java.util.Arrays;

/** What all steps that remove messages share: their size, and removing on condition that nobody else has. */
final class RemovalSteps {
    /** A step stops choosing messages at this size, so that it never holds a write lock for long. */
    static final long MAX_BYTES = 16 << 20;

    static final int MAX_MESSAGES = 4000;

    private RemovalSteps() {}

    static Sweeps sweeps(MessageStore store) {
        return store.sweeps()
                .orElseThrow(() -> new TopicCacheException(
                        "this store has only plain retention rules, as it does not supply MessageStore.sweeps()"));
    }

    /** Removes messages that a policy's rules have chosen. It fails as stale if those rules no longer hold. */
    static int remove(MessageStore store, Policy policy, long[] chosen, boolean leavesGap) {
        if (chosen.length == 0) {
            return 0;
        }
        long[] sequences = Arrays.stream(chosen).sorted().toArray();
        return store.sweeps()
                .map(sweeps -> sweeps.remove(policy.version(), sequences, leavesGap))
                .orElseGet(() -> store.removals().remove(sequences, !leavesGap, Removals.ANY_VERSION));
    }

    /**
     * Removes messages that were chosen to meet a limit. If another node has removed something since, the choice may
     * take too much, so nothing is removed and the caller chooses again.
     */
    static boolean removeIfUnchanged(MessageStore store, Meters meters, long[] sequences, Catalog.Totals chosenAt) {
        try {
            meters.removed(
                    Meters.Removal.LIMIT,
                    store.removals().remove(sequences, false, chosenAt.state().removals()));
            return true;
        } catch (StoreException e) {
            if (e.kind() == StoreException.Kind.STALE) {
                return false;
            }
            throw e;
        }
    }
}
