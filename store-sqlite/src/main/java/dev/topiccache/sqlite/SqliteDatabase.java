package dev.topiccache.sqlite;

import dev.topiccache.spi.StoreException;
import dev.topiccache.sql.internal.jdbc.Database;
import dev.topiccache.sql.internal.jdbc.Dialect;
import dev.topiccache.sql.internal.jdbc.ResultRow;
import dev.topiccache.sql.internal.jdbc.Session;
import dev.topiccache.sql.internal.jdbc.Sql;
import dev.topiccache.sql.internal.waiting.OutboxTable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/**
 * One connection that writes, which this process's steps take in turn, and a few that read. A site lets it {@link #rest}
 * while it is idle, and each step then opens the connection that it needs.
 */
final class SqliteDatabase implements Database {
    private static final long WAIT_MILLIS = 700;
    private static final long CLOSE_WAIT_MILLIS = 1000;
    private static final Sql MODE = Sql.of("SELECT mode FROM topiccache_settings");
    private static final Sql LAST_GENERATED =
            Sql.of("SELECT coalesce(max(seq), 0) FROM sqlite_sequence WHERE name = @table");
    private static final Sql FORGET_GENERATED = Sql.of("DELETE FROM sqlite_sequence WHERE name = @table");
    private static final Sql SET_GENERATED = Sql.of("INSERT INTO sqlite_sequence (name, seq) VALUES (@table, @value)");

    private final SqliteFile file;
    private final Dialect dialect = new SqliteDialect();
    private final FreePages freePages = new FreePages();
    // Fair, so that a long purge and the publishers take turns.
    private final ReentrantLock writing = new ReentrantLock(true);
    private final ReadConnections readers;
    // These two change only under the lock for writing.
    private volatile @Nullable Writer writer;
    private volatile FileIdentity identity;
    private volatile boolean awake = true;
    private volatile long usedAt = System.nanoTime();
    private volatile boolean closed;

    private record Writer(SqliteSession session, WalLimit walLimit, DiskFailure diskFailure) {
        Writer(SqliteSession session) {
            this(session, new WalLimit(session), new DiskFailure(session));
        }
    }

    SqliteDatabase(SqliteFile file, SqliteSession writer, int readConnections) {
        this.file = file;
        this.writer = new Writer(writer);
        this.identity = new FileIdentity(file.path, file.access);
        this.readers = new ReadConnections(readConnections);
    }

    @Override
    public Dialect dialect() {
        return dialect;
    }

    @Override
    public boolean readOnly() {
        return file.access != FileAccess.WRITE;
    }

    @Override
    public <T> T read(Step<T> step) {
        acquire(readers::awaitTurn, "all of this node's read connections are busy");
        noteUse();
        return readInTurn(step);
    }

    /** Reads without counting as a use. It does nothing if the database rests, or if it would have to wait. */
    <T> Optional<T> readIfAwake(Step<Optional<T>> step) {
        if (!awake || !readers.tryTurn()) {
            return Optional.empty();
        }
        if (!awake) {
            readers.endTurn(null);
            return Optional.empty();
        }
        return readInTurn(session -> {
            checkIdentity();
            return step.run(session);
        });
    }

    private <T> T readInTurn(Step<T> step) {
        SqliteSession session = readers.takeIdle();
        boolean succeeded = false;
        try {
            checkOpen();
            session = session != null ? session : openReader();
            session.beginStep();
            if (!readOnly()) {
                session.statistics.dropForRead();
            }
            T result = step.run(session);
            identity.checkStillAtRest();
            succeeded = true;
            return result;
        } catch (SQLException e) {
            throw SqliteErrors.translate(e, file.path, false);
        } finally {
            try {
                if (session != null && !succeeded) {
                    session.rollBack();
                }
            } finally {
                giveBack(session);
            }
        }
    }

    /** Opens a connection that reads. It must not join, or create, files that have taken the place of ours. */
    SqliteSession openReader() throws SQLException {
        checkIdentity();
        return file.openReader();
    }

    /** Fails if the files were removed or replaced. It needs no lock. */
    void checkIdentity() {
        FileIdentity checked = identity;
        try {
            checked.check();
        } catch (StoreException e) {
            if (checked.equals(identity)) {
                throw e;
            }
            // The writer was closed meanwhile, and SQLite may have removed the log.
            checkIdentity();
        }
    }

    private void giveBack(@Nullable SqliteSession reader) {
        readers.endTurn(reader);
        if (closed) {
            readers.closeIdle();
        }
    }

    @Override
    public <T> T write(Intent intent, Step<T> step) {
        return onWriter(held -> {
            T result = inTransaction(held.session, held.diskFailure, intent, step);
            identity.checkAfterCommit();
            held.walLimit.enforce();
            return result;
        });
    }

    private <T> T inTransaction(SqliteSession session, DiskFailure diskFailure, Intent intent, Step<T> step) {
        boolean committing = false;
        boolean committed = false;
        try {
            // The driver's own transactions would begin the next one, and so keep the write lock, after each commit.
            session.execute("BEGIN IMMEDIATE");
            session.statistics.dropForWrite();
            if (intent != Intent.MAINTAIN) {
                intent.checkAllowedIn(session.call(MODE).one(ResultRow::onlyText));
            }
            diskFailure.beforeStep();
            T result = step.run(session);
            boolean testsDisk = diskFailure.isTestedByStep();
            committing = true;
            session.execute("COMMIT");
            committed = true;
            if (testsDisk) {
                diskFailure.forget();
            }
            return result;
        } catch (SQLException e) {
            StoreException failure = SqliteErrors.translate(e, file.path, committing);
            diskFailure.note(e, failure);
            throw failure;
        } finally {
            if (!committed) {
                session.rollBack();
            }
        }
    }

    private <T> T onWriter(WriterStep<T> step) {
        refuseIfReadOnly();
        acquire(writing::tryLock, "this node's writing connection is busy");
        try {
            checkOpen();
            noteUse();
            identity.check();
            Writer held = writer;
            held = held != null ? held : reopenWriter();
            held.session.beginStep();
            return step.run(held);
        } catch (SQLException e) {
            throw SqliteErrors.translate(e, file.path, false);
        } finally {
            try {
                if (closed) {
                    closeWriter();
                }
            } finally {
                writing.unlock();
            }
        }
    }

    private Writer reopenWriter() {
        SqliteSession session = file.openExisting(true);
        try {
            FileIdentity withLog = new FileIdentity(file.path, file.access);
            identity.check();
            Writer opened = new Writer(session);
            identity = withLog;
            writer = opened;
            return opened;
        } catch (RuntimeException | Error e) {
            session.close();
            throw e;
        }
    }

    private void closeWriter() {
        Writer held = writer;
        writer = null;
        if (held != null) {
            held.session.close();
        }
    }

    private void noteUse() {
        usedAt = System.nanoTime();
        awake = true;
    }

    /** Tells whether it has connections, though no step has begun since a {@link System#nanoTime}. */
    boolean isAwakeAndUnusedSince(long time) {
        return awake && usedAt - time < 0;
    }

    /**
     * Closes all connections, unless one is in use. The caller must hold a {@link SqliteFile#openPlaceholder}, as nothing
     * else then keeps the file's identity.
     *
     * @return whether it did
     */
    boolean rest() {
        if (!writing.tryLock()) {
            return false;
        }
        try {
            Writer held = writer;
            if (held != null && held.diskFailure.isRecent()) {
                return false;
            }
            return readers.whileUnused(() -> {
                identity = identityAtRest();
                readers.closeIdle();
                closeWriter();
                awake = false;
            });
        } finally {
            writing.unlock();
        }
    }

    private FileIdentity identityAtRest() {
        try {
            identity.check();
            return identity.withoutLog();
        } catch (StoreException e) {
            // A store that has lost one of its files goes on failing.
            return identity;
        }
    }

    /** Makes the write that is under way fail soon and roll back, unless it ends sooner by itself. */
    void abortWrite() {
        Writer held = writer;
        if (held != null) {
            held.session.limit.abort();
        }
    }

    /** Fails unless a write could begin, the disk took the last one, and the file could be opened again. */
    void checkWritable() {
        write(Intent.WRITE, session -> {
            Objects.requireNonNull(writer).diskFailure.check();
            return true;
        });
        file.checkPermissions();
    }

    @Override
    public long lastGenerated(Session session, String table, String column) throws SQLException {
        return session.call(LAST_GENERATED).with("table", "topiccache_" + table).number();
    }

    @Override
    public void setLastGenerated(Session session, String table, String column, long value) throws SQLException {
        session.call(FORGET_GENERATED).with("table", "topiccache_" + table).update();
        session.call(SET_GENERATED)
                .with("table", "topiccache_" + table)
                .with("value", value)
                .update();
    }

    @Override
    public boolean reclaimSpace(long removedBytes) {
        return freePages.reclaim(this);
    }

    /** Writes the log back to the file, and empties it. */
    void truncateLog() {
        onWriter(held -> held.session.checkpoint("TRUNCATE"));
    }

    @Override
    public <T> T onHost(Connection connection, HostStep<T> step) {
        refuseIfReadOnly();
        try {
            if (!connection.getMetaData().getDatabaseProductName().equals("SQLite")) {
                throw OutboxTable.wrongDatabase("it is not to SQLite");
            }
            checkIdentity();
            SqliteSession session = new SqliteSession(connection, file.clock, false);
            // This reads no page: a transaction that has read can no longer wait for the write lock.
            String opened = session.call(Sql.of("PRAGMA database_list")).one(row -> row.text("file"));
            if (opened.isEmpty() || !Files.isSameFile(Path.of(opened), file.path)) {
                throw OutboxTable.wrongDatabase("it has \"" + opened + "\" open, not " + file.path);
            }
            return step.run(session, false);
        } catch (SQLException e) {
            throw SqliteErrors.translate(e, file.path, true);
        } catch (IOException e) {
            throw OutboxTable.wrongDatabase("its file cannot be compared with " + file.path + ": " + e.getMessage());
        }
    }

    /** Closes what is idle. A step that is under way closes its connection when it ends. */
    void close() {
        closed = true;
        readers.closeIdle();
        if (TimedWait.despiteInterrupts(writing::tryLock, CLOSE_WAIT_MILLIS)) {
            try {
                closeWriter();
            } finally {
                writing.unlock();
            }
        } else {
            abortWrite();
        }
    }

    private void checkOpen() {
        if (closed) {
            throw StoreException.closed();
        }
    }

    private void acquire(TimedWait wait, String busy) {
        if (!TimedWait.despiteInterrupts(wait, WAIT_MILLIS)) {
            throw new StoreException(StoreException.Kind.TRANSIENT, "SQLite file " + file.path + ": " + busy, null);
        }
    }

    private interface WriterStep<T> {
        T run(Writer held) throws SQLException;
    }
}
