package dev.topiccache.postgres;

import dev.topiccache.TopicCacheException;
import dev.topiccache.spi.Micros;
import dev.topiccache.spi.StoreException;
import dev.topiccache.sql.internal.jdbc.Session;
import dev.topiccache.sql.internal.jdbc.Sql;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.SQLWarning;
import java.sql.Statement;
import java.time.Clock;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * One connection while we hold it: in auto-commit mode and with a read timeout, and put back as it was found.
 * Transactions are sent as SQL, so that their beginning can share a round trip with what follows it.
 */
final class PostgresSession extends Session {
    /** Planner settings under which the store's queries keep their plans, whatever the tables held when they were made. */
    static final Map<String, String> PLANNER = new TreeMap<>(Map.of(
            "plan_cache_mode", "force_generic_plan",
            "enable_seqscan", "off",
            "enable_bitmapscan", "off",
            "enable_hashjoin", "off",
            "enable_mergejoin", "off",
            "max_parallel_workers_per_gather", "0",
            "jit", "off"));

    private static final String LOCAL_PLANNER = "SELECT " + configure(PLANNER, true);

    final Connection connection;
    final @Nullable DriverConnection driver;
    private final Style style;
    private boolean inTransaction;
    private boolean mayBeHalfRead;
    private volatile boolean gaveUp;
    private volatile long busySince;
    private volatile @Nullable TimeLimits limits;
    private @Nullable TimeLimits keptLimits;

    /**
     * How statements are sent.
     *
     * @param quotedSchema the store's schema, or empty text before that is known
     * @param clock the host's clock, or null for the server's
     * @param bringsSettings whether each query must bring the planner settings and its time limits, as the session may
     *     not keep any
     * @param unnamed whether statements must not be prepared by name, as behind a pooler
     */
    record Style(String quotedSchema, @Nullable Clock clock, boolean bringsSettings, boolean unnamed) {}

    PostgresSession(Connection connection, Style style) {
        this.connection = connection;
        this.driver = DriverConnection.behind(connection).orElse(null);
        this.style = style;
    }

    static String configure(Map<String, String> settings, boolean local) {
        return settings.entrySet().stream()
                .map(setting -> "set_config('" + setting.getKey() + "', '" + setting.getValue() + "', " + local + ")")
                .collect(Collectors.joining(", "));
    }

    /** Sets the read timeout, from which the other time limits follow. */
    void timeout(Duration timeout) throws SQLException {
        limit(new TimeLimits(timeout));
    }

    void limit(TimeLimits allowed) throws SQLException {
        connection.setNetworkTimeout(Runnable::run, (int)
                Math.min(Integer.MAX_VALUE, allowed.network().toMillis()));
        limits = allowed;
    }

    /** Learns what the last user of the same connection has left on its session. */
    void follow(PostgresSession last) {
        keptLimits = last.keptLimits;
    }

    /** Tells whether the session is ours alone, and so may keep settings. */
    boolean keepsSettings() {
        return !style.bringsSettings;
    }

    /** Puts the time limits on the session, if it may keep them. A {@code CALL} that commits cannot bring its own. */
    void keepLimits() throws SQLException {
        TimeLimits wanted = limits;
        if (!style.bringsSettings && wanted != null && !wanted.equals(keptLimits)) {
            execute("SELECT " + wanted.settings(false));
            keptLimits = wanted;
        }
    }

    /** Tells whether the server should have ended the running statement by now. */
    boolean isOverdue(long now) {
        long since = busySince;
        TimeLimits allowed = limits;
        return since != 0 && allowed != null && now - since > allowed.cancelNanos();
    }

    /** Tells whether a statement is running, or may be on the server though the wait for its answer has ended. */
    boolean mayBeRunning() {
        return busySince != 0 || gaveUp;
    }

    boolean isStuck(long now) {
        long since = busySince;
        TimeLimits allowed = limits;
        return since != 0 && allowed != null && now - since > allowed.abortNanos();
    }

    /** Tells whether something unforeseen, such as a full heap, may have stopped the driver in the middle of an answer. */
    boolean mayBeHalfRead() {
        return mayBeHalfRead;
    }

    @Override
    public <T> T prepared(String text, Use<T> use) throws SQLException {
        busySince = System.nanoTime() | 1;
        try (PreparedStatement statement = connection.prepareStatement(text)) {
            if (style.unnamed && driver != null) {
                driver.keepUnnamed(statement);
            }
            return use.with(statement);
        } catch (SQLException e) {
            gaveUp |= isOverdue(System.nanoTime());
            throw e;
        } catch (RuntimeException | Error e) {
            mayBeHalfRead |= !(e instanceof TopicCacheException);
            throw e;
        } finally {
            busySince = 0;
        }
    }

    /** Returns a statement for the settings that neither the session nor a transaction holds, or empty text. */
    private String settings() {
        TimeLimits allowed = limits;
        return !style.bringsSettings || inTransaction
                ? ""
                : LOCAL_PLANNER + (allowed == null ? "" : ", " + allowed.settings(true)) + "; ";
    }

    /** Runs a query that has no parameters within the time limits, and returns its first value. */
    String value(String query) throws SQLException {
        return execute(settings() + query);
    }

    /** Runs statements that have no parameters, and returns the first value of the last result, or empty text. */
    String execute(String text) throws SQLException {
        return prepared(text, statement -> {
            String value = "";
            for (boolean rows = statement.execute();
                    rows || statement.getUpdateCount() >= 0;
                    rows = statement.getMoreResults()) {
                if (rows) {
                    try (ResultSet result = statement.getResultSet()) {
                        value = result.next() ? Objects.requireNonNullElse(result.getString(1), "") : "";
                    }
                }
            }
            return value;
        });
    }

    String begin(String text) throws SQLException {
        inTransaction = true;
        return execute(text);
    }

    void commit() throws SQLException {
        AtomicBoolean answered = new AtomicBoolean();
        try {
            prepared("COMMIT", statement -> {
                statement.execute();
                answered.set(true);
                inTransaction = false;
                checkReplicated(statement);
                return true;
            });
        } catch (SQLException e) {
            if (answered.get()) {
                throw PostgresErrors.PLAIN.afterCommit(e);
            }
            throw e;
        }
    }

    void rollBack() throws SQLException {
        if (inTransaction) {
            execute("ROLLBACK");
            inTransaction = false;
        }
    }

    /**
     * A cancelled wait for a synchronous standby is a success with a warning, and must not be acknowledged. The
     * transaction must have set {@code client_min_messages} so that the warning is sent.
     */
    static void checkReplicated(Statement statement) throws SQLException {
        for (SQLWarning warning = statement.getWarnings(); warning != null; warning = warning.getNextWarning()) {
            // Its code is that of any warning, such as a trigger's, so its routine decides wherever that is known.
            if ("01000".equals(warning.getSQLState())
                    && DriverConnection.routine(warning)
                            .map("SyncRepWaitForLSN"::equals)
                            .orElse(true)) {
                throw new StoreException(
                        StoreException.Kind.IN_DOUBT,
                        "PostgreSQL: the wait for the synchronous standby was cancelled",
                        null);
            }
        }
    }

    @Override
    protected String text(Sql sql) {
        return sql.textIn(style.quotedSchema);
    }

    /** Sends the queries in one round trip. */
    @Override
    protected void query(List<BoundQuery> queries) throws SQLException {
        String settings = settings();
        String text = queries.size() == 1 && settings.isEmpty()
                ? text(queries.get(0).sql())
                : queries.stream().map(query -> text(query.sql())).collect(Collectors.joining("; ", settings, ""));
        prepared(text, statement -> {
            int bound = 0;
            for (BoundQuery query : queries) {
                bind(statement, bound, query.sql(), query.values());
                bound += query.sql().slots().length;
            }
            statement.execute();
            if (!settings.isEmpty()) {
                statement.getMoreResults();
            }
            boolean more = visit(statement.getResultSet(), queries.get(0));
            for (int i = 1; i < queries.size() && statement.getMoreResults(); i++) {
                more = visit(statement.getResultSet(), queries.get(i));
            }
            return more;
        });
    }

    @Override
    protected int updateRows(Sql sql, int rows, @Nullable Object[] values) throws SQLException {
        return update(sql, values);
    }

    @Override
    protected long now() {
        return Micros.of(Objects.requireNonNull(style.clock).instant());
    }
}
