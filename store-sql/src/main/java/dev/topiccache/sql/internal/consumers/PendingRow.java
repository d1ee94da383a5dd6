package dev.topiccache.sql.internal.consumers;

import dev.topiccache.spi.ConsumerTable.Pending;
import dev.topiccache.sql.internal.jdbc.MessageValues;
import java.nio.ByteBuffer;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One row of a consumer's items, in rising order. Those of one fetch share a row for as long as they share their fate,
 * so that a batch costs a few rows. The ranges of a consumer's rows never overlap.
 */
public record PendingRow(List<Pending> items) {
    // More would make PostgreSQL compress the row.
    private static final int MAX_ITEMS = 100;

    public static List<PendingRow> singles(List<Pending> items) {
        return items.stream().map(item -> new PendingRow(List.of(item))).toList();
    }

    /** Bundles items between which no other lies. A redriven letter stays alone, as it is looked up by its key. */
    public static List<PendingRow> pack(List<Pending> unsorted) {
        List<Pending> items = new ArrayList<>(unsorted);
        items.sort(Comparator.comparingLong(Pending::item));
        List<PendingRow> bundles = new ArrayList<>();
        int from = 0;
        for (int to = 1; to <= items.size(); to++) {
            if (to == items.size() || to - from == MAX_ITEMS || !goTogether(items.get(from), items.get(to))) {
                bundles.add(new PendingRow(items.subList(from, to)));
                from = to;
            }
        }
        return bundles;
    }

    private static boolean goTogether(Pending first, Pending next) {
        return first.item() > 0
                && first.attempts() == next.attempts()
                && first.availableAt() == next.availableAt()
                && first.lease() == next.lease()
                && first.lastError().equals(next.lastError());
    }

    /** Reads {@link ConsumerTables.Items#columns}. */
    public static PendingRow read(ResultSet row) throws SQLException {
        int attempts = row.getInt(2);
        long availableAt = row.getLong(3);
        long lease = row.getLong(5);
        String lastError = row.getString(6);
        byte[] members = row.getBytes(9);
        if (members == null) {
            return new PendingRow(
                    List.of(new Pending(row.getLong(1), attempts, availableAt, row.getLong(4), lease, lastError)));
        }
        List<Pending> items = new ArrayList<>();
        for (ByteBuffer pairs = ByteBuffer.wrap(members); pairs.hasRemaining(); ) {
            items.add(new Pending(pairs.getLong(), attempts, availableAt, pairs.getLong(), lease, lastError));
        }
        return new PendingRow(items);
    }

    /** Returns an array for each of {@link ConsumerTables.Items#columns}, and then one more value. */
    public static Object[] values(List<PendingRow> rows, Object last) {
        return new Object[] {
            MessageValues.numbers(rows, PendingRow::key),
            MessageValues.numbers(rows, row -> row.first().attempts()),
            MessageValues.numbers(rows, row -> row.first().availableAt()),
            MessageValues.numbers(rows, PendingRow::firstExpiry),
            MessageValues.numbers(rows, row -> row.first().lease()),
            MessageValues.texts(rows, row -> row.first().lastError()),
            MessageValues.numbers(rows, row -> row.first().item()),
            MessageValues.numbers(rows, row -> row.items.size()),
            MessageValues.blobs(rows, PendingRow::members),
            last
        };
    }

    /** Returns the highest item, under which the row is stored. */
    public long key() {
        return items.get(items.size() - 1).item();
    }

    /** Tells whether one of some other items lies within this row's range, as it can after a failover. */
    public boolean surroundsAny(List<Pending> others) {
        return others.stream().anyMatch(other -> other.item() > first().item() && other.item() < key());
    }

    public Pending first() {
        return items.get(0);
    }

    private long firstExpiry() {
        return items.stream().mapToLong(Pending::expiresAt).min().orElseThrow();
    }

    private byte @Nullable [] members() {
        if (items.size() == 1) {
            return null;
        }
        ByteBuffer pairs = ByteBuffer.allocate(2 * Long.BYTES * items.size());
        items.forEach(item -> pairs.putLong(item.item()).putLong(item.expiresAt()));
        return pairs.array();
    }
}
