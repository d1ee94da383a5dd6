package dev.topiccache.spi;

import java.util.Map;

/** The settings that all nodes share. Steps that depend on them name their version, so no node acts on old ones. */
public interface SettingsTable {
    /**
     * The name of a value that core sets before it first stores something that a node of format 1 would misread. From
     * then on, a store that such a node may still have open must make its calls fail.
     */
    String NEEDS_FORMAT_2 = "needs-format-2";

    /** {@return the present settings} */
    Settings read();

    /**
     * Replaces the values and raises the version by one. Every step that named the old version has been committed or
     * will fail once this returns.
     *
     * @param version the version that must be stored; otherwise it fails as {@code STALE}
     * @param values the new values
     */
    void replace(long version, Map<String, String> values);

    /** What a store allows. It is {@code OPEN} except during and after a move. */
    enum Mode {
        /** Everything. */
        OPEN,
        /** It is being copied: no message may be removed or rewritten, and the settings stay as they are. */
        SOURCE,
        /** It has moved, or is about to have: no writes. Folding goes on, as it changes no content. */
        SEALED,
        /** It is being filled by a move: no other writes. */
        DESTINATION;

        /** {@return whether messages may be added} */
        public boolean takesWrites() {
            return this == OPEN || this == SOURCE;
        }

        /**
         * Refuses a step that this mode does not allow.
         *
         * @param removes whether the step removes or rewrites a message, a watermark, a key or the settings
         * @throws StoreException if it is not allowed
         */
        public void check(boolean removes) {
            if (this == SEALED) {
                throw StoreException.moved();
            }
            if (this == DESTINATION || (this == SOURCE && removes)) {
                String why = this == SOURCE
                        ? "the store is being moved, so removals, key rotation and changes of its settings are paused"
                        : "the store is the destination of a move that has not finished";
                throw new StoreException(StoreException.Kind.PERMANENT, why, null);
            }
        }
    }

    /**
     * The settings.
     *
     * @param storeId a random number that was made with the store
     * @param version their version
     * @param mode what the store allows; a change raises the version
     * @param values texts that only core reads, except {@link #NEEDS_FORMAT_2}; none in a new store
     */
    record Settings(long storeId, long version, Mode mode, Map<String, String> values) {}
}
