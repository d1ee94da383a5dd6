package dev.topiccache.testing;

import java.util.Queue;
import java.util.UUID;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.testcontainers.mysql.MySQLContainer;

/** One database on a real MySQL or MariaDB server. */
public final class TestMySql {
    private static final Pattern URL = Pattern.compile("jdbc:(mysql|mariadb)://([^/?,]+)/([^?]*)(\\?.*)?");
    private static final String URL_VARIABLE = "TOPICCACHE_TEST_MYSQL_URL";

    private final String scheme;
    private final String address;
    private final String database;
    private final String query;
    private final Queue<String> drops = new ConcurrentLinkedQueue<>();

    private TestMySql(String scheme, String address, String database, String query) {
        this.scheme = scheme;
        this.address = address;
        this.database = database;
        this.query = query;
    }

    /**
     * This JVM's shared server: the one in {@code TOPICCACHE_TEST_MYSQL_URL}, else a container if a Docker engine answers,
     * else installed binaries. Tests keep apart by {@link #newDatabase}, and never stop or reconfigure it; for that,
     * start a {@link MySqlProcess}.
     */
    public static TestMySql shared() {
        return Shared.SERVER;
    }

    public static TestMySql at(String url) {
        Matcher parts = URL.matcher(url);
        if (!parts.matches()) {
            throw new IllegalArgumentException(
                    URL_VARIABLE + " must look like jdbc:mysql://host:port/database?user=NAME&password=SECRET");
        }
        return new TestMySql(
                parts.group(1), parts.group(2), parts.group(3), parts.group(4) == null ? "" : parts.group(4));
    }

    /** The JDBC URL, with credentials. */
    public String url() {
        return urlAt(address);
    }

    /** The same URL through another loopback port, such as a proxy's. */
    public String urlThrough(int port) {
        return urlAt("127.0.0.1:" + port);
    }

    /** The same URL with another {@code host:port}, or a comma-separated list of them. */
    public String urlAt(String hosts) {
        return "jdbc:" + scheme + "://" + hosts + "/" + database + query;
    }

    /** This database with one more URL parameter. */
    public TestMySql with(String parameter) {
        return new TestMySql(scheme, address, database, query + (query.isEmpty() ? "?" : "&") + parameter);
    }

    /** This database through the other of the two drivers. */
    public TestMySql withOtherDriver() {
        return scheme.equals("mysql")
                ? new TestMySql("mariadb", address, database, query.replace("sslMode=DISABLED", "sslMode=disable"))
                : new TestMySql("mysql", address, database, query.replace("sslMode=disable", "sslMode=DISABLED"));
    }

    /** This database with another login. */
    public TestMySql as(String user, String password) {
        String rest = query.replaceAll("[?&](user|password)=[^&]*", "").replaceFirst("^\\?", "&");
        return new TestMySql(scheme, address, database, "?user=" + user + "&password=" + password + rest);
    }

    /** Another database on the same server, which need not exist. */
    public TestMySql in(String otherDatabase) {
        return new TestMySql(scheme, address, otherDatabase, query);
    }

    public String host() {
        return address.replaceFirst(":\\d+$", "");
    }

    public int port() {
        return address.equals(host()) ? 3306 : Integer.parseInt(address.substring(host().length() + 1));
    }

    public String database() {
        return database;
    }

    public Sql sql() {
        return Sql.on(url());
    }

    /** Creates an empty database on the same server. */
    public TestMySql newDatabase() {
        String name = "test_" + UUID.randomUUID().toString().replace("-", "").substring(0, 20);
        sql().execute("CREATE DATABASE " + name);
        drops.add("DROP DATABASE IF EXISTS " + name);
        return in(name);
    }

    private static final class Shared {
        static final TestMySql SERVER = start();

        private static TestMySql start() {
            String url = System.getenv().getOrDefault(URL_VARIABLE, "");
            if (!url.isBlank()) {
                TestMySql server = at(url);
                // Only this kind of server outlives the JVM.
                Runtime.getRuntime().addShutdownHook(new Thread(() -> server.drops.forEach(server.sql()::execute)));
                return server;
            }
            if (Docker.isAvailable()) {
                MySQLContainer container =
                        new MySQLContainer("mysql:8.4").withUsername("root").withCommand("--max-connections=400");
                container.start();
                return at("jdbc:mysql://%s:%d/%s?user=root&password=%s"
                        .formatted(
                                container.getHost(),
                                container.getMappedPort(MySQLContainer.MYSQL_PORT),
                                container.getDatabaseName(),
                                container.getPassword()));
            }
            return MySqlProcess.createIn(TemporaryFolder.fastestParent()).database();
        }
    }
}
