package dev.topiccache;

import org.jspecify.annotations.Nullable;

/**
 * A publish was not acknowledged. Whatever the {@link #outcome()}, publishing the same {@link Draft} object again is
 * safe while its first copy is retained.
 */
public final class PublishException extends TopicCacheException {
    private static final long serialVersionUID = 1L;

    /** What is known about a message whose publish failed. */
    public enum Outcome {
        /** This publish did not store the message, and never will. */
        NOT_STORED,
        /** The message may have been committed, or may still be. */
        UNKNOWN
    }

    /** What is known about the message. */
    private final Outcome outcome;
    /** Whether a topic did not have the expected sequence. */
    private boolean conflict;

    /**
     * Makes a failure.
     *
     * @param outcome what is known about the message
     * @param reason why the publish failed
     * @param cause the failure behind it, if any
     */
    public PublishException(Outcome outcome, String reason, @Nullable Throwable cause) {
        super((outcome == Outcome.NOT_STORED ? "Not stored: " : "Outcome unknown: ") + reason, cause);
        this.outcome = outcome;
    }

    /**
     * {@return the failure of a publish whose topic did not have the expected sequence}
     *
     * @param reason what was expected of which topic
     */
    public static PublishException ofConflict(String reason) {
        PublishException failure = new PublishException(Outcome.NOT_STORED, reason, null);
        failure.conflict = true;
        return failure;
    }

    /**
     * {@return whether a topic did not have the sequence that a draft {@linkplain Draft#withExpectedSequence expected}}
     * The outcome is then {@code NOT_STORED}. Read the value again, and publish a new draft.
     */
    public boolean conflict() {
        // A host's own writer gets a conflict as the cause of the sink's refusal, and wraps that.
        return conflict
                || (outcome == Outcome.NOT_STORED
                        && getCause() instanceof TopicCacheException refusal
                        && refusal.getCause() instanceof PublishException cause
                        && cause.conflict);
    }

    /** {@return whether the message is known not to be stored} */
    public Outcome outcome() {
        return outcome;
    }
}
