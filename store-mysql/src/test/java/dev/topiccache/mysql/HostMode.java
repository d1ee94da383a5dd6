package dev.topiccache.mysql;

import dev.topiccache.testing.Sql;
import java.sql.Connection;
import java.sql.SQLException;

/** The ways in which a host can be in a transaction. */
enum HostMode {
    REPEATABLE_READ,
    READ_COMMITTED,
    /** In SQL, while JDBC believes that each statement commits. */
    START_TRANSACTION;

    /** Begins a transaction that has taken its snapshot, and that fails rather than wait long for a lock. */
    Connection begin(Connection host) throws SQLException {
        Sql.execute(host, "SET SESSION innodb_lock_wait_timeout = 10");
        host.setTransactionIsolation(
                this == READ_COMMITTED
                        ? Connection.TRANSACTION_READ_COMMITTED
                        : Connection.TRANSACTION_REPEATABLE_READ);
        if (this == START_TRANSACTION) {
            Sql.execute(host, "START TRANSACTION");
        } else {
            host.setAutoCommit(false);
        }
        Sql.execute(host, "SELECT count(*) FROM topiccache_format");
        return host;
    }
}
