package dev.topiccache.sql.internal.consumers;

import dev.topiccache.spi.ConsumerTable.Pending;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One row of a consumer's items, in rising order. Those of one fetch share a row for as long as the same happens to them,
 * so that a batch costs a few rows. The ranges of a consumer's rows never overlap.
 */
public record PendingRow(List<Pending> items) {
    // More would make PostgreSQL compress the row.
    private static final int MAX_ITEMS = 100;

    static List<PendingRow> singles(List<Pending> items) {
        return items.stream().map(item -> new PendingRow(List.of(item))).toList();
    }

    /** Packs items between which no other lies. A redriven letter stays alone, as it is looked up by its item. */
    static List<PendingRow> pack(List<Pending> unsorted) {
        List<Pending> items = new ArrayList<>(unsorted);
        items.sort(Comparator.comparingLong(Pending::item));
        List<PendingRow> rows = new ArrayList<>();
        int from = 0;
        for (int to = 1; to <= items.size(); to++) {
            if (to == items.size() || to - from == MAX_ITEMS || !goTogether(items.get(from), items.get(to))) {
                rows.add(new PendingRow(items.subList(from, to)));
                from = to;
            }
        }
        return rows;
    }

    private static boolean goTogether(Pending first, Pending next) {
        return first.item() > 0
                && first.attempts() == next.attempts()
                && first.availableAt() == next.availableAt()
                && first.lease() == next.lease()
                && first.lastError().equals(next.lastError());
    }

    /** Returns a stored row's items, which are like {@code stored} but for what its {@link #members} say. */
    static PendingRow unpack(Pending stored, byte @Nullable [] members) {
        if (members == null) {
            return new PendingRow(List.of(stored));
        }
        List<Pending> items = new ArrayList<>();
        for (ByteBuffer pairs = ByteBuffer.wrap(members); pairs.hasRemaining(); ) {
            long item = pairs.getLong();
            long expiresAt = pairs.getLong();
            items.add(new Pending(
                    item, stored.attempts(), stored.availableAt(), expiresAt, stored.lease(), stored.lastError()));
        }
        return new PendingRow(items);
    }

    /** Returns the highest item, under which the row is stored. */
    long highestItem() {
        return items.get(items.size() - 1).item();
    }

    /** Tells whether one of some other items lies within this row's range, as it can after a failover. */
    boolean surroundsAny(List<Pending> others) {
        return items.size() > 1
                && others.stream().anyMatch(other -> other.item() > first().item() && other.item() < highestItem());
    }

    /** Tells whether nobody holds its items, so that it is parked when it is written. */
    boolean isUnleased() {
        return first().lease() == 0;
    }

    Pending first() {
        return items.get(0);
    }

    long earliestExpiry() {
        return items.stream().mapToLong(Pending::expiresAt).min().orElseThrow();
    }

    /** Returns each item and its expiry, or null for a single item, which the columns describe. */
    byte @Nullable [] members() {
        if (items.size() == 1) {
            return null;
        }
        ByteBuffer pairs = ByteBuffer.allocate(2 * Long.BYTES * items.size());
        items.forEach(item -> pairs.putLong(item.item()).putLong(item.expiresAt()));
        return pairs.array();
    }
}
