package dev.topiccache.sqlite;

import dev.topiccache.spi.Micros;
import dev.topiccache.sql.internal.jdbc.Session;
import dev.topiccache.sql.internal.jdbc.Sql;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Clock;
import java.time.Duration;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.sqlite.SQLiteErrorCode;

/** One connection to the file. On our own it keeps its statements, as the driver has no cache. Not thread-safe. */
final class SqliteSession extends Session {
    private static final int ROLLBACK_TRIES = 500;
    private static final long ROLLBACK_PAUSE_NANOS = TimeUnit.MILLISECONDS.toNanos(10);

    /** It has an effect once it is the connection's progress handler. */
    final StatementLimit limit;

    final SqliteStatistics statistics = new SqliteStatistics(this);

    private final Connection connection;
    private final Clock clock;
    private final boolean own;
    private final Map<String, PreparedStatement> statements = new HashMap<>();
    private boolean rollbackOwed;

    SqliteSession(Connection connection, Clock clock, boolean own) {
        this(connection, clock, own, new StatementLimit(Duration.ZERO));
    }

    SqliteSession(Connection connection, Clock clock, boolean own, StatementLimit limit) {
        this.limit = limit;
        this.connection = connection;
        this.clock = clock;
        this.own = own;
    }

    @Override
    public <T> T prepared(String text, Use<T> use) throws SQLException {
        limit.beginStatement();
        PreparedStatement kept = statements.remove(text);
        PreparedStatement statement = kept != null ? kept : connection.prepareStatement(text);
        boolean keep = false;
        try {
            T result = use.with(statement);
            if (own) {
                statement.clearParameters();
                statements.put(text, statement);
                keep = true;
            }
            return result;
        } finally {
            // After most errors the driver has finalized the statement, so none that failed is used again.
            if (!keep) {
                closeQuietly(statement);
            }
        }
    }

    /** Runs one statement that has no parameters and no result. */
    void execute(String text) throws SQLException {
        prepared(text, PreparedStatement::execute);
    }

    /** Runs every statement of a script, each to its end. */
    void script(String text) throws SQLException {
        limit.beginScript();
        try (Statement statement = connection.createStatement()) {
            statement.executeUpdate(text);
        }
    }

    /** Readies the connection for a step. */
    void beginStep() throws SQLException {
        limit.beginStep();
        if (rollbackOwed) {
            tryRollBack();
        }
    }

    /**
     * Ends the transaction, if one is open. That needs a little memory, so it waits a few seconds for a full heap to be
     * freed. If it still fails, the next step begins with it.
     */
    void rollBack() {
        rollbackOwed = true;
        for (int i = 0; i < ROLLBACK_TRIES && rollbackOwed; i++) {
            try {
                tryRollBack();
            } catch (OutOfMemoryError e) {
                LockWait.pause(ROLLBACK_PAUSE_NANOS);
            } catch (SQLException e) {
                return;
            }
        }
    }

    private void tryRollBack() throws SQLException {
        try {
            script("ROLLBACK");
        } catch (SQLException e) {
            // The plain error says that no transaction is open: some failures roll it back themselves.
            if (!SqliteErrors.is(e, SQLiteErrorCode.SQLITE_ERROR)) {
                throw e;
            }
        }
        rollbackOwed = false;
    }

    /** Copies the write-ahead log into the file, and returns whether no reader was in the way. */
    boolean checkpoint(String mode) throws SQLException {
        return call(Sql.of("PRAGMA wal_checkpoint(" + mode + ")"))
                .one(row -> row.text("busy"))
                .equals("0");
    }

    /** Returns the first value of a query. Unlike a row's texts, it is right in a file of any encoding. */
    String text(String query) throws SQLException {
        return prepared(query, statement -> {
            try (ResultSet result = statement.executeQuery()) {
                return result.next() ? Objects.requireNonNullElse(result.getString(1), "") : "";
            }
        });
    }

    @Override
    protected int updateRows(Sql sql, int rows, @Nullable Object[] arguments) throws SQLException {
        return prepared(sql.text(), statement -> {
            int changed = 0;
            @Nullable Object[] row = new Object[arguments.length];
            for (int i = 0; i < rows; i++) {
                for (int column = 0; column < row.length; column++) {
                    Object argument = arguments[column];
                    row[column] = argument instanceof long[] numbers
                            ? (Object) numbers[i]
                            : argument instanceof Object[] objects ? objects[i] : argument;
                }
                bind(statement, 0, sql, row);
                changed += statement.executeUpdate();
            }
            return changed;
        });
    }

    @Override
    protected void bindList(PreparedStatement statement, int index, Object list) throws SQLException {
        // Names hold no control character, so these two are all that JSON needs escaped.
        statement.setString(
                index,
                list instanceof long[] numbers
                        ? Arrays.toString(numbers)
                        : Arrays.stream((String[]) list)
                                .map(name -> '"' + name.replace("\\", "\\\\").replace("\"", "\\\"") + '"')
                                .collect(Collectors.joining(",", "[", "]")));
    }

    @Override
    protected long now() {
        return Micros.of(clock.instant());
    }

    void close() {
        try {
            statements.values().forEach(SqliteSession::closeQuietly);
            statements.clear();
        } finally {
            closeQuietly(connection);
        }
    }

    private static void closeQuietly(AutoCloseable resource) {
        try {
            resource.close();
        } catch (Exception e) {
            // Closing repeats the last statement's error, which its caller has had.
        }
    }
}
