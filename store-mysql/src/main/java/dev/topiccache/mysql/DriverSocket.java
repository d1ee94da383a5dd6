package dev.topiccache.mysql;

import java.io.IOException;
import java.lang.reflect.Field;
import java.net.Socket;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.List;

/** Ends connections below any pool, as Agroal never gets back a connection whose wrapper was aborted. */
final class DriverSocket {
    private static final List<String> DRIVERS =
            List.of("com.mysql.cj.jdbc.JdbcConnection", "org.mariadb.jdbc.Connection");

    private DriverSocket() {}

    /** Ends a connection that nobody waits on. */
    static void abort(Connection connection) {
        try {
            // One that its driver has closed may refuse to be unwrapped.
            if (!connection.isClosed()) {
                unwrapped(connection).abort(Runnable::run);
            }
        } catch (SQLException | RuntimeException e) {
            // It was closed already.
        }
    }

    /**
     * Frees a thread that waits on a connection. Connector/J's {@code abort} does that. MariaDB's sends KILL to whichever
     * server now has the address, and then waits for the blocked read to time out, so its socket is closed directly.
     */
    static void close(Connection connection) {
        try {
            Connection own = unwrapped(connection);
            Object client = own.getClass().getMethod("getClient").invoke(own);
            Field field = client.getClass().getDeclaredField("socket");
            field.setAccessible(true);
            try (Socket socket = (Socket) field.get(client)) {
                // Otherwise TLS would wait for a stuck write before it says goodbye.
                socket.setSoLinger(true, 0);
            }
        } catch (ReflectiveOperationException | IOException | RuntimeException e) {
            // It is another driver, or MariaDB's on the module path, where the network timeout ends the read.
            abort(connection);
        }
    }

    private static Connection unwrapped(Connection connection) {
        for (ClassLoader loader : Arrays.asList(
                DriverSocket.class.getClassLoader(), Thread.currentThread().getContextClassLoader())) {
            for (String driver : DRIVERS) {
                try {
                    Class<? extends Connection> type =
                            Class.forName(driver, false, loader).asSubclass(Connection.class);
                    if (connection.isWrapperFor(type)) {
                        return connection.unwrap(type);
                    }
                } catch (ClassNotFoundException | SQLException | RuntimeException e) {
                    // It is not this one.
                }
            }
        }
        return connection;
    }
}
