package dev.topiccache.postgres;

import dev.topiccache.testing.Sql;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import javax.sql.DataSource;

/** A host's pool that resets and validates nothing, so that whatever a borrower leaves behind shows. */
final class PlainPool implements AutoCloseable {
    interface SetUp {
        void apply(Connection connection) throws SQLException;
    }

    interface Call {
        Object on(Method method, Object[] arguments) throws Throwable;
    }

    private final Sql database;
    private final SetUp setUp;
    private final Queue<Connection> all = new ConcurrentLinkedQueue<>();
    private final Queue<Connection> idle = new ConcurrentLinkedQueue<>();
    private final Queue<String> failures = new ConcurrentLinkedQueue<>();
    private final Map<String, Throwable> planned = new ConcurrentHashMap<>();
    private final AtomicInteger borrowed = new AtomicInteger();

    PlainPool(Sql database, SetUp setUp) {
        this.database = database;
        this.setUp = setUp;
    }

    DataSource dataSource() {
        return proxy(DataSource.class, (method, arguments) -> switch (method.getName()) {
            case "getConnection" -> lend();
            case "toString" -> "PlainPool";
            default -> throw new UnsupportedOperationException(method.getName());
        });
    }

    int borrowed() {
        return borrowed.get();
    }

    List<Connection> idle() {
        return List.copyOf(idle);
    }

    /** The SQLSTATE of everything that has failed on a lent connection. */
    List<String> failures() {
        return List.copyOf(failures);
    }

    /** Makes the next call of a method fail, on the pool or on one of its connections or statements. */
    void failOnce(String method, Throwable failure) {
        planned.put(method, failure);
    }

    private void failIfPlanned(String method) throws Throwable {
        Throwable failure = planned.remove(method);
        if (failure != null) {
            throw failure;
        }
    }

    void breakAll() {
        for (Connection connection : all) {
            try {
                connection.abort(Runnable::run);
            } catch (SQLException e) {
                throw new IllegalStateException(e);
            }
        }
    }

    @Override
    public void close() {
        breakAll();
    }

    private Connection lend() throws Throwable {
        failIfPlanned("getConnection");
        Connection reused = idle.poll();
        Connection connection = reused != null ? reused : connect();
        AtomicBoolean returned = new AtomicBoolean();
        borrowed.incrementAndGet();
        return proxy(Connection.class, (method, arguments) -> {
            if (!method.getName().equals("close")) {
                return watch(connection, method, arguments);
            }
            if (!returned.getAndSet(true)) {
                if (!connection.isClosed()) {
                    idle.add(connection);
                }
                borrowed.decrementAndGet();
            }
            return null;
        });
    }

    private Connection connect() throws SQLException {
        Connection connection = database.connect();
        all.add(connection);
        setUp.apply(connection);
        return connection;
    }

    private Object watch(Object target, Method method, Object[] arguments) throws Throwable {
        failIfPlanned(method.getName());
        try {
            Object result = method.invoke(target, arguments);
            return Statement.class.isAssignableFrom(method.getReturnType())
                    ? proxy(method.getReturnType(), (inner, values) -> watch(result, inner, values))
                    : result;
        } catch (InvocationTargetException e) {
            if (e.getCause() instanceof SQLException failure) {
                failures.add(String.valueOf(failure.getSQLState()));
            }
            throw e.getCause();
        }
    }

    static <T> T proxy(Class<T> type, Call call) {
        return type.cast(Proxy.newProxyInstance(
                PlainPool.class.getClassLoader(),
                new Class<?>[] {type},
                (proxy, method, arguments) -> call.on(method, arguments)));
    }
}
