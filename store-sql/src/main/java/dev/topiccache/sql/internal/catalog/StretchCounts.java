package dev.topiccache.sql.internal.catalog;

import java.util.List;

/**
 * What a stretch of the log adds to the counts.
 *
 * @param basis the store as it was when this was counted
 * @param through the stretch's last sequence
 * @param time when that was published
 * @param counts one for each topic and segment, by topic
 * @param chunks the first expiry in each chunk
 */
record StretchCounts(Basis basis, long through, long time, List<Count> counts, List<Expiry> chunks) {
    /**
     * The store as one statement saw it.
     *
     * @param first the first sequence that is not folded, or 0 if there is none
     * @param foldingThrough where the stretch that is partly folded ends, or 0 if none is
     * @param foldingAfter the last topic that has been folded through there, or empty
     */
    record Basis(
            long head,
            long epoch,
            long settingsVersion,
            long folded,
            long first,
            long foldingThrough,
            String foldingAfter) {}

    record Count(String topic, long segment, long firstSequence, long messages, long bytes) {
        /** Adds later messages of the same topic. */
        Count plus(Count later) {
            return new Count(topic, segment, firstSequence, messages + later.messages, bytes + later.bytes);
        }
    }

    record Expiry(long chunk, long time) {}

    /**
     * Tells whether this is still what must be folded next. Messages that are not folded change only when a failover
     * loses them, which shortens the log or opens an epoch, and when an abandoned move removes them, lowest first.
     */
    boolean holdsFor(Basis now) {
        return now.folded == basis.folded
                && now.first == basis.first
                && now.epoch == basis.epoch
                && now.settingsVersion == basis.settingsVersion
                && now.head >= Math.max(basis.head, through)
                && (now.foldingThrough == 0 || now.foldingThrough == through);
    }
}
