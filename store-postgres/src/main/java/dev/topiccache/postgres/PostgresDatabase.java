package dev.topiccache.postgres;

import dev.topiccache.spi.Micros;
import dev.topiccache.spi.StoreException;
import dev.topiccache.sql.internal.jdbc.Database;
import dev.topiccache.sql.internal.jdbc.Dialect;
import dev.topiccache.sql.internal.jdbc.ResultRow;
import dev.topiccache.sql.internal.jdbc.ScheduleHolds;
import dev.topiccache.sql.internal.jdbc.Session;
import dev.topiccache.sql.internal.jdbc.Sql;
import dev.topiccache.sql.internal.server.CallerIsolation;
import dev.topiccache.sql.internal.waiting.OutboxTable;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Clock;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;

/** Short steps on pooled connections, to the primary or to a replica. */
final class PostgresDatabase implements Database {
    private static final Sql LAST_GENERATED =
            Sql.of("SELECT coalesce(pg_sequence_last_value(pg_get_serial_sequence(@table, @column)::regclass), 0)");
    private static final Sql SET_GENERATED =
            Sql.of("SELECT setval(pg_get_serial_sequence(@table, @column)::regclass, @value)");
    // Names are found whatever the snapshot, but the trigger's row only if the snapshot has the last migration.
    private static final Sql SNAPSHOT_IF_PRESENT = Sql.of("""
            SELECT CASE WHEN current_setting('transaction_isolation') LIKE 'read %' THEN 'fresh'
                        WHEN EXISTS (SELECT FROM pg_catalog.pg_trigger
                                     WHERE tgrelid = to_regclass(@table) AND tgname = 'topiccache_waiting_inserted')
                        THEN 'old' ELSE 'too old' END
            WHERE to_regclass(@table) IS NOT NULL""");
    private static final String SERIALIZATION_FAILURE = "40001";
    private static final Sql WRITERS = Sql.of("""
            SELECT virtualtransaction FROM pg_locks
            WHERE relation IN (to_regclass(@table), to_regclass(@acks)) AND mode = 'RowExclusiveLock'
              AND database = (SELECT oid FROM pg_database WHERE datname = current_database())""");

    private final StoreSchema schema;
    private final PostgresErrors errors;
    private final StepConnections connections;
    private final ServerTime serverTime;
    private final PostgresSession.Style style;
    private final Duration timeout;
    private final boolean readOnly;
    private final Vacuum vacuum;
    private final RequiredRights rights;
    private final String beginShared;
    private final String beginExclusive;
    private final AtomicLong doubts = new AtomicLong();
    private final AtomicLong clearedDoubts = new AtomicLong();

    PostgresDatabase(
            StoreSchema schema,
            PostgresErrors errors,
            StepConnections connections,
            ServerTime serverTime,
            PostgresSession.Style style,
            Duration timeout,
            boolean readOnly) {
        this.readOnly = readOnly;
        this.schema = schema;
        this.errors = errors;
        this.connections = connections;
        this.serverTime = serverTime;
        this.style = style;
        this.timeout = timeout;
        this.vacuum = new Vacuum(
                schema,
                query -> borrow(session -> session.value(query), new AtomicBoolean()),
                command -> borrow(session -> session.execute(command), new AtomicBoolean()));
        this.rights = new RequiredRights(schema);

        // A client that stalls inside a transaction is cut off by the server, so its locks hold nobody up for long.
        Map<String, String> settings = new TreeMap<>(PostgresSession.PLANNER);
        settings.put("idle_in_transaction_session_timeout", "10s");
        // Only a warning tells of a cancelled wait for a standby.
        settings.put("client_min_messages", "warning");
        String begin = "BEGIN ISOLATION LEVEL READ COMMITTED; SELECT " + PostgresSession.configure(settings, true)
                + ", " + new TimeLimits(timeout).settings(true)
                + ", CASE WHEN current_setting('synchronous_commit') = 'off'"
                + " THEN set_config('synchronous_commit', 'on', true) END; SELECT ";
        // Every transaction shares the gate, and a change of the settings takes it alone, and the log's lock with it.
        String mode = "; SELECT CASE WHEN current_setting('transaction_read_only') = 'on' THEN '' ELSE mode END FROM "
                + schema.qualified("settings");
        this.beginShared = begin + "pg_advisory_xact_lock_shared(" + schema.lockKey("gate") + ")" + mode;
        this.beginExclusive = begin + "pg_advisory_xact_lock(" + schema.lockKey("gate") + "), pg_advisory_xact_lock("
                + schema.lockKey("log") + ")" + mode;
    }

    @Override
    public Dialect dialect() {
        return new PostgresDialect(style.clock() == null);
    }

    @Override
    public boolean readOnly() {
        return readOnly;
    }

    /** Names the database and the schema, and the server as it sees itself, which holds behind a pooler too. */
    String place() {
        String query =
                "SELECT concat(current_database(), ' on ' || host(inet_server_addr()) || ':' || inet_server_port())";
        return "PostgreSQL schema " + schema.name() + " in database "
                + borrow(session -> session.value(query), new AtomicBoolean());
    }

    StoreSchema schema() {
        return schema;
    }

    Duration timeout() {
        return timeout;
    }

    PostgresErrors errors() {
        return errors;
    }

    long now() {
        Clock clock = style.clock();
        return clock != null ? Micros.of(clock.instant()) : serverTime.estimate();
    }

    @Override
    public void noteNow(long now) {
        serverTime.note(now);
    }

    @Override
    public <T> T read(Step<T> step) {
        return borrow(step::run, new AtomicBoolean());
    }

    @Override
    public <T> T write(Intent intent, Step<T> step) {
        refuseIfReadOnly();
        AtomicBoolean committing = new AtomicBoolean();
        try {
            return borrow(session -> transact(session, intent, step, committing), committing);
        } catch (StoreException e) {
            noteFailure(e);
            throw e;
        }
    }

    private <T> T transact(PostgresSession session, Intent intent, Step<T> step, AtomicBoolean committing)
            throws SQLException {
        String mode = session.begin(intent.isExclusive() ? beginExclusive : beginShared);
        if (mode.isEmpty()) {
            throw new SQLException("the server is read-only", "25006");
        }
        intent.checkAllowedIn(mode);
        T result = step.run(session);
        long doubted = doubts.get();
        if (doubted > clearedDoubts.get()) {
            // A retry may have found its work done, though no standby has it. Only a commit that writes waits for one.
            session.execute("UPDATE " + schema.qualified("format")
                    + " SET version = version WHERE current_setting('synchronous_standby_names') <> ''");
        }
        committing.set(true);
        session.commit();
        clearedDoubts.accumulateAndGet(doubted, Math::max);
        return result;
    }

    /** Learns of a write that failed. If it may have been committed, the next one waits for a synchronous standby. */
    void noteFailure(StoreException failure) {
        if (failure.kind() == StoreException.Kind.IN_DOUBT) {
            doubts.incrementAndGet();
        }
    }

    void checkWritable() {
        read(session -> {
            rights.check(session);
            return true;
        });
        write(Intent.WRITE, session -> true);
    }

    @Override
    public void checkRightsToMove(boolean asDestination) {
        read(session -> {
            rights.checkForMove(session, asDestination);
            return true;
        });
    }

    @Override
    public void lockScheduleKeys(Session session) throws SQLException {
        ((PostgresSession) session).execute("SELECT pg_advisory_xact_lock(" + schema.lockKey("schedule keys") + ")");
    }

    @Override
    public void foldTally() {
        if (!readOnly) {
            Tally.fold(this);
        }
    }

    @Override
    public Optional<ScheduleHolds> scheduleHolds() {
        return Optional.of(new AdvisoryHolds(schema));
    }

    @Override
    public boolean seesReplacedSettings(Session session) throws SQLException {
        // Whoever updates a row writes xmax into its old version, where every snapshot can read it.
        return !((PostgresSession) session)
                .execute("SELECT xmax FROM " + schema.qualified("settings"))
                .equals("0");
    }

    @Override
    public long lastGenerated(Session session, String table, String column) throws SQLException {
        return session.call(LAST_GENERATED)
                .with("table", schema.qualified(table))
                .with("column", column)
                .number();
    }

    @Override
    public void setLastGenerated(Session session, String table, String column, long value) throws SQLException {
        session.call(SET_GENERATED)
                .with("table", schema.qualified(table))
                .with("column", column)
                .with("value", Math.max(1, value))
                .number();
    }

    @Override
    public Set<String> openOutboxTransactions() {
        return Set.copyOf(read(session -> session.call(WRITERS)
                .with("table", schema.qualified("waiting"))
                .with("acks", schema.qualified("acks"))
                .list(ResultRow::onlyText)));
    }

    private <T> T borrow(Work<T> work, AtomicBoolean committing) {
        return connections.lend(borrowed -> {
            try {
                return work.run(borrowed.session);
            } catch (SQLException e) {
                if (errors.classify(e).spoilsConnection()) {
                    borrowed.discard();
                    evictStale();
                }
                throw errors.translate(e, committing.get());
            }
        });
    }

    void evictStale() {
        connections.evictStale();
    }

    @Override
    public boolean reclaimSpace(long removedBytes) {
        refuseIfReadOnly();
        vacuum.afterRemoving(removedBytes);
        return false;
    }

    @Override
    public <T> T onHost(Connection connection, HostStep<T> step) {
        refuseIfReadOnly();
        return CallerIsolation.withoutInterrupt(() -> inHostsTransaction(connection, step));
    }

    private <T> T inHostsTransaction(Connection connection, HostStep<T> step) {
        try {
            if (!connection.getMetaData().getDatabaseProductName().equals("PostgreSQL")) {
                throw OutboxTable.wrongDatabase("it is not to PostgreSQL");
            }
            PostgresSession session = new PostgresSession(
                    connection, new PostgresSession.Style(schema.quoted(), style.clock(), false, style.unnamed()));
            // Naming a table that is not there would abort the host's transaction.
            String snapshot = session.call(SNAPSHOT_IF_PRESENT)
                    .with("table", schema.qualified("waiting"))
                    .first(ResultRow::onlyText)
                    .orElseThrow(() -> OutboxTable.wrongDatabase("it has no store in schema " + schema.quoted()));
            if (snapshot.equals("too old")) {
                throw new SQLException(
                        "the transaction's snapshot is older than the store in schema " + schema.quoted()
                                + ", which was created or migrated since; roll back, and try again",
                        SERIALIZATION_FAILURE);
            }
            return step.run(session, snapshot.equals("old"));
        } catch (SQLException e) {
            throw errors().translate(e, true);
        }
    }

    private interface Work<T> {
        T run(PostgresSession session) throws SQLException;
    }
}
