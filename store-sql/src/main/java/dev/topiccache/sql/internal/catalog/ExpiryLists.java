package dev.topiccache.sql.internal.catalog;

import static dev.topiccache.sql.internal.jdbc.SqlBuilder.ONE;
import static dev.topiccache.sql.internal.jdbc.SqlBuilder.ZERO;
import static dev.topiccache.sql.internal.jdbc.SqlBuilder.given;
import static dev.topiccache.sql.internal.jdbc.SqlBuilder.number;
import static dev.topiccache.sql.internal.log.LogTables.CHUNK_BITS;

import dev.topiccache.spi.LogReader;
import dev.topiccache.sql.internal.jdbc.Call;
import dev.topiccache.sql.internal.jdbc.ResultRow;
import dev.topiccache.sql.internal.jdbc.Session;
import dev.topiccache.sql.internal.jdbc.Sql;
import dev.topiccache.sql.internal.jdbc.SqlBuilder;
import dev.topiccache.sql.internal.jdbc.Unions;
import dev.topiccache.sql.internal.log.LogTables;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jooq.Condition;
import org.jooq.Field;
import org.jooq.impl.DSL;
import org.jspecify.annotations.Nullable;

/**
 * Finds expired messages without an index on the log, within a transaction that holds the totals row's lock. A chunk's
 * row says when it is next due. If all of its messages have expired by then, they are simply read. Otherwise they are
 * listed by their expiry, once, and from then on a sweep reads only those that have expired.
 */
final class ExpiryLists {
    private static final int MESSAGES_PER_STEP = 4096;
    private static final long BYTES_PER_STEP = 16 << 20;
    private static final int CHUNKS_PER_STEP = 500;
    private static final int UNLISTED_CHUNKS_PER_STEP = MESSAGES_PER_STEP >> CHUNK_BITS;
    /** The {@code listed_through} of a chunk that has a list, but must be listed again from its start. */
    private static final long INCOMPLETE = -1;

    private record Chunk(long number, long listedThrough) {
        /** Returns the last sequence that needs no listing. */
        long after() {
            return Math.max(listedThrough, (number << CHUNK_BITS) - 1);
        }

        long end(long folded) {
            return Math.min(folded, ((number + 1) << CHUNK_BITS) - 1);
        }
    }

    private record Entry(long expiresAt, long sequence) {
        static Entry of(LogReader.Key summary) {
            return new Entry(summary.expiresAt(), summary.sequence());
        }

        long chunk() {
            return sequence >> CHUNK_BITS;
        }
    }

    /** Expired messages, and the due chunks whose lists are complete. */
    record Due(List<LogReader.Key> messages, long[] listedChunks) {}

    private final LogTables.Messages m;
    private final LogTables.Chunks c;
    private final LogTables.Expiries x;
    private final Sql dueChunks;
    private final Sql chunksAt;
    private final Sql anyUnexpired;
    private final Sql summariesOfRange;
    private final Sql list;
    private final Sql markListed;
    private final Sql dueEntries;
    private final Sql summariesAt;
    private final Sql dropEntries;
    private final Sql postpone;
    private final @Nullable Sql emptyChunks;
    private final Sql dropEmptyChunks;
    private final Sql markKeeping;
    private final Sql release;

    ExpiryLists(SqlBuilder q) {
        m = new LogTables.Messages(q);
        c = new LogTables.Chunks(q);
        x = new LogTables.Expiries(q);
        Condition inRange = m.sequence.gt(number("after")).and(m.sequence.le(number("through")));
        Condition given = q.in(c.chunk, "chunks");
        dueChunks = q.render(q.dsl.select(c.chunk, c.listedThrough)
                .from(c.byIndex("expiry"))
                .where(c.nextExpiry.le(number("time")))
                .orderBy(c.nextExpiry)
                .limit(DSL.inline(CHUNKS_PER_STEP)));
        chunksAt = q.render(
                q.dsl.select(c.chunk, c.listedThrough).from(c.byPrimaryKey()).where(given));
        anyUnexpired = q.render(q.dsl.select(m.sequence)
                .from(m.byPrimaryKey())
                .where(inRange, m.expiresAt.gt(number("time")))
                .limit(ONE));
        summariesOfRange =
                q.render(q.dsl.select(m.summaryColumns).from(m.byPrimaryKey()).where(inRange));
        list = q.render(q.changes.unlessPresent(q.dsl.insertInto(x.table, x.chunk, x.expiresAt, x.sequence)
                .select(DSL.select(m.chunk, m.expiresAt, m.sequence)
                        .from(m.byPrimaryKey())
                        .where(inRange))));
        markListed = q.render(
                q.dsl.update(c.table).set(c.listedThrough, number("through")).where(c.chunk.eq(number("chunk"))));
        dueEntries = q.render(q.dsl.select(x.expiresAt, x.sequence)
                .from(x.byPrimaryKey())
                .where(q.in(x.chunk, "chunks"), x.expiresAt.le(number("time")))
                .limit(SqlBuilder.LIMIT));
        summariesAt =
                q.render(q.dsl.select(m.summaryColumns).from(m.byPrimaryKey()).where(q.in(m.sequence, "sequences")));
        List<Field<?>> key = List.of(x.chunk, x.expiresAt, x.sequence);
        dropEntries = q.render(q.changes.deleteForRows(x, key, given(key), key, DSL.trueCondition()));
        postpone = q.render(q.dsl.update(c.byPrimaryKey())
                .set(c.nextExpiry, q.lowestUnder(x.byPrimaryKey(), List.of(x.chunk), x.expiresAt, x.chunk.eq(c.chunk)))
                .where(given));
        Field<Long> size = DSL.inline(1L << CHUNK_BITS);
        Function<Field<Long>, Condition> isEmpty = chunk -> SqlBuilder.notExists(DSL.selectOne()
                .from(m.byPrimaryKey())
                .where(m.sequence.between(
                        chunk.times(size),
                        DSL.least(chunk.times(size).plus(size).minus(ONE), number("folded")))));
        emptyChunks = q.seeksFromOuterRows()
                ? null
                : q.render(q.forEachMember(
                        DSL.select(number("chunks").as("chunk")).where(isEmpty.apply(number("chunks")))));
        dropEmptyChunks = q.render(
                q.dsl.deleteFrom(c.table).where(emptyChunks == null ? given.and(isEmpty.apply(c.chunk)) : given));
        markKeeping = q.render(q.dsl.update(c.byPrimaryKey()).set(c.keeps, ONE).where(given));
        release = q.render(q.dsl.update(c.table)
                .set(c.keeps, ZERO)
                .set(c.listedThrough, DSL.inline(INCOMPLETE))
                .set(c.nextExpiry, ZERO)
                .where(c.keeps.eq(ONE)));
    }

    /** Finds a step's worth of expired messages. The caller must then call {@link #postpone}. */
    Due due(Session session, MessageRemoval.LockedTotals locked) throws SQLException {
        List<LogReader.Key> expired = new ArrayList<>();
        List<Long> listed = new ArrayList<>();
        List<Long> empty = new ArrayList<>();
        int unlisted = 0;
        for (Chunk chunk : session.call(dueChunks).with("time", locked.now()).list(this::chunk)) {
            if (chunk.listedThrough != 0 && chunk.after() >= chunk.end(locked.folded())) {
                listed.add(chunk.number);
            } else if (unlisted++ < UNLISTED_CHUNKS_PER_STEP) {
                if (chunk.listedThrough == 0 && hasWhollyExpired(session, chunk, locked)) {
                    if (!expired.addAll(unlistedPart(session, summariesOfRange, chunk, locked)
                            .list(m::summary))) {
                        empty.add(chunk.number);
                    }
                } else {
                    list(session, chunk, locked);
                    listed.add(chunk.number);
                }
            }
        }
        if (!empty.isEmpty()) {
            dropEmptyChunks(session, locked, numbers(empty));
        }
        if (!listed.isEmpty() && expired.size() < MESSAGES_PER_STEP) {
            expired.addAll(fromLists(session, locked, numbers(listed), MESSAGES_PER_STEP - expired.size()));
        }
        int count = 0;
        for (long bytes = 0; count < expired.size() && bytes < BYTES_PER_STEP; count++) {
            bytes += expired.get(count).size();
        }
        return new Due(expired.subList(0, count), numbers(listed));
    }

    private boolean hasWhollyExpired(Session session, Chunk chunk, MessageRemoval.LockedTotals locked)
            throws SQLException {
        Call unexpired = unlistedPart(session, anyUnexpired, chunk, locked).with("time", locked.now());
        return unexpired.numbers().length == 0;
    }

    private void list(Session session, Chunk chunk, MessageRemoval.LockedTotals locked) throws SQLException {
        unlistedPart(session, list, chunk, locked).update();
        session.call(markListed)
                .with("chunk", chunk.number)
                .with("through", chunk.end(locked.folded()))
                .update();
    }

    private static Call unlistedPart(Session session, Sql sql, Chunk chunk, MessageRemoval.LockedTotals locked) {
        return session.call(sql).with("after", chunk.after()).with("through", chunk.end(locked.folded()));
    }

    private List<LogReader.Key> fromLists(Session session, MessageRemoval.LockedTotals locked, long[] chunks, int limit)
            throws SQLException {
        List<Entry> entries = session.call(dueEntries)
                .with("chunks", chunks)
                .with("time", locked.now())
                .with("limit", limit)
                .list(row -> new Entry(row.number(x.expiresAt), row.number(x.sequence)));
        if (entries.isEmpty()) {
            return List.of();
        }
        Set<Entry> unmatched = new HashSet<>(entries);
        List<LogReader.Key> expired = new ArrayList<>();
        session.call(summariesAt)
                .with("sequences", entries.stream().mapToLong(Entry::sequence).toArray())
                .forEach(row -> {
                    LogReader.Key summary = m.summary(row);
                    return !unmatched.remove(Entry.of(summary)) || expired.add(summary);
                });
        // A node of format 1 removes messages and leaves their entries.
        if (!unmatched.isEmpty()) {
            drop(session, List.copyOf(unmatched));
            dropEmptyChunks(session, locked, chunks);
        }
        return expired;
    }

    /** Makes the chunks that were due wait for the first message that is still on their lists. */
    void postpone(Session session, Due due) throws SQLException {
        if (due.listedChunks.length > 0) {
            session.call(postpone).with("chunks", due.listedChunks).update();
        }
    }

    /** Takes removed messages off the lists, and drops the chunks that they have left empty. */
    void removed(Session session, MessageRemoval.LockedTotals locked, List<LogReader.Key> removed) throws SQLException {
        long[] chunks = chunksOf(removed);
        Set<Long> listed = session.call(chunksAt).with("chunks", chunks).list(this::chunk).stream()
                .filter(chunk -> chunk.listedThrough != 0)
                .map(Chunk::number)
                .collect(Collectors.toSet());
        if (!listed.isEmpty()) {
            drop(
                    session,
                    removed.stream()
                            .map(Entry::of)
                            .filter(entry -> listed.contains(entry.chunk()))
                            .toList());
        }
        dropEmptyChunks(session, locked, chunks);
    }

    /** Takes messages off the lists, so that their expiry no longer makes their chunks due. */
    void keep(Session session, MessageRemoval.LockedTotals locked, List<LogReader.Key> kept) throws SQLException {
        long[] chunks = chunksOf(kept);
        for (Chunk chunk : session.call(chunksAt).with("chunks", chunks).list(this::chunk)) {
            if (chunk.after() < chunk.end(locked.folded())) {
                list(session, chunk, locked);
            }
        }
        drop(session, kept.stream().map(Entry::of).toList());
        session.call(markKeeping).with("chunks", chunks).update();
    }

    /** Makes every chunk that keeps a message due, and has it listed again. */
    int releaseKept(Session session) throws SQLException {
        return session.call(release).update();
    }

    private void drop(Session session, List<Entry> entries) throws SQLException {
        session.call(dropEntries)
                .rows(entries)
                .number(x.chunk, Entry::chunk)
                .number(x.expiresAt, Entry::expiresAt)
                .number(x.sequence, Entry::sequence)
                .update();
    }

    private void dropEmptyChunks(Session session, MessageRemoval.LockedTotals locked, long[] chunks)
            throws SQLException {
        Sql findEmpty = emptyChunks;
        Call drop = session.call(dropEmptyChunks);
        if (findEmpty == null) {
            drop.with("chunks", chunks).with("folded", locked.folded()).update();
        } else {
            List<Long> empty = Unions.list(
                    chunks,
                    some -> session.call(findEmpty).with("chunks", some).with("folded", locked.folded()),
                    ResultRow::onlyNumber);
            drop.with("chunks", numbers(empty)).update();
        }
    }

    private Chunk chunk(ResultRow row) throws SQLException {
        return new Chunk(row.number(c.chunk), row.number(c.listedThrough));
    }

    private static long[] chunksOf(List<LogReader.Key> summaries) {
        return summaries.stream()
                .mapToLong(summary -> summary.sequence() >> CHUNK_BITS)
                .distinct()
                .toArray();
    }

    private static long[] numbers(List<Long> chunks) {
        return chunks.stream().mapToLong(Long::longValue).toArray();
    }
}
