package dev.topiccache;

/** A store's totals. Expired messages count until they are swept. Immutable and thread-safe. */
public interface Stats {
    /** {@return how many messages the log holds} */
    long messages();

    /** {@return the bytes of their payloads and headers, without the database's own overhead} */
    long bytes();

    /** {@return how many topics hold a message} */
    long topics();

    /** {@return how many scheduled and outbox messages have not entered the log, those set aside included} A recurring schedule counts as one. */
    long waiting();

    /** {@return how many messages have ever entered the log, each counted once, on all nodes} */
    long published();
}
