package dev.topiccache.sql.internal.catalog;

import static dev.topiccache.sql.internal.jdbc.SqlBuilder.number;

import dev.topiccache.spi.LogReader;
import dev.topiccache.spi.Removals;
import dev.topiccache.spi.StoreException;
import dev.topiccache.spi.Sweeps;
import dev.topiccache.sql.internal.jdbc.Database;
import dev.topiccache.sql.internal.jdbc.Session;
import dev.topiccache.sql.internal.jdbc.Sql;
import dev.topiccache.sql.internal.jdbc.SqlBuilder;
import dev.topiccache.sql.internal.log.LogTables;
import java.sql.SQLException;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import org.jooq.Condition;
import org.jooq.impl.DSL;
import org.jooq.impl.SQLDataType;

/** The removing steps of a SQL store. They take turns on the totals row, which appends only read. */
public final class SqlRemovals implements Removals, Sweeps {
    /** Work that holds the totals row's lock. */
    @FunctionalInterface
    private interface LockedStep<T> {
        T run(Session session, MessageRemoval.LockedTotals locked) throws SQLException;
    }

    private static final int ROWS_PER_STEP = 2000;
    private static final int ROW_OVERHEAD_BYTES = 200;

    private final Database database;
    private final MessageRemoval removal;
    private final ExpiryLists expiries;
    private final AtomicLong removedBytes = new AtomicLong();
    private final RemovalStatements sql;

    public SqlRemovals(SqlBuilder q, Database database) {
        this.database = database;
        this.removal = q.once(MessageRemoval.class, MessageRemoval::new);
        this.expiries = q.once(ExpiryLists.class, ExpiryLists::new);
        this.sql = q.once(RemovalStatements.class, RemovalStatements::new);
    }

    @Override
    public int remove(long[] sequences, boolean retraction, long ifVersion) {
        return counted(database.write(Database.Intent.REMOVE, session -> {
            MessageRemoval.LockedTotals locked = removal.lock(session);
            if (ifVersion != ANY_VERSION && ifVersion != locked.removals()) {
                throw StoreException.stale();
            }
            return removal.remove(session, locked, sequences, retraction);
        }));
    }

    @Override
    public int remove(long settingsVersion, long[] sequences, boolean leavesGap) {
        return counted(
                at(settingsVersion, (session, locked) -> removal.remove(session, locked, sequences, !leavesGap)));
    }

    @Override
    public int removeExpired() {
        return counted(
                database.write(Database.Intent.REMOVE, session -> removeExpired(session, removal.lock(session))));
    }

    @Override
    public int removeExpired(long settingsVersion) {
        return counted(at(settingsVersion, this::removeExpired));
    }

    private List<LogReader.Key> removeExpired(Session session, MessageRemoval.LockedTotals locked) throws SQLException {
        ExpiryLists.Due due = expiries.due(session, locked);
        long[] sequences =
                due.messages().stream().mapToLong(LogReader.Key::sequence).toArray();
        List<LogReader.Key> removed = removal.remove(session, locked, sequences, false);
        expiries.postpone(session, due);
        return removed;
    }

    @Override
    public List<LogReader.Key> expired(long settingsVersion) {
        return at(settingsVersion, (session, locked) -> {
            ExpiryLists.Due due = expiries.due(session, locked);
            expiries.postpone(session, due);
            return due.messages();
        });
    }

    @Override
    public void keep(long settingsVersion, List<LogReader.Key> messages) {
        at(settingsVersion, (session, locked) -> {
            expiries.keep(session, locked, messages);
            return true;
        });
    }

    @Override
    public void releaseKept(long settingsVersion) {
        at(settingsVersion, (session, locked) -> expiries.releaseKept(session));
    }

    @Override
    public void carryTrimmedOver(long settingsVersion, long limits) {
        at(
                settingsVersion,
                (session, locked) -> session.call(sql.carryTrimmedOver)
                        .with("version", settingsVersion)
                        .with("limits", limits)
                        .with("mixed", limits ^ settingsVersion)
                        .update());
    }

    /** Runs a transaction, unless the settings have moved on. They cannot change beside it. */
    private <T> T at(long settingsVersion, LockedStep<T> step) {
        return database.write(Database.Intent.REMOVE, session -> {
            MessageRemoval.LockedTotals locked = removal.lock(session);
            if (locked.settingsVersion() != settingsVersion) {
                throw StoreException.stale();
            }
            return step.run(session, locked);
        });
    }

    private int counted(List<LogReader.Key> removed) {
        removedBytes.addAndGet(MessageRemoval.bytes(removed) + (long) ROW_OVERHEAD_BYTES * removed.size());
        return removed.size();
    }

    @Override
    public void forgetLapsedKeys() {
        database.write(
                Database.Intent.REMOVE,
                session -> session.call(sql.forgetIdempotencyKeys).update());
    }

    @Override
    public void forgetTopics(long emptySince) {
        database.write(Database.Intent.REMOVE, session -> {
            removal.lock(session);
            long[] highest = {0, 0};
            List<String> topics = session.call(sql.longEmptyTopics)
                    .with("time", emptySince)
                    .list(row -> {
                        highest[0] = Math.max(highest[0], row.number(sql.p.goneSequence));
                        highest[1] = Math.max(highest[1], row.number(sql.p.goneTime));
                        return row.text(sql.p.topic);
                    });
            session.call(sql.forgetTopics).withTexts("topics", topics).update();
            return session.call(sql.raiseForgotten)
                    .with("sequence", highest[0])
                    .with("time", highest[1])
                    .update();
        });
    }

    @Override
    public boolean reclaimSpace() {
        return database.reclaimSpace(removedBytes.get());
    }

    private static final class RemovalStatements {
        final LogTables.TopicRows p;
        final Sql carryTrimmedOver;
        final Sql forgetIdempotencyKeys;
        final Sql longEmptyTopics;
        final Sql forgetTopics;
        final Sql raiseForgotten;

        RemovalStatements(SqlBuilder q) {
            p = new LogTables.TopicRows(q);
            LogTables.UsedKeys k = new LogTables.UsedKeys(q);
            LogTables.TotalsRow t = new LogTables.TotalsRow(q);
            // A node of format 1 moves the version and leaves the fingerprint, so that is stored mixed with its
            // version.
            Condition stillHolds = t.trimmedVersion
                    .eq(number("version"))
                    .or(t.trimmedLimits
                            .bitXor(t.trimmedVersion)
                            .cast(SQLDataType.BIGINT)
                            .eq(number("limits")));
            carryTrimmedOver = q.render(q.dsl.update(t.table)
                    .set(t.trimmed, DSL.when(stillHolds, t.trimmed).otherwise(SqlBuilder.ZERO))
                    .set(t.trimmedVersion, number("version"))
                    .set(t.trimmedLimits, number("mixed")));
            // An append may use an idempotency key again after it was chosen.
            forgetIdempotencyKeys = q.render(q.changes.deleteFirst(
                    k,
                    List.of(k.topic, k.key),
                    k.lapsesAt.le(q.now),
                    List.of(k.lapsesAt),
                    ROWS_PER_STEP,
                    SqlBuilder.unindexed(k.lapsesAt).le(q.now)));
            Condition longEmpty = p.emptiedAt.isNotNull().and(p.emptiedAt.le(number("time")));
            longEmptyTopics = q.render(q.dsl.select(p.topic, p.goneSequence, p.goneTime)
                    .from(p.byIndex("emptied"))
                    .where(longEmpty)
                    .orderBy(p.emptiedAt)
                    .limit(DSL.inline(ROWS_PER_STEP)));
            forgetTopics = q.render(q.changes.deleteByKeys(p, p.topic, "topics"));
            raiseForgotten = q.render(q.dsl.update(t.table)
                    .set(t.forgottenThrough, DSL.greatest(t.forgottenThrough, number("sequence")))
                    .set(t.forgottenTime, DSL.greatest(t.forgottenTime, number("time"))));
        }
    }
}
