package dev.topiccache.internal.retention;

import dev.topiccache.internal.read.StoredLog;
import dev.topiccache.internal.run.Meters;
import dev.topiccache.internal.settings.Policy;
import dev.topiccache.internal.settings.SharedSettings;
import dev.topiccache.spi.Appender;
import dev.topiccache.spi.Catalog;
import dev.topiccache.spi.MessageStore;
import java.time.Duration;
import java.util.List;

/**
 * The steps that apply the rules per topic, for the sweep and for a writer that needs room. Each fails as stale if the
 * settings have moved on. Thread-safe.
 */
public final class TopicRules {
    private static final int LONG_PASS_STEPS = 4;

    /** How far one thread wants to get, and how many steps it has taken towards that. */
    static final class Goal {
        private final long head;
        private final long pass;
        private long steps;

        private Goal(long head, long pass) {
            this.head = head;
            this.pass = pass;
        }
    }

    private final MessageStore store;
    private final SharedSettings settings;
    private final TopicTrimmer trimmer;
    private final WriterPace pace = new WriterPace(Duration.ofSeconds(1));
    private final TopicLimits limits;
    private final WorkQueues queues;
    private final Expiry expiry;

    public TopicRules(
            MessageStore store, StoredLog log, SharedSettings settings, Unsettled.Reader consumers, Meters meters) {
        this.store = store;
        this.settings = settings;
        this.trimmer = new TopicTrimmer(store, log, meters);
        this.limits = new TopicLimits(store, trimmer, pace);
        this.queues = new WorkQueues(store, consumers, meters);
        this.expiry = new Expiry(store, trimmer, queues, meters);
    }

    /** Waits for a moment if a batch adds to topics with limits while trimming is far behind. */
    void keepPace(Policy policy, List<Appender.NewMessage> batch) {
        if (pace.holdsBack()) {
            pace.admit(batch.stream()
                    .filter(message -> policy.ruleFor(message.topic())
                            .filter(RulePatterns::limitsSize)
                            .isPresent())
                    .count());
        }
    }

    /** Removes some of what has expired. */
    void expire(Policy policy) {
        expiry.step(policy);
    }

    /** Returns the goal of catching up with a head, and with all that is settled by now. */
    Goal goal(long head) {
        return new Goal(head, queues.nextPass());
    }

    /**
     * Removes some of what topics may no longer hold, and returns false if the goal is reached. Settled messages go
     * first, so that no limit takes a message for their sake. But the limits get their turn in a long pass.
     */
    boolean trim(Policy policy, Catalog.Totals totals, Goal goal) {
        return (++goal.steps > LONG_PASS_STEPS && goal.steps % 2 == 0 && limits.step(policy, totals, goal.head))
                || queues.step(policy, totals, goal.pass)
                || limits.step(policy, totals, goal.head);
    }

    /** Removes all that a folded message has replaced, if it is the value of a compacted topic. */
    void removeReplacedBy(String topic, long sequence) {
        settings.refresh();
        settings.apply(policy -> {
            boolean isValue = policy.isCompacted(topic)
                    && store.catalog().topicsNamed(List.of(topic)).stream()
                            .anyMatch(row -> row.lastSequence() == sequence);
            List<String> left = isValue ? List.of(topic) : List.of();
            while (!left.isEmpty()) {
                left = trimmer.step(policy, left, sequence - 1);
            }
            return true;
        });
    }
}
