package dev.topiccache.mysql;

import java.io.PrintWriter;
import java.sql.Connection;
import java.sql.Driver;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.SQLFeatureNotSupportedException;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Properties;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;

/**
 * Connects through whichever driver the host has brought. It takes only a host that can be written to: a replica that
 * is about to be promoted may lag, and its log would seem to have lost commits. The drivers' own failover would not look
 * at that, and would change servers in the middle of a session.
 *
 * <p>All members of a Galera cluster can be written to, so there it takes the first that is ready. Nodes with the same
 * list then agree, whenever they were started.
 */
final class UrlSource implements DataSource {
    private static final int LONGEST_LOGIN_SECONDS = 10;

    private final List<String> urls;
    private final Driver driver;
    private final Properties defaults = new Properties();
    private final boolean needsPrimary;
    private volatile int lastGood;
    private volatile boolean galera;
    private volatile long startOverAt = System.nanoTime();

    /** Whatever the URL sets wins over the credentials and the timeouts. */
    UrlSource(String text, Properties credentials, Duration timeout, boolean needsPrimary) {
        JdbcUrl url = new JdbcUrl(text);
        this.urls = url.perHost();
        this.driver = driverFor(url);
        this.needsPrimary = needsPrimary;
        long loginMillis = Math.max(1000, Math.min(1000L * LONGEST_LOGIN_SECONDS, timeout.toMillis()));
        defaults.putAll(credentials);
        defaults.setProperty("connectTimeout", Long.toString(Math.min(3000, loginMillis)));
        defaults.setProperty("socketTimeout", Long.toString(loginMillis));
        defaults.setProperty("tcpKeepAlive", "true");
        // A driver may let these win over the URL.
        defaults.keySet().removeIf(name -> url.sets(name.toString()));
        try {
            for (String each : urls) {
                if (!driver.acceptsURL(each)) {
                    throw new SQLException("it does not know what stands before //");
                }
                driver.getPropertyInfo(each, properties());
            }
        } catch (SQLException | RuntimeException e) {
            throw new IllegalArgumentException(
                    "the driver refuses the URL: " + url.withoutSecrets(String.valueOf(e.getMessage())));
        }
    }

    /** Returns a copy, as a driver may add to it. */
    private Properties properties() {
        Properties properties = new Properties();
        properties.putAll(defaults);
        return properties;
    }

    private static Driver driverFor(JdbcUrl url) {
        try {
            return DriverManager.getDriver(url.isForConnectorJ() ? "jdbc:mysql://" : "jdbc:mariadb://");
        } catch (SQLException e) {
            throw MySqlErrors.refused(
                    url.isForConnectorJ()
                            ? "no driver takes a jdbc:mysql: URL. Add the dependency com.mysql:mysql-connector-j, or"
                                    + " org.mariadb.jdbc:mariadb-java-client and write jdbc:mariadb:"
                            : "no driver takes a jdbc:mariadb: URL. Add the dependency"
                                    + " org.mariadb.jdbc:mariadb-java-client, or com.mysql:mysql-connector-j and write"
                                    + " jdbc:mysql:");
        }
    }

    /** Tells whether a connection to a server that has become read-only is worth replacing. */
    boolean choosesPrimary() {
        return needsPrimary && urls.size() > 1;
    }

    @Override
    public Connection getConnection() throws SQLException {
        long start = System.nanoTime();
        int first = galera && start - startOverAt >= 0 ? 0 : lastGood;
        List<SQLException> failures = new ArrayList<>();
        for (int tried = 0; tried < urls.size(); tried++) {
            int host = (first + tried) % urls.size();
            try {
                long reached = System.nanoTime();
                Connection connection = connect(urls.get(host));
                lastGood = host;
                if (tried > 0) {
                    // A silent host costs a timeout, which not every new connection should wait for.
                    startOverAt = reached + 2 * (reached - start);
                }
                return connection;
            } catch (SQLException e) {
                failures.add(e);
            }
        }
        // A login is wrong only if every host says so: a replica may not have it yet.
        failures.sort(Comparator.comparing(MySqlErrors::refusesLogin));
        failures.stream().skip(1).forEach(failures.get(0)::addSuppressed);
        throw failures.get(0);
    }

    private Connection connect(String url) throws SQLException {
        Connection connection;
        try {
            connection = Objects.requireNonNull(driver.connect(url, properties()));
        } catch (IllegalArgumentException e) {
            throw new SQLException("the driver cannot use the URL's address or one of its options", "08001");
        }
        boolean suits = false;
        try {
            if (urls.size() > 1) {
                checkMembership(connection);
            }
            if (needsPrimary) {
                checkWritable(connection);
            }
            suits = true;
            return connection;
        } finally {
            if (!suits) {
                connection.close();
            }
        }
    }

    private void checkMembership(Connection connection) throws SQLException {
        Membership membership = Membership.of(connection);
        galera = membership != Membership.NONE;
        if (membership == Membership.NOT_READY) {
            throw new SQLException(
                    "none of the URL's hosts is a ready member of its Galera cluster", "08S01", MySqlErrors.NOT_READY);
        }
    }

    private void checkWritable(Connection connection) throws SQLException {
        try (Statement statement = connection.createStatement();
                ResultSet row = statement.executeQuery("select @@read_only or @@innodb_read_only")) {
            if (!row.next() || row.getBoolean(1)) {
                throw new SQLException(
                        urls.size() > 1 ? "none of the URL's hosts can be written to" : "the server is read-only",
                        "HY000",
                        MySqlErrors.READ_ONLY);
            }
        }
    }

    @Override
    public Connection getConnection(String user, String password) throws SQLException {
        throw new SQLFeatureNotSupportedException();
    }

    @Override
    public @Nullable PrintWriter getLogWriter() {
        return null;
    }

    @Override
    public void setLogWriter(PrintWriter out) {}

    @Override
    public void setLoginTimeout(int seconds) {}

    /** A pool that closes waits this long for a connection on its way, which it would otherwise leave open. */
    @Override
    public int getLoginTimeout() {
        return LONGEST_LOGIN_SECONDS;
    }

    @Override
    public java.util.logging.Logger getParentLogger() throws SQLFeatureNotSupportedException {
        throw new SQLFeatureNotSupportedException();
    }

    @Override
    public <T> T unwrap(Class<T> type) throws SQLException {
        throw new SQLFeatureNotSupportedException();
    }

    @Override
    public boolean isWrapperFor(Class<?> type) {
        return false;
    }
}
