package dev.topiccache.spring;

import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.WeakHashMap;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.jdbc.datasource.ConnectionHolder;
import org.springframework.jdbc.datasource.JdbcTransactionObjectSupport;
import org.springframework.transaction.ConfigurableTransactionManager;
import org.springframework.transaction.TransactionExecution;
import org.springframework.transaction.TransactionExecutionListener;
import org.springframework.transaction.support.DefaultTransactionStatus;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/**
 * Commits what a callback has written after a transaction's end.
 *
 * <p>With two transactions on a thread, a callback cannot tell which has ended. If it is the other, a commit would take
 * along the unfinished work on our connection. Only a transaction's manager knows, so this listens to every such bean.
 */
@ConditionalOnClass(name = "org.springframework.jdbc.datasource.ConnectionHolder")
final class LateWrites implements BeanPostProcessor, TransactionExecutionListener {
    private static final Logger log = LoggerFactory.getLogger(LateWrites.class);

    /** Connections to commit once their own transaction has ended. Weak, as a manager that is no bean never says so. */
    private static final Set<ConnectionHolder> WAITING =
            Collections.synchronizedSet(Collections.newSetFromMap(new WeakHashMap<>()));

    /** Commits now if the thread has nothing else that could be a transaction, and otherwise when it is safe. */
    static void commit(ConnectionHolder holder) throws SQLException {
        if (TransactionSynchronizationManager.getResourceMap().size() == 1) {
            holder.getConnection().commit();
        } else {
            WAITING.add(holder);
        }
    }

    @Override
    public Object postProcessBeforeInitialization(Object bean, String name) {
        if (bean instanceof ConfigurableTransactionManager manager) {
            // The application's own list may be unmodifiable.
            List<TransactionExecutionListener> listeners = new ArrayList<>(manager.getTransactionExecutionListeners());
            listeners.add(this);
            manager.setTransactionExecutionListeners(listeners);
        }
        return bean;
    }

    @Override
    public void afterCommit(TransactionExecution transaction, @Nullable Throwable failure) {
        afterLastCallback(transaction, failure);
    }

    @Override
    public void afterRollback(TransactionExecution transaction, @Nullable Throwable failure) {
        afterLastCallback(transaction, failure);
    }

    private static void afterLastCallback(TransactionExecution transaction, @Nullable Throwable failure) {
        if (failure != null || !transaction.isNewTransaction()) {
            return;
        }
        if (transaction instanceof DefaultTransactionStatus status
                && status.getTransaction() instanceof JdbcTransactionObjectSupport jdbc
                && jdbc.hasConnectionHolder()
                && WAITING.remove(jdbc.getConnectionHolder())) {
            try {
                Connection connection = jdbc.getConnectionHolder().getConnection();
                if (!connection.getAutoCommit()) {
                    connection.commit();
                }
            } catch (SQLException e) {
                // An exception would tell the application that its own transaction has failed.
                log.error("What a callback published after its transaction's end could not be committed", e);
            }
        }
    }
}
