package dev.topiccache.sql.internal.waiting;

import dev.topiccache.spi.WaitingTable;
import dev.topiccache.sql.internal.waiting.WaitingChanges.KeyedRow;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Finds the unsettled rows that only seem to repeat a waiting message. One query judges a whole step's rows, before any
 * has taken effect. So it also finds an original that an earlier row of the step is about to cancel or replace.
 */
final class SeemingRepeats {
    private record Key(String topic, @Nullable String key) {}

    private SeemingRepeats() {}

    /**
     * Returns the positions of those that are new messages after all.
     *
     * @param rows the step's rows, and the earlier ones with their schedule keys
     * @param repeating the positions of the rows for which the query has found an original
     */
    static Set<Long> find(List<KeyedRow> rows, long[] repeating) {
        Set<Long> suspects = LongStream.of(repeating).boxed().collect(Collectors.toSet());
        Set<Long> fresh = new HashSet<>();
        Map<String, KeyedRow> byId = new HashMap<>();
        Map<Key, KeyedRow> byIdempotencyKey = new HashMap<>();
        Map<Key, KeyedRow> lastArrivals = new HashMap<>();
        for (KeyedRow row : rows.stream()
                .filter(row -> !row.isSetAside())
                .sorted(Comparator.comparing(KeyedRow::isUnsettled).thenComparingLong(KeyedRow::position))
                .toList()) {
            Key idempotencyKey = new Key(row.topic(), row.idempotencyKey());
            if (suspects.contains(row.position())) {
                // Its id and its idempotency key can belong to two different rows, and both must have been replaced.
                List<KeyedRow> originals = Stream.of(byId.get(row.id()), byIdempotencyKey.get(idempotencyKey))
                        .filter(Objects::nonNull)
                        .toList();
                if (originals.isEmpty()
                        || !originals.stream().allMatch(original -> isReplaced(original, lastArrivals))) {
                    continue;
                }
                fresh.add(row.position());
            }
            byId.put(row.id(), row);
            if (row.idempotencyKey() != null && !row.isMarked()) {
                byIdempotencyKey.put(idempotencyKey, row);
            }
            if (row.isUnsettled()) {
                lastArrivals.put(scheduleKey(row), row);
            }
        }
        return fresh;
    }

    private static boolean isReplaced(KeyedRow row, Map<Key, KeyedRow> lastArrivals) {
        return row.dueAt() != WaitingTable.AT_ONCE
                && !lastArrivals.getOrDefault(scheduleKey(row), row).equals(row);
    }

    private static Key scheduleKey(KeyedRow row) {
        return new Key(row.topic(), row.scheduleKey());
    }
}
