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
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/** One connection that writes, which this process's steps take in turn, and a few that read. */
final class SqliteDatabase implements Database {
    private static final long WAIT_MILLIS = 700;
    private static final long CLOSE_WAIT_MILLIS = 1000;
    private static final long FREE_PAGES_KEPT = 256;
    private static final int PAGES_PER_STEP = 512;
    private static final Sql MODE = Sql.of("SELECT mode FROM topiccache_settings");
    private static final Sql LAST_GENERATED =
            Sql.of("SELECT coalesce(max(seq), 0) FROM sqlite_sequence WHERE name = @table");
    private static final Sql FORGET_GENERATED = Sql.of("DELETE FROM sqlite_sequence WHERE name = @table");
    private static final Sql SET_GENERATED = Sql.of("INSERT INTO sqlite_sequence (name, seq) VALUES (@table, @value)");

    private final SqliteFile file;
    private final Dialect dialect = new SqliteDialect();
    private final SqliteSession writer;
    private final FileIdentity identity;
    private final WalLimit walLimit;
    private final DiskFailure diskFailure;
    // Fair, so that a long purge and the publishers take turns.
    private final ReentrantLock writing = new ReentrantLock(true);
    private final Semaphore readers;
    // Guarded by itself. It has room for all, so that giving one back needs no memory.
    private final Deque<SqliteSession> idleReaders;
    private volatile boolean closed;
    private volatile boolean reclaiming;

    SqliteDatabase(SqliteFile file, SqliteSession writer, int readConnections) {
        this.file = file;
        this.writer = writer;
        this.identity = new FileIdentity(file.path, file.access);
        this.walLimit = new WalLimit(writer);
        this.diskFailure = new DiskFailure(writer);
        this.idleReaders = new ArrayDeque<>(readConnections + 1);
        this.readers = new Semaphore(readConnections, true);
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
        acquire(readers::tryAcquire, "all of this node's read connections are busy");
        SqliteSession session = takeIdleReader();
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
        identity.check();
        return file.openReader();
    }

    private @Nullable SqliteSession takeIdleReader() {
        synchronized (idleReaders) {
            return idleReaders.poll();
        }
    }

    private void giveBack(@Nullable SqliteSession reader) {
        if (reader != null) {
            synchronized (idleReaders) {
                idleReaders.push(reader);
            }
        }
        readers.release();
        if (closed) {
            closeReaders();
        }
    }

    @Override
    public <T> T write(Intent intent, Step<T> step) {
        return onWriter(session -> {
            T result = inTransaction(intent, step);
            identity.checkAfterCommit();
            walLimit.enforce();
            return result;
        });
    }

    private <T> T inTransaction(Intent intent, Step<T> step) {
        boolean committing = false;
        boolean committed = false;
        try {
            // The driver's own transactions would begin the next one, and so keep the write lock, after each commit.
            writer.execute("BEGIN IMMEDIATE");
            writer.statistics.dropForWrite();
            if (intent != Intent.MAINTAIN) {
                intent.checkAllowedIn(writer.call(MODE).one(ResultRow::onlyText));
            }
            diskFailure.beforeStep();
            T result = step.run(writer);
            boolean testsDisk = diskFailure.isTestedByStep();
            committing = true;
            writer.execute("COMMIT");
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
                writer.rollBack();
            }
        }
    }

    private <T> T onWriter(Step<T> step) {
        refuseIfReadOnly();
        acquire(writing::tryLock, "this node's writing connection is busy");
        try {
            checkOpen();
            writer.beginStep();
            identity.check();
            return step.run(writer);
        } catch (SQLException e) {
            throw SqliteErrors.translate(e, file.path, false);
        } finally {
            try {
                if (closed) {
                    writer.close();
                }
            } finally {
                writing.unlock();
            }
        }
    }

    /** Makes the write that is under way fail soon and roll back, unless it ends sooner by itself. */
    void abortWrite() {
        writer.limit.abort();
    }

    /** Fails unless a write could begin, the disk took the last one, and the file could be opened again. */
    void checkWritable() {
        write(Intent.WRITE, session -> {
            diskFailure.check();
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

    /** Begins once a quarter of the file is free, since a steady load uses less than that again by itself. */
    @Override
    public boolean reclaimSpace(long removedBytes) {
        boolean wanted = read(session -> {
            SqliteSession reader = (SqliteSession) session;
            long free = Long.parseLong(reader.text("PRAGMA freelist_count"));
            return free > FREE_PAGES_KEPT
                    && (reclaiming || free > Long.parseLong(reader.text("PRAGMA page_count")) / 4)
                    && reader.text("PRAGMA auto_vacuum").equals("2");
        });
        if (wanted) {
            write(Intent.MAINTAIN, session -> {
                writer.script("PRAGMA incremental_vacuum(" + PAGES_PER_STEP + ")");
                return true;
            });
        } else if (reclaiming) {
            // The file shrinks only at a checkpoint.
            onWriter(session -> writer.checkpoint("TRUNCATE"));
        }
        reclaiming = wanted;
        return wanted;
    }

    @Override
    public <T> T onHost(Connection connection, HostStep<T> step) {
        refuseIfReadOnly();
        try {
            if (!connection.getMetaData().getDatabaseProductName().equals("SQLite")) {
                throw OutboxTable.wrongDatabase("it is not to SQLite");
            }
            identity.check();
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
        closeReaders();
        if (await(writing::tryLock, CLOSE_WAIT_MILLIS)) {
            try {
                writer.close();
            } finally {
                writing.unlock();
            }
        } else {
            abortWrite();
        }
    }

    private void closeReaders() {
        for (SqliteSession idle = takeIdleReader(); idle != null; idle = takeIdleReader()) {
            idle.close();
        }
    }

    private void checkOpen() {
        if (closed) {
            throw StoreException.closed();
        }
    }

    private void acquire(TimedWait wait, String busy) {
        if (!await(wait, WAIT_MILLIS)) {
            throw new StoreException(StoreException.Kind.TRANSIENT, "SQLite file " + file.path + ": " + busy, null);
        }
    }

    /** Waits briefly whether or not the thread is interrupted, as the driver would. */
    private static boolean await(TimedWait wait, long millis) {
        boolean interrupted = Thread.interrupted();
        long deadline = System.nanoTime() + TimeUnit.MILLISECONDS.toNanos(millis);
        try {
            while (true) {
                try {
                    return wait.within(deadline - System.nanoTime(), TimeUnit.NANOSECONDS);
                } catch (InterruptedException e) {
                    interrupted = true;
                }
            }
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    private interface TimedWait {
        boolean within(long time, TimeUnit unit) throws InterruptedException;
    }
}
