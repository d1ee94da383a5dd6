package dev.topiccache.sqlite;

import dev.topiccache.spi.Appender;
import dev.topiccache.spi.LogReader;
import dev.topiccache.spi.LogTime;
import dev.topiccache.spi.StoreException;
import dev.topiccache.sql.internal.jdbc.Database;
import dev.topiccache.sql.internal.jdbc.MessageValues;
import dev.topiccache.sql.internal.jdbc.Session;
import dev.topiccache.sql.internal.jdbc.Sql;
import dev.topiccache.sql.internal.jdbc.SqlBuilder;
import dev.topiccache.sql.internal.log.Originals;
import dev.topiccache.sql.internal.log.StateQuery;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.sqlite.SQLiteErrorCode;

/** Appends in one immediate transaction, which excludes the writers of every process. */
final class SqliteAppender implements Appender {
    // A failure rolls the whole transaction back, so OR FAIL spares each statement a journal of its own.
    private static final String INSERT = "INSERT OR FAIL INTO topiccache_messages"
            + " (published_at, sequence, id, topic, size, expires_at, key_id, headers, payload) VALUES ";
    // ?1 is the batch's time, ?2 the sequence before the first row, and # the row's number.
    private static final String ROW = "(?1, ?2 + #, ?, ?, ?, ?, ?, ?, ?)";
    private static final int[] ROWS_PER_TEXT = {1000, 100, 10, 1};
    private static final List<String> INSERT_TEXTS = Arrays.stream(ROWS_PER_TEXT)
            .mapToObj(rows -> IntStream.rangeClosed(1, rows)
                    .mapToObj(row -> ROW.replace("#", Integer.toString(row)))
                    .collect(Collectors.joining(", ", INSERT, "")))
            .toList();

    private static final Sql OPEN_EPOCH =
            Sql.of("INSERT INTO topiccache_epochs (first_sequence, id) VALUES (@first, @id)", "first", "id");
    private static final Sql TAKE_WAITING = Sql.of(
            "DELETE FROM topiccache_waiting WHERE position = @position AND claim = @claim AND state <> 2",
            "position",
            "claim");
    private static final Sql REPLACE_WAITING = Sql.of(
            "DELETE FROM topiccache_waiting WHERE topic = @topic AND schedule_key = @key"
                    + " AND state <> 2 AND claim = 0 AND due_at <> 0",
            "topic",
            "key");
    // A row that is being dispatched or is set aside stays. With dispatch = 2 it is never claimed again.
    private static final Sql MARK_REPLACED = Sql.of(
            "UPDATE topiccache_waiting SET dispatch = 2 WHERE topic = @topic AND schedule_key = @key AND due_at <> 0",
            "topic",
            "key");
    private static final Sql USE_KEY = Sql.of(
            "INSERT OR REPLACE INTO topiccache_keys (topic, idempotency_key, id, sequence, published_at, lapses_at)"
                    + " VALUES (@topic, @key, @id, @sequence, @time, @lapse)",
            "topic",
            "key",
            "id",
            "sequence",
            "time",
            "lapse");
    private static final Sql SET_ROUTE =
            Sql.of("UPDATE topiccache_messages SET route = @route WHERE sequence = @sequence", "sequence", "route");
    private static final Sql MIRROR_POSITION =
            Sql.of("SELECT position FROM topiccache_mirrors WHERE name = @name", "name");
    private static final Sql ADVANCE_MIRROR =
            Sql.of("INSERT OR REPLACE INTO topiccache_mirrors (name, position) VALUES (@name, @next)", "name", "next");

    private final SqliteDatabase database;
    private final StateQuery stateQuery;
    private final Originals originals;
    // The file may have been copied or restored before it was opened, so the first append opens an epoch.
    private volatile boolean epochOpened;
    private volatile long ownHead;

    SqliteAppender(SqliteDatabase database) {
        this.database = database;
        SqlBuilder q = SqlBuilder.of(database.dialect());
        this.stateQuery = new StateQuery(q, database);
        this.originals = new Originals(q);
    }

    /** Returns the head that this node's latest append made. */
    long ownHead() {
        return ownHead;
    }

    @Override
    public Appended append(Batch batch) {
        return append(batch, List.of());
    }

    @Override
    public Appended append(Batch batch, List<String> routes) {
        Appended appended;
        try {
            // The unique index guards a first attempt, which spares it a lookup for each id.
            appended = commit(batch, routes, batch.doubtAfter() != NO_DOUBT);
        } catch (StoreException e) {
            if (!(e.getCause() instanceof SQLException cause
                    && SqliteErrors.is(cause, SQLiteErrorCode.SQLITE_CONSTRAINT))) {
                throw e;
            }
            appended = commit(batch, routes, true);
        }
        if (appended.skipped().size() < batch.messages().size()) {
            epochOpened = true;
        }
        return appended;
    }

    @Override
    public void abort() {
        database.abortWrite();
    }

    private Appended commit(Batch batch, List<String> routes, boolean lookUpIds) {
        // A mode has its own version of the settings, so comparing that covers it.
        return database.write(Database.Intent.MAINTAIN, session -> {
            LogReader.State state = stateQuery.read(session);
            if (state.settingsVersion() != batch.settingsVersion()) {
                throw StoreException.stale();
            }
            advance(session, batch.mirror());
            Map<Integer, Skipped> skipped = skipped(session, batch, lookUpIds, state);
            List<NewMessage> kept = new ArrayList<>(batch.messages().size());
            for (int i = 0; i < batch.messages().size(); i++) {
                if (skipped.isEmpty() || !skipped.containsKey(i)) {
                    kept.add(batch.messages().get(i));
                }
            }
            long time = LogTime.next(state.now(), state.headTime());
            boolean timeFalls = time < state.headTime();
            long epoch = state.epoch();
            if ((timeFalls || !epochOpened) && !kept.isEmpty()) {
                epoch = LogTime.newEpochId(timeFalls);
                session.update(OPEN_EPOCH, state.head() + 1, epoch);
            }
            insert(session, kept, state, time);
            applyKeys(session, kept, state.head(), time, state.now() + batch.idempotencyWindow());
            long sequence = state.head();
            for (int i = 0; i < routes.size(); i++) {
                if (!skipped.containsKey(i)) {
                    session.update(SET_ROUTE, ++sequence, routes.get(i));
                }
            }
            ownHead = kept.isEmpty() ? ownHead : state.head() + kept.size();
            return new Appended(state.head(), time, epoch, skipped);
        });
    }

    private static void advance(Session session, @Nullable MirrorAdvance mirror) throws SQLException {
        if (mirror != null) {
            String stored = session.first(MIRROR_POSITION, row -> row.getString(1), mirror.name())
                    .orElse("");
            if (!stored.equals(mirror.expected())) {
                throw StoreException.stale();
            }
            session.update(ADVANCE_MIRROR, mirror.name(), mirror.next());
        }
    }

    private Map<Integer, Skipped> skipped(Session session, Batch batch, boolean lookUpIds, LogReader.State state)
            throws SQLException {
        List<NewMessage> messages = batch.messages();
        boolean keyed = messages.stream().anyMatch(message -> message.idempotencyKey() != null);
        Map<String, Duplicate> stored =
                lookUpIds || keyed ? originals.byId(session, MessageValues.texts(messages, NewMessage::id)) : Map.of();
        Map<Integer, Skipped> skipped = new HashMap<>();
        for (int i = 0; i < messages.size(); i++) {
            NewMessage message = messages.get(i);
            Skipped reason = stored.get(message.id());
            if (message.waitingPosition() != 0
                    && session.update(TAKE_WAITING, message.waitingPosition(), message.claim()) == 0) {
                reason = Dropped.TAKEN;
            } else if (reason == null) {
                reason = originals
                        .byKey(session, message.topic(), message.idempotencyKey())
                        .orElse(null);
            }
            if (reason != null || state.removedThrough() > batch.doubtAfter()) {
                skipped.put(i, reason != null ? reason : Dropped.IN_DOUBT);
            }
        }
        return skipped;
    }

    private static void insert(Session session, List<NewMessage> messages, LogReader.State state, long time)
            throws SQLException {
        int done = 0;
        for (int size = 0; size < ROWS_PER_TEXT.length; size++) {
            int rows = ROWS_PER_TEXT[size];
            for (; messages.size() - done >= rows; done += rows) {
                int first = done;
                session.prepared(INSERT_TEXTS.get(size), statement -> {
                    int index = 1;
                    statement.setLong(index++, time);
                    statement.setLong(index++, state.head() + first);
                    for (NewMessage message : messages.subList(first, first + rows)) {
                        index = MessageValues.bind(statement, index, message, state.now());
                    }
                    return statement.executeUpdate();
                });
            }
        }
    }

    private static void applyKeys(Session session, List<NewMessage> messages, long head, long time, long lapsesAt)
            throws SQLException {
        long sequence = head;
        for (NewMessage message : messages) {
            sequence++;
            String idempotencyKey = message.idempotencyKey();
            if (idempotencyKey != null) {
                session.update(USE_KEY, message.topic(), idempotencyKey, message.id(), sequence, time, lapsesAt);
            }
            String scheduleKey = message.scheduleKey();
            if (scheduleKey != null) {
                session.update(REPLACE_WAITING, message.topic(), scheduleKey);
                session.update(MARK_REPLACED, message.topic(), scheduleKey);
            }
        }
    }
}
