package dev.topiccache.spi;

import java.sql.Connection;

/**
 * Acknowledgements that are part of a host's own transaction. A store may keep a committed one as a note, and delete
 * its item later. It does so before it gives a consumer's {@link ConsumerTable.Status}, and it lets {@link HostAckRule}
 * revise each {@link ConsumerTable.Change}.
 */
public interface HostAcks {
    /**
     * Acknowledges an item when the transaction commits. Until that ends, no change takes the item from its lease.
     *
     * @param connection the host's connection, which it never commits, closes or reconfigures
     * @param storeId the store that the connection must lead to
     * @param consumer the consumer's name
     * @param item the item
     * @param lease the lease that it must have
     * @return false, with nothing changed, if it has another lease or none, or is acknowledged already
     * @throws IllegalArgumentException if the connection leads elsewhere
     * @throws StoreException as {@code REFUSED}, if the store's mode takes no writes
     */
    boolean add(Connection connection, long storeId, String consumer, long item, long lease);

    /**
     * Deletes the items of a consumer's committed acknowledgements. It is allowed in every mode.
     *
     * @param consumer the consumer's name
     * @return whether any has been committed since they were last settled
     */
    boolean settle(String consumer);

    /** Does the same for all consumers, and drops the notes of items that have gone in another way. */
    void settleAll();
}
