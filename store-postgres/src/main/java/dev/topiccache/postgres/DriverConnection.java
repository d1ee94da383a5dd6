package dev.topiccache.postgres;

import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * The driver's own connection behind a pool's wrapper, and all that the store asks of the driver beyond JDBC. The calls
 * go by name, because a container's pool loads a copy of the driver whose classes are not the ones that we see.
 */
final class DriverConnection {
    /** Each step makes some of these calls, and looking a method up costs more than calling it. */
    private static final ClassValue<Map<String, Method>> METHODS = new ClassValue<>() {
        @Override
        protected Map<String, Method> computeValue(Class<?> type) {
            return new ConcurrentHashMap<>();
        }
    };

    private final Connection connection;

    private DriverConnection(Connection connection) {
        this.connection = connection;
    }

    /** A notification that a listening connection has received. */
    record Notification(String channel, String text) {}

    /** Returns nothing if the wrapper hides the driver. */
    static Optional<DriverConnection> behind(Connection wrapper) {
        try {
            return Optional.ofNullable(find(wrapper)).map(DriverConnection::new);
        } catch (SQLException cannotUnwrap) {
            return Optional.empty();
        }
    }

    private static @Nullable Connection find(Connection wrapper) throws SQLException {
        Connection found = unwrap(wrapper, DriverConnection.class.getClassLoader());
        if (found == null) {
            found = unwrap(wrapper, wrapper.getClass().getClassLoader());
        }
        if (found == null) {
            found = unwrap(wrapper, Thread.currentThread().getContextClassLoader());
        }
        if (found == null && wrapper.isWrapperFor(Connection.class)) {
            found = unwrap(wrapper, wrapper.unwrap(Connection.class).getClass().getClassLoader());
        }
        return found;
    }

    private static @Nullable Connection unwrap(Connection wrapper, @Nullable ClassLoader loader) throws SQLException {
        try {
            Class<?> type = Class.forName("org.postgresql.jdbc.PgConnection", false, loader);
            return wrapper.isWrapperFor(type) ? (Connection) wrapper.unwrap(type) : null;
        } catch (ClassNotFoundException e) {
            return null;
        }
    }

    /** Returns an object that is the same whenever a pool lends this connection, for as long as it lives. */
    Object identity() {
        return connection;
    }

    /** Returns the process id that the login was answered with. */
    int processId() throws SQLException {
        return (Integer) get(connection, "getBackendPID");
    }

    /** Returns {@code IDLE}, {@code OPEN} or {@code FAILED}. */
    String transactionState() throws SQLException {
        return get(connection, "getTransactionState").toString();
    }

    /** Tells whether the URL has {@code prepareThreshold=-1}. */
    boolean forcesPrepare() throws SQLException {
        return (Integer) get(connection, "getPrepareThreshold") < 0;
    }

    /** Switches between {@code prepareThreshold=-1} and its nearest value that prepares nothing ahead of its turn. */
    void forcePrepare(boolean force) throws SQLException {
        call(connection, "setPrepareThreshold", int.class, force ? -1 : 1);
        call(connection, "setForceBinary", boolean.class, force);
    }

    void keepUnnamed(Statement statement) throws SQLException {
        try {
            Class<?> type = Class.forName(
                    "org.postgresql.jdbc.PgStatement",
                    false,
                    connection.getClass().getClassLoader());
            if (statement.isWrapperFor(type)) {
                call(statement.unwrap(type), "setPrepareThreshold", int.class, 0);
            }
        } catch (ClassNotFoundException e) {
            throw unknownDriver(e);
        }
    }

    /** Waits for notifications, or with -1 only takes those that have arrived. */
    List<Notification> notifications(int waitMillis) throws SQLException {
        Object[] received = (Object[]) call(connection, "getNotifications", int.class, waitMillis);
        List<Notification> all = new ArrayList<>();
        for (Object one : Objects.requireNonNullElse(received, new Object[0])) {
            all.add(new Notification((String) get(one, "getName"), (String) get(one, "getParameter")));
        }
        return all;
    }

    /** Asks the server, on a connection of its own, to end the statement that is running. It works after closing too. */
    void cancel() throws SQLException {
        call(get(connection, "getQueryExecutor"), "sendQueryCancel", null, null);
    }

    void closeSocket() throws SQLException {
        connection.abort(Runnable::run);
    }

    /** Returns the C function of the server's that raised an error or a warning. It is the same in every language. */
    static Optional<String> routine(Throwable failure) {
        return serverField(failure, "getRoutine");
    }

    /** Returns the server's own text of an error, without its details. */
    static Optional<String> serverText(Throwable failure) {
        return serverField(failure, "getMessage");
    }

    private static Optional<String> serverField(Throwable failure, String getter) {
        try {
            return Optional.ofNullable((String) call(get(failure, "getServerErrorMessage"), getter, null, null));
        } catch (SQLException notFromTheServer) {
            return Optional.empty();
        }
    }

    private static Object get(Object target, String getter) throws SQLException {
        Object value = call(target, getter, null, null);
        if (value == null) {
            throw unknownDriver(null);
        }
        return value;
    }

    private static @Nullable Object call(Object target, String name, @Nullable Class<?> type, @Nullable Object argument)
            throws SQLException {
        try {
            Map<String, Method> known = METHODS.get(target.getClass());
            Method method = known.get(name);
            if (method == null) {
                method = type == null
                        ? target.getClass().getMethod(name)
                        : target.getClass().getMethod(name, type);
                known.put(name, method);
            }
            return type == null ? method.invoke(target) : method.invoke(target, argument);
        } catch (InvocationTargetException e) {
            if (e.getCause() instanceof Error error) {
                throw error;
            }
            throw e.getCause() instanceof SQLException failure ? failure : new SQLException(e.getCause());
        } catch (ReflectiveOperationException e) {
            throw unknownDriver(e);
        }
    }

    private static SQLException unknownDriver(@Nullable Throwable cause) {
        return new SQLException("this version of the JDBC driver is not supported", "0A000", cause);
    }
}
