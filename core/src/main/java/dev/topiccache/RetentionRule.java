package dev.topiccache;

import dev.topiccache.internal.text.Checks;
import dev.topiccache.internal.text.PatternWarnings;
import java.time.Duration;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/** Limits for each topic that matches a pattern. Immutable and thread-safe. Oldest messages are dropped first. */
public final class RetentionRule {
    private static final long NO_LIMIT = 0;
    private static final PatternWarnings WARNINGS = new PatternWarnings(
            warning -> LoggerFactory.getLogger(RetentionRule.class).warn(warning));

    /** What ends a message's stay, beside its age and the limits. */
    private enum Kind {
        PLAIN,
        COMPACTED,
        UNTIL_ACKNOWLEDGED
    }

    private final String pattern;
    private final Kind kind;
    private final @Nullable Duration maxAge;
    private final long maxMessages;
    private final long maxBytes;

    private RetentionRule(String pattern, Kind kind, @Nullable Duration maxAge, long maxMessages, long maxBytes) {
        if (kind == Kind.COMPACTED && (maxMessages > 1 || maxBytes != NO_LIMIT)) {
            throw new IllegalArgumentException("the rule for \"" + pattern + "\" is compacted, so each topic keeps one"
                    + " message of any size. That contradicts "
                    + (maxMessages > 1 ? "maxMessages=" + maxMessages : "maxBytes=" + maxBytes));
        }
        this.pattern = pattern;
        this.kind = kind;
        this.maxAge = maxAge;
        this.maxMessages = maxMessages;
        this.maxBytes = maxBytes;
    }

    /**
     * Starts a rule with the store's default age and no other limit.
     *
     * @param pattern a topic, or a pattern as in {@link Topics#matching}. One that looks mistyped, such as {@code
     *     audit*}, is taken as it is, and a warning is logged once
     * @return the rule
     * @throws IllegalArgumentException if the pattern is bad
     */
    public static RetentionRule matching(String pattern) {
        return new RetentionRule(WARNINGS.checked(pattern), Kind.PLAIN, null, NO_LIMIT, NO_LIMIT);
    }

    /**
     * Makes each topic keep only its newest message, as the value of a key. A message that was replaced is no gap, and
     * does not show again when the newest one expires or is retracted. The default age does not apply: a value lives for
     * 100 years, unless this rule has an age or its draft a TTL.
     *
     * @return the changed rule
     * @throws IllegalArgumentException if the rule limits bytes, allows more than one message, or keeps messages until
     *     they are acknowledged
     */
    public RetentionRule compacted() {
        return as(Kind.COMPACTED);
    }

    /**
     * Makes the topics a work queue. A message stays and can be read, whatever its age, while any consumer of its topic
     * has not settled it, and a sweep removes it once all have. A dead letter counts as settled. A message that no consumer
     * was to get is swept at its ordinary age. Limits on counts and bytes still apply.
     *
     * @return the changed rule
     * @throws IllegalArgumentException if the rule is compacted
     */
    public RetentionRule untilAcknowledged() {
        return as(Kind.UNTIL_ACKNOWLEDGED);
    }

    private RetentionRule as(Kind wanted) {
        if (kind != Kind.PLAIN && kind != wanted) {
            throw new IllegalArgumentException("the rule for \"" + pattern + "\" cannot be both compacted and"
                    + " untilAcknowledged: one removes a replaced message, and the other keeps it");
        }
        return new RetentionRule(pattern, wanted, maxAge, maxMessages, maxBytes);
    }

    /**
     * Sets how long messages live. A draft's TTL can only shorten it.
     *
     * @param age 1 ms to 100 years
     * @return the changed rule
     * @throws IllegalArgumentException if it is out of range
     */
    public RetentionRule withMaxAge(Duration age) {
        return new RetentionRule(pattern, kind, Checks.positive(age, "maxAge"), maxMessages, maxBytes);
    }

    /**
     * Sets how many messages each topic keeps.
     *
     * @param messages at least 1, which keeps only the newest
     * @return the changed rule
     * @throws IllegalArgumentException if it is not positive, or is above 1 for a compacted rule
     */
    public RetentionRule withMaxMessages(long messages) {
        return new RetentionRule(pattern, kind, maxAge, Checks.positive(messages, "maxMessages"), maxBytes);
    }

    /**
     * Sets how many bytes of payloads and headers each topic keeps. Its newest message stays even if it is larger.
     *
     * @param bytes at least 1
     * @return the changed rule
     * @throws IllegalArgumentException if it is not positive, or the rule is compacted
     */
    public RetentionRule withMaxBytes(long bytes) {
        return new RetentionRule(pattern, kind, maxAge, maxMessages, Checks.positive(bytes, "maxBytes"));
    }

    /** {@return the pattern} */
    public String pattern() {
        return pattern;
    }

    /** {@return whether each topic keeps only its newest message, as {@link #compacted()} says} */
    public boolean isCompacted() {
        return kind == Kind.COMPACTED;
    }

    /** {@return whether messages stay until their consumers have settled them, as {@link #untilAcknowledged()} says} */
    public boolean isUntilAcknowledged() {
        return kind == Kind.UNTIL_ACKNOWLEDGED;
    }

    /** {@return the age, if the rule sets one} */
    public Optional<Duration> maxAge() {
        return Optional.ofNullable(maxAge);
    }

    /** {@return the messages per topic, if the rule limits them} */
    public OptionalLong maxMessages() {
        return maxMessages == NO_LIMIT ? OptionalLong.empty() : OptionalLong.of(maxMessages);
    }

    /** {@return the bytes per topic, if the rule limits them} */
    public OptionalLong maxBytes() {
        return maxBytes == NO_LIMIT ? OptionalLong.empty() : OptionalLong.of(maxBytes);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof RetentionRule that
                && pattern.equals(that.pattern)
                && kind == that.kind
                && Objects.equals(maxAge, that.maxAge)
                && maxMessages == that.maxMessages
                && maxBytes == that.maxBytes;
    }

    @Override
    public int hashCode() {
        return Objects.hash(pattern, kind, maxAge, maxMessages, maxBytes);
    }

    @Override
    public String toString() {
        return "RetentionRule[" + pattern
                + (isCompacted() ? ", compacted" : "")
                + (isUntilAcknowledged() ? ", untilAcknowledged" : "")
                + (maxAge == null ? "" : ", maxAge=" + maxAge)
                + (maxMessages == NO_LIMIT ? "" : ", maxMessages=" + maxMessages)
                + (maxBytes == NO_LIMIT ? "" : ", maxBytes=" + maxBytes) + "]";
    }
}
