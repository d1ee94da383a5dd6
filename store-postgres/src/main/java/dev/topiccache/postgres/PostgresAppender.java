package dev.topiccache.postgres;

import dev.topiccache.spi.Appender;
import dev.topiccache.spi.Conditions;
import dev.topiccache.spi.StoreException;
import dev.topiccache.sql.internal.server.CallerIsolation;
import dev.topiccache.sql.internal.server.ReadPool;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.SQLWarning;
import java.time.Clock;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Appends with one call of one of the store's procedures, on a connection of its own. */
final class PostgresAppender implements Appender {
    // The code with which the procedure says that it has committed, before it notifies.
    private static final String COMMITTED = "TC001";
    private static final String UNIQUE_VIOLATION = "23505";
    private static final long QUIET_NANOS = TimeUnit.SECONDS.toNanos(1);
    private static final long BYTES_PER_EXTRA_SECOND = 4 << 20;
    private static final long MESSAGES_PER_EXTRA_SECOND = 5000;

    private final PostgresDatabase database;
    private final CallerIsolation isolation;
    private final Supplier<BorrowedConnection> connector;
    private final Duration timeout;
    private final AppendProcedures procedures;
    private final NotificationSpacer notifications;
    private final ReentrantLock lock = new ReentrantLock(true);
    private volatile @Nullable BorrowedConnection borrowed;
    private volatile long connectedAt;
    private volatile long usedAt;
    // These two are about the present connection, and are guarded by the lock.
    private boolean sessionIsSetUp;
    private @Nullable Long epoch;

    PostgresAppender(
            PostgresDatabase database,
            ConnectionLender lender,
            Supplier<BorrowedConnection> connector,
            @Nullable Clock clock,
            String node) {
        StoreSchema schema = database.schema();
        this.database = database;
        this.connector = connector;
        this.isolation = lender.isolation;
        this.timeout = database.timeout();
        this.procedures = new AppendProcedures(schema, new TimeLimits(timeout), clock, node);
        this.notifications =
                new NotificationSpacer(lender.threads, head -> database.announce(schema.channel(), node + head));
    }

    @Override
    public boolean connected() {
        BorrowedConnection held = borrowed;
        long now = System.nanoTime();
        return held != null
                && held.isSound()
                && now - usedAt < QUIET_NANOS
                && now - connectedAt < ReadPool.CONNECTION_LIFETIME.toNanos();
    }

    @Override
    public void connect() {
        if (!connected()) {
            locked(this::ready);
        }
    }

    private BorrowedConnection ready() {
        BorrowedConnection held = borrowed;
        if (held != null && !connected()) {
            if (!held.isSound() || wasClosedByServer(held)) {
                held.discard();
                held = null;
            } else if (System.nanoTime() - connectedAt >= ReadPool.CONNECTION_LIFETIME.toNanos()) {
                held.giveBack();
                held = null;
            }
            borrowed = held;
        }
        if (held == null) {
            // It is kept for long, so it must never be one that is bound to the caller.
            held = isolation.onOwnThread(connector);
            connectedAt = System.nanoTime();
            sessionIsSetUp = false;
            epoch = null;
        }
        usedAt = System.nanoTime();
        borrowed = held;
        return held;
    }

    /** Looks at the socket without sending. A batch sent into a connection that is known dead would be in doubt. */
    private static boolean wasClosedByServer(BorrowedConnection held) {
        try {
            if (held.session.driver != null) {
                held.session.driver.notifications(1);
            }
            return false;
        } catch (SQLException e) {
            return true;
        }
    }

    @Override
    public Appended append(Batch batch) {
        return append(batch, List.of());
    }

    @Override
    public Appended append(Batch batch, List<String> routes) {
        return append(batch, routes, Conditions.NONE);
    }

    @Override
    public Appended append(Batch batch, Conditions conditions) {
        return append(batch, List.of(), conditions);
    }

    private Appended append(Batch batch, List<String> routes, Conditions conditions) {
        boolean plain = routes.isEmpty() && conditions.isEmpty() && AppendProcedures.isOnePlainMessage(batch);
        AppendProcedures.Call general = plain ? null : procedures.general(batch, routes, conditions);
        long bytes = 0;
        for (NewMessage message : batch.messages()) {
            bytes += message.size();
        }
        Duration allowed = timeout.plusSeconds(
                bytes / BYTES_PER_EXTRA_SECOND + batch.messages().size() / MESSAGES_PER_EXTRA_SECOND);
        try {
            return locked(() -> send(allowed, batch, general));
        } catch (StoreException e) {
            database.noteFailure(e);
            throw e;
        }
    }

    /** Takes the general call, or null for a batch that the small procedure may take. */
    private Appended send(Duration allowed, Batch batch, AppendProcedures.@Nullable Call general) {
        BorrowedConnection held = ready();
        boolean sent = false;
        try {
            held.session.timeout(allowed);
            held.session.keepLimits();
            if (held.session.keepsSettings() && !sessionIsSetUp) {
                held.session.execute(procedures.sessionSettings());
                sessionIsSetUp = true;
            }
            sent = true;
            boolean notifies = notifications.takeTurn();
            Appended appended =
                    general == null && sessionIsSetUp && epoch != null ? tryOne(held, batch, epoch, notifies) : null;
            if (appended == null) {
                AppendProcedures.Call call =
                        general != null ? general : procedures.general(batch, List.of(), Conditions.NONE);
                appended = run(held, call, batch, notifies).orElseThrow(StoreException::stale);
            }
            epoch = appended.epoch();
            return appended;
        } catch (SQLException e) {
            dropIfSpoilt(e);
            throw sent ? failure(e) : database.errors().translate(e, false);
        } finally {
            usedAt = System.nanoTime();
            if (!held.isSound()) {
                borrowed = null;
                held.discard();
            }
        }
    }

    /** Returns null if nothing was stored, and the message needs the general procedure. */
    private @Nullable Appended tryOne(BorrowedConnection held, Batch batch, long knownEpoch, boolean notifies)
            throws SQLException {
        try {
            return run(held, procedures.one(batch, knownEpoch), batch, notifies).orElse(null);
        } catch (SQLException e) {
            if (UNIQUE_VIOLATION.equals(e.getSQLState())) {
                return null;
            }
            throw e;
        }
    }

    private Optional<Appended> run(BorrowedConnection held, AppendProcedures.Call call, Batch batch, boolean notifies)
            throws SQLException {
        return held.session.prepared(call.text(), statement -> {
            call.bind(statement, sessionIsSetUp, notifies);
            try {
                statement.execute();
            } catch (SQLException e) {
                return Optional.of(despite(e, statement, batch));
            }
            // Closed here, so that not even a failure to close can pass for one before the commit.
            try (statement;
                    ResultSet result = statement.getResultSet()) {
                PostgresSession.checkReplicated(statement);
                result.next();
                Optional<Appended> answer = call.answer(result);
                answer.ifPresent(appended -> announce(batch, appended, notifies));
                return answer;
            } catch (SQLException e) {
                dropIfSpoilt(e);
                throw database.errors().afterCommit(e);
            }
        });
    }

    private void announce(Batch batch, Appended appended, boolean notified) {
        int added = batch.messages().size() - appended.skipped().size();
        if (added > 0) {
            notifications.appended(appended.previousHead() + added, notified);
        }
    }

    private void dropIfSpoilt(SQLException error) {
        BorrowedConnection held = borrowed;
        if (held != null && database.errors().classify(error).spoilsConnection()) {
            borrowed = null;
            held.discard();
            database.evictStale();
        }
    }

    /** The procedure goes on after its commit, so even a cancellation can come from a call that stored the batch. */
    private StoreException failure(SQLException error) {
        boolean mayFollowCommit = database.errors().classify(error) == PostgresErrors.Verdict.TRY_AGAIN
                || "54000".equals(error.getSQLState());
        return mayFollowCommit && !PostgresErrors.precedesCommit(error)
                ? database.errors().afterCommit(error)
                : database.errors().translate(error, true);
    }

    /** Returns the outcome of a call in which only the notification failed, and otherwise throws its failure. */
    private Appended despite(SQLException failure, PreparedStatement statement, Batch batch) throws SQLException {
        // A lost connection leaves the batch in doubt anyway, and its statement may be closed.
        if (database.errors().classify(failure) == PostgresErrors.Verdict.CONNECTION_LOST) {
            throw failure;
        }
        for (SQLWarning notice = statement.getWarnings(); notice != null; notice = notice.getNextWarning()) {
            if (COMMITTED.equals(notice.getSQLState())) {
                PostgresSession.checkReplicated(statement);
                long[] told = Arrays.stream(String.valueOf(notice.getMessage()).split(" "))
                        .mapToLong(Long::parseLong)
                        .toArray();
                dropIfSpoilt(failure);
                if (told[0] < batch.messages().size()) {
                    // Which ones were skipped is lost. The retry finds that out, and has nothing to announce.
                    throw database.errors().afterCommit(failure);
                }
                notifications.appended(told[1] + told[0], false);
                return new Appended(told[1], told[2], told[3], Map.of());
            }
        }
        throw failure;
    }

    @Override
    public void abort() {
        BorrowedConnection held = borrowed;
        if (held != null && lock.isLocked()) {
            held.abort();
        }
    }

    /** Gives the connection back if it is idle. One that is busy is aborted with all the others. */
    void close() {
        notifications.close();
        if (lock.tryLock()) {
            try {
                BorrowedConnection held = borrowed;
                borrowed = null;
                if (held != null) {
                    held.giveBack();
                }
            } finally {
                lock.unlock();
            }
        }
    }

    private <T> T locked(Supplier<T> step) {
        return isolation.run(() -> lockedHere(step));
    }

    private <T> T lockedHere(Supplier<T> step) {
        try {
            if (!lock.tryLock(timeout.toMillis(), TimeUnit.MILLISECONDS)) {
                throw new StoreException(
                        StoreException.Kind.TRANSIENT, "PostgreSQL: the writing connection is busy", null);
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new StoreException(StoreException.Kind.TRANSIENT, "interrupted while waiting to write", e);
        }
        try {
            return step.get();
        } finally {
            lock.unlock();
        }
    }
}
