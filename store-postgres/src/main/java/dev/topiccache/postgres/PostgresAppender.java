package dev.topiccache.postgres;

import dev.topiccache.Marker;
import dev.topiccache.spi.Appender;
import dev.topiccache.spi.Micros;
import dev.topiccache.spi.StoreException;
import dev.topiccache.sql.internal.jdbc.Session;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.SQLWarning;
import java.sql.Types;
import java.time.Clock;
import java.time.Duration;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.function.Supplier;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/** Appends with one call of the store's procedure, on a connection of its own: one round trip, and one text. */
final class PostgresAppender implements Appender {
    // The INSERT that takes the arrays is in the procedure, whose script describes the arguments.
    private static final String INSERT = """
            CALL %s(?::text[], ?::text[], ?, ?, ?, ?::text[], ?, ?, ?::text[], ?::text[], ?, ?, \
            ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, NULL, NULL, ?::text[], ?)""";

    // The code with which the procedure says that it has committed, before it notifies.
    private static final String COMMITTED = "TC001";
    private static final long QUIET_NANOS = TimeUnit.SECONDS.toNanos(1);
    private static final long BYTES_PER_EXTRA_SECOND = 4 << 20;
    private static final long MESSAGES_PER_EXTRA_SECOND = 5000;

    private final PostgresDatabase database;
    private final CallerIsolation isolation;
    private final Supplier<BorrowedConnection> connector;
    private final Duration timeout;
    private final @Nullable Clock clock;
    private final String node;
    private final String call;
    private final String schemaPath;
    private final long lockKey;
    private final String lockWait;
    private final String channel;
    private final NotificationSpacer notifications;
    private final ReentrantLock lock = new ReentrantLock(true);
    private volatile @Nullable BorrowedConnection borrowed;
    private volatile long connectedAt;
    private volatile long usedAt;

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
        this.clock = clock;
        this.node = node;
        this.call = INSERT.formatted(schema.qualified("append"));
        this.schemaPath = schema.quoted() + ", pg_temp";
        this.lockKey = schema.lockKey("log");
        this.channel = schema.channel();
        this.lockWait = new TimeLimits(timeout).lockTimeout();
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
                && now - connectedAt < ConnectionSource.CONNECTION_LIFETIME.toNanos();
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
            } else if (System.nanoTime() - connectedAt >= ConnectionSource.CONNECTION_LIFETIME.toNanos()) {
                held.giveBack();
                held = null;
            }
            borrowed = held;
        }
        if (held == null) {
            // It is kept for long, so it must never be one that is bound to the caller.
            held = isolation.onOwnThread(connector);
            connectedAt = System.nanoTime();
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
        Object[] arrays = arrays(batch.messages());
        long bytes = 0;
        for (NewMessage message : batch.messages()) {
            bytes += message.size();
        }
        Duration allowed = timeout.plusSeconds(
                bytes / BYTES_PER_EXTRA_SECOND + batch.messages().size() / MESSAGES_PER_EXTRA_SECOND);
        try {
            return locked(() -> send(allowed, statement -> call(statement, arrays, batch, routes)));
        } catch (StoreException e) {
            database.noteFailure(e);
            throw e;
        }
    }

    private Appended send(Duration allowed, Session.Use<Appended> use) {
        BorrowedConnection held = ready();
        boolean sent = false;
        try {
            held.session.timeout(allowed);
            held.session.keepLimits();
            sent = true;
            return held.session.prepared(call, use);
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
                ? PostgresErrors.afterCommit(error)
                : database.errors().translate(error, true);
    }

    /** Returns the procedure's arrays, in the order of its arguments. One that a batch has no use for is empty. */
    private static Object[] arrays(List<NewMessage> messages) {
        return new Object[] {
            values(messages, NewMessage::id, String[]::new),
            values(messages, NewMessage::topic, String[]::new),
            numbers(messages, NewMessage::size),
            numbers(messages, NewMessage::lifetime),
            numbers(messages, NewMessage::notAfter),
            values(messages, message -> message.body().keyId(), String[]::new),
            values(messages, message -> message.body().headers(), byte[][]::new),
            values(messages, message -> message.body().payload(), byte[][]::new),
            values(messages, NewMessage::idempotencyKey, String[]::new),
            values(messages, NewMessage::scheduleKey, String[]::new),
            unlessZero(numbers(messages, NewMessage::waitingPosition)),
            unlessZero(numbers(messages, NewMessage::claim))
        };
    }

    private static <T> T[] values(
            List<NewMessage> messages, Function<NewMessage, @Nullable T> value, IntFunction<T[]> array) {
        return messages.stream().allMatch(message -> value.apply(message) == null)
                ? array.apply(0)
                : messages.stream().map(value).toArray(array);
    }

    private static long[] numbers(List<NewMessage> messages, ToLongFunction<NewMessage> value) {
        return messages.stream().mapToLong(value).toArray();
    }

    private static long[] unlessZero(long[] numbers) {
        return Arrays.stream(numbers).allMatch(number -> number == 0) ? new long[0] : numbers;
    }

    private Appended call(PreparedStatement statement, Object[] arrays, Batch batch, List<String> routes)
            throws SQLException {
        MirrorAdvance mirror = Objects.requireNonNullElse(batch.mirror(), new MirrorAdvance("", "", ""));
        boolean notifies = notifications.takeTurn();
        int index = 1;
        for (Object array : arrays) {
            statement.setObject(index++, array);
        }
        statement.setString(index++, schemaPath);
        statement.setLong(index++, lockKey);
        statement.setString(index++, notifies ? channel : "");
        statement.setString(index++, node);
        statement.setObject(index++, clock == null ? null : Micros.of(clock.instant()), Types.BIGINT);
        statement.setLong(index++, batch.settingsVersion());
        statement.setLong(index++, batch.idempotencyWindow());
        statement.setLong(index++, batch.doubtAfter());
        statement.setString(index++, mirror.name());
        statement.setString(index++, mirror.expected());
        statement.setString(index++, mirror.next());
        statement.setObject(index++, routes.toArray(String[]::new));
        statement.setString(index, lockWait);
        try {
            statement.execute();
        } catch (SQLException e) {
            return despite(e, statement, batch);
        }
        // Closed here, so that not even a failure to close can pass for one before the commit.
        try (statement;
                ResultSet result = statement.getResultSet()) {
            PostgresSession.checkReplicated(statement);
            return outcome(result, batch, notifies);
        } catch (SQLException e) {
            dropIfSpoilt(e);
            throw PostgresErrors.afterCommit(e);
        }
    }

    private Appended outcome(ResultSet result, Batch batch, boolean notified) throws SQLException {
        result.next();
        Long[] outcome = (Long[]) result.getArray(1).getArray();
        if (outcome.length == 0) {
            throw StoreException.stale();
        }
        String[] reasons = (String[]) result.getArray(2).getArray();
        Map<Integer, Skipped> skipped = new HashMap<>();
        for (int i = 0; i < reasons.length; i++) {
            if (reasons[i] != null) {
                skipped.put(i, skipped(reasons[i]));
            }
        }
        int appended = batch.messages().size() - skipped.size();
        if (appended > 0) {
            notifications.appended(outcome[0] + appended, notified);
        }
        return new Appended(outcome[0], outcome[1], outcome[2], skipped);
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
                    throw PostgresErrors.afterCommit(failure);
                }
                notifications.appended(told[1] + told[0], false);
                return new Appended(told[1], told[2], told[3], Map.of());
            }
        }
        throw failure;
    }

    private static Skipped skipped(String reason) {
        String[] original = reason.split(" ");
        return switch (reason) {
            case "taken" -> Dropped.TAKEN;
            case "doubt" -> Dropped.IN_DOUBT;
            default ->
                new Duplicate(
                        original[0],
                        new Marker(
                                Long.parseLong(original[1]), Long.parseLong(original[2]), Long.parseLong(original[3])));
        };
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
