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
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.jdbc.datasource.ConnectionHolder;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.jdbc.datasource.TransactionAwareDataSourceProxy;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** Runs the outbox's calls in the calling thread's Spring transaction. */
final class CurrentTransaction {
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
            ConnectionHolder holder = Jdbc.holder(pool.getIfUnique());
            T result = work.run(outbox, holder.getConnection());
            Jdbc.commitIfTooLate(holder);
            return result;
        } catch (SQLException e) {
            throw new TopicCacheException("the transaction's connection failed", e);
        }
    }

    /** A class of its own, as an application without a DataSource may lack Spring JDBC. */
    private static final class Jdbc {
        /**
         * Callbacks that run after the commit still see the transaction, and nothing would commit what they write. Another
         * connection is no way out, as on SQLite this one still holds the write lock.
         */
        static void commitIfTooLate(ConnectionHolder holder) throws SQLException {
            Connection connection = holder.getConnection();
            if (connection.getAutoCommit()) {
                return;
            }
            if (!TransactionSynchronizationManager.isSynchronizationActive()) {
                LateWrites.commit(holder);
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
                            LateWrites.commit(holder);
                        }
                    } catch (SQLException e) {
                        throw new TopicCacheException("what was published after the commit could not be committed", e);
                    }
                }
            });
        }

        static ConnectionHolder holder(@Nullable DataSource pool) {
            if (pool != null) {
                DataSource key =
                        pool instanceof TransactionAwareDataSourceProxy proxy ? proxy.getTargetDataSource() : pool;
                if (key != null
                        && TransactionSynchronizationManager.getResource(key) instanceof ConnectionHolder holder) {
                    // Spring also holds a connection that was merely used during another resource's transaction, and
                    // never commits it. It marks that one and JDBC's own as synchronized, but not JPA's.
                    if (!holder.isSynchronizedWithTransaction() || new JdbcProbe(key).hasTransaction()) {
                        return holder;
                    }
                }
            }
            throw new IllegalStateException("this transaction is not a JDBC or JPA transaction on the application's"
                    + " primary DataSource, so TopicCache cannot join it. To publish regardless of its outcome, call"
                    + " TopicCache.publish(template.draft(topic, value))");
        }
    }

    /** Only a transaction manager can see whether a held connection is in a JDBC transaction. */
    @SuppressWarnings("serial")
    private static final class JdbcProbe extends DataSourceTransactionManager {
        JdbcProbe(DataSource pool) {
            super(pool);
        }

        boolean hasTransaction() {
            return isExistingTransaction(doGetTransaction());
        }
    }
}
