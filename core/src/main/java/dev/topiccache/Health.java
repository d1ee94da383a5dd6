package dev.topiccache;

import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;

/** One node's view of itself and its store, at one moment. Immutable and thread-safe. */
public interface Health {
    /** {@return whether the store is reachable and writable, and no background job is {@linkplain Job#failing failing}} */
    boolean healthy();

    /** {@return whether the store answered in time} */
    boolean reachable();

    /** {@return whether the store is not a standby, read-only or sealed, and this node has its current key, if any} */
    boolean writable();

    /** {@return why the store is not reachable or not writable} */
    Optional<String> problem();

    /** {@return this node's queues} */
    List<Queue> queues();

    /** {@return this node's background jobs} */
    List<Job> jobs();

    /** {@return how many sequences live delivery is behind the head; 0 before the first subscription} */
    long tailLag();

    /** {@return how many sequences the replica is behind, or nothing if there is none or it did not answer} */
    OptionalLong replicaLag();

    /** {@return how many sequences each durable consumer's floor is behind the head, for the first 1,000 by name} */
    Map<String, Long> consumerLags();

    /** {@return how many of its source's sequences each mirror that runs on this node is behind, by name} */
    Map<String, Long> mirrorLags();

    /**
     * {@return how many subscriptions have had something to deliver for three operation timeouts, and have not got on
     * with it} Those that are stuck in their own callback count here, but leave the node healthy.
     */
    default long stalledSubscriptions() {
        return 0;
    }

    /**
     * {@return how far the newest message's time lies ahead of the store's clock, or zero if that is a minute or less}
     * More means that the clock was or is wrong. The node works on, and stays healthy.
     */
    default Duration headAhead() {
        return Duration.ZERO;
    }

    /**
     * {@return how long each consumer's oldest managed handler on this node has been running, by name, where that is
     * more than three operation timeouts} Such handlers leave the node healthy.
     */
    default Map<String, Duration> longRunningHandlers() {
        return Map.of();
    }

    /** One of a node's queues. */
    interface Queue {
        /** {@return {@code writer}, {@code callbacks}, {@code subscribers} or {@code dispatcher}} */
        String name();

        /** {@return how many items wait} */
        long depth();

        /** {@return how many items are being worked on} */
        long inProgress();
    }

    /** One of a node's background jobs. Its times are the node's. */
    interface Job {
        /** {@return the job's name, such as {@code tail}, {@code schedules} or {@code retention}} */
        String name();

        /** {@return when a pass last succeeded} */
        Optional<Instant> lastSuccess();

        /** {@return why a pass last failed, even if later ones succeeded} */
        Optional<String> lastError();

        /** {@return when a pass last failed} */
        Optional<Instant> lastErrorAt();

        /** {@return whether the latest pass failed, or has made no progress for three operation timeouts} */
        boolean failing();
    }
}
