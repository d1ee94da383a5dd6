package dev.topiccache.spi;

import java.util.List;

/**
 * The steps of a sweep whose rules decide message by message, as those of compacted topics do. Each names the version
 * of the settings that it was decided under, and fails as {@code STALE} if they have moved on. A store without this role
 * has only plain retention rules.
 */
public interface Sweeps {
    /**
     * Does what {@link Removals#removeExpired} does.
     *
     * @param settingsVersion the version that must be stored
     * @return how many were removed; it may be none
     */
    int removeExpired(long settingsVersion);

    /**
     * Finds some folded messages that have expired and are not kept, and removes nothing. Repeating it, while they are
     * removed or kept, moves {@link Catalog.Totals#nextExpiry()} past the present.
     *
     * @param settingsVersion the version that must be stored
     * @return their summaries, in no order; there may be none
     */
    List<LogReader.Key> expired(long settingsVersion);

    /**
     * Does what {@link Removals#remove} does.
     *
     * @param settingsVersion the version that must be stored
     * @param sequences rising sequences; those that are not stored are passed over
     * @param leavesGap whether to raise the watermarks
     * @return how many were removed
     */
    int remove(long settingsVersion, long[] sequences, boolean leavesGap);

    /**
     * Keeps expired messages: until {@link #releaseKept}, their expiry calls for no sweep. A store may forget this, and
     * then finds them again.
     *
     * @param settingsVersion the version that must be stored
     * @param messages some of what {@link #expired} has found
     */
    void keep(long settingsVersion, List<LogReader.Key> messages);

    /**
     * Lets {@link #expired} find all kept messages again.
     *
     * @param settingsVersion the version that must be stored
     */
    void releaseKept(long settingsVersion);

    /**
     * Takes what {@link Catalog#markTrimmed} recorded under earlier settings over to these, if the last call of this
     * method named those settings and the same limits. What was recorded under these settings stays in any case.
     *
     * @param settingsVersion the version that must be stored
     * @param limits a fingerprint of the limits per topic
     */
    void carryTrimmedOver(long settingsVersion, long limits);
}
