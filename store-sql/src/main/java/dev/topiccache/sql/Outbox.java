package dev.topiccache.sql;

import dev.topiccache.Draft;
import dev.topiccache.TopicCache;
import dev.topiccache.spi.OutboxPort;
import dev.topiccache.sql.internal.waiting.OutboxTable;
import dev.topiccache.sql.internal.waiting.SqlWaiting;
import java.sql.Connection;
import java.time.Duration;
import java.time.Instant;

/**
 * Publishes inside the host's own transaction: the message enters the log, once, if and only if the host commits.
 * Thread-safe.
 *
 * <p>It inserts a row on the host's connection, which it never commits, closes or reconfigures, and takes no lock of
 * the library's. Any node then moves committed rows into the log, in the order of their insertion. On SQLite the host's
 * transaction holds the file's one write lock, so other writers wait for it.
 */
public final class Outbox {
    private final OutboxPort port;
    private final OutboxTable table;

    private Outbox(OutboxPort port, OutboxTable table) {
        this.port = port;
        this.table = table;
    }

    /**
     * Makes the outbox of a cache.
     *
     * @param cache a cache on PostgreSQL or SQLite
     * @return the outbox
     * @throws IllegalArgumentException if the cache is on another store
     */
    public static Outbox of(TopicCache cache) {
        if (cache == null) {
            throw new IllegalArgumentException("cache must not be null");
        }
        OutboxPort port = cache.unwrap(OutboxPort.class);
        if (!(port.store().waiting() instanceof SqlWaiting waiting)) {
            throw new IllegalArgumentException("an outbox needs a cache on PostgreSQL or SQLite");
        }
        return new Outbox(port, waiting.outbox());
    }

    /**
     * Publishes a message when the connection's transaction commits. The dispatcher does not see it.
     *
     * @param connection the host's connection to the store's database
     * @param draft the message
     * @throws IllegalArgumentException if the draft is too large, or the connection is to another database. The
     *     transaction is then unharmed
     * @throws dev.topiccache.TopicCacheException if the insert failed. The host should roll back
     */
    public void publish(Connection connection, Draft draft) {
        port.publish(draft, table.on(connection));
    }

    /**
     * Schedules a message when the connection's transaction commits, as
     * {@link dev.topiccache.Schedules#add(Draft, Instant)} does.
     *
     * @param connection the host's connection to the store's database
     * @param draft the message
     * @param due at most 100 years ahead
     * @throws IllegalArgumentException as {@link #publish} does, or if the time is beyond the limit
     * @throws dev.topiccache.TopicCacheException if the insert failed. The host should roll back
     */
    public void schedule(Connection connection, Draft draft, Instant due) {
        port.schedule(draft, due, table.on(connection));
    }

    /**
     * Schedules a message when the connection's transaction commits, as
     * {@link dev.topiccache.Schedules#add(Draft, Duration)} does.
     *
     * @param connection the host's connection to the store's database
     * @param draft the message
     * @param delay zero to 100 years, from this call
     * @throws IllegalArgumentException as {@link #publish} does, or if the delay is out of range
     * @throws dev.topiccache.TopicCacheException if the insert failed. The host should roll back
     */
    public void schedule(Connection connection, Draft draft, Duration delay) {
        port.schedule(draft, delay, table.on(connection));
    }
}
