package dev.topiccache.sql.internal.waiting;

import static dev.topiccache.sql.internal.jdbc.SqlBuilder.NEVER;
import static dev.topiccache.sql.internal.jdbc.SqlBuilder.ONE;
import static dev.topiccache.sql.internal.jdbc.SqlBuilder.ZERO;
import static dev.topiccache.sql.internal.jdbc.SqlBuilder.text;
import static dev.topiccache.sql.internal.jdbc.SqlBuilder.unindexed;

import dev.topiccache.CancelResult;
import dev.topiccache.ScheduledMessage;
import dev.topiccache.spi.ScheduleChange;
import dev.topiccache.spi.WaitingTable;
import dev.topiccache.sql.internal.jdbc.Call;
import dev.topiccache.sql.internal.jdbc.Session;
import dev.topiccache.sql.internal.jdbc.Sql;
import dev.topiccache.sql.internal.jdbc.SqlBuilder;
import dev.topiccache.sql.internal.log.LogTables;
import java.sql.SQLException;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.function.LongPredicate;
import java.util.function.UnaryOperator;
import org.jooq.Condition;
import org.jooq.Field;
import org.jooq.Record1;
import org.jooq.Select;
import org.jooq.SelectConditionStep;
import org.jooq.Table;
import org.jooq.impl.DSL;
import org.jspecify.annotations.Nullable;

/**
 * Replaces, cancels and retries waiting rows: it locks them, asks {@link ScheduleChange} what becomes of them, and
 * writes that.
 *
 * <p>A row with a schedule key is inserted with the flag {@code unsettled}, which says that it has yet to replace
 * others. A schedule does so in the same transaction, and an outbox row after the host's commit.
 *
 * <p>No claim looks at a row that is marked as replaced. It goes when its dispatch ends or its lease lapses, or when it
 * is retried.
 */
final class WaitingChanges {
    private static final int STEP = 1000;

    // What an unsettled row finds: no other with its schedule key, a waiting message that it repeats, or rows to
    // replace.
    private static final long ALONE = 0;
    private static final long REPEATING = 1;
    private static final long REPLACING = 2;

    private record Unsettled(long position, long arrival) {}

    /** What the rules need of a row that was found by one of its keys. */
    record KeyedRow(
            long position,
            String id,
            String topic,
            @Nullable String idempotencyKey,
            @Nullable String scheduleKey,
            long dueAt,
            long availableAt,
            long claim,
            boolean isSetAside,
            boolean isMarked,
            boolean isUnsettled,
            long readAt)
            implements ScheduleChange.Candidate {
        boolean isCancelRequest() {
            return isMarked && dueAt == WaitingTable.AT_ONCE;
        }

        /** Tells whether this is a request that will cancel a row once it is settled. */
        boolean cancels(KeyedRow row) {
            return isCancelRequest()
                    && isUnsettled
                    && topic.equals(row.topic)
                    && Objects.equals(scheduleKey, row.scheduleKey)
                    && (!row.isUnsettled || row.position < position);
        }
    }

    /** A query that locks rows. Where it would wait for hosts' uncommitted ones, another finds their positions first. */
    private record Locking(@Nullable Sql find, Sql lock) {}

    /** Is 1 if there are unsettled rows, or marked ones whose lease has lapsed. It uses {@link WaitingQueues}. */
    final Field<Long> hasWork;

    private final WaitingColumns w;
    private final WaitingOriginals originals;
    private final Field<Long> now;
    private final Field<Long> arrival;
    private final Sql askForWork;
    private final Sql firstUnsettled;
    private final Locking lockWithEarlier;
    private final Locking lockEarlier;
    private final Locking lockByScheduleKey;
    private final Locking lockById;
    private final Sql byScheduleKey;
    private final Sql delete;
    private final Sql mark;
    private final Sql revive;
    private final Sql clearUnsettled;
    private final @Nullable Sql lapsedPositions;
    private final Sql deleteLapsed;

    private WaitingChanges(SqlBuilder q) {
        w = new WaitingColumns(q, null);
        originals = WaitingOriginals.of(q);
        now = q.now.as("now");
        Field<Long> replaced = DSL.inline(WaitingColumns.REPLACED);
        WaitingQueues queues = new WaitingQueues(q, w);
        Condition lapsed = queues.replaced.and(w.availableAt.le(q.now));
        hasWork = DSL.when(
                        SqlBuilder.lowest(w.byIndex("unsettled"), w.indexedPosition, queues.unsettled, NEVER)
                                .lt(NEVER)
                                .or(queues.firstTime(queues.replaced).le(q.now)),
                        ONE)
                .otherwise(ZERO)
                .as("has_work");
        askForWork = queues.render(q.dsl.select(hasWork));
        arrival = arrival(q, w).as("arrival");
        firstUnsettled = queues.render(q.dsl.select(w.position, arrival)
                .from(w.byIndex("unsettled"))
                .where(queues.unsettled)
                .orderBy(w.indexedPosition)
                .limit(DSL.inline(STEP)));
        WaitingColumns own = new WaitingColumns(q, "own");
        Select<Record1<Long>> withEarlier = earlierPositions(q)
                .unionAll(DSL.select(own.position).from(own.byPrimaryKey()).where(q.in(own.position, "positions")));
        lockWithEarlier = locking(q, q.in(w.position, withEarlier), withEarlier);
        lockEarlier = locking(q, q.in(w.position, earlierPositions(q)), earlierPositions(q));
        Condition hasScheduleKey = w.topic.eq(text("topic")).and(w.scheduleKey.eq(text("schedule_key")));
        lockByScheduleKey = locking(q, "topic", hasScheduleKey);
        byScheduleKey = q.render(keyedRows(q, w.byIndex("topic"), hasScheduleKey));
        lockById = locking(q, "id", w.id.eq(text("id")));
        Condition listed = q.in(w.position, "positions");
        delete = q.render(q.changes.deleteByKeys(w, w.position, "positions"));
        mark = q.render(q.dsl.update(w.byPrimaryKey()).set(w.dispatch, replaced).where(listed));
        revive = q.render(q.dsl.update(w.byPrimaryKey())
                .set(w.state, WaitingColumns.WAITING)
                .set(w.attempts, ZERO)
                .set(w.availableAt, w.dueAt)
                .where(listed));
        clearUnsettled =
                q.render(q.dsl.update(w.byPrimaryKey()).set(w.unsettled, ZERO).where(listed));
        Condition over = lapsed.and(unindexed(w.unsettled).eq(ZERO));
        lapsedPositions = q.dialect.locksWhatItPasses()
                ? queues.render(
                        q.dsl.select(w.position).from(w.byIndex("available")).where(over))
                : null;
        deleteLapsed = queues.render(
                lapsedPositions == null
                        ? q.dsl.deleteFrom(w.table).where(over)
                        : q.changes.deleteByKeys(w, w.position, "positions", over));
    }

    static WaitingChanges of(SqlBuilder q) {
        return q.once(WaitingChanges.class, WaitingChanges::new);
    }

    /**
     * Locks the rows that wait before those that are claimed or set aside. PostgreSQL's append procedure changes them
     * in that order, and the opposite one could deadlock with it.
     */
    private Locking locking(SqlBuilder q, Condition which, Select<?> positions) {
        Condition waits = w.claim.eq(ZERO).and(w.state.ne(WaitingColumns.SET_ASIDE));
        boolean findsFirst = q.dialect.locksWhatItPasses();
        SelectConditionStep<?> rows = findsFirst
                ? keyedRows(q, w.byPrimaryKey(), q.in(w.position, "positions"))
                : keyedRows(q, w.table, which);
        return new Locking(
                findsFirst ? q.render(positions) : null,
                q.render(q.locking(rows.orderBy(DSL.when(waits, ZERO).otherwise(ONE), w.position))));
    }

    private Locking locking(SqlBuilder q, String index, Condition which) {
        return locking(q, which, DSL.select(w.position).from(w.byIndex(index)).where(which));
    }

    private SelectConditionStep<?> keyedRows(SqlBuilder q, Table<?> from, Condition which) {
        return q.dsl.select(
                        w.position,
                        w.id,
                        w.topic,
                        w.idempotencyKey,
                        w.scheduleKey,
                        w.dueAt,
                        w.availableAt,
                        w.claim,
                        w.state,
                        w.dispatch,
                        w.unsettled,
                        now)
                .from(from)
                .where(which);
    }

    /**
     * Tells what an unsettled row finds. The outbox looks nothing up, so an earlier row may hold the id or idempotency
     * key of one of its schedules. An unscheduled row is like a publish, which repeats only what is in the log.
     */
    private static Field<Long> arrival(SqlBuilder q, WaitingColumns w) {
        WaitingColumns other = new WaitingColumns(q, "other");
        BiFunction<String, Condition, Condition> exists = (index, which) ->
                SqlBuilder.exists(DSL.selectOne().from(other.byIndex(index)).where(which));
        // No index can serve a difference. Some have the position + 0, which is what unindexed() would make of it.
        Field<Long> distance = w.position.minus(other.position);
        Condition sameScheduleKey =
                DSL.and(other.topic.eq(w.topic), other.scheduleKey.eq(w.scheduleKey), distance.ne(ZERO));
        Condition sameId = other.id.eq(w.id).and(unindexed(other.state).ne(WaitingColumns.SET_ASIDE));
        Condition repeats = exists.apply("id", sameId.and(distance.gt(ZERO)))
                .or(exists.apply(
                        "key",
                        other.holdsIdempotencyKey(w.topic, w.idempotencyKey).and(distance.gt(ZERO))));
        return DSL.when(DSL.not(exists.apply("topic", sameScheduleKey)), DSL.inline(ALONE))
                .when(w.dueAt.ne(DSL.inline(WaitingTable.AT_ONCE)).and(repeats), DSL.inline(REPEATING))
                .otherwise(DSL.inline(REPLACING));
    }

    /**
     * Finds the rows that came before the unsettled ones at {@code @positions}, with their schedule keys. A repeat of a
     * message in the log replaces nothing. Only the last row of each schedule key is joined, or many rows with one would
     * cost their number squared. So would locking the unscheduled outbox rows, which are never replaced.
     */
    private static Select<Record1<Long>> earlierPositions(SqlBuilder q) {
        WaitingColumns newer = new WaitingColumns(q, "newer");
        WaitingColumns older = new WaitingColumns(q, "older");
        WaitingColumns newest = new WaitingColumns(q, "newest");
        LogTables.Messages m = new LogTables.Messages(q);
        LogTables.UsedKeys k = new LogTables.UsedKeys(q);
        Condition repeat = DSL.or(
                SqlBuilder.exists(DSL.selectOne().from(m.byIndex("id")).where(m.id.eq(newer.id))),
                SqlBuilder.exists(DSL.selectOne()
                        .from(k.byPrimaryKey())
                        .where(k.topic.eq(newer.topic), k.key.eq(newer.idempotencyKey))
                        .and(unindexed(k.lapsesAt).gt(q.now))));
        Table<?> last = DSL.select(
                        unindexed(newer.topic).as("topic"),
                        unindexed(newer.scheduleKey).as("schedule_key"),
                        DSL.max(unindexed(newer.position)).as("position"))
                .from(newer.byPrimaryKey())
                .where(q.in(newer.position, "positions"), DSL.not(repeat))
                .groupBy(unindexed(newer.topic), unindexed(newer.scheduleKey))
                .asTable("newest");
        return DSL.select(older.position)
                .from(q.seek(
                        last,
                        older,
                        older.byIndex("topic"),
                        older.topic.eq(newest.topic).and(older.scheduleKey.eq(newest.scheduleKey))))
                .where(unindexed(older.dueAt).ne(DSL.inline(WaitingTable.AT_ONCE)))
                .and(unindexed(older.unsettled)
                        .eq(ZERO)
                        .or(unindexed(older.position).lt(newest.position)));
    }

    boolean hasWork(Session session) throws SQLException {
        return session.call(askForWork).number() != 0;
    }

    /**
     * Lets the first unsettled rows replace others, and returns whether there may be more. Those that repeat a waiting
     * message are deleted instead. The caller has locked the schedule keys.
     */
    boolean replaceForUnsettled(Session session) throws SQLException {
        return replaceForUnsettled(session, rows -> {});
    }

    private boolean replaceForUnsettled(Session session, Consumer<List<KeyedRow>> met) throws SQLException {
        List<Unsettled> rows =
                session.call(firstUnsettled).list(row -> new Unsettled(row.number(w.position), row.number(arrival)));
        if (rows.stream().anyMatch(row -> row.arrival != ALONE)) {
            long[] all = positions(rows, found -> true);
            // All rows that the statements below change are locked first, in the one order that cannot deadlock.
            List<KeyedRow> locked = lock(session, lockWithEarlier, call -> call.with("positions", all));
            met.accept(locked);
            // A request to cancel works as a replacement does, but for this: a replacement would only mark these.
            List<KeyedRow> setAside =
                    locked.stream().filter(KeyedRow::isSetAside).toList();
            update(session, delete, positions(cancelledAmong(setAside, locked)));
            Set<Long> fresh = SeemingRepeats.find(locked, positions(rows, found -> found == REPEATING));
            rows = rows.stream()
                    .map(row -> fresh.contains(row.position) ? new Unsettled(row.position, REPLACING) : row)
                    .toList();
        }
        update(session, delete, positions(rows, found -> found == REPEATING));
        long[] replacing = positions(rows, found -> found == REPLACING);
        if (replacing.length > 0) {
            write(
                    session,
                    ScheduleChange.replace(lock(session, lockEarlier, call -> call.with("positions", replacing))));
        }
        update(session, clearUnsettled, positions(rows, found -> found != REPEATING));
        return rows.size() == STEP;
    }

    void replaceForAllUnsettled(Session session) throws SQLException {
        replaceForAllUnsettled(session, rows -> {});
    }

    /** Also hands over the new and the earlier rows as they were, wherever one has met another. */
    void replaceForAllUnsettled(Session session, Consumer<List<KeyedRow>> met) throws SQLException {
        while (replaceForUnsettled(session, met)) {
            // Outbox rows that were committed earlier take their turn first, as their positions are lower.
        }
    }

    /** Deletes the marked rows whose lease has lapsed. */
    void deleteLapsed(Session session) throws SQLException {
        if (lapsedPositions == null) {
            session.call(deleteLapsed).update();
        } else {
            update(session, deleteLapsed, session.call(lapsedPositions).numbers());
        }
    }

    void replace(Session session, String topic, String scheduleKey) throws SQLException {
        write(session, ScheduleChange.replace(lock(session, topic, scheduleKey)));
    }

    CancelResult cancel(Session session, String topic, String scheduleKey) throws SQLException {
        return cancel(session, lock(session, topic, scheduleKey));
    }

    /** Reads the messages with a schedule key that no request is about to cancel, and locks nothing. */
    List<KeyedRow> notYetCancelled(Session session, String topic, String scheduleKey) throws SQLException {
        List<KeyedRow> rows =
                read(session.call(byScheduleKey).with("topic", topic).with("schedule_key", scheduleKey));
        Set<KeyedRow> cancelled = Set.copyOf(cancelledAmong(rows, rows));
        return rows.stream()
                .filter(row -> !row.isCancelRequest() && !cancelled.contains(row))
                .toList();
    }

    private static List<KeyedRow> cancelledAmong(List<KeyedRow> rows, List<KeyedRow> withRequests) {
        List<KeyedRow> requests =
                withRequests.stream().filter(KeyedRow::isCancelRequest).toList();
        return rows.stream()
                .filter(row -> requests.stream().anyMatch(request -> request.cancels(row)))
                .toList();
    }

    CancelResult cancelById(Session session, String id) throws SQLException {
        return cancel(session, lock(session, id));
    }

    private CancelResult cancel(Session session, List<KeyedRow> rows) throws SQLException {
        ScheduleChange<KeyedRow> change = ScheduleChange.cancel(rows, rows.isEmpty() ? 0 : rows.get(0).readAt);
        write(session, change);
        return change.cancelResult();
    }

    boolean retry(Session session, String id) throws SQLException {
        boolean revived = false;
        for (KeyedRow row : lock(session, id)) {
            boolean taken = originals
                    .byIdempotencyKey(session, row.topic, row.idempotencyKey)
                    .isPresent();
            ScheduleChange<KeyedRow> change = ScheduleChange.retry(row, taken);
            write(session, change);
            revived |= !change.revived().isEmpty();
        }
        return revived;
    }

    private List<KeyedRow> lock(Session session, String topic, String scheduleKey) throws SQLException {
        return lock(
                session, lockByScheduleKey, call -> call.with("topic", topic).with("schedule_key", scheduleKey));
    }

    private List<KeyedRow> lock(Session session, String id) throws SQLException {
        return lock(session, lockById, call -> call.with("id", id));
    }

    private List<KeyedRow> lock(Session session, Locking query, UnaryOperator<Call> bind) throws SQLException {
        Sql find = query.find;
        if (find == null) {
            return read(bind.apply(session.call(query.lock)));
        }
        long[] positions = bind.apply(session.call(find)).numbers();
        return positions.length == 0 ? List.of() : read(session.call(query.lock).with("positions", positions));
    }

    private List<KeyedRow> read(Call locking) throws SQLException {
        return locking.list(row -> new KeyedRow(
                row.number(w.position),
                row.text(w.id),
                row.text(w.topic),
                row.textOrNull(w.idempotencyKey),
                row.textOrNull(w.scheduleKey),
                row.number(w.dueAt),
                row.number(w.availableAt),
                row.number(w.claim),
                w.state(row) == ScheduledMessage.State.SET_ASIDE,
                row.number(w.dispatch) == WaitingColumns.REPLACED,
                row.flag(w.unsettled),
                row.number(now)));
    }

    private void write(Session session, ScheduleChange<KeyedRow> change) throws SQLException {
        update(session, delete, positions(change.deleted()));
        update(session, mark, positions(change.marked()));
        update(session, revive, positions(change.revived()));
    }

    private static long[] positions(List<Unsettled> rows, LongPredicate arrival) {
        return rows.stream()
                .filter(row -> arrival.test(row.arrival))
                .mapToLong(Unsettled::position)
                .toArray();
    }

    private static long[] positions(List<KeyedRow> rows) {
        return rows.stream().mapToLong(KeyedRow::position).toArray();
    }

    private static void update(Session session, Sql statement, long[] positions) throws SQLException {
        if (positions.length > 0) {
            session.call(statement).with("positions", positions).update();
        }
    }
}
