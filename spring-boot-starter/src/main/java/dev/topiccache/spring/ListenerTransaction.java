package dev.topiccache.spring;

import dev.topiccache.Delivery;
import dev.topiccache.DurableConsumer;
import java.lang.reflect.Method;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.annotation.BeanFactoryAnnotationUtils;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.TransactionStatus;
import org.springframework.transaction.annotation.AnnotationTransactionAttributeSource;
import org.springframework.transaction.interceptor.TransactionAttribute;

/**
 * The transaction of a {@code @Transactional} listener. It begins here, with the method's own settings, so that it is
 * still open for the acknowledgement when the method has joined it and returned.
 */
final class ListenerTransaction {
    private final PlatformTransactionManager manager;
    private final TransactionDefinition definition;
    private final CurrentTransaction current;

    private ListenerTransaction(
            PlatformTransactionManager manager, TransactionDefinition definition, CurrentTransaction current) {
        this.manager = manager;
        this.definition = definition;
        this.current = current;
    }

    /** Returns null if the method begins no transaction that can write. */
    static @Nullable ListenerTransaction of(
            Method method, Class<?> type, BeanFactory beans, CurrentTransaction current) {
        TransactionAttribute attribute =
                new AnnotationTransactionAttributeSource(false).getTransactionAttribute(method, type);
        if (attribute == null || attribute.isReadOnly()) {
            return null;
        }
        return switch (attribute.getPropagationBehavior()) {
            case TransactionDefinition.PROPAGATION_REQUIRED ->
                new ListenerTransaction(manager(attribute.getQualifier(), beans), attribute, current);
            // A nested one could roll back to its savepoint, and leave the acknowledgement to commit.
            case TransactionDefinition.PROPAGATION_NESTED,
                    TransactionDefinition.PROPAGATION_REQUIRES_NEW,
                    TransactionDefinition.PROPAGATION_MANDATORY ->
                throw new IllegalArgumentException(
                        "its propagation must be REQUIRED, which gives each message a transaction of its own");
            default -> null;
        };
    }

    private static PlatformTransactionManager manager(@Nullable String qualifier, BeanFactory beans) {
        return qualifier == null || qualifier.isEmpty()
                ? beans.getBean(PlatformTransactionManager.class)
                : BeanFactoryAnnotationUtils.qualifiedBeanOfType(beans, PlatformTransactionManager.class, qualifier);
    }

    void runAndAcknowledge(Delivery delivery, DurableConsumer.Handler work) throws Exception {
        TransactionalDelivery seen = new TransactionalDelivery(delivery);
        try {
            runInTransaction(delivery, seen, work);
        } finally {
            Runnable refusal = seen.refusal();
            if (refusal != null) {
                refusal.run();
            }
        }
    }

    private void runInTransaction(Delivery delivery, TransactionalDelivery seen, DurableConsumer.Handler work)
            throws Exception {
        TransactionStatus status = manager.getTransaction(definition);
        boolean acknowledged;
        try {
            work.handle(seen);
            acknowledged =
                    seen.refusal() == null && current.join((outbox, connection) -> outbox.ack(connection, delivery));
        } catch (Throwable failure) {
            try {
                manager.rollback(status);
            } catch (RuntimeException alsoFailed) {
                failure.addSuppressed(alsoFailed);
            }
            throw failure;
        }
        if (acknowledged) {
            manager.commit(status);
        } else {
            // The method has turned the message down, or another worker has it.
            manager.rollback(status);
        }
    }
}
