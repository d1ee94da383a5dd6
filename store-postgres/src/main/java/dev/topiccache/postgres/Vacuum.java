package dev.topiccache.postgres;

import dev.topiccache.spi.StoreException;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Vacuums once this node has removed a fifth of what is stored. Autovacuum looks only once a minute, in which a busy
 * log with a small limit would grow to many times its size.
 *
 * <p>Cutting the table's file short needs a lock that shuts out publishers, and for which the server waits up to five
 * seconds while nothing is swept. So that is done only when the table is far larger than a steady load makes it.
 */
final class Vacuum {
    private static final long SMALLEST_BYTES = 2 << 20;
    private static final long SPARE_BYTES = 8 << 20;
    private static final Logger log = LoggerFactory.getLogger(Vacuum.class);

    private final UnaryOperator<String> query;
    private final Consumer<String> command;
    private final String weigh;
    private final String tables;
    private final ReentrantLock lock = new ReentrantLock();
    private long vacuumedAt;
    private long weighedAt;
    private boolean shrinking;

    /** Takes a function that runs a query and returns its first value, and one that runs a statement all alone. */
    Vacuum(StoreSchema schema, UnaryOperator<String> query, Consumer<String> command) {
        this.query = query;
        this.command = command;
        this.weigh = "SELECT bytes + 200 * messages || ' ' || pg_table_size('%s') FROM %s"
                .formatted(schema.qualified("messages").replace("'", "''"), schema.qualified("totals"));
        this.tables = Stream.of("messages", "topics", "segments", "chunks", "expiries", "totals")
                .map(schema::qualified)
                .collect(Collectors.joining(", "));
    }

    /** Takes all the bytes that this node has removed so far. */
    void afterRemoving(long removedBytes) {
        if (lock.tryLock()) {
            try {
                consider(removedBytes);
            } finally {
                lock.unlock();
            }
        }
    }

    private void consider(long removedBytes) {
        long dead = removedBytes - vacuumedAt;
        if (removedBytes == weighedAt) {
            // The last few rows of a purge lie at the file's end, where they keep all of it from being cut off.
            if (shrinking && dead > 0) {
                run(removedBytes, true);
            }
            shrinking &= dead == 0;
            return;
        }
        weighedAt = removedBytes;
        if (dead >= SMALLEST_BYTES) {
            String[] sizes = query.apply(weigh).split(" ");
            long stored = Long.parseLong(sizes[0]);
            if (5 * dead >= stored) {
                shrinking = Long.parseLong(sizes[1]) > 4 * stored + SPARE_BYTES;
                run(removedBytes, shrinking);
            }
        }
    }

    private void run(long removedBytes, boolean truncate) {
        vacuumedAt = removedBytes;
        try {
            command.accept("VACUUM (SKIP_LOCKED, TRUNCATE " + truncate + ") " + tables);
        } catch (StoreException e) {
            log.debug("A vacuum did not end in time, and is left to the server: {}", e.getMessage());
        }
    }
}
