package dev.topiccache.internal.retention;

import dev.topiccache.internal.read.Folding;
import dev.topiccache.internal.run.Meters;
import dev.topiccache.internal.settings.Policy;
import dev.topiccache.spi.Catalog;
import dev.topiccache.spi.LogReader;
import dev.topiccache.spi.MessageStore;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.LongStream;

/**
 * Removes what has expired. Under plain rules the store does that by itself. On a compacted topic, an expired message
 * that was replaced leaves no gap, and the newest one goes only after all that it has replaced. In a work queue, what
 * a consumer has not settled stays.
 */
final class Expiry {
    private final MessageStore store;
    private final TopicTrimmer trimmer;
    private final WorkQueues queues;
    private final Meters meters;

    Expiry(MessageStore store, TopicTrimmer trimmer, WorkQueues queues, Meters meters) {
        this.store = store;
        this.trimmer = trimmer;
        this.queues = queues;
        this.meters = meters;
    }

    /** Takes one bounded step. */
    void step(Policy policy) {
        if (policy.compacts() || policy.awaitsAcknowledgements()) {
            List<LogReader.Key> expired = RemovalSteps.sweeps(store).expired(policy.version());
            removeByRule(policy, queues.keepUnsettled(policy, expired));
            return;
        }
        meters.removed(
                Meters.Removal.EXPIRY,
                store.sweeps()
                        .map(sweeps -> sweeps.removeExpired(policy.version()))
                        .orElseGet(() -> store.removals().removeExpired()));
    }

    private void removeByRule(Policy policy, List<LogReader.Key> expired) {
        Map<String, Catalog.TopicRow> compacted = compactedTopics(policy, expired);
        LongStream.Builder lost = LongStream.builder();
        Set<String> untrimmed = new HashSet<>();
        for (LogReader.Key summary : expired) {
            Catalog.TopicRow topic = compacted.get(summary.topic());
            if (topic != null && topic.messages() > 1) {
                untrimmed.add(summary.topic());
            } else if (topic != null
                    ? topic.lastSequence() == summary.sequence()
                    : !policy.isCompacted(summary.topic())) {
                lost.add(summary.sequence());
            }
        }
        // A value that this leaves alone in its topic is found again by the next step.
        List<String> unused = trimmer.step(policy, untrimmed, Long.MAX_VALUE);
        meters.removed(
                Meters.Removal.EXPIRY,
                RemovalSteps.remove(store, policy, lost.build().toArray(), true));
    }

    private Map<String, Catalog.TopicRow> compactedTopics(Policy policy, List<LogReader.Key> expired) {
        List<String> names = expired.stream()
                .map(LogReader.Key::topic)
                .distinct()
                .filter(policy::isCompacted)
                .toList();
        if (names.isEmpty()) {
            return Map.of();
        }
        // A replacement may not be counted yet.
        Folding.totals(store.catalog());
        return store.catalog().topicsNamed(names).stream()
                .collect(Collectors.toMap(Catalog.TopicRow::name, Function.identity()));
    }
}
