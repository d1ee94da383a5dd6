package dev.topiccache.postgres;

import dev.topiccache.spi.Appender;
import dev.topiccache.spi.ClaimStrategy;
import dev.topiccache.spi.LogReader;
import dev.topiccache.sql.SqlStore;
import dev.topiccache.sql.internal.jdbc.BuilderChecks;
import dev.topiccache.sql.internal.log.SqlLog;
import dev.topiccache.sql.internal.server.CallerIsolation;
import dev.topiccache.sql.internal.server.ReadPool;
import dev.topiccache.sql.internal.waiting.SqlWaiting;
import java.sql.SQLException;
import java.time.Clock;
import java.time.Duration;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Properties;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.LongConsumer;
import java.util.function.Predicate;
import java.util.function.Supplier;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;

/**
 * A store in one schema of PostgreSQL 15 or later, which any number of nodes can share. Thread-safe.
 *
 * <p>A node keeps one connection for writing from its first publish on, and one for listening from its first
 * subscription or consumer on. Everything else borrows up to {@link Builder#readConnections} more, each for a single
 * short step. So a host's {@link DataSource} needs at least three connections to spare. Each goes back as it came,
 * and the store never closes the {@code DataSource} and never joins or ends a transaction of the host's.
 */
public final class PostgresStore extends SqlStore {
    private static final Duration POOL_WAIT = Duration.ofSeconds(2);
    private static final Duration REPLICA_POOL_WAIT = Duration.ofSeconds(1);
    private static final Duration REPLICA_TIMEOUT = Duration.ofSeconds(3);

    private final ConnectionLender lender;
    private final PostgresDatabase database;
    private final @Nullable PostgresDatabase replicaDatabase;
    private final @Nullable LogReader replica;
    private final PostgresAppender appender;
    private final PostgresClaims claims;
    private final Supplier<BorrowedConnection> listenConnector;
    private final String node = Long.toHexString(ThreadLocalRandom.current().nextLong()) + ":";
    private volatile @Nullable PostgresListener listener;

    private PostgresStore(Builder options, ConnectionLender lender, PostgresServer server) {
        this(options, lender, server, database(options, lender, options.primary, server, true));
    }

    private PostgresStore(Builder options, ConnectionLender lender, PostgresServer server, PostgresDatabase database) {
        super(database);
        Duration timeout = options.networkTimeout;
        Clock clock = options.clock;
        Properties defaults = ConnectionSource.defaults(timeout, options.credentials, true);
        StoreSchema schema = database.schema();
        PostgresSession.Style style = new PostgresSession.Style(
                schema.quoted(), clock, !options.primary.isOwn() || server.pooled(), server.pooled());
        DataSource direct = options.primary.direct(defaults);
        this.lender = lender;
        this.database = database;
        this.replicaDatabase =
                options.replica == null ? null : database(options, lender, options.replica, server, false);
        this.replica = replicaDatabase == null ? null : new SqlLog(replicaDatabase);
        Supplier<BorrowedConnection> writeConnector = () -> {
            database.refuseIfReadOnly();
            return lender.take(direct, style, timeout);
        };
        this.appender = new PostgresAppender(database, lender, writeConnector, clock, node);
        this.claims = new PostgresClaims(database, (SqlWaiting) waiting());

        DataSource listening = options.listen != null ? options.listen.direct(defaults) : direct;
        this.listenConnector = () -> lender.take(listening, style, timeout);
    }

    private static PostgresDatabase database(
            Builder options,
            ConnectionLender lender,
            ConnectionSource endpoint,
            PostgresServer server,
            boolean primary) {
        StoreSchema schema = new StoreSchema(server.schema());
        Duration timeout = primary ? options.networkTimeout : options.replicaTimeout();
        Properties defaults = ConnectionSource.defaults(timeout, options.credentials, primary);
        // Only a session that is known to be ours alone may keep settings.
        boolean ownSessions = primary && endpoint.isOwn() && !server.pooled();
        ReadPool pool = endpoint.pool(
                defaults,
                primary ? "pool" : "replica-pool",
                options.readConnections,
                primary ? POOL_WAIT : REPLICA_POOL_WAIT,
                ownSessions
                        ? "SELECT set_config('default_transaction_isolation', 'read committed', false), "
                                + PostgresSession.configure(PostgresSession.PLANNER, false) + ", "
                                + new TimeLimits(timeout).settings(false)
                        : null);
        return new PostgresDatabase(
                schema,
                lender,
                pool,
                new PostgresSession.Style(schema.quoted(), options.clock, !ownSessions, server.pooled()),
                timeout,
                options.readOnly);
    }

    /**
     * Opens a store with the default options and pools of its own, and creates or migrates it.
     *
     * @param jdbcUrl such as {@code jdbc:postgresql://db1,db2/app?user=app&password=secret}; it may name several hosts
     * @return the store
     * @throws IllegalArgumentException if the URL is not one for PostgreSQL
     * @throws dev.topiccache.TopicCacheException at once if the server cannot be reached, refuses the login, or holds a
     *     newer format
     */
    public static PostgresStore open(String jdbcUrl) {
        return builder(jdbcUrl).open();
    }

    /**
     * Opens a store with the default options on the host's connections, and creates or migrates it.
     *
     * @param dataSource a pool of connections to the primary
     * @return the store
     * @throws dev.topiccache.TopicCacheException at once if the server cannot be reached, refuses the login, or holds a
     *     newer format
     */
    public static PostgresStore open(DataSource dataSource) {
        return builder(dataSource).open();
    }

    /**
     * Starts a store with other options and pools of its own.
     *
     * @param jdbcUrl as for {@link #open(String)}
     * @return a builder
     */
    public static Builder builder(String jdbcUrl) {
        return new Builder(ConnectionSource.of(jdbcUrl));
    }

    /**
     * Starts a store with other options on the host's connections.
     *
     * @param dataSource a pool of connections to the primary
     * @return a builder
     */
    public static Builder builder(DataSource dataSource) {
        return new Builder(ConnectionSource.of(dataSource));
    }

    @Override
    public Appender appender() {
        return appender;
    }

    @Override
    public Optional<LogReader> replica() {
        return Optional.ofNullable(replica);
    }

    @Override
    public ClaimStrategy claims() {
        return claims;
    }

    @Override
    public String place() {
        return database.place();
    }

    @Override
    public OptionalInt format() {
        return OptionalInt.of(PostgresServer.MIGRATIONS.newestFormat());
    }

    @Override
    public boolean readOnly() {
        return database.readOnly();
    }

    @Override
    public long now() {
        return database.now();
    }

    @Override
    public void watch(LongConsumer onHead) {
        if (!lender.isClosed()) {
            PostgresListener started = new PostgresListener(database, lender.threads, listenConnector, node, onHead);
            listener = started;
            started.start();
        }
    }

    @Override
    public void checkWritable() {
        database.checkWritable();
    }

    @Override
    public void close() {
        CallerIsolation.withoutInterrupt(() -> {
            closeParts();
            return true;
        });
    }

    private void closeParts() {
        PostgresListener started = listener;
        if (started != null) {
            started.stop();
        }
        appender.close();
        lender.close();
        database.close();
        if (replicaDatabase != null) {
            replicaDatabase.close();
        }
    }

    @Override
    public String toString() {
        return "PostgresStore[schema=" + database.schema().name() + "]";
    }

    /** A PostgreSQL store's options. A bad one is an {@link IllegalArgumentException} at its call. Not thread-safe. */
    public static final class Builder {
        private final ConnectionSource primary;
        private final Properties credentials = new Properties();
        private @Nullable ConnectionSource replica;
        private @Nullable ConnectionSource listen;
        private @Nullable String schema;
        private @Nullable Clock clock;
        private boolean validateOnly;
        private boolean readOnly;
        private int readConnections = 8;
        private Duration networkTimeout = Duration.ofSeconds(10);
        private Predicate<SQLException> retryable = failure -> false;

        private Builder(ConnectionSource primary) {
            this.primary = primary;
        }

        /**
         * Sets the schema, which is created if it is missing. Each schema is a store of its own, as for a tenant.
         *
         * @param name up to 63 ASCII letters, digits, underscores and hyphens, in the case in which it is stored; by
         *     default the connection's current schema, which is refused if it has no store while a schema further along
         *     the search path has one
         * @return this builder
         */
        public Builder schema(String name) {
            if (!BuilderChecks.present(name, "schema").matches("[A-Za-z0-9_-]{1,63}") || name.startsWith("pg_")) {
                throw new IllegalArgumentException(
                        "schema must be 1 to 63 ASCII letters, digits, underscores or hyphens, and not start with pg_");
            }
            this.schema = name;
            return this;
        }

        /**
         * Sets the login for URLs that name none.
         *
         * @param user the role
         * @param password its password
         * @return this builder
         */
        public Builder credentials(String user, String password) {
            credentials.setProperty("user", BuilderChecks.present(user, "user"));
            credentials.setProperty("password", BuilderChecks.present(password, "password"));
            return this;
        }

        /**
         * Serves replay pages from a streaming replica, as far as it has them. It need not be up when the store opens.
         *
         * @param jdbcUrl the replica's URL; by default there is none
         * @return this builder
         */
        public Builder replica(String jdbcUrl) {
            this.replica = ConnectionSource.of(jdbcUrl);
            return this;
        }

        /**
         * Serves replay pages from a streaming replica, on the host's connections.
         *
         * @param dataSource a pool of connections to the replica
         * @return this builder
         */
        public Builder replica(DataSource dataSource) {
            this.replica = ConnectionSource.of(dataSource);
            return this;
        }

        /**
         * Listens for other nodes' commits on a direct connection to the primary. Behind a pooler in transaction
         * mode, a store without one finds them only by polling, and logs a warning.
         *
         * @param jdbcUrl a URL that bypasses the pooler
         * @return this builder
         */
        public Builder listenUrl(String jdbcUrl) {
            this.listen = ConnectionSource.of(jdbcUrl);
            return this;
        }

        /**
         * Sets a clock that due times, leases and expiry follow, for tests.
         *
         * @param clock by default the server's own
         * @return this builder
         */
        public Builder clock(Clock clock) {
            this.clock = BuilderChecks.present(clock, "clock");
            return this;
        }

        /**
         * Creates and migrates nothing, and refuses a store that is not current. The host then runs the scripts in
         * {@code db/topiccache/postgres} itself.
         *
         * @return this builder
         */
        public Builder validateOnly() {
            this.validateOnly = true;
            return this;
        }

        /**
         * Opens the store only to look: every write fails, and a cache on it runs no background work. It implies
         * {@link #validateOnly()}, and needs no right but to select. If the URL leads to no primary, it reads a standby.
         *
         * @return this builder
         */
        public Builder readOnly() {
            this.readOnly = true;
            // The driver takes a login whose transactions are read-only for one on a standby.
            credentials.setProperty("targetServerType", "preferPrimary");
            return validateOnly();
        }

        /**
         * Sets how many connections reads and upkeep use at once, on the primary and on a replica.
         *
         * @param connections 1 to 256; by default 8
         * @return this builder
         */
        public Builder readConnections(int connections) {
            this.readConnections = BuilderChecks.readConnections(connections);
            return this;
        }

        /**
         * Sets how long the server may stay silent before its connection is given up. The server itself ends a
         * statement after three quarters of that time, and a wait for a lock after half of it or 5 seconds. A large
         * batch gets longer.
         *
         * @param timeout 100 ms to 1 hour; by default 10 seconds, and at most 3 for a replica
         * @return this builder
         */
        public Builder networkTimeout(Duration timeout) {
            this.networkTimeout = BuilderChecks.networkTimeout(timeout);
            return this;
        }

        /**
         * Adds failures that pass, such as those of a proxy or a driver wrapper with codes of its own. Each is treated
         * as a lost connection: the connection is replaced, and the step is tried again without storing anything twice.
         * It may be called several times, and cannot make a failure permanent.
         *
         * @param test is asked, on any thread, about a failure that would not be retried and about each of its causes;
         *     if it throws an exception, the answer is no
         * @return this builder
         */
        public Builder retryOn(Predicate<SQLException> test) {
            this.retryable = retryable.or(BuilderChecks.present(test, "test"));
            return this;
        }

        /**
         * Opens the store, and creates or migrates it.
         *
         * @return the store
         * @throws dev.topiccache.TopicCacheException at once if the server cannot be reached, refuses the login, or
         *     holds a newer format
         */
        public PostgresStore open() {
            ConnectionLender lender = new ConnectionLender(
                    new PostgresErrors(retryable), replica == null ? networkTimeout : replicaTimeout());
            PostgresStore store = null;
            try {
                lender.start();
                store = new PostgresStore(this, lender, lender.isolation.run(() -> prepare(lender)));
                return store;
            } finally {
                if (store == null) {
                    lender.close();
                }
            }
        }

        private PostgresServer prepare(ConnectionLender lender) {
            BorrowedConnection first = lender.take(
                    primary.direct(ConnectionSource.defaults(networkTimeout, credentials, true)),
                    new PostgresSession.Style("", null, true, true),
                    networkTimeout);
            try {
                return PostgresServer.prepare(first.session, schema, PostgresServer.MIGRATIONS, validateOnly);
            } catch (SQLException e) {
                throw lender.errors.translate(e, false);
            } finally {
                first.giveBack();
            }
        }

        private Duration replicaTimeout() {
            return networkTimeout.compareTo(REPLICA_TIMEOUT) < 0 ? networkTimeout : REPLICA_TIMEOUT;
        }
    }
}
