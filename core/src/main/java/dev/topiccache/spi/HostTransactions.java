package dev.topiccache.spi;

import dev.topiccache.CancelResult;
import java.sql.Connection;

/** Steps that become part of a host's own transaction. None commits, closes or reconfigures the connection. */
public interface HostTransactions {
    /**
     * Adds a waiting row when the transaction commits. One with a schedule key then replaces others, as
     * {@link WaitingTable#settle} says.
     *
     * @param connection the host's connection
     * @param settings what the row was prepared under; if the store has newer ones, it fails as {@code STALE}
     * @param row the row
     * @throws IllegalArgumentException if the connection leads elsewhere
     */
    void add(Connection connection, SettingsTable.Settings settings, WaitingTable.NewRow row);

    /**
     * Cancels the rows with a topic and schedule key when the transaction commits. After the answer {@code CANCELLED}
     * they are neither fired nor claimed until the transaction has ended.
     *
     * @param connection the host's connection
     * @param settings what the request was prepared under; if the store has newer ones, it may fail as {@code STALE}
     * @param request an empty message with that topic and key, for a store that keeps the request as a row
     * @return what the commit will have done
     * @throws IllegalArgumentException if the connection leads elsewhere
     */
    CancelResult cancel(Connection connection, SettingsTable.Settings settings, WaitingTable.Content request);
}
