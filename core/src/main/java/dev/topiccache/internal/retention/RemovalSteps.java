package dev.topiccache.internal.retention;

import dev.topiccache.internal.run.Meters;
import dev.topiccache.spi.Catalog;
import dev.topiccache.spi.MessageStore;
import dev.topiccache.spi.StoreException;

/** What all steps that remove messages share: their size, and removing on condition that nobody else has. */
final class RemovalSteps {
    /** A step stops choosing messages at this size, so that it never holds a write lock for long. */
    static final long MAX_BYTES = 16 << 20;

    private RemovalSteps() {}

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
