package dev.topiccache.sql.internal.waiting;

import dev.topiccache.CancelResult;
import dev.topiccache.Topics;
import dev.topiccache.spi.SettingsTable;
import dev.topiccache.spi.StoreException;
import dev.topiccache.spi.WaitingTable;
import dev.topiccache.sql.internal.jdbc.Database;
import dev.topiccache.sql.internal.jdbc.SqlBuilder;
import dev.topiccache.sql.internal.log.SqlSettings;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;

/** The waiting table of a SQL store. */
public final class SqlWaiting implements WaitingTable {
    private final Database database;
    private final SqlSettings settings;
    private final WaitingInserts inserts;
    private final WaitingChanges changes;
    private final WaitingFiring firing;
    private final WaitingLists lists;
    private final WaitingPurge purge;
    private final OutboxTable outbox;
    private volatile boolean lastDueHadKeys;

    public SqlWaiting(SqlBuilder q, Database database, SqlSettings settings) {
        this.database = database;
        this.settings = settings;
        this.inserts = WaitingInserts.of(q);
        this.changes = WaitingChanges.of(q);
        this.firing = WaitingFiring.of(q);
        this.lists = WaitingLists.of(q);
        this.purge = WaitingPurge.of(q);
        this.outbox = new OutboxTable(q, database, settings);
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
        boolean keyed = messages.stream()
                .map(NewRow::content)
                .anyMatch(content -> content.scheduleKey() != null || content.idempotencyKey() != null);
        return database.write(Database.Intent.WRITE, session -> {
            SettingsTable.Settings present = settings.read(session);
            if (present.version() != settingsVersion) {
                throw StoreException.stale();
            }
            // Under a bound all adds take turns, so that each counts the rows of those before it.
            if (keyed || WaitingRoom.isBounded(present)) {
                database.lockScheduleKeys(session);
            }
            List<Optional<WaitingOriginals.Repeated>> originals = inserts.originalsOf(session, messages);
            // A host may have cancelled or replaced an original, in a commit that no node has settled yet.
            if (keyed && originals.stream().anyMatch(Optional::isPresent) && changes.hasWork(session)) {
                changes.replaceForAllUnsettled(session);
                originals = inserts.originalsOf(session, messages);
            }
            List<Added> added = inserts.add(session, present, messages, originals, repeats);
            if (keyed) {
                changes.replaceForAllUnsettled(session);
            }
            return added;
        });
    }

    @Override
    public Outlook outlook() {
        return database.read(firing::outlook).foldingIfWorthIt(database);
    }

    @Override
    public void settle() {
        boolean more = database.read(changes::hasWork);
        while (more) {
            more = database.write(Database.Intent.WRITE, session -> {
                database.lockScheduleKeys(session);
                boolean full = changes.replaceForUnsettled(session);
                changes.deleteLapsed(session);
                return full;
            });
        }
    }

    @Override
    public List<Row> due(int maxRows, long maxBytes) {
        return dueExcept(new long[0], maxRows, maxBytes);
    }

    @Override
    public List<Row> dueExcept(long[] positions, int maxRows, long maxBytes) {
        return database.read(session -> {
            // Looking for hosts' cancellations costs two statements, which rows without a schedule key are spared.
            boolean check = lastDueHadKeys;
            List<Row> rows = firing.due(
                    session,
                    check ? CancelledRows.read(database, session) : CancelledRows.UNCHECKED,
                    positions,
                    maxRows,
                    maxBytes);
            boolean hasKeys =
                    database.scheduleHolds().isPresent() && rows.stream().anyMatch(CancelledRows::canBeCancelled);
            lastDueHadKeys = hasKeys;
            return hasKeys && !check
                    ? firing.due(session, CancelledRows.read(database, session), positions, maxRows, maxBytes)
                    : rows;
        });
    }

    @Override
    public List<Row> list(Selection selection, long afterDue, long afterPosition, int maxRows, long maxBytes) {
        return database.read(session -> lists.list(session, selection, afterDue, afterPosition, maxRows, maxBytes));
    }

    @Override
    public long count(Selection selection) {
        return database.read(session -> lists.count(session, selection)).foldingIfWorthIt(database);
    }

    @Override
    public CancelResult cancel(String topic, String scheduleKey) {
        return database.write(Database.Intent.WRITE, session -> {
            // Otherwise a replacement that commits meanwhile could leave this seeing neither row as one to cancel.
            database.lockScheduleKeys(session);
            return changes.cancel(session, topic, scheduleKey);
        });
    }

    @Override
    public CancelResult cancelById(String id) {
        return database.write(Database.Intent.WRITE, session -> changes.cancelById(session, id));
    }

    @Override
    public void setAside(long position, long claim, int attempts, String error) {
        database.write(Database.Intent.WRITE, session -> firing.setAside(session, position, claim, attempts, error));
    }

    void release(long position, long claim, long delay, String error) {
        database.write(Database.Intent.WRITE, session -> firing.release(session, position, claim, delay, error));
    }

    @Override
    public boolean retry(String id) {
        return database.write(Database.Intent.WRITE, session -> {
            database.lockScheduleKeys(session);
            return changes.retry(session, id);
        });
    }

    @Override
    public OptionalLong purge(Topics topics, long afterPosition) {
        return database.write(Database.Intent.REMOVE, session -> {
            // Otherwise a recurring schedule could add an occurrence, or be written anew, after its rows were read.
            database.lockScheduleKeys(session);
            return purge.step(session, topics, afterPosition);
        });
    }
}
