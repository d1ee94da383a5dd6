package dev.topiccache.sqlite;

import dev.topiccache.spi.Appender;
import dev.topiccache.spi.ClaimStrategy;
import dev.topiccache.spi.Micros;
import dev.topiccache.spi.Site;
import dev.topiccache.sql.SqlStore;
import dev.topiccache.sql.internal.jdbc.BuilderChecks;
import dev.topiccache.sql.internal.waiting.SqlWaiting;
import java.nio.file.Path;
import java.time.Clock;
import java.util.OptionalInt;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/**
 * A store in one SQLite file, which several processes on one machine can share. Thread-safe.
 *
 * <p>The file is put in WAL mode, and every commit is flushed to disk. It may hold the host's own tables too. It must
 * not be on a network file system, and nothing else in the process may open it except through the same driver. A host
 * that writes to it needs the driver's {@code transaction_mode=IMMEDIATE}. If the file is removed or replaced while the
 * store is open, every write fails.
 */
public final class SqliteStore extends SqlStore {
    static final int READ_CONNECTIONS = 4;

    private final SqliteFile file;
    private final SqliteDatabase database;
    private final SqliteAppender appender;
    private final SqliteClaims claims;
    private final @Nullable SiteMember onSite;
    private volatile @Nullable WatcherThread watcher;

    SqliteStore(SqliteFile file, SqliteDatabase database, @Nullable SiteMember onSite) {
        super(database);
        this.onSite = onSite;
        this.file = file;
        this.database = database;
        this.appender = new SqliteAppender(database);
        this.claims = new SqliteClaims(database, (SqlWaiting) waiting());
    }

    /**
     * Opens a store with the default options, and creates or migrates it.
     *
     * @param file the file, in a folder that exists
     * @return the store
     * @throws dev.topiccache.TopicCacheException if the file cannot be used, or has a newer format. It is then left as
     *     it was
     */
    public static SqliteStore open(Path file) {
        return builder(file).open();
    }

    /**
     * Starts a store with other options.
     *
     * @param file the file, in a folder that exists
     * @return a builder
     */
    public static Builder builder(Path file) {
        return new Builder(BuilderChecks.present(file, "file"));
    }

    /**
     * Makes this node's handle on a folder of logs, which several processes on one machine can share. Each log is a file
     * that is named after it and ends in {@code .db}. Its stores share one thread, and one that has been idle for five
     * seconds closes its connections until it is used again.
     *
     * @param folder the folder. It is made, if it is missing, along with the first log
     * @return the site
     */
    public static Site site(Path folder) {
        return new SqliteSite(BuilderChecks.present(folder, "folder"));
    }

    @Override
    public Appender appender() {
        return appender;
    }

    @Override
    public ClaimStrategy claims() {
        return claims;
    }

    @Override
    public String place() {
        return "SQLite file " + file.path;
    }

    @Override
    public OptionalInt format() {
        return OptionalInt.of(SqliteFile.MIGRATIONS.newestFormat());
    }

    @Override
    public boolean readOnly() {
        return database.readOnly();
    }

    @Override
    public long now() {
        return Micros.of(file.clock.instant());
    }

    @Override
    public void watch(LongConsumer listener) {
        HeadWatch watch = new HeadWatch(database, appender, listener);
        if (onSite != null) {
            onSite.start(watch);
            return;
        }
        WatcherThread started = new WatcherThread(
                "watcher",
                () -> {
                    watch.look();
                    return watch.pauseNanos();
                },
                watch::disconnect);
        watcher = started;
        started.start();
    }

    @Override
    public void checkWritable() {
        database.checkWritable();
    }

    @Override
    public void close() {
        if (onSite != null) {
            onSite.close();
            return;
        }
        WatcherThread started = watcher;
        if (started != null) {
            started.stop();
        }
        database.close();
    }

    @Override
    public String toString() {
        return "SqliteStore[" + file.path + "]";
    }

    /** An SQLite store's options. A bad one is an {@link IllegalArgumentException} at its call. Not thread-safe. */
    public static final class Builder {
        private final Path path;
        private Clock clock = Clock.systemUTC();
        private boolean validateOnly;
        private boolean readOnly;
        private int readConnections = READ_CONNECTIONS;

        private Builder(Path path) {
            this.path = path;
        }

        /**
         * Sets the clock that due times, leases and expiry follow.
         *
         * @param clock by default the system's
         * @return this builder
         */
        public Builder clock(Clock clock) {
            this.clock = BuilderChecks.present(clock, "clock");
            return this;
        }

        /**
         * Creates and migrates nothing, and refuses a store that is not current. The host then runs the scripts in
         * {@code db/topiccache/sqlite} itself.
         *
         * @return this builder
         */
        public Builder validateOnly() {
            this.validateOnly = true;
            return this;
        }

        /**
         * Opens the store only to look: every write fails, and a cache on it runs no background work. It implies
         * {@link #validateOnly()}, and works on a read-only file.
         *
         * @return this builder
         */
        public Builder readOnly() {
            this.readOnly = true;
            return validateOnly();
        }

        /**
         * Sets how many reads can run at once.
         *
         * @param connections 1 to 256; by default 4
         * @return this builder
         */
        public Builder readConnections(int connections) {
            this.readConnections = BuilderChecks.readConnections(connections);
            return this;
        }

        /**
         * Opens the store, and creates or migrates it.
         *
         * @return the store
         * @throws dev.topiccache.TopicCacheException if the file cannot be used, or has a newer format. It is then left
         *     as it was
         */
        public SqliteStore open() {
            SqliteFile file = new SqliteFile(path, clock);
            if (readOnly) {
                file = file.toRead();
            }
            SqliteSession writer =
                    readOnly ? file.openFirstReader() : file.openWriter(SqliteFile.MIGRATIONS, validateOnly);
            try {
                SqliteFile real = file.withoutLinks();
                return new SqliteStore(real, new SqliteDatabase(real, writer, readConnections), null);
            } catch (RuntimeException | Error e) {
                writer.close();
                throw e;
            }
        }
    }
}
