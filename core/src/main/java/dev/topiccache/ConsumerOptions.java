package dev.topiccache;

import dev.topiccache.internal.text.Checks;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** How a consumer delivers. The options are kept in the store and hold across all nodes. Immutable and thread-safe. */
public final class ConsumerOptions {
    private static final int UNLIMITED = Integer.MAX_VALUE;
    private static final ConsumerOptions DEFAULTS = new ConsumerOptions(new Values());

    private final Values values;

    private ConsumerOptions(Values values) {
        this.values = values;
    }

    /** The options with their defaults. Only a copy that nobody else has seen is ever changed. */
    private static final class Values implements Cloneable {
        Since start = Since.all();
        Duration ackWait = Duration.ofSeconds(30);
        int maxUnacknowledged = 1000;
        int maxDeliveries = 10;
        boolean orderPerTopic;
        boolean waitsAtDeadLetters;
        Duration firstBackoff = Duration.ofSeconds(1);
        Duration maxBackoff = Duration.ofMinutes(5);
        Optional<Duration> inactivityLimit = Optional.empty();
        Optional<Duration> handlerTimeout = Optional.empty();

        Values copy() {
            try {
                return (Values) clone();
            } catch (CloneNotSupportedException e) {
                throw new AssertionError(e);
            }
        }

        /** Returns those that take part in equality. */
        List<Object> stored() {
            return List.of(
                    ackWait,
                    maxUnacknowledged,
                    maxDeliveries,
                    orderPerTopic,
                    waitsAtDeadLetters,
                    firstBackoff,
                    maxBackoff,
                    inactivityLimit,
                    handlerTimeout);
        }
    }

    private ConsumerOptions with(Consumer<Values> change) {
        Values copy = values.copy();
        change.accept(copy);
        return new ConsumerOptions(copy);
    }

    /**
     * {@return the defaults} They are: from the oldest message, an ack wait of 30 seconds, 1,000 unacknowledged, 10
     * deliveries, and a backoff of 1 second to 5 minutes.
     */
    public static ConsumerOptions defaults() {
        return DEFAULTS;
    }

    /**
     * Sets where a new consumer starts.
     *
     * @param since any starting point; by default {@link Since#all()}
     * @return the changed options
     */
    public ConsumerOptions withStart(Since since) {
        return with(copy -> copy.start = Checks.present(since, "start"));
    }

    /**
     * Sets how long a delivery's lease lasts. When it lapses, the message is delivered again.
     *
     * @param wait from 1 ms to the store's {@linkplain Consumers#ceilings() ceiling}; by default 30 seconds
     * @return the changed options
     * @throws IllegalArgumentException if it is out of range
     */
    public ConsumerOptions withAckWait(Duration wait) {
        return with(copy -> copy.ackWait = Checks.positive(wait, "ackWait"));
    }

    /**
     * Sets how many messages may be out or waiting for a retry. With 1, order is strict.
     *
     * @param messages 1 to 1,000,000, within the store's {@linkplain Consumers#ceilings() ceiling}; by default 1,000
     * @return the changed options
     * @throws IllegalArgumentException if it is out of range
     */
    public ConsumerOptions withMaxUnacknowledged(int messages) {
        Checks.between(messages, 1, 1_000_000, "maxUnacknowledged");
        return with(copy -> copy.maxUnacknowledged = messages);
    }

    /**
     * {@return options under which each topic has at most one message out, in the log's order, over all nodes} Different
     * topics run side by side. A topic's later messages take none of the {@linkplain #withMaxUnacknowledged slots} while
     * they wait their turn. A topic goes on past a dead letter.
     */
    public ConsumerOptions withOrderPerTopic() {
        return with(copy -> copy.orderPerTopic = true);
    }

    /**
     * {@return options with {@linkplain #withOrderPerTopic() order per topic}, under which a topic does not go on past a
     * dead letter} It waits until each of its letters in the consumer's queue is redriven and settled, or deleted.
     */
    public ConsumerOptions withWaitAtDeadLetters() {
        return withOrderPerTopic().with(copy -> copy.waitsAtDeadLetters = true);
    }

    /**
     * Sets after how many deliveries a message becomes a dead letter. Lapsed leases count.
     *
     * @param deliveries at least 1; by default 10
     * @return the changed options
     * @throws IllegalArgumentException if it is not positive
     */
    public ConsumerOptions withMaxDeliveries(int deliveries) {
        Checks.positive(deliveries, "maxDeliveries");
        return with(copy -> copy.maxDeliveries = deliveries);
    }

    /** {@return options under which a message is delivered until it is acknowledged, dead-lettered or gone} */
    public ConsumerOptions withUnlimitedDeliveries() {
        return withMaxDeliveries(UNLIMITED);
    }

    /**
     * Sets how long a message waits after a managed handler has thrown. The wait doubles with each delivery.
     *
     * @param first the wait after the first delivery, which may be zero; by default 1 second
     * @param max the longest wait; by default 5 minutes
     * @return the changed options
     * @throws IllegalArgumentException if one is negative, or the first is the longer
     */
    public ConsumerOptions withBackoff(Duration first, Duration max) {
        if (Checks.notNegative(first, "first backoff").compareTo(Checks.notNegative(max, "max backoff")) > 0) {
            throw new IllegalArgumentException("first backoff " + first + " is longer than max backoff " + max);
        }
        return with(copy -> {
            copy.firstBackoff = first;
            copy.maxBackoff = max;
        });
    }

    /**
     * Has the consumer deleted, as by {@link Consumers#delete}, once nobody has used it for some time. Opening, changing,
     * fetching and settling are use, and so is a worker or a waiting fetch on any node, for as long as it lasts.
     *
     * @param limit at least 1 ms, and well above the nodes' polling interval; by default there is none
     * @return the changed options
     * @throws IllegalArgumentException if it is too short
     */
    public ConsumerOptions withInactivityLimit(Duration limit) {
        return with(copy -> copy.inactivityLimit = Optional.of(Checks.positive(limit, "inactivityLimit")));
    }

    /**
     * Sets how long a managed handler may take for one delivery. Then its thread is interrupted and the attempt has
     * failed, whatever the handler goes on to do. It counts towards its worker's concurrency until it returns.
     *
     * @param timeout at least 1 ms; by default there is none
     * @return the changed options
     * @throws IllegalArgumentException if it is too short
     */
    public ConsumerOptions withHandlerTimeout(Duration timeout) {
        return with(copy -> copy.handlerTimeout = Optional.of(Checks.positive(timeout, "handlerTimeout")));
    }

    /** {@return where a new consumer starts} It is not stored, and takes no part in equality. */
    public Since start() {
        return values.start;
    }

    /** {@return how long a lease lasts} */
    public Duration ackWait() {
        return values.ackWait;
    }

    /** {@return how many messages may be unacknowledged} */
    public int maxUnacknowledged() {
        return values.maxUnacknowledged;
    }

    /** {@return whether each topic has at most one message out, in the log's order} */
    public boolean orderPerTopic() {
        return values.orderPerTopic;
    }

    /** {@return whether a topic waits while it has a dead letter} */
    public boolean waitsAtDeadLetters() {
        return values.waitsAtDeadLetters;
    }

    /** {@return how often a message is delivered at most; {@link Integer#MAX_VALUE} stands for unlimited} */
    public int maxDeliveries() {
        return values.maxDeliveries;
    }

    /** {@return the wait after a handler's first failure} */
    public Duration firstBackoff() {
        return values.firstBackoff;
    }

    /** {@return the longest wait after a handler's failure} */
    public Duration maxBackoff() {
        return values.maxBackoff;
    }

    /** {@return how long the consumer may go unused before it is deleted, if that is limited} */
    public Optional<Duration> inactivityLimit() {
        return values.inactivityLimit;
    }

    /** {@return how long a managed handler may take, if that is limited} */
    public Optional<Duration> handlerTimeout() {
        return values.handlerTimeout;
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof ConsumerOptions that && values.stored().equals(that.values.stored());
    }

    @Override
    public int hashCode() {
        return values.stored().hashCode();
    }

    @Override
    public String toString() {
        return "ConsumerOptions[ackWait=" + ackWait() + ", maxUnacknowledged=" + maxUnacknowledged()
                + ", maxDeliveries=" + (maxDeliveries() == UNLIMITED ? "unlimited" : maxDeliveries())
                + (orderPerTopic() ? ", orderPerTopic" : "") + (waitsAtDeadLetters() ? ", waitsAtDeadLetters" : "")
                + ", backoff=" + firstBackoff() + " to " + maxBackoff()
                + inactivityLimit().map(limit -> ", inactivityLimit=" + limit).orElse("")
                + handlerTimeout().map(timeout -> ", handlerTimeout=" + timeout).orElse("")
                + "]";
    }
}
