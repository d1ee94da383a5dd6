package dev.topiccache.internal.retention;

import dev.topiccache.RetentionRule;
import dev.topiccache.Topics;
import dev.topiccache.internal.read.StoredLog;
import dev.topiccache.internal.run.Meters;
import dev.topiccache.internal.settings.Policy;
import dev.topiccache.spi.Catalog;
import dev.topiccache.spi.LogReader;
import dev.topiccache.spi.MessageStore;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.LongStream;

/**
 * Takes from topics the oldest messages that are over their limits, with a number of reads that does not grow with the
 * topics. A topic's newest message always stays. What goes from a compacted topic was replaced, and leaves no gap.
 */
final class TopicTrimmer {
    private static final int FEW_TOPICS = 4;
    // Reading many topics at once costs a probe for each of them in each stretch of this many sequences.
    private static final long SEQUENCES_PER_PROBE = 16_384;
    private static final int MAX_PROBES = 8000;

    private final MessageStore store;
    private final StoredLog log;
    private final Meters meters;

    TopicTrimmer(MessageStore store, StoredLog log, Meters meters) {
        this.store = store;
        this.log = log;
        this.meters = meters;
    }

    /**
     * Takes one bounded step.
     *
     * @param topics those to check; each has a rule with a limit
     * @param through the last sequence that the caller is concerned with
     * @return the topics that may still have too many messages up to there
     */
    List<String> step(Policy policy, Collection<String> topics, long through) {
        Choice choice = new Choice();
        for (Catalog.TopicRow row :
                topics.isEmpty() ? List.<Catalog.TopicRow>of() : store.catalog().topicsNamed(topics)) {
            Cut cut = new Cut(row, policy.ruleFor(row.name()).orElseThrow());
            if (cut.wantsMore()) {
                choice.cuts.put(row.name(), cut);
            }
        }
        if (choice.cuts.isEmpty()) {
            return List.of();
        }
        choose(choice);
        Collection<Cut> cuts = choice.cuts.values();
        dropOutdated(choice);
        for (boolean replaced : new boolean[] {true, false}) {
            long[] sequences = cuts.stream()
                    .filter(cut -> cut.replaced == replaced && !cut.outdated)
                    .flatMapToLong(cut -> cut.sequences.build())
                    .toArray();
            meters.removed(
                    replaced ? Meters.Removal.REPLACED : Meters.Removal.LIMIT,
                    RemovalSteps.remove(store, policy, sequences, !replaced));
        }
        return cuts.stream()
                .filter(cut -> cut.outdated || (cut.wantsMore() && cut.after < through))
                .map(cut -> cut.row.name())
                .toList();
    }

    /** Most topics are one message over, and the catalog names that one. The others are read from there on. */
    private void choose(Choice choice) {
        log.primary()
                .keysAt(choice.cuts.values().stream()
                        .mapToLong(cut -> cut.row.firstSequence())
                        .sorted()
                        .toArray())
                .forEach(choice::offer);
        List<Cut> open = choice.cuts.values().stream().filter(Cut::wantsMore).toList();
        if (open.size() > FEW_TOPICS && !choice.isFull()) {
            readTogether(open, choice);
            return;
        }
        for (Cut cut : open) {
            if (!choice.isFull()) {
                long expected = Math.min(choice.room(), cut.expected());
                long end = cut.row.lastSequence() - 1;
                log.forEachSummary(Topics.of(cut.row.name()), cut.after, end, false, expected, summary -> {
                    choice.offer(summary);
                    return cut.wantsMore() && !choice.isFull();
                });
                cut.after = choice.isFull() || !cut.wantsMore() ? cut.after : end;
            }
        }
    }

    /** Reads once, over a range that should hold about as many of the topics' messages as are wanted. */
    private void readTogether(List<Cut> open, Choice choice) {
        long wanted =
                Math.min(choice.room(), open.stream().mapToLong(Cut::expected).sum());
        double density = open.stream()
                .mapToDouble(cut -> cut.row.messages() / (cut.row.lastSequence() - cut.row.firstSequence() + 1.0))
                .sum();
        long span = Math.min((long) (2 * wanted / density) + 1, SEQUENCES_PER_PROBE * MAX_PROBES / open.size());
        long after = open.stream().mapToLong(cut -> cut.after).min().orElseThrow();
        long last = open.stream().mapToLong(cut -> cut.row.lastSequence()).max().orElseThrow();
        Topics topics = Topics.of(open.stream().map(cut -> cut.row.name()).toList());
        // The range also holds the messages that are chosen already, one for each topic.
        int rows = (int) wanted + open.size();
        log.primary()
                .keys(new LogReader.Scan(topics, after, Math.min(last, after + span), false, rows, Long.MAX_VALUE))
                .items()
                .forEach(choice::offer);
    }

    /**
     * A topic that lost messages between being counted and being read would lose too many, so it is left for the next
     * step. Later removals do no harm: all nodes choose from a topic's oldest end.
     */
    private void dropOutdated(Choice choice) {
        List<Cut> doubtful = choice.cuts.values().stream()
                .filter(cut -> !cut.replaced && cut.after > cut.row.firstSequence())
                .toList();
        if (doubtful.isEmpty()) {
            return;
        }
        doubtful.forEach(cut -> cut.outdated = true);
        for (Catalog.TopicRow now : store.catalog()
                .topicsNamed(doubtful.stream().map(cut -> cut.row.name()).toList())) {
            Cut cut = Objects.requireNonNull(choice.cuts.get(now.name()));
            cut.outdated = now.messages() < cut.row.messages() || now.bytes() < cut.row.bytes();
        }
    }

    /** The messages to take from one topic, and its counts before they were chosen. */
    private static final class Cut {
        final Catalog.TopicRow row;
        final boolean replaced;
        final LongStream.Builder sequences = LongStream.builder();
        // All of the topic's messages up to here are chosen.
        long after;
        boolean outdated;
        private final long maxMessages;
        private final long maxBytes;
        private long messages;
        private long bytes;

        Cut(Catalog.TopicRow row, RetentionRule rule) {
            this.row = row;
            this.replaced = rule.isCompacted();
            this.after = row.firstSequence() - 1;
            this.maxMessages = replaced ? 1 : rule.maxMessages().orElse(Long.MAX_VALUE);
            this.maxBytes = rule.maxBytes().orElse(Long.MAX_VALUE);
            this.messages = row.messages();
            this.bytes = row.bytes();
        }

        boolean wantsMore() {
            return messages > 1 && (messages > maxMessages || bytes > maxBytes);
        }

        /** Returns about how many more it wants, if its messages are of one size. */
        long expected() {
            long forBytes = bytes > maxBytes ? 1 + (long) ((double) (bytes - maxBytes) / bytes * messages) : 0;
            return Math.max(messages - maxMessages, forBytes);
        }

        boolean take(LogReader.Key summary) {
            if (!wantsMore() || summary.sequence() <= after || summary.sequence() >= row.lastSequence()) {
                return false;
            }
            sequences.add(summary.sequence());
            after = summary.sequence();
            messages--;
            bytes -= summary.size();
            return true;
        }
    }

    private static final class Choice {
        final Map<String, Cut> cuts = new HashMap<>();
        private int count;
        private long bytes;

        /** Takes a message if its topic wants it. Those of one topic must come in order, with none left out. */
        void offer(LogReader.Key summary) {
            Cut cut = cuts.get(summary.topic());
            if (!isFull() && cut != null && cut.take(summary)) {
                count++;
                bytes += summary.size();
            }
        }

        int room() {
            return RemovalSteps.MAX_MESSAGES - count;
        }

        boolean isFull() {
            return room() <= 0 || bytes >= RemovalSteps.MAX_BYTES;
        }
    }
}
