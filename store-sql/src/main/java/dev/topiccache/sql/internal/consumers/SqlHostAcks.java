package dev.topiccache.sql.internal.consumers;

import dev.topiccache.spi.ConsumerTable;
import dev.topiccache.spi.HostAcks;
import dev.topiccache.spi.SettingsTable;
import dev.topiccache.sql.internal.consumers.AckNotes.Note;
import dev.topiccache.sql.internal.jdbc.Database;
import dev.topiccache.sql.internal.jdbc.Session;
import dev.topiccache.sql.internal.jdbc.SqlBuilder;
import dev.topiccache.sql.internal.log.SqlSettings;
import dev.topiccache.sql.internal.waiting.OutboxTable;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;

/** Writes {@link AckNotes} on the host's connection, and settles those that are committed. */
public final class SqlHostAcks implements HostAcks {
    private final Database database;
    private final SqlSettings settings;
    private final AckNotes notes;
    private final ConsumerChanges changes;

    public SqlHostAcks(SqlBuilder q, Database database, SqlSettings settings) {
        this.database = database;
        this.settings = settings;
        this.notes = AckNotes.of(q);
        this.changes = ConsumerChanges.of(q);
    }

    @Override
    public boolean add(Connection connection, long storeId, String consumer, long item, long lease) {
        Note note = new Note(item, lease);
        return database.onHost(connection, (session, oldSnapshot) -> {
            notes.lock(session, note);
            if (database.commitsEachStatement(connection)) {
                // The insert commits, so a node could settle it before a later look.
                return isLeased(session, storeId, consumer, note) && notes.insert(session, consumer, note);
            }
            // The insert comes first. On SQLite it waits for the write lock, which a transaction that has read cannot,
            // and on PostgreSQL a move that seals the store from here on waits for it.
            if (!notes.insert(session, consumer, note)) {
                return false;
            }
            boolean leased;
            try {
                if (oldSnapshot) {
                    checkedSettings(session, storeId);
                    leased = database.readBesideHost(own -> (!notes.isOnlyLock() || changes.lock(own, consumer))
                            && isLeased(own, storeId, consumer, note));
                } else {
                    leased = isLeased(session, storeId, consumer, note);
                }
            } catch (RuntimeException e) {
                notes.delete(session, consumer, List.of(note));
                throw e;
            }
            if (!leased) {
                notes.delete(session, consumer, List.of(note));
            }
            return leased;
        });
    }

    private SettingsTable.Settings checkedSettings(Session session, long storeId) throws SQLException {
        SettingsTable.Settings stored = settings.read(session);
        if (stored.storeId() != storeId) {
            throw OutboxTable.wrongDatabase("it holds another store");
        }
        return stored;
    }

    private boolean isLeased(Session session, long storeId, String consumer, Note note) throws SQLException {
        checkedSettings(session, storeId).mode().check(false);
        return changes.find(session, consumer, note.item())
                .filter(stored -> stored.lease() == note.lease())
                .isPresent();
    }

    @Override
    public boolean settle(String consumer) {
        return settle(consumer, session -> notes.current(session, consumer));
    }

    @Override
    public void settleAll() {
        Optional<String> next = database.read(session -> notes.consumerAfter(session, ""));
        while (next.isPresent()) {
            String consumer = next.get();
            settle(consumer, session -> notes.all(session, consumer));
            next = database.read(session -> notes.consumerAfter(session, consumer));
        }
    }

    /** A note holds for one lease only, so it does no harm if another node has settled it since it was read. */
    private boolean settle(String consumer, Database.Step<List<Note>> nextPage) {
        for (boolean any = false; ; any = true) {
            List<Note> page = database.read(nextPage);
            if (page.isEmpty()) {
                return any;
            }
            List<ConsumerTable.Step> acks = page.stream()
                    .map(note -> new ConsumerTable.Step(note.item(), note.lease(), false, null, null))
                    .toList();
            int deleted = database.write(Database.Intent.MAINTAIN, session -> {
                changes.apply(session, new ConsumerTable.Change(consumer, 0, null, acks));
                return notes.deleteSettled(session, consumer, page);
            });
            if (page.size() < AckNotes.PAGE || deleted == 0) {
                return true;
            }
        }
    }
}
