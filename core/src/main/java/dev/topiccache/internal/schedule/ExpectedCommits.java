package dev.topiccache.internal.schedule;

import dev.topiccache.spi.WaitingTable;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;

/**
 * The outbox rows that this node has written and has not seen since. Nothing says when a host commits, short of a
 * notification that would take a lock in its transaction, so the node polls often while it expects one. A row that is
 * rolled back, or fired by another node, is expected less and less.
 */
final class ExpectedCommits {
    private static final int MAX_ROWS = 1024;
    private static final long SHORTEST_MICROS = 2000;
    private static final long BRISK_MICROS = 10_000;
    private static final long BRISK_FOR_MICROS = 2_000_000;

    /** The newest comes last. */
    private final Deque<Written> rows = new ArrayDeque<>();

    private record Written(String id, long nanoTime) {}

    /** Notes a row, and returns whether the job has to be woken to poll for it in time. */
    synchronized boolean add(String id, long nanoTime) {
        boolean wake = rows.isEmpty() || pollWithin(nanoTime) > SHORTEST_MICROS;
        rows.addLast(new Written(id, nanoTime));
        if (rows.size() > MAX_ROWS) {
            rows.removeFirst();
        }
        return wake;
    }

    synchronized void seen(List<WaitingTable.Row> due) {
        if (!rows.isEmpty() && !due.isEmpty()) {
            Set<String> ids = due.stream().map(row -> row.content().id()).collect(Collectors.toSet());
            rows.removeIf(row -> ids.contains(row.id));
        }
    }

    /** Returns the microseconds until the next poll. */
    synchronized long pollWithin(long nanoTime) {
        if (rows.isEmpty()) {
            return Long.MAX_VALUE;
        }
        long age = TimeUnit.NANOSECONDS.toMicros(nanoTime - rows.getLast().nanoTime);
        return age < BRISK_FOR_MICROS
                ? Math.max(SHORTEST_MICROS, Math.min(BRISK_MICROS, age / 4))
                : BRISK_MICROS + (age - BRISK_FOR_MICROS) / 8;
    }
}
