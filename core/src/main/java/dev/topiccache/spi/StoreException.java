package dev.topiccache.spi;

import dev.topiccache.TopicCacheException;
import org.jspecify.annotations.Nullable;

/** A store's step failed. The kind tells core what to do about it. */
public final class StoreException extends TopicCacheException {
    private static final long serialVersionUID = 1L;

    /** What a failed step did, and whether trying again can help. */
    public enum Kind {
        /** Nothing was changed, and the cause may pass. */
        TRANSIENT,
        /** The step may have been committed, or may still be, and the cause may pass. */
        IN_DOUBT,
        /** Nothing was changed, because the settings or position that the step was made from have moved on. */
        STALE,
        /** Nothing was changed, because of some of the messages. A part of the batch may succeed. */
        REFUSED,
        /** Nothing was changed, and trying again will not help. */
        PERMANENT
    }

    /** What the step did. */
    private final Kind kind;
    /** Whether the store is sealed. */
    private boolean moved;

    /**
     * Makes a failure.
     *
     * @param kind what the step did
     * @param message the cause, with no stored content or password
     * @param cause the failure behind it, if any
     */
    public StoreException(Kind kind, String message, @Nullable Throwable cause) {
        super(message, cause);
        this.kind = kind;
    }

    /** {@return the failure of a step that was made from outdated settings or an outdated position} */
    public static StoreException stale() {
        return new StoreException(Kind.STALE, "another node changed the store's settings or a position in it", null);
    }

    /** {@return the failure of a step on a closed store} */
    public static StoreException closed() {
        return new StoreException(Kind.PERMANENT, "the store is closed", null);
    }

    /** {@return the failure of a write through a {@linkplain MessageStore#readOnly() read-only} handle} */
    public static StoreException readOnly() {
        return new StoreException(Kind.PERMANENT, "the store was opened read-only", null);
    }

    /** {@return the failure of a write to a sealed store} */
    public static StoreException moved() {
        StoreException failure = new StoreException(
                Kind.PERMANENT, "the store has moved and is sealed; open the store that it was moved to", null);
        failure.moved = true;
        return failure;
    }

    @Override
    public boolean storeMoved() {
        return moved;
    }

    /** {@return what the step did} */
    public Kind kind() {
        return kind;
    }

    /** {@return whether the same step may succeed later} */
    public boolean retryable() {
        return kind == Kind.TRANSIENT || kind == Kind.IN_DOUBT;
    }
}
