package dev.topiccache.sql.internal.catalog;

import static dev.topiccache.sql.internal.jdbc.SqlBuilder.ZERO;
import static dev.topiccache.sql.internal.jdbc.SqlBuilder.excluded;
import static dev.topiccache.sql.internal.jdbc.SqlBuilder.given;
import static dev.topiccache.sql.internal.jdbc.SqlBuilder.number;
import static dev.topiccache.sql.internal.jdbc.SqlBuilder.text;

import dev.topiccache.spi.StoreException;
import dev.topiccache.spi.TopicPrefixes;
import dev.topiccache.sql.internal.catalog.StretchCounts.Count;
import dev.topiccache.sql.internal.catalog.StretchCounts.Expiry;
import dev.topiccache.sql.internal.jdbc.Database;
import dev.topiccache.sql.internal.jdbc.MessageValues;
import dev.topiccache.sql.internal.jdbc.Session;
import dev.topiccache.sql.internal.jdbc.Sql;
import dev.topiccache.sql.internal.jdbc.SqlBuilder;
import dev.topiccache.sql.internal.log.LogTables;
import dev.topiccache.sql.internal.log.StateQuery;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.ReentrantLock;
import org.jooq.Field;
import org.jooq.impl.DSL;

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
    private final MessageCounter tallies;
    // It only spares this node's threads from counting the same messages at once.
    private final ReentrantLock turn = new ReentrantLock(true);
    private final AtomicLong slices = new AtomicLong();
    private final Sql lock;
    private final Sql holding;
    private final Sql addToTopics;
    private final Sql addToSegments;
    private final Sql addEra;
    private final Sql dropEmptyEras;
    private final Sql addToChunks;
    private final Sql noteSlice;
    private final Sql addToTotals;

    CountWriter(SqlBuilder q, Database database, StateQuery state) {
        LogTables.Messages m = new LogTables.Messages(q);
        LogTables.TotalsRow t = new LogTables.TotalsRow(q);
        LogTables.TopicRows p = new LogTables.TopicRows(q);
        LogTables.Segments s = new LogTables.Segments(q);
        LogTables.Eras e = new LogTables.Eras(q);
        LogTables.Chunks c = new LogTables.Chunks(q);
        this.database = database;
        tallies = new MessageCounter(q, state);
        lock = q.render(q.locking(q.dsl.select(t.folded).from(t.table)));
        holding = q.render(
                q.dsl.selectCount().from(p.table).where(q.in(p.topic, "topics"), p.messages.gt(ZERO)), "topics");
        List<Field<?>> counts = List.of(p.topic, p.messages, p.bytes);
        addToTopics = q.render(
                q.dsl.insertInto(p.table, counts)
                        .select(DSL.select(given(counts)).from(q.rows(counts)).where(DSL.trueCondition()))
                        .onConflict(p.topic)
                        .doUpdate()
                        .set(p.messages, p.messages.plus(excluded(p.messages)))
                        .set(p.bytes, p.bytes.plus(excluded(p.bytes)))
                        .set(p.emptiedAt, DSL.inline(null, Long.class)),
                SqlBuilder.names(counts));
        List<Field<?>> segments = List.of(s.topic, s.segment, s.messages);
        addToSegments = q.render(
                q.dsl.insertInto(s.table, SqlBuilder.concat(List.of(s.era), segments))
                        .select(DSL.select(LogTables.eraOf(given(s.segment)))
                                .select(given(segments))
                                .from(q.rows(segments))
                                .where(DSL.trueCondition()))
                        .onConflict(s.era, s.topic, s.segment)
                        .doUpdate()
                        .set(s.messages, s.messages.plus(excluded(s.messages))),
                SqlBuilder.names(segments));
        addEra = q.render(q.dsl.insertInto(e.table, e.era).values(number("era")).onConflictDoNothing(), "era");
        dropEmptyEras = q.render(q.dsl.deleteFrom(e.table)
                .where(SqlBuilder.notExists(DSL.selectOne().from(s.table).where(s.era.eq(e.era)))));
        List<Field<?>> chunks = List.of(c.chunk, c.nextExpiry);
        addToChunks = q.render(
                q.dsl.insertInto(c.table, chunks)
                        .select(DSL.select(given(chunks)).from(q.rows(chunks)).where(DSL.trueCondition()))
                        .onConflict(c.chunk)
                        .doUpdate()
                        .set(c.nextExpiry, DSL.least(c.nextExpiry, excluded(c.nextExpiry))),
                SqlBuilder.names(chunks));
        noteSlice = q.render(
                q.dsl.update(t.table)
                        .set(t.foldingThrough, number("through"))
                        .set(t.foldingAfter, text("after"))
                        .set(t.topics, t.topics.plus(number("topics"))),
                "through",
                "after",
                "topics");
        addToTotals = q.render(
                q.dsl.update(t.table)
                        .set(t.folded, number("through"))
                        .set(
                                t.foldedTime,
                                SqlBuilder.scalar(
                                        DSL.select(m.publishedAt).from(m.table).where(m.sequence.eq(number("through"))),
                                        number("time")))
                        .set(t.foldingThrough, ZERO)
                        .set(t.foldingAfter, DSL.inline(""))
                        .set(t.published, t.published.plus(number("messages")))
                        .set(t.messages, t.messages.plus(number("messages")))
                        .set(t.bytes, t.bytes.plus(number("bytes")))
                        .set(t.topics, t.topics.plus(number("topics"))),
                "through",
                "time",
                "messages",
                "bytes",
                "topics");
    }

    /** Folds one stretch, and returns how far the log is folded. */
    long step() {
        boolean alone = awaitTurn();
        try {
            for (int i = 0; i < TRIES; i++) {
                long folded = fold(database.read(tallies::count));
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

    /** Gives up once nobody gets any further, as behind a frozen connection. */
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

    private long fold(StretchCounts tally) {
        long before = tally.basis().folded();
        long folded = before;
        while (folded == before && tally.through() > before) {
            folded = database.write(Database.Intent.MAINTAIN, session -> addSlice(session, tally));
            slices.incrementAndGet();
        }
        return folded;
    }

    private long addSlice(Session session, StretchCounts tally) throws SQLException {
        long folded = session.number(lock);
        if (folded > tally.basis().folded()) {
            return folded;
        }
        StretchCounts.Basis now = tallies.basis(session);
        if (!tally.holdsFor(now)) {
            return OUTDATED;
        }
        List<Count> counts = tally.counts();
        int from = indexAfter(counts, now.foldingAfter());
        int to = counts.size() - from <= COUNTS_PER_SLICE
                ? counts.size()
                : indexAfter(counts, counts.get(from + COUNTS_PER_SLICE - 1).topic());
        long newTopics = from == to ? 0 : add(session, counts.subList(from, to));
        if (to < counts.size()) {
            session.update(noteSlice, tally.through(), counts.get(to - 1).topic(), newTopics);
            return folded;
        }
        if (!counts.isEmpty()) {
            session.updateRows(
                    addToChunks,
                    MessageValues.numbers(tally.chunks(), Expiry::chunk),
                    MessageValues.numbers(tally.chunks(), Expiry::time));
        }
        session.update(
                addToTotals,
                tally.through(),
                tally.time(),
                counts.stream().mapToLong(Count::messages).sum(),
                counts.stream().mapToLong(Count::bytes).sum(),
                newTopics);
        return tally.through();
    }

    /** Returns how many of the topics held no message. */
    private long add(Session session, List<Count> counts) throws SQLException {
        List<Count> byTopic = new ArrayList<>();
        for (Count count : counts) {
            int last = byTopic.size() - 1;
            if (last >= 0 && byTopic.get(last).topic().equals(count.topic())) {
                Count sum = byTopic.get(last);
                byTopic.set(
                        last,
                        new Count(sum.topic(), 0, sum.messages() + count.messages(), sum.bytes() + count.bytes()));
            } else {
                byTopic.add(count);
            }
        }
        Object topics = MessageValues.texts(byTopic, Count::topic);
        long newTopics = byTopic.size() - session.number(holding, topics);
        session.updateRows(
                addToTopics,
                topics,
                MessageValues.numbers(byTopic, Count::messages),
                MessageValues.numbers(byTopic, Count::bytes));
        session.updateRows(
                addToSegments,
                MessageValues.texts(counts, Count::topic),
                MessageValues.numbers(counts, Count::segment),
                MessageValues.numbers(counts, Count::messages));
        long[] eras = counts.stream()
                .mapToLong(count -> LogTables.eraOf(count.segment()))
                .distinct()
                .toArray();
        for (long era : eras) {
            // An era that has become empty costs a read one probe, so it can wait for the next to begin.
            if (session.update(addEra, era) > 0) {
                session.update(dropEmptyEras);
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
