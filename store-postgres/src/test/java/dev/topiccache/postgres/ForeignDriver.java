package dev.topiccache.postgres;

import java.net.URL;
import java.net.URLClassLoader;
import javax.sql.DataSource;
import org.postgresql.PGConnection;

/** A second copy of the JDBC driver, as a container's pool has one. */
final class ForeignDriver implements AutoCloseable {
    private final URLClassLoader loader = new URLClassLoader(
            new URL[] {PGConnection.class.getProtectionDomain().getCodeSource().getLocation()},
            ClassLoader.getPlatformClassLoader());

    DataSource dataSource(String url) throws ReflectiveOperationException {
        Class<?> type = loader.loadClass("org.postgresql.ds.PGSimpleDataSource");
        DataSource source = (DataSource) type.getConstructor().newInstance();
        type.getMethod("setUrl", String.class).invoke(source, url);
        return source;
    }

    /** Takes the copy off the JVM's list of drivers. Its connections may still load classes while they close. */
    @Override
    public void close() throws ReflectiveOperationException {
        loader.loadClass("org.postgresql.Driver").getMethod("deregister").invoke(null);
    }
}
