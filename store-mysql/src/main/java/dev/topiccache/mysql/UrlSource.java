package dev.topiccache.mysql;

import dev.topiccache.sql.internal.jdbc.BuilderChecks;
import java.io.PrintWriter;
import java.sql.Connection;
import java.sql.Driver;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.SQLFeatureNotSupportedException;
import java.sql.Statement;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Properties;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;

/**
 * Connects through whichever driver the host has brought. Of several hosts in a URL, it takes one that can be written
 * to. The drivers' own failover would not look at that, and would change servers in the middle of a session.
 */
final class UrlSource implements DataSource {
    private static final Pattern URL = Pattern.compile("(?s)(jdbc:(?:mysql|mariadb):(\\w+:)?//)([^/?@]*)((?:[/?].*)?)");

    private final List<String> urls;
    private final Driver driver;
    private final Properties defaults = new Properties();
    private final boolean needsPrimary;
    private volatile int lastGood;

    /** Whatever the URL sets wins over the credentials and the timeouts. */
    UrlSource(String url, Properties credentials, Duration timeout, boolean needsPrimary) {
        Matcher parts = parse(url);
        boolean plainList = parts.group(2) == null && !parts.group(3).contains("(");
        this.urls = Stream.of(plainList ? parts.group(3).split(",") : new String[] {parts.group(3)})
                .map(host -> parts.group(1) + host.strip() + parts.group(4))
                .toList();
        this.driver = driverFor(urls.get(0));
        this.needsPrimary = needsPrimary && urls.size() > 1;
        long loginMillis = Math.max(1000, Math.min(10_000, timeout.toMillis()));
        defaults.putAll(credentials);
        defaults.setProperty("connectTimeout", Long.toString(Math.min(3000, loginMillis)));
        defaults.setProperty("socketTimeout", Long.toString(loginMillis));
        defaults.setProperty("tcpKeepAlive", "true");
        // A driver may let these win over the URL.
        defaults.keySet().removeIf(name -> url.contains("?" + name + "=") || url.contains("&" + name + "="));
    }

    /** Returns a URL that has the right form. A driver would quote a wrong one, password and all. */
    static String checked(String url) {
        parse(url);
        return url;
    }

    private static Matcher parse(String url) {
        Matcher parts = URL.matcher(BuilderChecks.present(url, "URL"));
        if (!parts.matches()) {
            throw new IllegalArgumentException("the URL is not of the form"
                    + " jdbc:mysql://host:port/database?user=name&password=secret, or the same with jdbc:mariadb:");
        }
        return parts;
    }

    private static Driver driverFor(String url) {
        try {
            return DriverManager.getDriver(url);
        } catch (SQLException e) {
            throw MySqlErrors.refused(
                    url.startsWith("jdbc:mysql:")
                            ? "no driver takes a jdbc:mysql: URL. Add the dependency com.mysql:mysql-connector-j, or"
                                    + " org.mariadb.jdbc:mariadb-java-client and write jdbc:mariadb:"
                            : "no driver takes a jdbc:mariadb: URL. Add the dependency"
                                    + " org.mariadb.jdbc:mariadb-java-client, or com.mysql:mysql-connector-j and write"
                                    + " jdbc:mysql:");
        }
    }

    /** Tells whether a connection to a server that has become read-only is worth replacing. */
    boolean choosesPrimary() {
        return needsPrimary;
    }

    @Override
    public Connection getConnection() throws SQLException {
        int first = lastGood;
        for (int tried = 1; ; tried++) {
            int host = (first + tried - 1) % urls.size();
            try {
                Connection connection = connect(urls.get(host));
                lastGood = host;
                return connection;
            } catch (SQLException e) {
                if (tried == urls.size()) {
                    throw e;
                }
            }
        }
    }

    private Connection connect(String url) throws SQLException {
        Properties properties = new Properties();
        properties.putAll(defaults);
        Connection connection = Objects.requireNonNull(driver.connect(url, properties));
        if (!needsPrimary) {
            return connection;
        }
        boolean writable = false;
        try (Statement statement = connection.createStatement();
                ResultSet row = statement.executeQuery("select @@read_only or @@innodb_read_only")) {
            writable = row.next() && !row.getBoolean(1);
        } finally {
            if (!writable) {
                connection.close();
            }
        }
        if (!writable) {
            throw new SQLException("none of the URL's hosts can be written to", "HY000", MySqlErrors.READ_ONLY);
        }
        return connection;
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

    @Override
    public int getLoginTimeout() {
        return 0;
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
