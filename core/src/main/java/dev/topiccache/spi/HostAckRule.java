package dev.topiccache.spi;

import dev.topiccache.spi.ConsumerTable.Pending;
import dev.topiccache.spi.ConsumerTable.Step;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.LongFunction;
import org.jspecify.annotations.Nullable;

/** Decides what becomes of the steps that would take an item from a delivery that a host has acknowledged. */
public final class HostAckRule {
    private static final long RENEWAL_MICROS = 1_000_000;

    private final Set<Long> committed;
    private final Set<Long> open;

    /**
     * Takes what a store has found among the items of a change's {@link #contested} steps, under their present leases.
     *
     * @param committed the items whose acknowledgement is committed
     * @param open those whose acknowledgement is in a transaction that has not ended
     */
    public HostAckRule(Set<Long> committed, Set<Long> open) {
        this.committed = Set.copyOf(committed);
        this.open = Set.copyOf(open);
    }

    /**
     * {@return the steps that end a lease and let the message be delivered again, or make a dead letter of it}
     *
     * @param effects what {@link ConsumerTable.Change#effects} gave
     */
    public static List<Step> contested(List<Step> effects) {
        return effects.stream()
                .filter(step -> step.lease() > 0)
                .filter(step -> step.next() == null
                        ? step.letter() != null
                        : step.next().lease() != step.lease())
                .toList();
    }

    /**
     * Revises a change. A committed acknowledgement deletes its item. An open one keeps its lease, which is renewed for
     * a second if it has lapsed, so that fetches go on to other items.
     *
     * @param effects what {@link ConsumerTable.Change#effects} gave
     * @param present gives an item as it is stored
     * @param now the store's time
     * @return the steps to write in their place
     */
    public List<Step> revise(List<Step> effects, LongFunction<@Nullable Pending> present, long now) {
        if (committed.isEmpty() && open.isEmpty()) {
            return effects;
        }
        List<Step> revised = new ArrayList<>();
        for (Step step : effects) {
            if (committed.contains(step.item())) {
                revised.add(new Step(step.item(), step.lease(), false, null, null));
            } else if (open.contains(step.item())) {
                Pending was = Objects.requireNonNull(present.apply(step.item()));
                long until = was.availableAt() > now ? was.availableAt() : now + RENEWAL_MICROS;
                Pending kept =
                        new Pending(was.item(), was.attempts(), until, was.expiresAt(), was.lease(), was.lastError());
                revised.add(new Step(step.item(), step.lease(), false, kept, null));
            } else {
                revised.add(step);
            }
        }
        return revised;
    }

    /** {@return the items whose steps it replaces, and which therefore do not count as applied} */
    public Set<Long> overruled() {
        Set<Long> items = new HashSet<>(committed);
        items.addAll(open);
        return items;
    }
}
