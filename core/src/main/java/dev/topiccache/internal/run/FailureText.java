package dev.topiccache.internal.run;

import dev.topiccache.TopicCacheException;
import dev.topiccache.internal.text.Failures;

/** Describes a failure in words. No method throws, whatever the failure does, and however short the heap is. */
public final class FailureText {
    // A literal is allocated at its first use, which for this one would be when the heap is full.
    private static final String UNDESCRIBED = String.valueOf("a failure that could not be described");

    private FailureText() {}

    /** Does nothing but load this class, which could not be done on a full heap. */
    static void load() {}

    /** Describes a failure. Only our own messages are known to hold no payload, so others give their class and place. */
    public static String describe(Throwable failure) {
        try {
            return failure instanceof TopicCacheException ? Failures.message(failure) : Failures.withoutText(failure);
        } catch (Throwable e) {
            return UNDESCRIBED;
        }
    }

    /**
     * Returns a host's failure and its root cause as text that every store can keep. It is for an operator, never for a
     * log line.
     */
    public static String forOperator(Throwable failure) {
        try {
            return Failures.withText(failure);
        } catch (Throwable e) {
            return UNDESCRIBED;
        }
    }
}
