package dev.topiccache.internal.read;

import dev.topiccache.spi.Catalog;

/** Brings the store's catalog up to date, in its own bounded steps. */
public final class Folding {
    private Folding() {}

    /** Folds the messages up to a head, for as long as the store finds that worth it. */
    public static void wholeSteps(Catalog catalog, long head) {
        Catalog.Totals totals = catalog.totals();
        long folded = totals.folded();
        for (long before = -1; folded > before && catalog.worthFolding(folded + 1, head, totals.topics()); ) {
            before = folded;
            folded = catalog.fold();
        }
    }

    /** Returns totals that cover at least the head as of this call. */
    public static Catalog.Totals totals(Catalog catalog) {
        Catalog.Totals totals = catalog.totals();
        if (totals.folded() >= totals.state().head()) {
            return totals;
        }
        long folded = totals.folded();
        while (folded < totals.state().head()) {
            long reached = catalog.fold();
            if (reached <= folded) {
                throw StoredLog.historyChanged();
            }
            folded = reached;
        }
        return catalog.totals();
    }
}
