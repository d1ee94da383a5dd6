package dev.topiccache.spring;

import dev.topiccache.TopicCacheException;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Savepoint;
import java.util.IdentityHashMap;
import java.util.function.Function;
import javax.sql.DataSource;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** Gives each Spring transaction, whatever its database, a connection to a memory store that shares its outcome. */
final class MemoryTransactions {
    private final DataSource store;

    MemoryTransactions(DataSource store) {
        this.store = store;
    }

    <T> T join(Function<Connection, T> work) throws SQLException {
        if (!TransactionSynchronizationManager.isSynchronizationActive()) {
            // The transaction has ended, and is running its last callbacks.
            try (Connection connection = store.getConnection()) {
                return work.apply(connection);
            }
        }
        for (TransactionSynchronization known : TransactionSynchronizationManager.getSynchronizations()) {
            if (known instanceof Follower follower && follower.store == store) {
                return work.apply(follower.connection);
            }
        }
        Follower follower = new Follower(store);
        TransactionSynchronizationManager.registerSynchronization(follower);
        return work.apply(follower.connection);
    }

    private static final class Follower implements TransactionSynchronization {
        final DataSource store;
        final Connection connection;
        private final IdentityHashMap<Object, Savepoint> savepoints = new IdentityHashMap<>();

        Follower(DataSource store) throws SQLException {
            this.store = store;
            this.connection = store.getConnection();
            connection.setAutoCommit(false);
        }

        @Override
        public void savepoint(Object savepoint) {
            try {
                savepoints.put(savepoint, connection.setSavepoint());
            } catch (SQLException e) {
                throw failed(e);
            }
        }

        @Override
        public void savepointRollback(Object savepoint) {
            Savepoint ours = savepoints.get(savepoint);
            try {
                if (ours == null) {
                    // It was set before anything was written here.
                    connection.rollback();
                    savepoints.clear();
                } else {
                    connection.rollback(ours);
                }
            } catch (SQLException e) {
                throw failed(e);
            }
        }

        @Override
        public void afterCompletion(int status) {
            try (connection) {
                if (status == STATUS_COMMITTED) {
                    connection.commit();
                }
            } catch (SQLException e) {
                throw failed(e);
            }
        }

        private static TopicCacheException failed(SQLException cause) {
            return new TopicCacheException("the memory store could not follow the transaction", cause);
        }
    }
}
