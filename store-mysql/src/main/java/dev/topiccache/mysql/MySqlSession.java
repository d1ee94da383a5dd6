package dev.topiccache.mysql;

import dev.topiccache.TopicCacheException;
import dev.topiccache.spi.Micros;
import dev.topiccache.sql.internal.jdbc.Session;
import dev.topiccache.sql.internal.jdbc.Sql;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Clock;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One connection for the length of a step, ours or the host's. It also keeps the tally of waiting rows. */
final class MySqlSession extends Session {
    /** The least that MySQL takes for {@code lock_wait_timeout}. */
    static final Duration SHORTEST_LOCK_WAIT = Duration.ofSeconds(1);

    private static final int ROWS_PER_STATEMENT = 2000;
    private static final String WAITING = StatementText.own("waiting");
    private static final Sql NOTE = Sql.of("insert into " + StatementText.own("tally") + " (waiting) values (@rows)");

    private final Connection connection;
    private final MySqlServer server;
    private final @Nullable Clock clock;
    private final boolean hosts;
    private long addedWaiting;
    private volatile long busySince;
    private boolean mayBeHalfRead;
    private @Nullable Duration patience;

    /** On a connection that is in a transaction of the host's, each change of the tally is written at once. */
    MySqlSession(Connection connection, MySqlServer server, @Nullable Clock clock, boolean hosts) {
        this.connection = connection;
        this.server = server;
        this.clock = clock;
        this.hosts = hosts;
    }

    /** Takes a statement's result. */
    @FunctionalInterface
    interface Reader<T> {
        T read(Statement statement) throws SQLException;
    }

    MySqlServer server() {
        return server;
    }

    /** Runs a text as it is, and lends its statement. */
    <T> T run(String text, Reader<T> reader) throws SQLException {
        server.checkFits(text.length());
        busySince = System.nanoTime() | 1;
        try (Statement statement = connection.createStatement()) {
            statement.setEscapeProcessing(false);
            statement.execute(text);
            return reader.read(statement);
        } catch (RuntimeException | Error e) {
            mayBeHalfRead |= !(e instanceof TopicCacheException);
            throw e;
        } finally {
            busySince = 0;
        }
    }

    void execute(String text) throws SQLException {
        run(text, statement -> true);
    }

    /** Returns for how long the present statement has run, or 0. */
    long busyNanos(long nanoTime) {
        long since = busySince;
        return since == 0 ? 0 : nanoTime - since;
    }

    /** Tells whether something unforeseen, such as a full heap, may have stopped the driver in the middle of an answer. */
    boolean mayBeHalfRead() {
        return mayBeHalfRead;
    }

    @Override
    public <T> T prepared(String text, Use<T> use) throws SQLException {
        try (PreparedStatement statement = connection.prepareStatement(text)) {
            return use.with(statement);
        }
    }

    @Override
    protected void query(List<BoundQuery> queries) throws SQLException {
        for (BoundQuery query : queries) {
            String text = text(query.sql(), query.values(), 0, Integer.MAX_VALUE);
            run(patience == null ? text : impatient(text, patience), done -> visit(done.getResultSet(), query));
        }
    }

    /** Runs queries that wait for a locked table no longer than a given time. */
    <T> T impatiently(Duration limit, Connections.Work<T> queries) throws SQLException {
        patience = limit;
        try {
            return queries.run(this);
        } finally {
            patience = null;
        }
    }

    /** MariaDB need not wait at all. MySQL waits less than a second only if the time of the whole query is limited. */
    private String impatient(String query, Duration limit) {
        if (server.mariaDb()) {
            return "set statement lock_wait_timeout = 0 for " + query;
        }
        String hint = limit.compareTo(SHORTEST_LOCK_WAIT) < 0
                ? "max_execution_time(" + limit.toMillis() + ")"
                : "set_var(lock_wait_timeout = " + limit.toSeconds() + ")";
        return query.replaceFirst("select", "select /*+ " + hint + " */");
    }

    @Override
    protected int update(Sql sql, @Nullable Object[] values) throws SQLException {
        return change(sql, text(sql, values, 0, Integer.MAX_VALUE));
    }

    /** Sends the rows in as many statements as the server's packet size asks for. */
    @Override
    protected int updateRows(Sql sql, int rows, @Nullable Object[] values) throws SQLException {
        int changed = 0;
        for (int from = 0, step = ROWS_PER_STATEMENT; from < rows; ) {
            step = Math.min(step, rows - from);
            String text = text(sql, values, from, step);
            if (step > 1 && !(addsWaiting(sql) ? server.fitsWhenAppended(text.length()) : server.fits(text.length()))) {
                step /= 2;
            } else {
                changed += change(sql, text);
                from += step;
            }
        }
        return changed;
    }

    /**
     * No trigger keeps the tally, so a statement that adds or deletes waiting rows must begin in one of these ways. Each
     * test of the store's contract ends by comparing the tally with the table.
     */
    private int change(Sql sql, String text) throws SQLException {
        if (addsWaiting(sql)) {
            server.checkFitsWhenAppended(text.length());
        }
        // In a host's safe update mode, MariaDB can refuse a deletion through a join, although that names a whole key.
        boolean mayBeRefused = hosts && server.mariaDb() && text.startsWith("delete `");
        int rows =
                run(mayBeRefused ? "set statement sql_safe_updates = 0 for " + text : text, Statement::getUpdateCount);
        if (addsWaiting(sql)) {
            countWaiting(rows);
        } else if (sql.text().startsWith("delete " + WAITING) || sql.text().startsWith("delete from " + WAITING)) {
            countWaiting(-rows);
        }
        return rows;
    }

    private static boolean addsWaiting(Sql sql) {
        return sql.text().startsWith("insert into " + WAITING);
    }

    void countWaiting(long added) throws SQLException {
        if (!hosts) {
            addedWaiting += added;
        } else if (added != 0) {
            call(NOTE).with("rows", added).update();
        }
    }

    /** Returns what the tally has yet to learn, and starts anew. */
    long takeAddedWaiting() {
        long added = addedWaiting;
        addedWaiting = 0;
        return added;
    }

    private String text(Sql sql, @Nullable Object[] values, int firstRow, int maxRows) {
        return StatementText.of(sql, values, server.database(), now(), firstRow, maxRows);
    }

    @Override
    protected long now() {
        return clock == null ? 0 : Micros.of(clock.instant());
    }
}
