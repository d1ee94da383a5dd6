package dev.topiccache.internal.write;

import dev.topiccache.Draft;
import dev.topiccache.PublishException;
import dev.topiccache.TopicCacheException;
import dev.topiccache.internal.run.FailureText;
import dev.topiccache.internal.run.Retrier;
import dev.topiccache.internal.settings.Policy;
import dev.topiccache.internal.settings.SharedSettings;
import dev.topiccache.spi.Micros;
import java.util.List;

/** How tombstones differ from other drafts on their way into the store. */
public final class Tombstones {
    private Tombstones() {}

    /**
     * Refuses a tombstone for a topic that is not compacted. There the older values would stay, and could outlive it.
     * It reads the settings only before it refuses, as another node may have just added the rule.
     */
    public static void checkTopics(List<Draft> drafts, SharedSettings settings, Retrier retrier) {
        for (Draft draft : drafts) {
            if (draft.isTombstone()
                    && !settings.policy().isCompacted(draft.topic())
                    && !reread(settings, retrier).isCompacted(draft.topic())) {
                throw new IllegalArgumentException("a tombstone needs a compacted topic, and \"" + draft.topic()
                        + "\" is not one: the first retention rule that matches it must be compacted()");
            }
        }
    }

    private static Policy reread(SharedSettings settings, Retrier retrier) {
        try {
            return retrier.call(settings::refresh);
        } catch (TopicCacheException e) {
            throw new PublishException(PublishException.Outcome.NOT_STORED, FailureText.describe(e), e);
        }
    }

    /**
     * Returns how long a message lives as it enters the log. A tombstone's topic may have stopped being compacted since it
     * was checked. The values before it then stay, so it must too, or the last of them would show again.
     */
    public static long lifetime(Policy policy, String topic, long ttl, boolean tombstone) {
        return tombstone && !policy.isCompacted(topic) ? Policy.LONGEST_LIFETIME : policy.lifetime(topic, ttl);
    }

    /** Returns a draft's TTL, or 0. A tombstone has one, or it would stay in its compacted topic for ever. */
    public static long ttl(Draft draft, Policy policy) {
        return draft.isTombstone()
                ? Micros.of(policy.retention().defaultAge())
                : draft.ttl().map(Micros::of).orElse(0L);
    }
}
