package dev.topiccache.internal.retention;

import dev.topiccache.RetentionRule;
import dev.topiccache.Topics;
import dev.topiccache.internal.settings.Policy;
import dev.topiccache.spi.Catalog;
import dev.topiccache.spi.LogReader;
import dev.topiccache.spi.MessageStore;
import dev.topiccache.spi.Sweeps;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Holds topics to their rule's count and bytes, and compacts them. Only a topic with a new message can have gone over,
 * so it follows the log from a stored position and checks the topics that it meets. Thread-safe.
 */
final class TopicLimits {
    /** A stretch of the log, and those of its topics that are still to be trimmed. */
    private record Stretch(long settingsVersion, long epoch, long after, long through, List<String> topics) {}

    private final MessageStore store;
    private final TopicTrimmer trimmer;
    private volatile long carriedOverTo = -1;
    // It only spares a stretch that takes several steps from being read again.
    private volatile @Nullable Stretch unfinished;

    TopicLimits(MessageStore store, TopicTrimmer trimmer) {
        this.store = store;
        this.trimmer = trimmer;
    }

    /** Takes one step, and returns false if there was nothing to do up to a sequence. */
    boolean step(Policy policy, Catalog.Totals totals, long through) {
        List<RetentionRule> rules = policy.retention().rules();
        if (totals.trimmed() >= Math.min(through, totals.folded())
                || rules.stream().noneMatch(RulePatterns::limitsSize)) {
            return false;
        }
        if (totals.state().settingsVersion() != policy.version()) {
            return true;
        }
        Optional<Sweeps> sweeps = store.sweeps();
        if (sweeps.isPresent() && carriedOverTo != policy.version()) {
            sweeps.get().carryTrimmedOver(policy.version(), RulePatterns.fingerprintOfLimits(rules));
            carriedOverTo = policy.version();
            return true;
        }
        Stretch stretch = nextStretch(policy, totals);
        List<String> left = trimmer.step(policy, stretch.topics, stretch.through);
        if (left.isEmpty()) {
            unfinished = null;
            store.catalog().markTrimmed(stretch.through, policy.version());
        } else {
            unfinished = new Stretch(stretch.settingsVersion, stretch.epoch, stretch.after, stretch.through, left);
        }
        return true;
    }

    private Stretch nextStretch(Policy policy, Catalog.Totals totals) {
        long epoch = totals.state().epoch();
        Stretch begun = unfinished;
        if (begun != null
                && begun.settingsVersion == policy.version()
                && begun.epoch == epoch
                && begun.after == totals.trimmed()
                && begun.through <= totals.folded()) {
            return begun;
        }
        LogReader.Slice<LogReader.Key> summaries = store.log()
                .keys(new LogReader.Scan(
                        Topics.all(),
                        totals.trimmed(),
                        totals.folded(),
                        false,
                        RemovalSteps.MAX_MESSAGES,
                        Long.MAX_VALUE));
        List<String> limited = summaries.items().stream()
                .map(LogReader.Key::topic)
                .distinct()
                .filter(topic ->
                        policy.ruleFor(topic).filter(RulePatterns::limitsSize).isPresent())
                .toList();
        return new Stretch(policy.version(), epoch, totals.trimmed(), summaries.reached(), limited);
    }
}
