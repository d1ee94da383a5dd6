package dev.topiccache.sql.internal.waiting;

import static dev.topiccache.sql.internal.jdbc.SqlBuilder.NEVER;
import static dev.topiccache.sql.internal.jdbc.SqlBuilder.ONE;
import static dev.topiccache.sql.internal.jdbc.SqlBuilder.ZERO;
import static dev.topiccache.sql.internal.jdbc.SqlBuilder.number;
import static dev.topiccache.sql.internal.jdbc.SqlBuilder.scalar;
import static dev.topiccache.sql.internal.jdbc.SqlBuilder.text;
import static dev.topiccache.sql.internal.jdbc.SqlBuilder.unindexed;
import static dev.topiccache.sql.internal.waiting.WaitingColumns.SET_ASIDE;
import static dev.topiccache.sql.internal.waiting.WaitingReplacements.REPLACED;

import dev.topiccache.CancelResult;
import dev.topiccache.Topics;
import dev.topiccache.spi.SettingsTable;
import dev.topiccache.spi.StoreException;
import dev.topiccache.spi.WaitingTable;
import dev.topiccache.sql.internal.jdbc.Database;
import dev.topiccache.sql.internal.jdbc.Session;
import dev.topiccache.sql.internal.jdbc.Sql;
import dev.topiccache.sql.internal.jdbc.SqlBuilder;
import dev.topiccache.sql.internal.log.Originals;
import dev.topiccache.sql.internal.log.SqlSettings;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalLong;
import java.util.function.UnaryOperator;
import org.jooq.Condition;
import org.jooq.Field;
import org.jooq.impl.DSL;

/** The waiting table of a SQL store. */
public final class SqlWaiting implements WaitingTable {
    private final Database database;
    private final SqlSettings settings;
    private final WaitingReplacements replacements;
    private final WaitingInserts inserts;
    private final WaitingLists lists;
    private final OutboxTable outbox;
    private final Cancel byKey;
    private final Cancel byId;
    private final Sql outlook;
    private final Sql due;
    private final Sql setAside;
    private final Sql release;
    private final Sql deleteReplaced;
    private final Sql asideWithId;
    private final Sql revive;
    private final Sql deleteAside;

    public SqlWaiting(SqlBuilder q, Database database, SqlSettings settings, Originals originals) {
        WaitingColumns w = new WaitingColumns(q, null);
        this.database = database;
        this.settings = settings;
        this.replacements = new WaitingReplacements(q, database);
        this.inserts = new WaitingInserts(q, database, originals, replacements);
        this.lists = new WaitingLists(q);
        this.outbox = new OutboxTable(q, database, settings, inserts);
        byKey = Cancel.of(q, w, w.topic.eq(text("topic")).and(w.scheduleKey.eq(text("key"))), "topic", "key");
        byId = Cancel.of(q, w, w.id.eq(text("id")), "id");
        // Unlike min(), a first row in the index's order leaves the planner no choice of reading them all.
        UnaryOperator<Field<Long>> next = dispatch -> scalar(
                DSL.select(w.availableAt)
                        .from(w.table)
                        .where(w.dispatch.eq(dispatch))
                        .orderBy(w.availableAt)
                        .limit(ONE),
                NEVER);
        outlook = q.render(q.dsl.select(q.now, next.apply(ZERO), next.apply(ONE), replacements.pending()));
        List<Field<?>> columns = new ArrayList<>(w.columns);
        columns.add(w.availableAt);
        due = q.render(
                q.withinBytes(
                        q.dsl.select(columns)
                                .from(w.table)
                                .where(w.dispatch.eq(ZERO), w.availableAt.le(q.now))
                                .orderBy(w.availableAt, WaitingResults.order(q, w))
                                .limit(number("limit")),
                        "available_at, position"),
                "limit",
                "bytes");
        Condition held = DSL.and(
                w.position.eq(number("position")),
                w.claim.eq(number("claim")),
                unindexed(w.state).ne(SET_ASIDE));
        setAside = q.render(
                q.dsl.update(w.table)
                        .set(w.state, SET_ASIDE)
                        .set(w.availableAt, NEVER)
                        .set(w.claim, ZERO)
                        .set(w.attempts, number("attempts"))
                        .set(w.lastError, text("error"))
                        .where(held),
                "position",
                "claim",
                "attempts",
                "error");
        release = q.render(
                q.dsl.update(w.table)
                        .set(w.availableAt, q.now.plus(number("delay")))
                        .set(w.claim, ZERO)
                        .set(w.lastError, text("error"))
                        .where(held),
                "position",
                "claim",
                "delay",
                "error");
        deleteReplaced = q.render(
                q.dsl.deleteFrom(w.table)
                        .where(
                                w.position.eq(number("position")),
                                w.claim.eq(ZERO),
                                unindexed(w.dispatch).eq(REPLACED)),
                "position");
        Condition aside = unindexed(w.state).eq(SET_ASIDE);
        asideWithId = q.render(
                q.dsl.select(WaitingResults.columnsWithoutBody(w)).from(w.table).where(w.id.eq(text("id")), aside),
                "id");
        revive = q.render(
                q.dsl.update(w.table)
                        .set(w.state, WaitingColumns.WAITING)
                        .set(w.attempts, ZERO)
                        .set(w.availableAt, w.dueAt)
                        .where(
                                w.position.eq(number("position")),
                                aside,
                                unindexed(w.dispatch).ne(REPLACED)),
                "position");
        deleteAside = q.render(q.dsl.deleteFrom(w.table).where(w.position.eq(number("position")), aside), "position");
    }

    public OutboxTable outbox() {
        return outbox;
    }

    @Override
    public List<Added> add(long settingsVersion, List<NewRow> messages) {
        return add(settingsVersion, messages, (index, original) -> {});
    }

    @Override
    public List<Added> add(long settingsVersion, List<NewRow> messages, RepeatListener repeats) {
        return database.write(Database.Intent.WRITE, session -> {
            SettingsTable.Settings present = settings.read(session);
            if (present.version() != settingsVersion) {
                throw StoreException.stale();
            }
            return inserts.add(session, present, messages, repeats);
        });
    }

    @Override
    public Outlook outlook() {
        return database.read(session -> session.one(
                outlook, row -> new Outlook(row.getLong(1), row.getLong(2), row.getLong(3), row.getLong(4) != 0)));
    }

    @Override
    public void settle() {
        replacements.settle();
    }

    @Override
    public List<Row> due(int maxRows, long maxBytes) {
        // An unsettled row must replace before it fires, and the rows behind it must not overtake it.
        return database.read(session -> WaitingResults.page(
                session, due, maxBytes, row -> row.getLong(WaitingResults.UNSETTLED_COLUMN) == 0, maxRows, maxBytes));
    }

    @Override
    public List<Row> list(Selection selection, long afterDue, long afterPosition, int maxRows, long maxBytes) {
        return database.read(session -> lists.list(session, selection, afterDue, afterPosition, maxRows, maxBytes));
    }

    @Override
    public long count(Selection selection) {
        return database.read(session -> lists.count(session, selection));
    }

    @Override
    public CancelResult cancel(String topic, String key) {
        return database.write(Database.Intent.WRITE, session -> {
            // Otherwise a replacement that commits meanwhile could leave this seeing neither row as one to cancel.
            database.lockScheduleKeys(session);
            return byKey.run(session, topic, key);
        });
    }

    @Override
    public CancelResult cancelById(String id) {
        return database.write(Database.Intent.WRITE, session -> byId.run(session, id));
    }

    @Override
    public void setAside(long position, long claim, int attempts, String error) {
        database.write(Database.Intent.WRITE, session -> session.update(setAside, position, claim, attempts, error));
    }

    /** Does {@link ClaimStrategy#release}, which is the same in every SQL store. */
    public void release(long position, long claim, long delay, String error) {
        database.write(Database.Intent.WRITE, session -> {
            // The update comes first, as it locks the row against being marked.
            return session.update(release, position, claim, delay, error) > 0
                    && session.update(deleteReplaced, position) > 0;
        });
    }

    @Override
    public boolean retry(String id) {
        return database.write(Database.Intent.WRITE, session -> {
            database.lockScheduleKeys(session);
            boolean revived = false;
            for (Row row : session.list(asideWithId, WaitingResults::read, id)) {
                if (inserts.keyHolder(session, row.content()).isEmpty() && session.update(revive, row.position()) > 0) {
                    revived = true;
                } else {
                    session.update(deleteAside, row.position());
                }
            }
            return revived;
        });
    }

    @Override
    public OptionalLong purge(Topics topics, long afterPosition) {
        return database.write(Database.Intent.REMOVE, session -> lists.purge(session, topics, afterPosition));
    }

    private record Cancel(Sql delete, Sql left) {
        static Cancel of(SqlBuilder q, WaitingColumns w, Condition which, String... parameters) {
            Condition notRunning = DSL.or(
                    WaitingReplacements.replaceable(w),
                    unindexed(w.state).eq(SET_ASIDE),
                    w.claim.ne(ZERO).and(unindexed(w.availableAt).le(q.now)));
            return new Cancel(
                    q.render(q.dsl.deleteFrom(w.table).where(which, notRunning), parameters),
                    q.render(q.dsl.selectCount().from(w.table).where(which), parameters));
        }

        CancelResult run(Session session, Object... arguments) throws SQLException {
            if (session.update(delete, arguments) > 0) {
                return CancelResult.CANCELLED;
            }
            return session.number(left, arguments) > 0 ? CancelResult.TOO_LATE : CancelResult.NOT_FOUND;
        }
    }
}
