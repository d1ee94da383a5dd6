package dev.topiccache.internal.retention;

import dev.topiccache.internal.read.StoredLog;
import dev.topiccache.internal.run.Meters;
import dev.topiccache.internal.settings.Policy;
import dev.topiccache.internal.settings.SharedSettings;
import dev.topiccache.spi.Catalog;
import dev.topiccache.spi.MessageStore;
import java.util.List;

/**
 * The steps that apply the rules per topic, for the sweep and for a writer that needs room. Each fails as stale if the
 * settings have moved on. Thread-safe.
 */
public final class TopicRules {
    private final SharedSettings settings;
    private final TopicTrimmer trimmer;
    private final TopicLimits limits;
    private final Expiry expiry;

    public TopicRules(MessageStore store, StoredLog log, SharedSettings settings, Meters meters) {
        this.settings = settings;
        this.trimmer = new TopicTrimmer(store, log, meters);
        this.limits = new TopicLimits(store, trimmer);
        this.expiry = new Expiry(store, trimmer, meters);
    }

    /** Removes some of what has expired. */
    void expire(Policy policy) {
        expiry.step(policy);
    }

    /** Removes some of what topics may no longer hold, and returns false if there was nothing to do up to a sequence. */
    boolean trim(Policy policy, Catalog.Totals totals, long through) {
        return limits.step(policy, totals, through);
    }

    /** Removes all that a folded message has replaced, if its topic is compacted. */
    void removeReplacedBy(String topic, long sequence) {
        settings.refresh();
        settings.apply(policy -> {
            List<String> left = policy.isCompacted(topic) ? List.of(topic) : List.of();
            while (!left.isEmpty()) {
                left = trimmer.step(policy, left, sequence - 1);
            }
            return true;
        });
    }
}
