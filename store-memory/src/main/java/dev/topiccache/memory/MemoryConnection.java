package dev.topiccache.memory;

import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLFeatureNotSupportedException;
import java.sql.Savepoint;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The part of a JDBC connection that begins and ends transactions. It runs no SQL. */
final class MemoryConnection implements InvocationHandler {
    private static final Object[] NO_ARGUMENTS = {};

    private final MemoryTransaction transaction;
    private final List<Savepoint> savepoints = new ArrayList<>();
    private int savepointsMade;
    private int isolation = Connection.TRANSACTION_READ_COMMITTED;
    private boolean readOnly;
    private boolean closed;

    private record Place(int id, @Nullable String name, int steps) implements Savepoint {
        @Override
        public int getSavepointId() {
            return id;
        }

        @Override
        public String getSavepointName() throws SQLException {
            if (name == null) {
                throw new SQLException("the savepoint has no name");
            }
            return name;
        }
    }

    private MemoryConnection(Data data) {
        this.transaction = new MemoryTransaction(data);
    }

    static Connection open(Data data) {
        return proxy(Connection.class, new MemoryConnection(data));
    }

    private static <T> T proxy(Class<T> type, InvocationHandler handler) {
        return type.cast(
                Proxy.newProxyInstance(MemoryConnection.class.getClassLoader(), new Class<?>[] {type}, handler));
    }

    @Override
    public synchronized @Nullable Object invoke(Object self, Method method, Object @Nullable [] given)
            throws SQLException {
        Object[] arguments = given == null ? NO_ARGUMENTS : given;
        return switch (method.getName()) {
            case "equals" -> self == arguments[0];
            case "hashCode" -> System.identityHashCode(self);
            case "toString" -> "a connection to a memory store";
            case "isClosed" -> closed;
            case "isValid" -> !closed;
            case "close", "abort" -> {
                closed = true;
                transaction.rollBackTo(0);
                yield null;
            }
            default -> {
                if (closed) {
                    throw new SQLException("the connection is closed", "08003");
                }
                yield method.getReturnType() == void.class
                        ? command(method, arguments)
                        : query(self, method, arguments);
            }
        };
    }

    private @Nullable Object query(Object self, Method method, Object[] arguments) throws SQLException {
        return switch (method.getName()) {
            case "getAutoCommit" -> transaction.autoCommit();
            case "getTransactionIsolation" -> isolation;
            case "isReadOnly" -> readOnly;
            case "getWarnings" -> null;
            case "getMetaData" -> proxy(java.sql.DatabaseMetaData.class, (metaData, asked, unused) -> describe(asked));
            case "isWrapperFor" ->
                ((Class<?>) arguments[0]).isInstance(self) || arguments[0] == MemoryTransaction.class;
            case "unwrap" -> {
                if (((Class<?>) arguments[0]).isInstance(self)) {
                    yield self;
                }
                if (arguments[0] != MemoryTransaction.class) {
                    throw unsupported(method);
                }
                yield transaction;
            }
            case "setSavepoint" -> {
                checkInTransaction();
                String name = arguments.length == 0 ? null : (String) arguments[0];
                Savepoint place = new Place(++savepointsMade, name, transaction.size());
                savepoints.add(place);
                yield place;
            }
            default -> throw unsupported(method);
        };
    }

    /** Frameworks ask this much before they nest transactions. */
    private static Object describe(Method question) throws SQLException {
        return switch (question.getName()) {
            case "getDatabaseProductName", "toString" -> "MemoryStore";
            case "supportsSavepoints", "supportsTransactions" -> true;
            default -> throw unsupported(question);
        };
    }

    private @Nullable Object command(Method method, Object[] arguments) throws SQLException {
        switch (method.getName()) {
            case "setAutoCommit" -> {
                transaction.setAutoCommit((Boolean) arguments[0]);
                if (transaction.autoCommit()) {
                    savepoints.clear();
                }
            }
            case "commit" -> {
                checkInTransaction();
                transaction.commit();
                savepoints.clear();
            }
            case "rollback" -> {
                checkInTransaction();
                keepSavepoints(arguments.length == 0 ? 0 : indexOf(arguments[0]) + 1);
                transaction.rollBackTo(arguments.length == 0 ? 0 : ((Place) arguments[0]).steps);
            }
            case "releaseSavepoint" -> keepSavepoints(indexOf(arguments[0]));
            case "setTransactionIsolation" -> isolation = (Integer) arguments[0];
            case "setReadOnly" -> readOnly = (Boolean) arguments[0];
            case "clearWarnings", "beginRequest", "endRequest" -> {}
            default -> throw unsupported(method);
        }
        return null;
    }

    private void checkInTransaction() throws SQLException {
        if (transaction.autoCommit()) {
            throw new SQLException("there is no transaction, as the connection is in auto-commit mode", "25P01");
        }
    }

    private int indexOf(Object savepoint) throws SQLException {
        int index = savepoints.indexOf(savepoint);
        if (index < 0) {
            throw new SQLException("the savepoint is not one of this transaction's, or was released", "3B001");
        }
        return index;
    }

    private void keepSavepoints(int count) {
        savepoints.subList(count, savepoints.size()).clear();
    }

    private static SQLException unsupported(Method method) {
        return new SQLFeatureNotSupportedException("a memory store's connection has no " + method.getName()
                + ": it runs no SQL, and only commits and rolls back the outbox's work");
    }
}
