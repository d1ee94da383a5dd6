package dev.topiccache.sqlite;

import dev.topiccache.spi.Glance;
import dev.topiccache.spi.MessageStore;
import dev.topiccache.spi.Site;
import dev.topiccache.spi.StoreException;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Duration;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import org.jspecify.annotations.Nullable;

/** A folder with a file for each log. */
final class SqliteSite implements Site {
    private static final Duration QUIET = Duration.ofSeconds(5);
    private static final Duration MAX_GLANCE_AGE = Duration.ofMinutes(1);

    private final Clock clock = Clock.systemUTC();
    private final List<SiteMember> members = new CopyOnWriteArrayList<>();
    private final SiteFolder folder;
    private final FileGlances glances;
    private final Duration quiet;
    // These two change only under this object's monitor.
    private @Nullable SiteWatcher watcher;
    private volatile boolean closed;

    SqliteSite(Path folder) {
        this(folder, QUIET, MAX_GLANCE_AGE);
    }

    /**
     * @param quiet for how long an idle store keeps its connections
     * @param maxGlanceAge after how long a file is read again though it seems the same
     */
    SqliteSite(Path folder, Duration quiet, Duration maxGlanceAge) {
        this.folder = new SiteFolder(folder);
        this.glances = new FileGlances(this.folder, clock, maxGlanceAge);
        this.quiet = quiet;
    }

    @Override
    public MessageStore create(String log) {
        SqliteFile file = fileOf(log);
        folder.prepareFor(file.path);
        return storeOn(log, file, file.openWriter(SqliteFile.MIGRATIONS, false));
    }

    @Override
    public MessageStore open(String log) {
        SqliteFile file = fileOf(log);
        folder.checkExists(file.path);
        try {
            return storeOn(log, file, file.openExisting(false));
        } catch (StoreException e) {
            // If it was deleted meanwhile, that is the cause, whatever SQLite made of it.
            folder.removeStrays(file.path);
            folder.checkExists(file.path);
            throw e;
        }
    }

    private SqliteFile fileOf(String log) {
        Path path = folder.fileOf(log);
        checkOpen();
        return SqliteFile.onSite(path, clock, FileAccess.WRITE);
    }

    private MessageStore storeOn(String log, SqliteFile file, SqliteSession writer) {
        SqliteSession placeholder = null;
        try {
            SqliteFile real = file.withoutLinks();
            SqliteDatabase database = new SqliteDatabase(real, writer, SqliteStore.READ_CONNECTIONS);
            placeholder = real.openPlaceholder();
            database.checkIdentity();
            SiteMember member = new SiteMember(log, real.path, clock, database, placeholder, this::remove);
            MessageStore store = new SqliteStore(real, database, member);
            add(member);
            return store;
        } catch (RuntimeException | Error e) {
            writer.close();
            if (placeholder != null) {
                placeholder.close();
            }
            throw e;
        }
    }

    private synchronized void add(SiteMember member) {
        checkOpen();
        if (watcher == null) {
            SiteWatcher started = new SiteWatcher(members, quiet);
            started.start();
            watcher = started;
        }
        members.add(member);
    }

    private void remove(SiteMember member) {
        members.remove(member);
        folder.removeStrays(folder.fileOf(member.log));
    }

    /** A store checks before and after each commit that its files are still there, so none acknowledges a later write. */
    @Override
    public void delete(String log) {
        folder.delete(fileOf(log).path);
    }

    @Override
    public Map<String, Glance> glance(List<String> logs) {
        if (logs.size() > LOGS_PER_GLANCE) {
            throw new IllegalArgumentException("a glance takes at most " + LOGS_PER_GLANCE + " logs");
        }
        Map<String, Path> left = new LinkedHashMap<>();
        logs.forEach(log -> left.put(log, folder.fileOf(log)));
        checkOpen();
        folder.check();
        Map<String, Glance> found = new HashMap<>();
        for (SiteMember member : members) {
            if (left.containsKey(member.log)) {
                member.glanceIfAwake().ifPresent(glance -> {
                    found.put(member.log, glance);
                    left.remove(member.log);
                });
            }
        }
        left.forEach((log, file) -> glances.at(file).ifPresent(glance -> found.put(log, glance)));
        return found;
    }

    private void checkOpen() {
        if (closed) {
            throw StoreException.closed();
        }
    }

    @Override
    public void close() {
        SiteWatcher started;
        synchronized (this) {
            closed = true;
            started = watcher;
        }
        if (started != null) {
            started.stop();
        }
        members.forEach(SiteMember::close);
    }

    @Override
    public String toString() {
        return "SqliteSite[" + folder.path + "]";
    }
}
