package dev.topiccache.internal.consume;

import dev.topiccache.ConsumerOptions;
import dev.topiccache.Continuity;
import dev.topiccache.Gap;
import dev.topiccache.Marker;
import dev.topiccache.Message;
import dev.topiccache.internal.body.DamagedRowException;
import dev.topiccache.internal.read.LogEntry;
import dev.topiccache.internal.read.LogView;
import dev.topiccache.internal.read.TopicNote;
import dev.topiccache.internal.run.FailureText;
import dev.topiccache.internal.settings.Policy;
import dev.topiccache.spi.ConsumerTable;
import dev.topiccache.spi.Micros;
import dev.topiccache.spi.StandIns;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The changes that one round of fetching will make to a consumer's items. They are committed together. */
final class FetchPlan {
    /** A message to hand out, if its step is applied. */
    record Offer(
            long item,
            LogEntry entry,
            int attempt,
            long expiresAt,
            String topicNote,
            String lastError,
            boolean isNewItem) {
        /** Returns its item as due, with this attempt not counted. */
        ConsumerTable.Pending unleased() {
            return new ConsumerTable.Pending(item, attempt - 1, 0, expiresAt, 0, topicNote + lastError);
        }
    }

    final long lease = ThreadLocalRandom.current().nextLong(1, Long.MAX_VALUE);
    final long madeAt = System.nanoTime();
    final String consumer;
    final ConsumerOptions options;
    final List<Offer> offers = new ArrayList<>();
    final List<LeasedDelivery> acknowledged = new ArrayList<>();

    private final Policy rules;
    private final int maxOffers;
    private final long maxBytes;
    private final Map<Long, Function<Policy, ConsumerTable.Step>> steps = new LinkedHashMap<>();
    private long bytes;
    private int added;
    private int removed;
    private Continuity behind = Continuity.COMPLETE;
    private long lowestPassed = Long.MAX_VALUE;

    FetchPlan(String consumer, ConsumerOptions options, Policy rules, int maxOffers, long maxBytes) {
        this.rules = rules;
        this.consumer = consumer;
        this.options = options;
        this.maxOffers = maxOffers;
        this.maxBytes = maxBytes;
    }

    /** Returns how many more messages it can offer. */
    int room() {
        return bytes >= maxBytes ? 0 : maxOffers - offers.size();
    }

    long roomBytes() {
        return Math.max(1, maxBytes - bytes);
    }

    boolean isEmpty() {
        return steps.isEmpty();
    }

    /** Tells whether it frees a slot, so that another round may find more. */
    boolean freesSlots() {
        return removed > 0;
    }

    /** Returns how many items it adds, at most. */
    int added() {
        return added;
    }

    /** Delivers a message for the first time. */
    void first(long item, LogEntry entry, long expiresAt) {
        added++;
        deliver(new ConsumerTable.Pending(item, 0, 0, expiresAt, ConsumerTable.ABSENT, ""), entry);
    }

    /** Delivers a message again, or makes a dead letter of it if it has had its deliveries or cannot be read. */
    void deliver(ConsumerTable.Pending was, LogEntry entry) {
        bytes += entry.length();
        String error = was.lease() > 0 ? "its lease lapsed" : TopicNote.errorOf(was);
        try {
            if (was.attempts() < options.maxDeliveries()) {
                Message unused = entry.message();
                int attempt = was.attempts() + 1;
                String note = was.item() > 0 && rules.isCompacted(entry.topic()) && !StandIns.isStandIn(entry.topic())
                        ? TopicNote.of(entry.topic())
                        : "";
                offers.add(new Offer(
                        was.item(), entry, attempt, was.expiresAt(), note, error, was.lease() == ConsumerTable.ABSENT));
                ConsumerTable.Pending leased = new ConsumerTable.Pending(
                        was.item(), attempt, Micros.of(options.ackWait()), was.expiresAt(), lease, note + error);
                steps.put(was.item(), policy -> new ConsumerTable.Step(was.item(), was.lease(), true, leased, null));
                return;
            }
        } catch (DamagedRowException e) {
            error = FailureText.describe(e);
        }
        String reason = error;
        removed++;
        steps.put(
                was.item(),
                policy -> new ConsumerTable.Step(
                        was.item(),
                        was.lease(),
                        true,
                        null,
                        ConsumerContext.letter(consumer, entry, was.attempts(), reason, policy)));
    }

    /** Adds the acknowledgement of an earlier delivery, unless it has other plans for that item. Call it last. */
    void acknowledge(LeasedDelivery lease) {
        if (!lease.isEnded() && steps.putIfAbsent(lease.item(), lease.acking()::step) == null) {
            acknowledged.add(lease);
        }
    }

    /** Forgets an item whose message can no longer be read. */
    void drop(ConsumerTable.Pending was, boolean gap) {
        removed++;
        steps.put(was.item(), policy -> new ConsumerTable.Step(was.item(), was.lease(), false, null, null));
        if (gap) {
            lost(was.item(), Continuity.GAP);
        }
    }

    /** Notes that messages behind the cursor, from a sequence on, expired or were removed, and were not retracted. */
    void lost(long sequence, Continuity continuity) {
        behind = behind == Continuity.UNCERTAIN ? behind : continuity;
        passedOver(sequence);
    }

    /** Notes a message behind the cursor that any gap of this round must cover. */
    void passedOver(long sequence) {
        lowestPassed = Math.min(lowestPassed, sequence);
    }

    /** Returns the round's gap, given what the cursor has found since a position. */
    @Nullable
    Gap gap(Continuity ahead, Marker position, LogView view) {
        Continuity continuity = ahead == Continuity.COMPLETE || behind == Continuity.UNCERTAIN ? behind : ahead;
        if (continuity == Continuity.COMPLETE) {
            return null;
        }
        return new Gap(continuity, lowestPassed <= position.sequence() ? view.markerAt(lowestPassed - 1, 0) : position);
    }

    /** Puts the offers from an index on in the log's order. */
    void sortOffersFrom(int index) {
        offers.subList(index, offers.size()).sort(Comparator.comparingLong(Offer::item));
    }

    /** Leases nothing after all, and leaves its offers due for the next round. */
    void withholdOffers() {
        for (Offer offer : offers) {
            if (offer.isNewItem) {
                ConsumerTable.Step add =
                        new ConsumerTable.Step(offer.item, ConsumerTable.ABSENT, false, offer.unleased(), null);
                steps.put(offer.item, policy -> add);
            } else {
                steps.remove(offer.item);
            }
        }
        offers.clear();
    }

    /** Returns the steps that give its offers back, with their attempts. They do nothing if it was not committed. */
    List<ConsumerTable.Step> undoing() {
        return offers.stream()
                .map(offer -> new ConsumerTable.Step(offer.item, lease, false, offer.unleased(), null))
                .toList();
    }

    List<ConsumerTable.Step> steps(Policy policy) {
        return steps.values().stream().map(step -> step.apply(policy)).toList();
    }
}
