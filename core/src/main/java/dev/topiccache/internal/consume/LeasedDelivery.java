package dev.topiccache.internal.consume;

import dev.topiccache.ConsumerOptions;
import dev.topiccache.Delivery;
import dev.topiccache.Message;
import dev.topiccache.internal.settings.Policy;
import dev.topiccache.internal.text.Checks;
import dev.topiccache.spi.ConsumerTable;
import dev.topiccache.spi.HostAckRule;
import dev.topiccache.spi.HostAcks;
import dev.topiccache.spi.Micros;
import java.sql.Connection;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A delivered message, held under a lease. Each call is one step in the store that takes effect only while the item
 * still has this lease, so a worker that has lost the message to another changes nothing.
 */
final class LeasedDelivery implements Delivery {
    private static final int MAX_REASON_LENGTH = 1000;

    /**
     * A way to settle or renew a delivery.
     *
     * @param next what its item becomes; null deletes it
     * @param deadLetterReason why it becomes a dead letter, or null if it does not
     */
    record Action(
            LeasedDelivery lease,
            ConsumerTable.@Nullable Pending next,
            @Nullable String deadLetterReason) {
        /** Tells whether its step is {@linkplain HostAckRule#contested contested}. */
        boolean isContested() {
            return next == null ? deadLetterReason != null : next.lease() == 0;
        }

        ConsumerTable.Step step(Policy policy) {
            return new ConsumerTable.Step(
                    lease.offer.item(),
                    lease.token,
                    false,
                    next,
                    deadLetterReason == null
                            ? null
                            : ConsumerContext.letter(
                                    lease.consumer, lease.offer.entry(), lease.attempt(), deadLetterReason, policy));
        }
    }

    final String consumer;
    final ConsumerOptions options;
    private final ConsumerContext context;
    private final FetchPlan.Offer offer;
    private final long token;
    private final long plannedAt;
    private final FetchWaiters waiters;
    private volatile boolean ended;
    private volatile boolean leftToHost;
    private volatile boolean givenUp;
    private volatile long leasedAt;
    private volatile long leasedUntil;

    /** Makes a delivery, given a time of the store's that is no later than the start of its lease. */
    LeasedDelivery(ConsumerContext context, FetchPlan.Offer offer, FetchPlan plan, FetchWaiters waiters, long now) {
        this.context = context;
        this.consumer = plan.consumer;
        this.offer = offer;
        this.options = plan.options;
        this.token = plan.lease;
        this.plannedAt = plan.madeAt;
        this.waiters = waiters;
        this.leasedAt = now;
        this.leasedUntil = now + Micros.of(options.ackWait());
    }

    /** Applies actions on deliveries of one consumer in one attempt, and returns how many still held their message. */
    static int apply(List<Action> actions) {
        Map<Long, Action> byItem = new LinkedHashMap<>();
        for (Action action : actions) {
            // Of two deliveries of one message, only the later can hold it.
            if (!action.lease.ended) {
                byItem.merge(
                        action.lease.offer.item(), action, (a, b) -> a.lease.plannedAt - b.lease.plannedAt > 0 ? a : b);
            }
        }
        if (byItem.isEmpty()) {
            return 0;
        }
        LeasedDelivery any = byItem.values().iterator().next().lease;
        // A store checks only contested steps against hosts' acknowledgements, so others must find those settled.
        if (byItem.values().stream().anyMatch(action -> action.lease.leftToHost && !action.isContested())) {
            any.context.store().hostAcks().orElseThrow().settle(any.consumer);
        }
        long now = any.context.store().now();
        Set<Long> applied = any.context.apply(
                any.consumer,
                null,
                policy -> byItem.values().stream()
                        .map(action -> action.step(policy))
                        .toList());
        boolean rescheduled = false;
        for (Action action : byItem.values()) {
            ConsumerTable.Pending next = action.next;
            if (next != null && next.lease() > 0 && applied.contains(next.item())) {
                action.lease.leasedAt = now;
                action.lease.leasedUntil = now + next.availableAt();
            } else if (!action.lease.leftToHost
                    || !action.isContested()
                    || applied.contains(action.lease.offer.item())) {
                // Otherwise the host's transaction may have been in the way, and may yet roll back.
                action.lease.ended = true;
            }
            // If the message of a dead letter has been removed, the store leaves its item due instead, and a round must
            // report the gap.
            rescheduled |= next != null || action.deadLetterReason != null;
        }
        if (rescheduled) {
            any.waiters.wake(any.consumer);
        } else {
            any.waiters.slotFreed(any.consumer);
        }
        return applied.size();
    }

    /** Acknowledges it if the host's transaction commits, and returns whether it still held its message. */
    boolean ackIn(Connection connection, HostAcks acks) {
        if (givenUp) {
            return false;
        }
        leftToHost = true;
        long storeId = context.settings().policy().settings().storeId();
        return !ended && acks.add(connection, storeId, consumer, offer.item(), token);
    }

    /** Refuses a host's acknowledgement from now on: an interrupted handler may have done half of its work. */
    void giveUp() {
        givenUp = true;
    }

    /** Tells whether the host has set out to acknowledge it in a transaction, whatever came of that. */
    boolean isLeftToHost() {
        return leftToHost;
    }

    boolean isOf(FetchWaiters node) {
        return waiters.equals(node);
    }

    long item() {
        return offer.item();
    }

    /** Learns the outcome of a round's commit that included its acknowledgement. */
    void endIfAmong(Set<Long> applied) {
        if (applied.contains(offer.item())) {
            ended = true;
        }
    }

    boolean isEnded() {
        return ended;
    }

    /** Returns the bytes of its message. */
    int length() {
        return offer.entry().length();
    }

    /**
     * Tells whether a third of the ack wait has been used up, or the clock has gone back by more than all of it. A
     * lease from a clock that was far ahead would hold its message for that long if this worker died.
     */
    boolean needsExtending(long now) {
        long ackWait = Micros.of(options.ackWait());
        return !ended && (leasedUntil - now < ackWait * 2 / 3 || leasedAt - now > ackWait);
    }

    Action acking() {
        return new Action(this, null, null);
    }

    Action retrying(Duration delay, String error) {
        return attempt() >= options.maxDeliveries() ? deadLettering(error) : putting(attempt(), delay, 0, error);
    }

    Action releasing(Duration delay) {
        return putting(attempt() - 1, delay, 0, offer.lastError());
    }

    Action extending(Duration lease) {
        return putting(attempt(), lease, token, offer.lastError());
    }

    private Action putting(int attempts, Duration delay, long holder, String error) {
        ConsumerTable.Pending next = new ConsumerTable.Pending(
                offer.item(), attempts, Micros.of(delay), offer.expiresAt(), holder, offer.topicNote() + error);
        return new Action(this, next, null);
    }

    private Action deadLettering(String error) {
        return new Action(this, null, error);
    }

    private boolean applyNow(Action action) {
        return context.retrier().call(() -> apply(List.of(action))) == 1;
    }

    @Override
    public Message message() {
        return offer.entry().message();
    }

    @Override
    public int attempt() {
        return offer.attempt();
    }

    @Override
    public boolean ack() {
        return applyNow(acking());
    }

    @Override
    public boolean retry(Duration delay) {
        return applyNow(retrying(Checks.notNegative(delay, "delay"), "its worker asked for a retry"));
    }

    @Override
    public boolean release(Duration delay) {
        return applyNow(releasing(Checks.notNegative(delay, "delay")));
    }

    @Override
    public boolean extend() {
        return applyNow(extending(options.ackWait()));
    }

    @Override
    public boolean extend(Duration lease) {
        Duration ceiling = Ceilings.read(context.settings().policy()).ackWait();
        Ceilings.checkAtMost("lease", Checks.positive(lease, "lease"), ceiling);
        return applyNow(extending(lease));
    }

    @Override
    public boolean deadLetter(String reason) {
        return applyNow(deadLettering(Checks.printable(Checks.present(reason, "reason"), MAX_REASON_LENGTH)));
    }

    boolean isOf(ConsumerHandle handle) {
        return consumer.equals(handle.name()) && waiters.equals(handle.waiters);
    }

    @Override
    public String toString() {
        return "Delivery[consumer=" + consumer + ", id=" + offer.entry().id() + ", attempt=" + attempt() + "]";
    }
}
