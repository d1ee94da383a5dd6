package dev.topiccache.testing;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.URLDecoder;
import java.util.Queue;
import java.util.UUID;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.testcontainers.postgresql.PostgreSQLContainer;

/** One database on a real PostgreSQL server. */
public final class TestPostgres {
    private static final Pattern URL = Pattern.compile("jdbc:postgresql://([^/?,]+)/([^?]*)(\\?.*)?");
    private static final String URL_VARIABLE = "TOPICCACHE_TEST_POSTGRES_URL";

    private final String address;
    private final String database;
    private final String query;
    private final Queue<String> drops = new ConcurrentLinkedQueue<>();

    private TestPostgres(String address, String database, String query) {
        this.address = address;
        this.database = database;
        this.query = query;
    }

    /**
     * This JVM's shared server: the one in {@code TOPICCACHE_TEST_POSTGRES_URL}, else a container if a Docker
     * engine answers, else a temporary cluster. Tests keep apart by {@link #newSchema} or {@link #newDatabase},
     * and never stop or reconfigure it; for that, start a {@link PostgresCluster}.
     */
    public static TestPostgres shared() {
        return Shared.SERVER;
    }

    static TestPostgres at(String url) {
        Matcher parts = URL.matcher(url);
        if (!parts.matches()) {
            throw new IllegalArgumentException(
                    URL_VARIABLE + " must look like jdbc:postgresql://host:port/database?user=NAME&password=SECRET");
        }
        return new TestPostgres(parts.group(1), parts.group(2), parts.group(3) == null ? "" : parts.group(3));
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
        return "jdbc:postgresql://" + hosts + "/" + database + query;
    }

    /** This database with one more URL parameter, such as {@code ApplicationName=reader}. */
    public TestPostgres with(String parameter) {
        return new TestPostgres(address, database, query + (query.isEmpty() ? "?" : "&") + parameter);
    }

    public String host() {
        return address.replaceFirst(":\\d+$", "");
    }

    public int port() {
        return address.equals(host()) ? 5432 : Integer.parseInt(address.substring(host().length() + 1));
    }

    public String database() {
        return database;
    }

    public String user() {
        return parameter("user", System.getProperty("user.name"));
    }

    public String password() {
        return parameter("password", "");
    }

    public Sql sql() {
        return Sql.on(url());
    }

    /** Creates an empty schema in this database and returns its name. */
    public String newSchema() {
        String name = uniqueName();
        sql().execute("CREATE SCHEMA " + name);
        drops.add("DROP SCHEMA IF EXISTS " + name + " CASCADE");
        return name;
    }

    /** Creates an empty database on the same server. Slower than a schema, but needs no schema option. */
    public TestPostgres newDatabase() {
        return newDatabase("template0");
    }

    /** Creates a copy of another database, to which nobody may be connected. */
    public TestPostgres newDatabase(String template) {
        String name = uniqueName();
        sql().execute("CREATE DATABASE " + name + " TEMPLATE " + template);
        drops.add("DROP DATABASE IF EXISTS " + name + " WITH (FORCE)");
        return new TestPostgres(address, name, query);
    }

    private String parameter(String name, String otherwise) {
        Matcher parameter = Pattern.compile("[?&]" + name + "=([^&]*)").matcher(query);
        return parameter.find() ? URLDecoder.decode(parameter.group(1), UTF_8) : otherwise;
    }

    private static String uniqueName() {
        return "test_" + UUID.randomUUID().toString().replace("-", "").substring(0, 20);
    }

    private static final class Shared {
        static final TestPostgres SERVER = start();

        private static TestPostgres start() {
            String url = System.getenv().getOrDefault(URL_VARIABLE, "");
            if (!url.isBlank()) {
                TestPostgres server = at(url);
                // Only this kind of server outlives the JVM.
                Runtime.getRuntime().addShutdownHook(new Thread(() -> server.drops.forEach(server.sql()::execute)));
                return server;
            }
            if (Docker.isAvailable()) {
                return startContainer();
            }
            return PostgresCluster.createIn(TemporaryFolder.fastestParent(), "max_wal_size = 256MB")
                    .database();
        }

        private static TestPostgres startContainer() {
            // The module's own command would turn fsync off.
            PostgreSQLContainer container =
                    new PostgreSQLContainer("postgres:17-alpine").withCommand("postgres", "-c", "max_connections=300");
            container.start();
            return at("jdbc:postgresql://%s:%d/%s?user=%s&password=%s"
                    .formatted(
                            container.getHost(),
                            container.getMappedPort(PostgreSQLContainer.POSTGRESQL_PORT),
                            container.getDatabaseName(),
                            container.getUsername(),
                            container.getPassword()));
        }
    }
}
