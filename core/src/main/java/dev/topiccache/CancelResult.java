package dev.topiccache;

/** The answer to cancelling a scheduled message. */
public enum CancelResult {
    /** It was removed, and will never enter the log. */
    CANCELLED,
    /** A dispatch of it is running, so it stays. */
    TOO_LATE,
    /** No such message waits: it has entered the log, was replaced or cancelled, or never existed. */
    NOT_FOUND
}
