package dev.topiccache.postgres;

import dev.topiccache.sql.internal.jdbc.BuilderChecks;
import dev.topiccache.sql.internal.server.ReadPool;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Objects;
import java.util.Properties;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.postgresql.Driver;
import org.postgresql.ds.PGSimpleDataSource;

/** Where connections come from: a URL, for which we open pools, or a {@link DataSource} of the host's. */
final class ConnectionSource {

    private static final long LONGEST_LOGIN_SECONDS = 10;

    private final @Nullable String url;
    private final @Nullable DataSource hosts;

    private ConnectionSource(@Nullable String url, @Nullable DataSource hosts) {
        this.url = url;
        this.hosts = hosts;
    }

    static ConnectionSource of(String url) {
        // The driver logs a URL that it cannot parse, password and all, so the likely mistakes are caught first.
        if (!BuilderChecks.present(url, "URL").matches("(?s)jdbc:postgresql:(//[^/?@]*/[^/?]*|[^/?]*)(\\?.*)?")
                || Driver.parseURL(url, null) == null) {
            throw new IllegalArgumentException("the URL is not of the form"
                    + " jdbc:postgresql://host:port/database?user=name&password=secret, with its values URL-encoded");
        }
        return new ConnectionSource(url, null);
    }

    static ConnectionSource of(DataSource dataSource) {
        return new ConnectionSource(null, BuilderChecks.present(dataSource, "dataSource"));
    }

    boolean isOwn() {
        return hosts == null;
    }

    /** Returns a source of connections that we may keep for long. Whatever the URL sets wins over the defaults. */
    DataSource direct(Properties defaults) {
        return hosts != null ? hosts : new DriverSource(Objects.requireNonNull(url), defaults);
    }

    /** Opens a pool, unless the host has its own. */
    ReadPool pool(Properties defaults, String name, int size, Duration wait, @Nullable String setUp) {
        return hosts != null ? ReadPool.shareOf(hosts, size) : ReadPool.over(direct(defaults), name, size, wait, setUp);
    }

    static Properties defaults(Duration networkTimeout, Properties credentials, boolean primary) {
        // These cover only the login, which nothing can abort. Whoever takes the connection sets its timeout.
        long seconds = Math.min(LONGEST_LOGIN_SECONDS, Math.max(1, (networkTimeout.toMillis() + 999) / 1000));
        Properties defaults = new Properties();
        defaults.putAll(credentials);
        defaults.setProperty("ApplicationName", "topiccache");
        defaults.setProperty("connectTimeout", Long.toString(Math.min(3, seconds)));
        defaults.setProperty("loginTimeout", Long.toString(seconds));
        defaults.setProperty("socketTimeout", Long.toString(seconds));
        defaults.setProperty("tcpKeepAlive", "true");
        defaults.setProperty("logServerErrorDetail", "false");
        defaults.setProperty(
                "targetServerType", primary ? credentials.getProperty("targetServerType", "primary") : "any");
        defaults.setProperty("hostRecheckSeconds", "1");
        // All hosts share one connect timeout, so a dead one must not always be tried first.
        defaults.setProperty("loadBalanceHosts", "true");
        return defaults;
    }

    /** The driver as a {@link DataSource}. Its own would let the defaults win over the URL. */
    private static final class DriverSource extends PGSimpleDataSource {
        private static final long serialVersionUID = 1L;

        private final String jdbcUrl;
        private final Properties defaults;

        DriverSource(String jdbcUrl, Properties defaults) {
            this.jdbcUrl = jdbcUrl;
            this.defaults = defaults;
        }

        @Override
        public Connection getConnection(@Nullable String user, @Nullable String password) throws SQLException {
            return Objects.requireNonNull(new Driver().connect(jdbcUrl, defaults));
        }
    }
}
