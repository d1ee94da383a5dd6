package dev.topiccache.internal.retention;

import dev.topiccache.RetentionRule;
import dev.topiccache.Topics;
import dev.topiccache.internal.read.StoredLog;
import dev.topiccache.internal.run.Meters;
import dev.topiccache.internal.settings.Policy;
import dev.topiccache.spi.Catalog;
import dev.topiccache.spi.LogReader;
import dev.topiccache.spi.MessageStore;
import dev.topiccache.spi.Removals;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.BooleanSupplier;
import java.util.stream.LongStream;

/**
 * Holds topics to their rule's count and bytes. Only a topic with a new message can have gone over, so it follows the
 * log from a stored position and checks the topics that it meets.
 */
final class TopicLimits {
    private static final int STEP_MESSAGES = 4000;

    private final MessageStore store;
    private final StoredLog log;
    private final Meters meters;

    TopicLimits(MessageStore store, StoredLog log, Meters meters) {
        this.store = store;
        this.log = log;
        this.meters = meters;
    }

    /** Takes one step, and returns false if there was nothing to do up to a sequence. */
    boolean step(Policy policy, Catalog.Totals totals, long through) {
        if (totals.trimmed() >= Math.min(through, totals.folded())
                || policy.retention().rules().stream().noneMatch(TopicLimits::limitsSize)) {
            return false;
        }
        LogReader.Slice<LogReader.Key> summaries = store.log()
                .keys(new LogReader.Scan(
                        Topics.all(), totals.trimmed(), totals.folded(), false, STEP_MESSAGES, Long.MAX_VALUE));
        List<String> limited = summaries.items().stream()
                .map(LogReader.Key::topic)
                .distinct()
                .filter(topic ->
                        policy.ruleFor(topic).filter(TopicLimits::limitsSize).isPresent())
                .toList();
        Choice choice = new Choice();
        for (Catalog.TopicRow topic : store.catalog().topicsNamed(limited)) {
            choose(topic, policy.ruleFor(topic.name()).orElseThrow(), choice);
        }
        if (removeWhatStillHolds(choice) && !choice.isFull()) {
            store.catalog().markTrimmed(summaries.reached(), policy.version());
        }
        return true;
    }

    /**
     * A topic that lost messages between being counted and being read would lose too many, so it is left for the next
     * step, and this returns false. Later removals do no harm: all nodes choose from a topic's oldest end.
     */
    private boolean removeWhatStillHolds(Choice choice) {
        if (choice.cuts.isEmpty()) {
            return true;
        }
        List<Excess> holding = new ArrayList<>();
        for (Catalog.TopicRow now : store.catalog().topicsNamed(choice.cuts.keySet())) {
            Excess cut = Objects.requireNonNull(choice.cuts.get(now.name()));
            if (now.messages() >= cut.topic.messages() && now.bytes() >= cut.topic.bytes()) {
                holding.add(cut);
            }
        }
        long[] sequences = holding.stream()
                .flatMapToLong(cut -> cut.sequences.build())
                .sorted()
                .toArray();
        meters.removed(Meters.Removal.LIMIT, store.removals().remove(sequences, false, Removals.ANY_VERSION));
        return holding.size() == choice.cuts.size();
    }

    private void choose(Catalog.TopicRow topic, RetentionRule rule, Choice choice) {
        long[] excess = {
            topic.messages() - rule.maxMessages().orElse(Long.MAX_VALUE),
            topic.bytes() - rule.maxBytes().orElse(Long.MAX_VALUE)
        };
        BooleanSupplier more = () -> (excess[0] > 0 || excess[1] > 0) && !choice.isFull();
        if (more.getAsBoolean()) {
            // The range ends before the newest message, which always stays.
            log.forEachSummary(
                    Topics.of(topic.name()),
                    topic.firstSequence() - 1,
                    topic.lastSequence() - 1,
                    false,
                    Math.max(excess[0], excess[1] > 0 ? 16 : 1),
                    summary -> {
                        choice.cuts
                                .computeIfAbsent(topic.name(), name -> new Excess(topic, LongStream.builder()))
                                .sequences
                                .add(summary.sequence());
                        choice.count++;
                        choice.bytes += summary.size();
                        excess[0]--;
                        excess[1] -= summary.size();
                        return more.getAsBoolean();
                    });
        }
    }

    private static boolean limitsSize(RetentionRule rule) {
        return rule.maxMessages().isPresent() || rule.maxBytes().isPresent();
    }

    /** The messages to take from a topic, and its counts before they were chosen. */
    private record Excess(Catalog.TopicRow topic, LongStream.Builder sequences) {}

    private static final class Choice {
        final Map<String, Excess> cuts = new HashMap<>();
        int count;
        long bytes;

        boolean isFull() {
            return count >= STEP_MESSAGES || bytes >= RemovalSteps.MAX_BYTES;
        }
    }
}
