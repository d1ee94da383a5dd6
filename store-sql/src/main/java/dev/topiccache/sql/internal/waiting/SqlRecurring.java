package dev.topiccache.sql.internal.waiting;

import static dev.topiccache.sql.internal.jdbc.SqlBuilder.given;
import static dev.topiccache.sql.internal.jdbc.SqlBuilder.text;

import dev.topiccache.spi.RecurringTable;
import dev.topiccache.spi.ScheduleChange;
import dev.topiccache.spi.SettingsTable;
import dev.topiccache.spi.StoreException;
import dev.topiccache.spi.WaitingTable;
import dev.topiccache.sql.internal.jdbc.Call;
import dev.topiccache.sql.internal.jdbc.Database;
import dev.topiccache.sql.internal.jdbc.Session;
import dev.topiccache.sql.internal.jdbc.Sql;
import dev.topiccache.sql.internal.jdbc.SqlBuilder;
import dev.topiccache.sql.internal.log.SqlSettings;
import dev.topiccache.sql.internal.waiting.WaitingChanges.KeyedRow;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.ToLongFunction;
import java.util.stream.Collectors;
import org.jooq.Condition;
import org.jooq.Field;
import org.jooq.impl.DSL;
import org.jspecify.annotations.Nullable;

/** The recurring schedules of a SQL store. Changes of them take turns, with those of schedule keys. */
public final class SqlRecurring implements RecurringTable {
    // Sorts after the key of every schedule, and before every idempotency key of a host's.
    private static final String KEYS_END = " ";

    private final Database database;
    private final SqlSettings settings;
    private final WaitingInserts inserts;
    private final WaitingChanges changes;
    private final WaitingRoom room;
    private final Statements sql;

    public SqlRecurring(SqlBuilder q, Database database, SqlSettings settings) {
        this.database = database;
        this.settings = settings;
        this.inserts = WaitingInserts.of(q);
        this.changes = WaitingChanges.of(q);
        this.room = new WaitingRoom(q);
        this.sql = q.once(Statements.class, Statements::new);
    }

    @Override
    public Optional<Entry> find(String name) {
        return database.read(session -> find(session, name));
    }

    private Optional<Entry> find(Session session, String name) throws SQLException {
        return session.call(sql.find).with("key", Entry.keyOf(name)).first(row -> Entry.of(sql.w.item(row)));
    }

    @Override
    public List<Entry> list(String afterName, int maxRows, long maxBytes) {
        return database.read(
                session -> page(session.call(sql.list).with("after", Entry.keyOf(afterName)), maxRows, maxBytes));
    }

    @Override
    public long count() {
        return database.read(session -> session.call(sql.count).number());
    }

    @Override
    public List<Entry> due(int maxRows, long maxBytes) {
        return database.read(session -> page(session.call(sql.due), maxRows, maxBytes));
    }

    private List<Entry> page(Call query, int maxRows, long maxBytes) throws SQLException {
        return query.with("limit", maxRows)
                .withByteLimit(maxBytes)
                .page(
                        row -> Entry.of(sql.w.item(row)),
                        entry -> entry.asItem().body().length(),
                        maxBytes);
    }

    @Override
    public boolean put(long settingsVersion, @Nullable Entry expected, Entry entry) {
        return database.write(Database.Intent.WRITE, session -> {
            SettingsTable.Settings present = begin(session, settingsVersion);
            Entry stored = find(session, entry.name()).orElse(null);
            if (expected == null ? stored != null : !expected.isSameAs(stored)) {
                return false;
            }
            if (stored == null) {
                room.checkRecurringSchedule(session, present);
            }
            session.call(sql.delete).with("key", Entry.keyOf(entry.name())).update();
            Call.Rows<Entry> rows = session.call(sql.insert)
                    .rows(List.of(entry))
                    .number(sql.w.availableAt, Entry::nextAt)
                    .text(sql.w.lastError, Entry::rule);
            sql.w.bindContents(rows.part(added -> added.asItem().row().content()));
            return rows.update() > 0;
        });
    }

    @Override
    public int advance(long settingsVersion, List<Step> steps) {
        return database.write(Database.Intent.WRITE, session -> {
            SettingsTable.Settings present = begin(session, settingsVersion);
            Map<Long, Long> stored = new HashMap<>();
            session.call(sql.lock)
                    .with(
                            "positions",
                            steps.stream()
                                    .mapToLong(step -> step.entry().position())
                                    .toArray())
                    .list(row -> Map.entry(row.number(sql.w.position), row.number(sql.w.availableAt)))
                    .forEach(row -> stored.put(row.getKey(), row.getValue()));
            List<Step> taken = steps.stream()
                    .filter(step -> Objects.equals(
                            stored.get(step.entry().position()), step.entry().nextAt()))
                    .toList();
            if (!taken.isEmpty()) {
                session.call(sql.setAvailable)
                        .rows(taken)
                        .number(sql.w.position, step -> step.entry().position())
                        .number(sql.w.availableAt, Step::nextAt)
                        .update();
                addOccurrences(
                        session,
                        present,
                        taken.stream()
                                .flatMap(step -> step.occurrence().stream())
                                .toList());
            }
            return taken.size();
        });
    }

    private void addOccurrences(Session session, SettingsTable.Settings present, List<WaitingTable.NewRow> occurrences)
            throws SQLException {
        inserts.insertInParts(session, present, occurrences, 0);
        List<KeyedRow> met = new ArrayList<>();
        changes.replaceForAllUnsettled(session, met::addAll);

        // Behind a backlog, an occurrence that went to the end of the queue would itself be replaced before its turn.
        Map<List<String>, Long> turns = ScheduleChange.replace(met).deleted().stream()
                .collect(Collectors.toMap(SqlRecurring::keyOf, KeyedRow::availableAt, Math::min));
        ToLongFunction<KeyedRow> turn = row -> turns.getOrDefault(keyOf(row), row.availableAt());
        Set<String> ids = occurrences.stream().map(row -> row.content().id()).collect(Collectors.toSet());
        List<KeyedRow> earlier = met.stream()
                .filter(row -> ids.contains(row.id()) && turn.applyAsLong(row) < row.availableAt())
                .toList();
        if (!earlier.isEmpty()) {
            session.call(sql.setAvailable)
                    .rows(earlier)
                    .number(sql.w.position, KeyedRow::position)
                    .number(sql.w.availableAt, turn)
                    .update();
        }
    }

    private static List<String> keyOf(KeyedRow row) {
        return List.of(row.topic(), Objects.requireNonNullElse(row.scheduleKey(), ""));
    }

    private SettingsTable.Settings begin(Session session, long settingsVersion) throws SQLException {
        SettingsTable.Settings present = settings.read(session);
        if (present.version() != settingsVersion) {
            throw StoreException.stale();
        }
        database.lockScheduleKeys(session);
        return present;
    }

    @Override
    public boolean delete(String name) {
        return database.write(Database.Intent.WRITE, session -> {
            database.lockScheduleKeys(session);
            return session.call(sql.delete).with("key", Entry.keyOf(name)).update() > 0;
        });
    }

    private static final class Statements {
        final WaitingColumns w;
        final Sql find;
        final Sql list;
        final Sql count;
        final Sql due;
        final Sql insert;
        final Sql lock;
        final Sql setAvailable;
        final Sql delete;

        Statements(SqlBuilder q) {
            w = new WaitingColumns(q, null);
            WaitingQueues queues = new WaitingQueues(q, w);
            Condition named = w.idempotencyKey.eq(text("key"));
            Condition isSchedule = w.idempotencyKey.lt(DSL.inline(KEYS_END));
            find = q.render(q.dsl.select(w.allColumns).from(w.byIndex("key")).where(named));
            list = q.render(w.withinBytes(
                    q.dsl.select(w.allColumns)
                            .from(w.byIndex("key"))
                            .where(w.idempotencyKey.gt(text("after")), isSchedule)
                            .orderBy(w.idempotencyKey)
                            .limit(SqlBuilder.LIMIT),
                    "idempotency_key"));
            count = q.render(q.dsl.selectCount().from(w.byIndex("key")).where(isSchedule));
            due = queues.render(w.withinBytes(
                    q.dsl.select(w.allColumns)
                            .from(w.byIndex("available"))
                            .where(queues.recurring, w.availableAt.le(q.now))
                            .orderBy(w.availableAt, w.indexedPosition)
                            .limit(SqlBuilder.LIMIT),
                    "available_at, position"));
            List<Field<?>> values = SqlBuilder.concat(w.contentColumns, List.of(w.availableAt, w.lastError));
            insert = q.render(q.dsl.insertInto(
                            w.table, SqlBuilder.concat(values, List.of(w.dueAt, w.dispatch, w.claim, w.unsettled)))
                    .select(DSL.select(given(values))
                            .select(
                                    DSL.inline(WaitingTable.AT_ONCE),
                                    DSL.inline(WaitingColumns.RECURRING),
                                    DSL.inline(CLAIM),
                                    SqlBuilder.ZERO)
                            .from(q.rows(values))));
            lock = q.render(q.locking(q.dsl.select(w.position, w.availableAt)
                    .from(w.byPrimaryKey())
                    .where(q.in(w.position, "positions"))));
            setAvailable = q.render(q.changes.updateForRows(w, List.of(w.position), List.of(w.availableAt)));
            delete = q.render(q.dsl.deleteFrom(w.table).where(named));
        }
    }
}
