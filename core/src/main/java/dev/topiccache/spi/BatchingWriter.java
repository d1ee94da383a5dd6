package dev.topiccache.spi;

import dev.topiccache.Draft;
import dev.topiccache.PublishException;
import dev.topiccache.Receipt;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.ObjIntConsumer;

/** Gathers publishes into batches and retries them. Its methods are called from many threads. */
public interface BatchingWriter {
    /**
     * Takes drafts that must be stored together, after those that this thread submitted before.
     *
     * @param drafts at least one draft
     * @param callerWaits whether the caller will block until they are complete, so that its thread may do the work
     * @param completion told exactly once, on any thread, also when the drafts are refused
     */
    void submit(List<Draft> drafts, boolean callerWaits, Completion completion);

    /** Waits until everything submitted before is complete. */
    void flush();

    /** {@return how many messages wait} */
    int queued();

    /** {@return how many messages are being written} */
    int inProgress();

    /**
     * Refuses new drafts, writes what is queued, and fails what is left when the time is up.
     *
     * @param timeout how long to go on writing
     */
    void close(Duration timeout);

    /** Learns what became of submitted drafts. It does not block, and runs no code of the host's. */
    interface Completion {
        /**
         * Says that they are committed.
         *
         * @param receipts one for each draft, in order
         */
        void succeeded(List<Receipt> receipts);

        /**
         * Says that they were not acknowledged.
         *
         * @param failure why, and with what outcome
         */
        void failed(PublishException failure);
    }

    /** The log as a writer sees it: retention, encryption, limits and duplicates are taken care of. */
    interface Sink {
        /** {@return the store's appender, to connect or abort} */
        Appender appender();

        /** {@return a sequence that the head had reached before this call} */
        long knownHead();

        /**
         * Makes one attempt at a batch.
         *
         * @param drafts the batch, which may repeat drafts and keys
         * @param doubtAfter the {@link #knownHead()} from before an attempt that ended in doubt, or
         *     {@link Appender#NO_DOUBT}
         * @return for each draft a receipt, or nothing if its outcome can no longer be known
         * @throws StoreException if the attempt failed. If an expected sequence is wrong, the whole batch is {@code
         *     REFUSED}; a {@link PublishException} with that as its cause is a conflict
         */
        List<Optional<Receipt>> append(List<Draft> drafts, long doubtAfter);

        /**
         * Makes one attempt at a batch of several publishes, in which a wrong expected sequence fails only its own.
         *
         * @param groups the drafts of each publish
         * @param doubtAfter as for {@link #append}
         * @param conflicts takes the failure and the index of each publish that had a conflict. No attempt has stored
         *     it, or ever will
         * @return for each draft of each publish a receipt, or nothing if it had a conflict or its outcome is unknown
         * @throws StoreException if the attempt failed
         */
        default List<Optional<Receipt>> appendGroups(
                List<List<Draft>> groups, long doubtAfter, ObjIntConsumer<PublishException> conflicts) {
            return append(groups.stream().flatMap(List::stream).toList(), doubtAfter);
        }
    }

    /** Makes a cache's writer. */
    @FunctionalInterface
    interface Factory {
        /**
         * Starts a writer.
         *
         * @param sink where it writes
         * @return the writer, which the cache closes
         */
        BatchingWriter open(Sink sink);
    }
}
