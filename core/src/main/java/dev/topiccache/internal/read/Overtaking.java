package dev.topiccache.internal.read;

import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Notices when compaction overtakes a snapshot or a replay: a value is replaced and removed before the reader gets to it. That is no
 * gap, but the reader lacks the topic until it has read on to the newer value. The same can happen on the way
 * there, so the reader goes on in <em>rounds</em>, of which there are at most a few. Not thread-safe.
 */
final class Overtaking {
    private static final int MAX_ROUNDS = 8;

    private final boolean inAnyPage;
    private long removalsAtStart;
    private int rounds;
    private @Nullable LogView noticedAt;

    /** Watches a reader's picks, and if it has none, then any page. */
    Overtaking(LogView start, boolean inAnyPage) {
        this.inAnyPage = inAnyPage;
        removalsAtStart = start.state().removals();
    }

    /** Notes a page of picks, given whether a topic has been left without its value. */
    void readPicks(boolean lacksValue, LogView after) {
        if (lacksValue && after.state().removals() > removalsAtStart) {
            noticedAt = after;
        }
    }

    /** Notes any other page. */
    void readOn(long from, LogView after) {
        if ((inAnyPage || rounds > 0 || noticedAt != null)
                && rounds < MAX_ROUNDS
                && after.state().removals() > removalsAtStart
                && after.state().removedThrough() > from) {
            noticedAt = after;
        }
    }

    /** Ends a round. If another is needed, it returns a view whose head the reader must reach. */
    Optional<LogView> nextRound() {
        LogView view = noticedAt;
        noticedAt = null;
        rounds = view == null ? MAX_ROUNDS : rounds + 1;
        removalsAtStart = view == null ? removalsAtStart : view.state().removals();
        return Optional.ofNullable(view);
    }
}
