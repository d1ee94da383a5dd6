package dev.topiccache.mysql;

import dev.topiccache.testing.TestMySql;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.Statement;
import java.util.Objects;
import javax.sql.DataSource;

/** A host's source of real connections, which shows each statement to a test before it is sent. */
final class TappedSource {
    /** It may block, as a stalled client does. */
    interface Tap {
        void before(String statement) throws Exception;
    }

    private TappedSource() {}

    static DataSource of(TestMySql database, Tap tap) {
        return (DataSource) Proxy.newProxyInstance(
                TappedSource.class.getClassLoader(),
                new Class<?>[] {DataSource.class},
                (proxy, method, arguments) ->
                        tapped(Connection.class, database.sql().connect(), tap));
    }

    private static Object tapped(Class<?> type, Object real, Tap tap) {
        return Proxy.newProxyInstance(
                TappedSource.class.getClassLoader(), new Class<?>[] {type}, (proxy, method, arguments) -> {
                    if (method.getName().matches("execute.*|prepareStatement") && arguments != null) {
                        tap.before((String) arguments[0]);
                    }
                    try {
                        Object result = method.invoke(real, arguments);
                        return result instanceof Statement ? tapped(method.getReturnType(), result, tap) : result;
                    } catch (InvocationTargetException e) {
                        throw Objects.requireNonNull(e.getCause());
                    }
                });
    }
}
