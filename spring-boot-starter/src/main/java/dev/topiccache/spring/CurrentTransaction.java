package dev.topiccache.spring;

import dev.topiccache.TopicCache;
import dev.topiccache.TopicCacheException;
import dev.topiccache.memory.MemoryStore;
import dev.topiccache.spi.OutboxPort;
import dev.topiccache.sql.Outbox;
import java.sql.Connection;
import java.sql.SQLException;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.jdbc.datasource.ConnectionHolder;
import org.springframework.jdbc.datasource.TransactionAwareDataSourceProxy;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** Runs the outbox's calls in the calling thread's Spring transaction. */
final class CurrentTransaction {
    private static final Logger log = LoggerFactory.getLogger(CurrentTransaction.class);

    private final TopicCache cache;
    private final ObjectProvider<DataSource> pool;
    private final @Nullable MemoryTransactions memory;

    @FunctionalInterface
    interface Work<T> {
        T run(Outbox outbox, Connection connection);
    }

    CurrentTransaction(TopicCache cache, ObjectProvider<DataSource> pool) {
        this.cache = cache;
        this.pool = pool;
        this.memory = cache.unwrap(OutboxPort.class).store() instanceof MemoryStore store
                ? new MemoryTransactions(store.dataSource())
                : null;
    }

    boolean exists() {
        return TransactionSynchronizationManager.isActualTransactionActive();
    }

    <T> T join(Work<T> work) {
        if (TransactionSynchronizationManager.isCurrentTransactionReadOnly()) {
            throw new IllegalStateException("a read-only transaction cannot publish, schedule, cancel or acknowledge");
        }
        Outbox outbox = Outbox.of(cache);
        try {
            if (memory != null) {
                return memory.join(connection -> work.run(outbox, connection));
            }
            Connection connection = Jdbc.connection(pool.getIfUnique());
            T result = work.run(outbox, connection);
            commitIfTooLate(connection);
            return result;
        } catch (SQLException e) {
            throw new TopicCacheException("the transaction's connection failed", e);
        }
    }

    /**
     * Callbacks that run after the commit still see the transaction, and nothing would commit what they write. Another
     * connection is no way out, as on SQLite this one still holds the write lock.
     */
    private static void commitIfTooLate(Connection connection) throws SQLException {
        if (connection.getAutoCommit()) {
            return;
        }
        if (!TransactionSynchronizationManager.isSynchronizationActive()) {
            Jdbc.commitAfterTheEnd(connection);
            return;
        }
        TransactionSynchronizationManager.registerSynchronization(new TransactionSynchronization() {
            private boolean inTime;

            @Override
            public void beforeCompletion() {
                inTime = true;
            }

            @Override
            public void afterCompletion(int status) {
                try {
                    if (!inTime && status == STATUS_COMMITTED && !connection.getAutoCommit()) {
                        Jdbc.commitAfterTheEnd(connection);
                    }
                } catch (SQLException e) {
                    throw new TopicCacheException("what was published after the commit could not be committed", e);
                }
            }
        });
    }

    /** A class of its own, as an application without a DataSource may lack Spring JDBC. */
    private static final class Jdbc {
        /**
         * With transactions on two databases, Spring does not tell which of them has ended. If it is the other, a commit
         * would take along the unfinished work on this connection.
         */
        static void commitAfterTheEnd(Connection connection) throws SQLException {
            for (Object resource :
                    TransactionSynchronizationManager.getResourceMap().values()) {
                if (resource instanceof ConnectionHolder other
                        && other.getConnectionHandle() != null
                        && !other.getConnection().equals(connection)
                        && !other.getConnection().getAutoCommit()) {
                    log.warn("A callback has published after one of two transactions, so its message is stored only if"
                            + " the primary DataSource's connection commits. To publish regardless, call"
                            + " TopicCache.publish(template.draft(topic, value))");
                    return;
                }
            }
            connection.commit();
        }

        static Connection connection(@Nullable DataSource pool) throws SQLException {
            if (pool != null) {
                DataSource key =
                        pool instanceof TransactionAwareDataSourceProxy proxy ? proxy.getTargetDataSource() : pool;
                if (key != null
                        && TransactionSynchronizationManager.getResource(key) instanceof ConnectionHolder holder) {
                    Connection connection = holder.getConnection();
                    // That is how Spring keeps a connection that was merely used during another resource's transaction.
                    if (!(holder.isSynchronizedWithTransaction() && connection.getAutoCommit())) {
                        return connection;
                    }
                }
            }
            throw new IllegalStateException("this transaction is not a JDBC or JPA transaction on the application's"
                    + " primary DataSource, so TopicCache cannot join it. To publish regardless of its outcome, call"
                    + " TopicCache.publish(template.draft(topic, value))");
        }
    }
}
