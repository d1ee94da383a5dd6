package dev.topiccache.sqlite;

import dev.topiccache.spi.StoreException;
import dev.topiccache.sql.internal.Database;
import dev.topiccache.sql.internal.Dialect;
import dev.topiccache.sql.internal.OutboxTable;
import dev.topiccache.sql.internal.Session;
import dev.topiccache.sql.internal.Sql;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Deque;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;

/** One connection that writes, which this process's steps take in turn, and a few that read. */
final class SqliteDatabase implements Database {
    private static final long WAIT_MILLIS = 700;
    private static final long CLOSE_WAIT_MILLIS = 1000;
    private static final long FREE_PAGES_KEPT = 256;
    private static final int PAGES_PER_STEP = 512;
    private static final Sql MODE = Sql.of("SELECT mode FROM topiccache_settings");
    private static final Sql LAST_GENERATED =
            Sql.of("SELECT coalesce(max(seq), 0) FROM sqlite_sequence WHERE name = @table", "table");
    private static final Sql FORGET_GENERATED = Sql.of("DELETE FROM sqlite_sequence WHERE name = @table", "table");
    private static final Sql SET_GENERATED =
            Sql.of("INSERT INTO sqlite_sequence (name, seq) VALUES (@table, @value)", "table", "value");

    private final SqliteFile file;
    private final Dialect dialect = new SqliteDialect();
    private final SqliteSession writer;
    private final WalLimit walLimit;
    // Fair, so that a long purge and the publishers take turns.
    private final ReentrantLock writing = new ReentrantLock(true);
    private final Semaphore readers;
    private final Deque<SqliteSession> idleReaders = new ConcurrentLinkedDeque<>();
    private volatile boolean closed;
    private volatile boolean reclaiming;

    SqliteDatabase(SqliteFile file, SqliteSession writer, int readConnections) {
        this.file = file;
        this.writer = writer;
        this.walLimit = new WalLimit(writer);
        this.readers = new Semaphore(readConnections, true);
    }

    @Override
    public Dialect dialect() {
        return dialect;
    }

    @Override
    public <T> T read(Step<T> step) {
        acquire(readers::tryAcquire, "all of this node's read connections are busy");
        SqliteSession session = idleReaders.poll();
        try {
            checkOpen();
            session = session != null ? session : file.openReader();
            session.statistics.dropForRead();
            return step.run(session);
        } catch (SQLException e) {
            throw SqliteErrors.translate(e, file.path, false);
        } finally {
            if (session != null) {
                idleReaders.push(session);
            }
            readers.release();
            if (closed) {
                closeReaders();
            }
        }
    }

    @Override
    public <T> T write(Intent intent, Step<T> step) {
        return onWriter(session -> {
            // The driver's own transactions would begin the next one, and so keep the write lock, after each commit.
            writer.execute("BEGIN IMMEDIATE");
            boolean committing = false;
            try {
                writer.statistics.dropForWrite();
                if (intent != Intent.MAINTAIN) {
                    intent.checkAllowedIn(session.one(MODE, row -> row.getString(1)));
                }
                T result = step.run(session);
                committing = true;
                writer.execute("COMMIT");
                walLimit.enforce();
                return result;
            } catch (SQLException e) {
                rollBack();
                throw SqliteErrors.translate(e, file.path, committing);
            } catch (RuntimeException | Error e) {
                rollBack();
                throw e;
            }
        });
    }

    private void rollBack() {
        try {
            writer.execute("ROLLBACK");
        } catch (SQLException e) {
            // Some errors have rolled the transaction back already.
        }
    }

    private <T> T onWriter(Step<T> step) {
        acquire(writing::tryLock, "this node's writing connection is busy");
        try {
            checkOpen();
            return step.run(writer);
        } catch (SQLException e) {
            throw SqliteErrors.translate(e, file.path, false);
        } finally {
            if (closed) {
                writer.close();
            }
            writing.unlock();
        }
    }

    @Override
    public long lastGenerated(Session session, String table, String column) throws SQLException {
        return session.number(LAST_GENERATED, "topiccache_" + table);
    }

    @Override
    public void setLastGenerated(Session session, String table, String column, long value) throws SQLException {
        session.update(FORGET_GENERATED, "topiccache_" + table);
        session.update(SET_GENERATED, "topiccache_" + table, value);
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
            onWriter(session -> writer.text("PRAGMA wal_checkpoint(TRUNCATE)"));
        }
        reclaiming = wanted;
        return wanted;
    }

    @Override
    public <T> T onHost(Connection connection, HostStep<T> step) {
        try {
            if (!connection.getMetaData().getDatabaseProductName().equals("SQLite")) {
                throw OutboxTable.wrongDatabase("it is not to SQLite");
            }
            SqliteSession session = new SqliteSession(connection, file.clock, false);
            // This reads no page: a transaction that has read can no longer wait for the write lock.
            String opened = session.one(Sql.of("PRAGMA database_list"), row -> row.getString(3));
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
        }
    }

    private void closeReaders() {
        for (SqliteSession idle = idleReaders.poll(); idle != null; idle = idleReaders.poll()) {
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
        try {
            return wait.within(millis, TimeUnit.MILLISECONDS);
        } catch (InterruptedException e) {
            interrupted = true;
            return false;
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
