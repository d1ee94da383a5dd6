package dev.topiccache.internal.retention;

import dev.topiccache.RetentionRule;
import dev.topiccache.Topics;
import dev.topiccache.internal.read.Folding;
import dev.topiccache.internal.run.Meters;
import dev.topiccache.internal.settings.Policy;
import dev.topiccache.internal.settings.SharedSettings;
import dev.topiccache.spi.Catalog;
import dev.topiccache.spi.LogReader;
import dev.topiccache.spi.MessageStore;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Collectors;
import java.util.stream.LongStream;

/**
 * Applies the rules that keep messages until they are acknowledged. A <em>pass</em> reads the consumers, and removes what
 * all of them have settled since this node's last pass. Thread-safe: threads that work at once may repeat each other's
 * steps, which does no harm.
 */
public final class WorkQueues {
    /**
     * Counts the changes that may make a sweep keep more. A node that sees it rise releases what is kept, as another node
     * may have kept it for a consumer or a rule that has come and gone since.
     */
    private static final String CHANGES = "retention-queue-changes";

    /** A pass, which is complete once nothing is left. Those that begin later have higher numbers. */
    private record Pass(long number, long settingsVersion, long epoch, QueueConsumers consumers, NewlySettled left) {}

    private final MessageStore store;
    private final Unsettled.Reader reader;
    private final Meters meters;
    private final AtomicLong passes = new AtomicLong();
    // What expired messages may have been kept for. A new node knows nothing of that, which no reading can confirm.
    private final Set<Object> keptUnder = ConcurrentHashMap.newKeySet();
    private volatile Pass completed;
    private volatile Pass current;

    WorkQueues(MessageStore store, Unsettled.Reader reader, Meters meters) {
        this.store = store;
        this.reader = reader;
        this.meters = meters;
        keptUnder.add("unknown");
        completed =
                new Pass(0, -1, 0, QueueConsumers.NONE, NewlySettled.between(QueueConsumers.NONE, QueueConsumers.NONE));
        current = completed;
    }

    /**
     * Makes every removal fail that was decided before a consumer was created, moved or given other topics. It may take
     * what that consumer is now waiting for. Call it after storing the change.
     */
    public static void fenceOffSweeps(SharedSettings settings, Topics topics) {
        Policy policy = settings.refresh();
        if (!policy.removalsPaused()
                && !policy.under(RetentionRule::isUntilAcknowledged, topics).isEmpty()) {
            settings.update(WorkQueues::countChange);
        }
    }

    static void countChange(Map<String, String> values) {
        values.put(CHANGES, Long.toString(Long.parseLong(values.getOrDefault(CHANGES, "0")) + 1));
    }

    /** Returns what {@link #step} takes to cover all that is settled by now. */
    long nextPass() {
        return passes.get() + 1;
    }

    /** Takes one step, and returns false if a pass with at least that number is complete. */
    boolean step(Policy policy, Catalog.Totals totals, long wantedPass) {
        if (completed.number >= wantedPass || !policy.settings().values().containsKey(CHANGES)) {
            return false;
        }
        Pass pass = current;
        long epoch = totals.state().epoch();
        if (pass.left.isEmpty() || pass.settingsVersion != policy.version() || pass.epoch != epoch) {
            pass = begin(policy, epoch);
        }
        if (!pass.left.isEmpty()) {
            // Only what is folded can be removed, and a consumer may have read further.
            Catalog.Totals folded = Folding.totals(store.catalog());
            NewlySettled.Page page = pass.left.read(store.log(), folded.folded());
            remove(policy, pass.consumers, page.messages(), folded.state().now());
            pass = new Pass(pass.number, pass.settingsVersion, pass.epoch, pass.consumers, page.rest());
        }
        current = pass;
        if (pass.left.isEmpty()) {
            completed = pass;
        }
        return true;
    }

    private Pass begin(Policy policy, long epoch) {
        long number = passes.incrementAndGet();
        Pass last = completed;
        QueueConsumers earlier = last.epoch == epoch ? last.consumers : QueueConsumers.NONE;
        QueueConsumers later = earlier.reread(policy, store.consumers(), reader);
        Set<Object> terms = later.terms();
        terms.add(policy.settings().values().getOrDefault(CHANGES, ""));
        Set<Object> ended = new HashSet<>(keptUnder);
        ended.removeAll(terms);
        if (!ended.isEmpty()) {
            RemovalSteps.sweeps(store).releaseKept(policy.version());
            keptUnder.removeAll(ended);
        }
        keptUnder.addAll(terms);
        return new Pass(number, policy.version(), epoch, later, NewlySettled.between(earlier, later));
    }

    private void remove(Policy policy, QueueConsumers consumers, List<LogReader.Key> messages, long now) {
        LongStream.Builder step = LongStream.builder();
        long bytes = 0;
        for (LogReader.Key message : messages) {
            if (policy.isKeptUntilAcknowledged(message.topic())
                    && !consumers.hold(message)
                    && (consumers.include(message) || message.expiresAt() <= now)) {
                step.add(message.sequence());
                bytes += message.size();
            }
            if (bytes >= RemovalSteps.MAX_BYTES) {
                remove(policy, step);
                step = LongStream.builder();
                bytes = 0;
            }
        }
        remove(policy, step);
    }

    private void remove(Policy policy, LongStream.Builder step) {
        long[] sequences = step.build().distinct().toArray();
        meters.removed(Meters.Removal.ACKNOWLEDGED, RemovalSteps.remove(store, policy, sequences, true));
    }

    /** Keeps those of some expired messages that a consumer has not settled, and returns the others. */
    List<LogReader.Key> keepUnsettled(Policy policy, List<LogReader.Key> expired) {
        if (expired.stream().noneMatch(message -> policy.isKeptUntilAcknowledged(message.topic()))) {
            return expired;
        }
        QueueConsumers consumers = QueueConsumers.NONE.reread(policy, store.consumers(), reader);
        Map<Boolean, List<LogReader.Key>> kept = expired.stream()
                .collect(Collectors.partitioningBy(
                        message -> policy.isKeptUntilAcknowledged(message.topic()) && consumers.hold(message)));
        List<LogReader.Key> held = kept.getOrDefault(true, List.of());
        if (!held.isEmpty()) {
            try {
                RemovalSteps.sweeps(store).keep(policy.version(), held);
            } finally {
                keptUnder.addAll(consumers.terms());
            }
        }
        return kept.getOrDefault(false, List.of());
    }
}
