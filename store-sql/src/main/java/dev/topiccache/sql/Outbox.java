package dev.topiccache.sql;

import dev.topiccache.CancelResult;
import dev.topiccache.Delivery;
import dev.topiccache.Draft;
import dev.topiccache.TopicCache;
import dev.topiccache.spi.HostTransactions;
import dev.topiccache.spi.OutboxPort;
import java.sql.Connection;
import java.time.Duration;
import java.time.Instant;

/**
 * Publishes inside the host's own transaction: the message enters the log, once, if and only if the host commits.
 * Thread-safe.
 *
 * <p>It inserts a row on the host's connection, which it never commits, closes or reconfigures, and takes no lock that
 * anyone waits for. Any node then moves committed rows into the log, in the order of their insertion. On SQLite the host's
 * transaction holds the file's one write lock, so other writers wait for it. On MySQL and MariaDB they can wait too,
 * once a transaction at REPEATABLE READ has undone one of these calls by a rollback to a savepoint.
 */
public final class Outbox {
    private final OutboxPort port;
    private final HostTransactions transactions;

    private Outbox(OutboxPort port, HostTransactions transactions) {
        this.port = port;
        this.transactions = transactions;
    }

    /**
     * Makes the outbox of a cache.
     *
     * @param cache a cache on any of the library's stores. On a memory store, take the connections from
     *     {@code MemoryStore.dataSource()}
     * @return the outbox
     * @throws IllegalArgumentException if the cache is on a store that cannot join a host's transaction
     */
    public static Outbox of(TopicCache cache) {
        if (cache == null) {
            throw new IllegalArgumentException("cache must not be null");
        }
        OutboxPort port = cache.unwrap(OutboxPort.class);
        return new Outbox(
                port,
                port.store()
                        .hostTransactions()
                        .orElseThrow(() -> new IllegalArgumentException(
                                "an outbox needs a store that offers MessageStore.hostTransactions()")));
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
        port.publish(draft, insertOn(connection));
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
        port.schedule(draft, due, insertOn(connection));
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
        port.schedule(draft, delay, insertOn(connection));
    }

    /**
     * Cancels the scheduled message with a key when the connection's transaction commits, one that this transaction
     * scheduled included. It needs no second connection. If the message falls due before the transaction ends, it waits
     * for the outcome.
     *
     * @param connection the host's connection to the store's database
     * @param topic the message's topic
     * @param key its schedule key
     * @return {@code CANCELLED} if the message never enters the log, provided that the host commits. {@code TOO_LATE} if
     *     it still may: a dispatch of it is running, or on a database server it is due already
     * @throws IllegalArgumentException if the topic or the key is bad, or the connection is to another database. The
     *     transaction is then unharmed
     * @throws dev.topiccache.TopicCacheException if a statement failed. The host should roll back
     */
    public CancelResult cancel(Connection connection, String topic, String key) {
        checkPresent(connection);
        return port.cancel(topic, key, (settings, request) -> transactions.cancel(connection, settings, request));
    }

    /**
     * Acknowledges a delivery if and only if the connection's transaction commits, so that what else it writes happens
     * exactly once. Until it ends, the message goes to no other worker, even if the lease lapses. Other messages are not
     * held up, except by SQLite's write lock.
     *
     * <p>A managed handler that calls this has its message settled by the commit alone. If it returns without one, the
     * attempt has failed.
     *
     * @param connection the host's connection to the store's database
     * @param delivery one that this cache handed out
     * @return false if the delivery is settled or its message has gone to another worker. The host must then roll back
     * @throws IllegalArgumentException if the delivery is another cache's, or the connection is to another database. The
     *     transaction is then unharmed
     * @throws dev.topiccache.TopicCacheException if a statement failed. The host should roll back
     */
    public boolean ack(Connection connection, Delivery delivery) {
        checkPresent(connection);
        return port.ack(connection, delivery);
    }

    private OutboxPort.Insert insertOn(Connection connection) {
        checkPresent(connection);
        return (settings, row) -> transactions.add(connection, settings, row);
    }

    private static void checkPresent(Connection connection) {
        if (connection == null) {
            throw new IllegalArgumentException("connection must not be null");
        }
    }
}
