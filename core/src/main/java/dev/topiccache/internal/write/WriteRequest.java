package dev.topiccache.internal.write;

import dev.topiccache.Draft;
import dev.topiccache.PublishException;
import dev.topiccache.Receipt;
import dev.topiccache.internal.run.Deadline;
import dev.topiccache.spi.Appender;
import dev.topiccache.spi.BatchingWriter;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Drafts that are stored together, from their submission until they are completed, which happens exactly once. */
final class WriteRequest {
    final List<Draft> drafts;
    final int messages;
    final long bytes;
    final Deadline deadline;
    private final BatchingWriter.Completion completion;
    final boolean callerWaits;
    // At most one of these two is ever set. Guarded by this.
    private @Nullable List<Receipt> receipts;
    private @Nullable PublishException failure;
    private boolean told;

    /** The order of admission. This and the next three are guarded by the queue's lock. */
    long ticket;

    /** The caller, while it waits for room in the queue. */
    @Nullable
    Thread blockedCaller;

    @Nullable
    WriteRequest previous;

    @Nullable
    WriteRequest next;

    /** The head from before the first attempt that may have stored it. */
    volatile long doubtAfter = Appender.NO_DOUBT;

    WriteRequest(List<Draft> drafts, boolean callerWaits, BatchingWriter.Completion completion, Deadline deadline) {
        long size = 0;
        for (Draft draft : drafts) {
            size += draft.size();
        }
        this.drafts = drafts;
        this.messages = drafts.size();
        this.bytes = size;
        this.callerWaits = callerWaits;
        this.completion = completion;
        this.deadline = deadline;
    }

    synchronized boolean isComplete() {
        return receipts != null || failure != null;
    }

    synchronized boolean isTold() {
        return told;
    }

    synchronized void succeed(List<Receipt> receipts) {
        if (!isComplete()) {
            this.receipts = receipts;
            tell();
        }
    }

    /** Fails it while no attempt is under way, so that only earlier attempts can have stored it. */
    void fail(Failure failure) {
        fail(failure, false);
    }

    /**
     * Fails it, unless it is complete.
     *
     * @param inDoubt whether the present attempt may have stored it
     */
    synchronized void fail(Failure failure, boolean inDoubt) {
        if (!isComplete()) {
            boolean unknown = inDoubt || doubtAfter != Appender.NO_DOUBT;
            // A caller that waits throws the exception as its own.
            Failure source = callerWaits ? new Failure(failure.reason, failure.cause) : failure;
            this.failure = unknown ? source.unknown() : source.notStored();
            tell();
        }
    }

    /** Fails it with an outcome that the sink has settled, unless it is complete. */
    synchronized void failAs(PublishException settled) {
        if (!isComplete()) {
            failure = settled;
            tell();
        }
    }

    /** Fails a request that was never admitted. This runs within the caller's call, so an error goes to the caller. */
    void refuse(Failure failure) {
        completion.failed(failure.notStored());
    }

    /** Passes the outcome on. Returns false if the JVM was short of memory or threads, and it must be tried again. */
    synchronized boolean tell() {
        try {
            if (receipts != null) {
                completion.succeeded(receipts);
            } else if (failure != null) {
                completion.failed(failure);
            }
            told = true;
        } catch (RuntimeException | Error e) {
            told = false;
        }
        return told;
    }

    /** One reason for many requests. They share its two exceptions, as a full queue would otherwise make 100,000. */
    static final class Failure {
        private final String reason;
        private final @Nullable Throwable cause;
        private @Nullable PublishException notStored;
        private @Nullable PublishException unknown;

        Failure(String reason, @Nullable Throwable cause) {
            this.reason = reason;
            this.cause = cause;
        }

        private PublishException notStored() {
            if (notStored == null) {
                notStored = new PublishException(PublishException.Outcome.NOT_STORED, reason, cause);
            }
            return notStored;
        }

        private PublishException unknown() {
            if (unknown == null) {
                unknown = new PublishException(PublishException.Outcome.UNKNOWN, reason, cause);
            }
            return unknown;
        }
    }
}
