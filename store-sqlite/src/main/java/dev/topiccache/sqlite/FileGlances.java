package dev.topiccache.sqlite;

import dev.topiccache.spi.Catalog;
import dev.topiccache.spi.Glance;
import dev.topiccache.spi.LogReader;
import dev.topiccache.spi.Micros;
import dev.topiccache.spi.StoreException;
import dev.topiccache.spi.WaitingTable;
import dev.topiccache.sql.internal.site.GlanceQuery;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.time.Clock;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Glances at files to which this node has no connection. Opening one costs far more than its {@link FileStamp}, so a
 * glance is kept while the stamp stays the same. Thread-safe.
 */
final class FileGlances {
    private static final int TRIES = 3;

    private record Kept(FileStamp stamp, Glance glance, long readAt) {}

    private final Map<Path, Kept> kept = new ConcurrentHashMap<>();
    private final SiteFolder folder;
    private final Clock clock;
    private final long maxAgeNanos;
    private volatile long sweptAt = System.nanoTime();

    /** The age bounds what a stamp can hide: a commit whose flush took seconds, or a claim that has lapsed. */
    FileGlances(SiteFolder folder, Clock clock, Duration maxAge) {
        this.folder = folder;
        this.clock = clock;
        this.maxAgeNanos = maxAge.toNanos();
    }

    /** Returns nothing if the file is missing or cannot be read at present. */
    Optional<Glance> at(Path file) {
        long time = System.nanoTime();
        if (time - sweptAt > maxAgeNanos) {
            sweptAt = time;
            kept.values().removeIf(old -> time - old.readAt > maxAgeNanos);
        }
        try {
            FileStamp stamp = FileStamp.of(file);
            Kept last = kept.get(file);
            long now = Micros.of(clock.instant());
            if (last != null
                    && last.stamp.equals(stamp)
                    && time - last.readAt <= maxAgeNanos
                    && holdsAt(last.glance.outlook(), now)) {
                return Optional.of(asOf(last.glance, now));
            }
            kept.remove(file);
            return readAnew(file, stamp, time);
        } catch (IOException e) {
            return Optional.empty();
        }
    }

    private Optional<Glance> readAnew(Path file, FileStamp first, long time) throws IOException {
        FileStamp stamp = first;
        try {
            for (int i = 0; i < TRIES; i++) {
                boolean settled = stamp.hasSettled(clock);
                // Any other way of reading a file that nobody has open would make a log beside it.
                boolean atRest = !Files.exists(Path.of(file + "-wal"));
                Optional<Glance> glance = read(file, atRest ? FileAccess.READ_AT_REST : FileAccess.READ_BESIDE_WRITER);
                FileStamp after = FileStamp.of(file);
                // A file at rest is read without locks, so a writer that came meanwhile may have spoiled the result.
                if (!atRest || after.equals(stamp)) {
                    if (settled && glance.isPresent()) {
                        kept.put(file, new Kept(stamp, glance.get(), time));
                    }
                    return glance;
                }
                stamp = after;
            }
            return Optional.empty();
        } finally {
            folder.removeStrays(file);
        }
    }

    private Optional<Glance> read(Path file, FileAccess access) {
        try {
            SqliteSession session = SqliteFile.onSite(file, clock, access).openReader();
            try {
                return GlanceQuery.of(new SqliteDialect()).read(session);
            } finally {
                session.close();
            }
        } catch (SQLException | StoreException e) {
            // Whoever opens the log is told why.
            return Optional.empty();
        }
    }

    /** What has fallen due may be a recurring schedule, which makes the outlook unsettled. */
    private static boolean holdsAt(WaitingTable.Outlook outlook, long now) {
        return outlook.unsettled() || outlook.nextDue() > now;
    }

    private static Glance asOf(Glance glance, long now) {
        Catalog.Totals totals = glance.totals();
        LogReader.State state = totals.state();
        WaitingTable.Outlook outlook = glance.outlook();
        return new Glance(
                new Catalog.Totals(
                        new LogReader.State(
                                state.head(),
                                state.headTime(),
                                now,
                                state.epoch(),
                                state.removals(),
                                state.removedThrough(),
                                state.forgottenThrough(),
                                state.forgottenTime(),
                                state.settingsVersion()),
                        totals.folded(),
                        totals.trimmed(),
                        totals.published(),
                        totals.messages(),
                        totals.bytes(),
                        totals.topics(),
                        totals.nextExpiry(),
                        totals.nextKeyLapse(),
                        totals.emptySince()),
                new WaitingTable.Outlook(now, outlook.nextDue(), outlook.nextClaimable(), outlook.unsettled()),
                glance.consumers(),
                glance.nextConsumerCheck());
    }
}
