package dev.topiccache.sql.internal.catalog;

import dev.topiccache.spi.StoreException;
import dev.topiccache.spi.TopicPrefixes;
import dev.topiccache.sql.internal.catalog.StretchCounts.Count;
import dev.topiccache.sql.internal.catalog.StretchCounts.Expiry;
import dev.topiccache.sql.internal.jdbc.Database;
import dev.topiccache.sql.internal.jdbc.Session;
import dev.topiccache.sql.internal.jdbc.SqlBuilder;
import dev.topiccache.sql.internal.log.LogTables;
import dev.topiccache.sql.internal.log.StateQuery;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.ReentrantLock;
import java.util.stream.Collectors;

/**
 * Adds a {@link StretchCounts} to the topics, segments, chunks and totals. A large one goes in slices, in the order of the
 * topics' names, so that no transaction is long and no page is written twice. The totals row says how far that has come,
 * and any node can go on from there.
 */
final class CountWriter {
    private static final int COUNTS_PER_SLICE = 2048;
    private static final int TRIES = 5;
    private static final long TURN_WAIT_SECONDS = 2;
    private static final long OUTDATED = -1;

    private final Database database;
    private final MessageCounter counter;
    // It only spares this node's threads from counting the same messages at once.
    private final ReentrantLock turn = new ReentrantLock(true);
    private final AtomicLong slices = new AtomicLong();
    private final FoldStatements sql;

    CountWriter(SqlBuilder q, Database database, StateQuery state) {
        this.database = database;
        this.counter = new MessageCounter(q, state);
        this.sql = q.once(FoldStatements.class, FoldStatements::new);
    }

    /** Folds one stretch, and returns how far the log is folded. */
    long foldNextStretch() {
        boolean alone = awaitTurn();
        try {
            for (int i = 0; i < TRIES; i++) {
                long folded = fold(database.read(counter::count));
                if (folded != OUTDATED) {
                    return folded;
                }
            }
            throw new StoreException(StoreException.Kind.TRANSIENT, "the log kept changing while it was counted", null);
        } finally {
            if (alone) {
                turn.unlock();
            }
        }
    }

    /** Waits for this node's other threads while they write slices. If they stall, as on a frozen connection, it returns false. */
    private boolean awaitTurn() {
        try {
            for (long seen = -1; seen != slices.get(); ) {
                seen = slices.get();
                if (turn.tryLock(TURN_WAIT_SECONDS, TimeUnit.SECONDS)) {
                    return true;
                }
            }
            return false;
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            return false;
        }
    }

    private long fold(StretchCounts stretch) {
        long before = stretch.basis().folded();
        long folded = before;
        while (folded == before && stretch.through() > before) {
            folded = database.write(Database.Intent.MAINTAIN, session -> addSlice(session, stretch));
            slices.incrementAndGet();
        }
        return folded;
    }

    private long addSlice(Session session, StretchCounts stretch) throws SQLException {
        long folded = session.call(sql.lock).number();
        if (folded > stretch.basis().folded()) {
            return folded;
        }
        StretchCounts.Basis now = counter.basis(session);
        if (!stretch.holdsFor(now)) {
            return OUTDATED;
        }
        List<Count> counts = stretch.counts();
        int from = indexAfter(counts, now.foldingAfter());
        int to = counts.size() - from <= COUNTS_PER_SLICE
                ? counts.size()
                : indexAfter(counts, counts.get(from + COUNTS_PER_SLICE - 1).topic());
        long newTopics = from == to ? 0 : add(session, counts.subList(from, to), folded);
        if (to < counts.size()) {
            session.call(sql.noteSlice)
                    .with("through", stretch.through())
                    .with("after", counts.get(to - 1).topic())
                    .with("topics", newTopics)
                    .update();
            return folded;
        }
        if (!counts.isEmpty()) {
            session.call(sql.addToChunks)
                    .rows(stretch.chunks())
                    .number(sql.c.chunk, Expiry::chunk)
                    .number(sql.c.nextExpiry, Expiry::time)
                    .update();
        }
        session.call(sql.addToTotals)
                .with("through", stretch.through())
                .with("time", stretch.time())
                .with("messages", counts.stream().mapToLong(Count::messages).sum())
                .with("bytes", counts.stream().mapToLong(Count::bytes).sum())
                .with("topics", newTopics)
                .update();
        return stretch.through();
    }

    /** Adds to the topics and segments, and returns how many of the topics held no message before. */
    private long add(Session session, List<Count> counts, long folded) throws SQLException {
        List<Count> byTopic = new ArrayList<>();
        for (Count count : counts) {
            int last = byTopic.size() - 1;
            if (last >= 0 && byTopic.get(last).topic().equals(count.topic())) {
                byTopic.set(last, byTopic.get(last).plus(count));
            } else {
                byTopic.add(count);
            }
        }
        // Most topics hold a message already, and an update costs half of what an upsert does.
        int newTopics = byTopic.size() - sql.additions.update(session.call(sql.addToHolding), byTopic);
        if (newTopics > 0) {
            sql.beginnings.update(session.call(sql.addToOthers), byTopic);
        }
        // Only the segment in which the last stretch ended can have rows yet.
        Map<Boolean, List<Count>> bySegment = counts.stream()
                .collect(Collectors.partitioningBy(count -> count.segment() == folded >> LogTables.SEGMENT_BITS));
        sql.segments.update(session.call(sql.addToSegments), bySegment.getOrDefault(true, List.of()));
        sql.segments.update(session.call(sql.addSegments), bySegment.getOrDefault(false, List.of()));
        long[] eras = counts.stream()
                .mapToLong(count -> LogTables.eraOf(count.segment()))
                .distinct()
                .toArray();
        for (long era : eras) {
            // An era that has become empty costs a read one probe, so it is dropped only when a new era begins.
            if (session.call(sql.addEra).with("era", era).update() > 0) {
                session.call(sql.dropEmptyEras).update();
            }
        }
        return newTopics;
    }

    /** Returns the index of the first count whose topic comes after a name. */
    private static int indexAfter(List<Count> counts, String name) {
        int low = 0;
        for (int high = counts.size(); low < high; ) {
            int middle = (low + high) >>> 1;
            if (TopicPrefixes.ORDER.compare(counts.get(middle).topic(), name) <= 0) {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        return low;
    }
}
