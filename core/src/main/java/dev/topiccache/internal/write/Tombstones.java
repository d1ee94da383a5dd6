package dev.topiccache.internal.write;

import dev.topiccache.Draft;
import dev.topiccache.internal.settings.Policy;
import dev.topiccache.spi.Micros;

/** How tombstones differ from other drafts on their way into the store. */
public final class Tombstones {
    private Tombstones() {}

    /** Returns a draft's TTL, or 0. A tombstone has one, or it would stay in its compacted topic for ever. */
    public static long ttl(Draft draft, Policy policy) {
        return draft.isTombstone()
                ? Micros.of(policy.retention().defaultAge())
                : draft.ttl().map(Micros::of).orElse(0L);
    }
}
