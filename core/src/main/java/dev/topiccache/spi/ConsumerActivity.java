package dev.topiccache.spi;

import java.util.List;
import java.util.Map;

/**
 * When each consumer was last used, so that core can delete those that have outlasted their inactivity limit. A consumer
 * has two times, {@code usedAt} and {@code checkAt}. Both are 0 when it is created or moved in, and changing them does
 * not raise its version.
 */
public interface ConsumerActivity {
    /**
     * Sets {@code usedAt} of those of some consumers that exist.
     *
     * @param times up to 1,000 times, by name
     * @param recheck whether to set their {@code checkAt} to 0 as well
     */
    void markUsed(Map<String, Long> times, boolean recheck);

    /**
     * {@return some of the consumers whose {@code checkAt} has come}
     *
     * @param time the time to judge by
     * @param limit how many at most
     */
    List<Entry> toCheck(long time, int limit);

    /**
     * Sets {@code checkAt} of those of some consumers whose {@code usedAt} is still that of their entry.
     *
     * @param times up to 1,000 times, by entry
     */
    void postpone(Map<Entry, Long> times);

    /**
     * Deletes a consumer as {@link ConsumerTable#delete} does, if its definition and {@code usedAt} are still the same.
     *
     * @param entry the consumer as it was read
     * @return whether it was deleted
     */
    boolean deleteIfUnchanged(Entry entry);

    /** A consumer as it was read. Immutable. Each entry is equal only to itself. */
    final class Entry {
        private final String name;
        private final String definition;
        private final long usedAt;

        /**
         * Makes an entry.
         *
         * @param name the consumer's name
         * @param definition its definition
         * @param usedAt when it was last used, or 0
         */
        public Entry(String name, String definition, long usedAt) {
            this.name = name;
            this.definition = definition;
            this.usedAt = usedAt;
        }

        /** {@return the consumer's name} */
        public String name() {
            return name;
        }

        /** {@return its definition} */
        public String definition() {
            return definition;
        }

        /** {@return when it was last used, or 0} */
        public long usedAt() {
            return usedAt;
        }
    }
}
