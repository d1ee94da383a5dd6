package dev.topiccache.internal.consume;

import dev.topiccache.spi.ConsumerTable;
import dev.topiccache.spi.ConsumerTable.Pending;
import dev.topiccache.spi.LogReader;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * An ordered consumer's items at the start of a round, matched with its lanes. Settling a delivery does not touch its
 * lane: a lane is free once its item is gone.
 */
final class LaneItems {
    private final List<Pending> all;
    private final long now;
    /** When the items that have to wait for another of their topic can be delivered at the earliest. */
    private final Map<Long, Long> notBefore = new HashMap<>();

    /** Reads the items, and brings the lanes up to date with them. */
    LaneItems(ConsumerContext context, ConsumerTable.Status status, Lanes lanes, long now) {
        this.now = now;
        this.all = status.pending() == 0
                ? List.of()
                : context.table().pending(status.row().name(), Long.MAX_VALUE, Integer.MAX_VALUE);
        Map<Long, Pending> present = new HashMap<>();
        all.forEach(item -> present.put(item.item(), item));
        Map<Long, Pending> strays = new HashMap<>(present);
        lanes.all().forEach(lane -> lane.items.removeIf(item -> strays.remove(item) == null));
        adopt(context, strays.keySet().stream().sorted().toList(), lanes);
        for (Lane lane : lanes.all()) {
            if (lane.items.size() > 1) {
                takeTurns(lane.items.stream().map(present::get).toList());
            }
        }
    }

    /** Gives lanes to items that were delivered before the consumer was ordered. One whose message is gone needs none. */
    private static void adopt(ConsumerContext context, List<Long> items, Lanes lanes) {
        record Found(long item, String topic, long sequence) {}
        List<Found> found = new ArrayList<>();
        long[] sequences =
                items.stream().mapToLong(item -> item).filter(item -> item > 0).toArray();
        if (sequences.length > 0) {
            for (LogReader.Key key : context.cursors().log().primary().keysAt(sequences)) {
                found.add(new Found(key.sequence(), key.topic(), key.sequence()));
            }
        }
        items.stream()
                .filter(item -> item < 0)
                .forEach(item -> context.store()
                        .deadLetters()
                        .find(-item)
                        .ifPresent(letter -> found.add(new Found(
                                item, letter.message().topic(), letter.message().sequence()))));
        found.sort(Comparator.comparingLong(Found::sequence));
        found.forEach(stray -> lanes.of(stray.topic).items.add(stray.item));
    }

    /** Of a topic's several items only the first is delivered again, and only while none of the others is out. */
    private void takeTurns(List<Pending> items) {
        long othersOutUntil = Long.MIN_VALUE;
        for (Pending later : items.subList(1, items.size())) {
            notBefore.put(later.item(), Long.MAX_VALUE);
            othersOutUntil = later.lease() > 0 ? Math.max(othersOutUntil, later.availableAt()) : othersOutUntil;
        }
        notBefore.put(items.get(0).item(), othersOutUntil);
    }

    private long availableAt(Pending item) {
        return Math.max(item.availableAt(), notBefore.getOrDefault(item.item(), Long.MIN_VALUE));
    }

    int size() {
        return all.size();
    }

    /** Tells whether one of them waits for another. */
    boolean anyWaitsItsTurn() {
        return !notBefore.isEmpty();
    }

    /** Returns those that can be delivered again now, the one that has been due the longest first. */
    List<Pending> due() {
        return all.stream()
                .filter(item -> availableAt(item) <= now)
                .sorted(Pending.BY_AVAILABILITY)
                .toList();
    }

    /** Returns those that nobody holds and that are not due, lowest first. */
    List<Pending> waiting() {
        return all.stream()
                .filter(item -> item.lease() == 0 && availableAt(item) > now)
                .toList();
    }

    long nextAvailable() {
        return all.stream().mapToLong(this::availableAt).min().orElse(Long.MAX_VALUE);
    }
}
