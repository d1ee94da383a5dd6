package dev.topiccache.spi;

import dev.topiccache.CancelResult;
import dev.topiccache.Delivery;
import dev.topiccache.Draft;
import dev.topiccache.TopicCacheException;
import java.sql.Connection;
import java.time.Duration;
import java.time.Instant;
import java.util.function.BiFunction;

/** What an outbox needs of a cache. Get it with {@code TopicCache.unwrap}. */
public interface OutboxPort {
    /** {@return the cache's store} */
    MessageStore store();

    /**
     * Prepares a message that is to enter the log as soon as the host commits.
     *
     * @param draft the message
     * @param insert writes the row in the host's transaction
     */
    void publish(Draft draft, Insert insert);

    /**
     * Prepares a scheduled message.
     *
     * @param draft the message
     * @param due when it is due
     * @param insert writes the row in the host's transaction
     */
    void schedule(Draft draft, Instant due, Insert insert);

    /**
     * Prepares a delayed message.
     *
     * @param draft the message
     * @param delay how long from now it is due
     * @param insert writes the row in the host's transaction
     */
    void schedule(Draft draft, Duration delay, Insert insert);

    /**
     * Prepares the cancellation of a scheduled message.
     *
     * @param topic its topic
     * @param key its schedule key
     * @param cancel runs {@link HostTransactions#cancel}
     * @return its answer
     */
    default CancelResult cancel(
            String topic, String key, BiFunction<SettingsTable.Settings, WaitingTable.Content, CancelResult> cancel) {
        throw new TopicCacheException("this OutboxPort does not implement cancel");
    }

    /**
     * Acknowledges a delivery in the host's transaction.
     *
     * @param connection the host's connection
     * @param delivery one of this cache's deliveries
     * @return whether it still held its message
     */
    default boolean ack(Connection connection, Delivery delivery) {
        throw new TopicCacheException("this OutboxPort does not implement ack");
    }

    /** Writes one waiting row. */
    @FunctionalInterface
    interface Insert {
        /**
         * Writes the row, or fails as {@code STALE} if the store has newer settings.
         *
         * @param settings the settings that it was prepared under
         * @param row the row
         */
        void write(SettingsTable.Settings settings, WaitingTable.NewRow row);
    }
}
