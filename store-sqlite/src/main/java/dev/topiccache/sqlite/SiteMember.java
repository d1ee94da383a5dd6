package dev.topiccache.sqlite;

import dev.topiccache.spi.Glance;
import dev.topiccache.spi.StoreException;
import dev.topiccache.sql.internal.site.GlanceQuery;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.SQLException;
import java.time.Clock;
import java.util.Optional;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * One open store, as its site's thread tends it. While its file changes, that is watched through a connection. Once it
 * has been quiet for a while, only its {@link FileStamp} is.
 */
final class SiteMember {
    final String log;

    private final Path file;
    private final Clock clock;
    private final SqliteDatabase database;
    private final SqliteSession placeholder;
    private final Consumer<SiteMember> whenClosed;
    private volatile @Nullable HeadWatch watch;

    /** Guards the watch's use, and all that follows. */
    private final ReentrantLock lock = new ReentrantLock();

    private boolean closed;
    private long lookAt = System.nanoTime();
    private long changedAt;
    /** The stamp from before the last look, while the watch has no connection. */
    private @Nullable FileStamp lookedAfter;

    SiteMember(
            String log,
            Path file,
            Clock clock,
            SqliteDatabase database,
            SqliteSession placeholder,
            Consumer<SiteMember> whenClosed) {
        this.log = log;
        this.file = file;
        this.clock = clock;
        this.database = database;
        this.placeholder = placeholder;
        this.whenClosed = whenClosed;
    }

    void start(HeadWatch started) {
        watch = started;
    }

    /** Returns nothing unless the store has its connections open anyway, and one of them answers at once. */
    Optional<Glance> glanceIfAwake() {
        try {
            return database.readIfAwake(GlanceQuery.of(database.dialect())::read);
        } catch (StoreException e) {
            return Optional.empty();
        }
    }

    /**
     * Looks for others' commits, if it is time to.
     *
     * @param quietNanos for how long the file must stay the same before the watch gives up its connection
     * @param stampPauseNanos the pause between two looks at the stamp
     * @return how long the next look can wait
     */
    long look(long now, long quietNanos, long stampPauseNanos) {
        HeadWatch started = watch;
        if (started == null || !lock.tryLock()) {
            return stampPauseNanos;
        }
        try {
            if (closed) {
                return stampPauseNanos;
            }
            if (now - lookAt >= 0) {
                // This pause stays if the look fails.
                lookAt = now + HeadWatch.FAILURE_PAUSE_NANOS;
                lookOnce(started, now, quietNanos);
                lookAt = now + (started.isConnected() ? started.pauseNanos() : stampPauseNanos);
            }
        } catch (IOException | SQLException | RuntimeException | Error e) {
            // Core's own polling meets the same failure, and reports it.
            lookedAfter = null;
            started.disconnect();
        } finally {
            lock.unlock();
        }
        return lookAt - now;
    }

    private void lookOnce(HeadWatch started, long now, long quietNanos) throws IOException, SQLException {
        if (started.isConnected() && now - changedAt < quietNanos) {
            changedAt = started.look() ? now : changedAt;
            return;
        }
        FileStamp stamp = FileStamp.of(file);
        if (!started.isConnected() && stamp.equals(lookedAfter)) {
            return;
        }
        if (started.look() && stamp.hasLog()) {
            changedAt = now;
        } else if (!stamp.hasLog() || stamp.hasSettled(clock)) {
            // Until then, a commit that is still being flushed can become visible without changing the stamp.
            lookedAfter = stamp;
            started.disconnect();
        }
    }

    /** Closes the store's connections if it has not been used since a {@link System#nanoTime}, and tells whether it did. */
    boolean restIfUnusedSince(long time) {
        return database.isAwakeAndUnusedSince(time) && database.rest();
    }

    void close() {
        lock.lock();
        try {
            if (closed) {
                return;
            }
            closed = true;
            HeadWatch started = watch;
            if (started != null) {
                started.disconnect();
            }
        } finally {
            lock.unlock();
        }
        try {
            database.close();
        } finally {
            placeholder.close();
            whenClosed.accept(this);
        }
    }
}
