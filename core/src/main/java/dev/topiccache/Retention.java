package dev.topiccache;

import dev.topiccache.internal.text.Checks;
import dev.topiccache.internal.text.TopicPatterns;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/** What a store keeps. It is kept in the store, so that nodes cannot disagree. Immutable and thread-safe. */
public final class Retention {
    private static final int MAX_RULES = 1000;
    private static final long NO_LIMIT = 0;
    private static final Retention DEFAULTS =
            new Retention(Duration.ofDays(7), List.of(), NO_LIMIT, WhenFull.DROP_OLDEST, Duration.ofHours(24));

    /** What a store does at its byte limit. */
    public enum WhenFull {
        /** Removes the oldest messages, whatever their topic. Compacted values and unacknowledged jobs go last. */
        DROP_OLDEST,
        /**
         * Fails publishes as {@code NOT_STORED}. Scheduled, outbox and mirrored messages wait for room. A scheduled or
         * outbox message that is larger than the whole limit is set aside.
         */
        REFUSE_NEW
    }

    private final Duration defaultAge;
    private final List<RetentionRule> rules;
    private final long maxBytes;
    private final WhenFull whenFull;
    private final Duration idempotencyWindow;

    private Retention(
            Duration defaultAge,
            List<RetentionRule> rules,
            long maxBytes,
            WhenFull whenFull,
            Duration idempotencyWindow) {
        for (RetentionRule rule : rules) {
            if (maxBytes != NO_LIMIT && rule.maxBytes().orElse(0) > maxBytes) {
                throw new IllegalArgumentException("the rule for \"" + rule.pattern()
                        + "\" allows a topic more bytes than the whole store's limit of " + maxBytes);
            }
        }
        this.defaultAge = defaultAge;
        this.rules = List.copyOf(rules);
        this.maxBytes = maxBytes;
        this.whenFull = whenFull;
        this.idempotencyWindow = idempotencyWindow;
    }

    /** {@return a new store's retention: 7 days, no rules, no size limit, and an idempotency window of 24 hours} */
    public static Retention defaults() {
        return DEFAULTS;
    }

    /**
     * Sets how long a message lives when neither its TTL nor a rule says.
     *
     * @param age 1 ms to 100 years
     * @return the changed retention
     * @throws IllegalArgumentException if it is out of range
     */
    public Retention withDefaultAge(Duration age) {
        return new Retention(Checks.positive(age, "defaultAge"), rules, maxBytes, whenFull, idempotencyWindow);
    }

    /**
     * Adds a rule after the others. A topic follows only the first rule that matches it.
     *
     * @param rule the rule
     * @return the changed retention
     * @throws IllegalArgumentException if an earlier rule takes all of its topics, it allows more bytes than the store,
     *     or there would be more than 1,000 rules
     */
    public Retention withRule(RetentionRule rule) {
        Checks.present(rule, "rule");
        Checks.between(rules.size() + 1, 1, MAX_RULES, "the number of rules");
        for (RetentionRule earlier : rules) {
            if (TopicPatterns.covers(earlier.pattern(), rule.pattern())) {
                throw new IllegalArgumentException("the rule for \"" + rule.pattern()
                        + "\" would never apply: the earlier rule for \"" + earlier.pattern() + "\" matches first");
            }
        }
        List<RetentionRule> changed = new ArrayList<>(rules);
        changed.add(rule);
        return new Retention(defaultAge, changed, maxBytes, whenFull, idempotencyWindow);
    }

    /**
     * Puts a rule in the place of the one with the same pattern. If there is none, it adds the rule after the others.
     *
     * @param rule the rule
     * @return the changed retention
     * @throws IllegalArgumentException as {@link #withRule} does
     */
    public Retention withRuleReplaced(RetentionRule rule) {
        String pattern = Checks.present(rule, "rule").pattern();
        List<RetentionRule> changed = rules.stream()
                .map(present -> present.pattern().equals(pattern) ? rule : present)
                .toList();
        return changed.contains(rule)
                ? new Retention(defaultAge, changed, maxBytes, whenFull, idempotencyWindow)
                : withRule(rule);
    }

    /**
     * Removes the rule with a pattern, if there is one.
     *
     * @param pattern the rule's pattern, as it was written
     * @return the changed retention
     * @throws IllegalArgumentException if the pattern is bad
     */
    public Retention withoutRule(String pattern) {
        Checks.pattern(pattern);
        List<RetentionRule> others =
                rules.stream().filter(rule -> !rule.pattern().equals(pattern)).toList();
        return new Retention(defaultAge, others, maxBytes, whenFull, idempotencyWindow);
    }

    /**
     * Limits the bytes of payloads and headers in the whole log. Each node can overshoot it by about a quarter of the
     * limit and one batch.
     *
     * @param bytes at least 1
     * @param whenFull what to do at the limit
     * @return the changed retention
     * @throws IllegalArgumentException if it is not positive, or is below a rule's bytes per topic
     */
    public Retention withMaxBytes(long bytes, WhenFull whenFull) {
        return new Retention(
                defaultAge,
                rules,
                Checks.positive(bytes, "maxBytes"),
                Checks.present(whenFull, "whenFull"),
                idempotencyWindow);
    }

    /**
     * Sets how long an idempotency key holds after its message entered the log. A change applies to new keys: one
     * that is stored keeps the window that it was given.
     *
     * @param window 1 ms to 100 years
     * @return the changed retention
     * @throws IllegalArgumentException if it is out of range
     */
    public Retention withIdempotencyWindow(Duration window) {
        return new Retention(defaultAge, rules, maxBytes, whenFull, Checks.positive(window, "idempotencyWindow"));
    }

    /** {@return the age of messages that have no TTL and no rule with an age} */
    public Duration defaultAge() {
        return defaultAge;
    }

    /** {@return the rules, in the order in which they are tried} */
    public List<RetentionRule> rules() {
        return rules;
    }

    /** {@return the whole log's byte limit, if it has one} */
    public OptionalLong maxBytes() {
        return maxBytes == NO_LIMIT ? OptionalLong.empty() : OptionalLong.of(maxBytes);
    }

    /** {@return what the store does at its byte limit} */
    public WhenFull whenFull() {
        return whenFull;
    }

    /** {@return how long an idempotency key holds} */
    public Duration idempotencyWindow() {
        return idempotencyWindow;
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Retention that
                && defaultAge.equals(that.defaultAge)
                && rules.equals(that.rules)
                && maxBytes == that.maxBytes
                && whenFull == that.whenFull
                && idempotencyWindow.equals(that.idempotencyWindow);
    }

    @Override
    public int hashCode() {
        return Objects.hash(defaultAge, rules, maxBytes, whenFull, idempotencyWindow);
    }

    @Override
    public String toString() {
        return "Retention[defaultAge=" + defaultAge + ", rules=" + rules
                + (maxBytes == NO_LIMIT ? "" : ", maxBytes=" + maxBytes + ", " + whenFull)
                + ", idempotencyWindow=" + idempotencyWindow + "]";
    }
}
