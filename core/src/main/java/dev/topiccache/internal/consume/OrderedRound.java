package dev.topiccache.internal.consume;

import dev.topiccache.spi.ConsumerTable;
import dev.topiccache.spi.DeadLetterTable;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * Plans one round of a consumer with order per topic. A topic's turn goes to its item if it has one, then to its
 * redriven letters, and then to its next message.
 *
 * <p>Only a round gives a topic an item, and it commits the {@link Lanes} with it, under the consumer's version. So two
 * nodes cannot both take the same topic to be free.
 */
final class OrderedRound {
    private final FetchPlan plan;
    private final Lanes lanes;
    private final LaneItems items;
    /** The items of redriven letters that wait for a retry. Such an item is its letter's number, negated. */
    private final List<ConsumerTable.Pending> waitingLetters;

    private final Map<String, Long> dead;
    private final Map<String, Long> redriven;

    OrderedRound(ConsumerContext context, FetchPlan plan, ConsumerTable.Status status, Lanes lanes, long now) {
        this.plan = plan;
        this.lanes = lanes;
        // Read in the order in which a message moves, from item to dead to redriven, so that it is seen somewhere.
        DeadLetterTable letters = context.store().deadLetters();
        boolean waits = plan.options.waitsAtDeadLetters();
        items = new LaneItems(context, status, lanes, now);
        dead = waits ? letters.firstOfEachTopic(plan.consumer, false) : Map.of();
        waitingLetters =
                items.waiting().stream().filter(item -> item.item() < 0).toList();
        redriven = waits || status.redriven() > 0 || !waitingLetters.isEmpty()
                ? letters.firstOfEachTopic(plan.consumer, true)
                : Map.of();
    }

    /** Returns the items that wait for a retry. One whose message has gone would hold its topic up for nothing. */
    List<ConsumerTable.Pending> waiting() {
        return items.waiting();
    }

    /** Plans the deliveries, and returns true if it stopped early, so that another round may find more. */
    boolean plan(Redeliveries redeliveries, LaneTurns turns) {
        // A store's purge need only take the letter. The item that it leaves would hold the topic up until its retry.
        Set<Long> stored = Set.copyOf(redriven.values());
        waitingLetters.stream().filter(item -> !stored.contains(-item.item())).forEach(redeliveries::planIfPurged);
        List<ConsumerTable.Pending> due = items.due();
        if (turns.goBeforeRetries()) {
            boolean more = planFreeTopics(redeliveries, turns, freeSlots());
            return (!due.isEmpty() && !redeliveries.planDue(due)) || more;
        }
        boolean allDue = redeliveries.planDue(due);
        return planFreeTopics(redeliveries, turns, allDue ? freeSlots() : 0) || !allDue;
    }

    private int freeSlots() {
        return plan.options.maxUnacknowledged() - items.size();
    }

    /** Gives turns to topics that have no item, and returns true if it stopped early. */
    private boolean planFreeTopics(Redeliveries redeliveries, LaneTurns turns, long slots) {
        boolean more = false;
        for (Map.Entry<String, Long> first : redriven.entrySet().stream()
                .sorted(Map.Entry.comparingByValue())
                .toList()) {
            Lane lane = lanes.of(first.getKey());
            if (slots > 0 && plan.room() > 0 && lane.items.isEmpty()) {
                if (redeliveries.planRedrivenLetter(first.getValue())) {
                    lane.items.add(-first.getValue());
                    slots--;
                } else {
                    more = true;
                }
            }
        }
        Set<String> blocked = new HashSet<>(dead.keySet());
        blocked.addAll(redriven.keySet());
        Set<Long> unleased =
                items.waiting().stream().map(ConsumerTable.Pending::item).collect(Collectors.toSet());
        return turns.planOrdered(slots, blocked, unleased) || more;
    }

    long nextAvailable() {
        return items.nextAvailable();
    }

    /** Tells whether settling a delivery may give the next round something to do. */
    boolean waitsForSettling() {
        return !redriven.isEmpty()
                || items.anyWaitsItsTurn()
                || lanes.all().stream().anyMatch(Lane::holdsBack);
    }

    /** Tells whether deleting or purging a letter would, which does not show in the consumer's status. */
    boolean waitsAtLetter() {
        return anyHoldsBack(dead.keySet()) || (!waitingLetters.isEmpty() && anyHoldsBack(redriven.keySet()));
    }

    private boolean anyHoldsBack(Set<String> topics) {
        return topics.stream().map(lanes::find).anyMatch(lane -> lane != null && lane.holdsBack());
    }
}
