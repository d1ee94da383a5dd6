package dev.topiccache.sql.internal.catalog;

import static dev.topiccache.sql.internal.jdbc.SqlBuilder.number;

import dev.topiccache.spi.LogReader;
import dev.topiccache.spi.Removals;
import dev.topiccache.spi.StoreException;
import dev.topiccache.sql.internal.jdbc.Database;
import dev.topiccache.sql.internal.jdbc.Sql;
import dev.topiccache.sql.internal.jdbc.SqlBuilder;
import dev.topiccache.sql.internal.log.LogTables;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.LongStream;
import org.jooq.Condition;
import org.jooq.impl.DSL;

/** The removing steps of a SQL store. They take turns on the totals row, which appends only read. */
public final class SqlRemovals implements Removals {
    private static final int CHUNKS_PER_STEP = 4;
    private static final long BYTES_PER_STEP = 16 << 20;
    private static final int ROWS_PER_STEP = 2000;
    private static final int ROW_OVERHEAD_BYTES = 200;

    private final Database database;
    private final MessageRemoval removal;
    private final AtomicLong removedBytes = new AtomicLong();
    private final Sql dueChunks;
    private final Sql keysOfChunk;
    private final Sql postponeChunk;
    private final Sql dropChunk;
    private final Sql forgetKeys;
    private final Sql forgetTopics;
    private final Sql raiseForgotten;

    public SqlRemovals(SqlBuilder q, Database database) {
        LogTables.Messages m = new LogTables.Messages(q);
        LogTables.Chunks c = new LogTables.Chunks(q);
        LogTables.UsedKeys k = new LogTables.UsedKeys(q);
        LogTables.TopicRows p = new LogTables.TopicRows(q);
        LogTables.TotalsRow t = new LogTables.TotalsRow(q);
        this.database = database;
        this.removal = new MessageRemoval(q);
        dueChunks = q.render(
                q.dsl.select(c.chunk)
                        .from(c.table)
                        .where(c.nextExpiry.le(number("time")))
                        .orderBy(c.nextExpiry)
                        .limit(DSL.inline(CHUNKS_PER_STEP)),
                "time");
        keysOfChunk = q.render(
                q.dsl.select(m.keyColumns).from(m.table).where(m.sequence.between(number("low"), number("high"))),
                "low",
                "high");
        postponeChunk = q.render(
                q.dsl.update(c.table).set(c.nextExpiry, number("time")).where(c.chunk.eq(number("chunk"))),
                "chunk",
                "time");
        dropChunk = q.render(q.dsl.deleteFrom(c.table).where(c.chunk.eq(number("chunk"))), "chunk");
        // The outer condition spares a key that an append has used again since the inner one chose it.
        forgetKeys = q.render(q.dsl.deleteFrom(k.table)
                .where(q.amongFirst(
                        k, List.of(k.topic, k.key), k.lapsesAt.le(q.now), List.of(k.lapsesAt), ROWS_PER_STEP))
                .and(SqlBuilder.unindexed(k.lapsesAt).le(q.now)));
        Condition longEmpty = p.emptiedAt.isNotNull().and(p.emptiedAt.le(number("time")));
        forgetTopics = q.render(
                DSL.query(
                        "{0} returning gone_sequence, gone_time",
                        q.dsl.deleteFrom(p.table)
                                .where(q.amongFirst(
                                        p, List.of(p.topic), longEmpty, List.of(p.emptiedAt), ROWS_PER_STEP))),
                "time");
        raiseForgotten = q.render(
                q.dsl.update(t.table)
                        .set(t.forgottenThrough, DSL.greatest(t.forgottenThrough, number("sequence")))
                        .set(t.forgottenTime, DSL.greatest(t.forgottenTime, number("time"))),
                "sequence",
                "time");
    }

    @Override
    public int remove(long[] sequences, boolean retraction, long ifVersion) {
        return counted(database.write(Database.Intent.REMOVE, session -> {
            MessageRemoval.Locked locked = removal.lock(session);
            if (ifVersion != ANY_VERSION && ifVersion != locked.removals()) {
                throw StoreException.stale();
            }
            return removal.remove(session, locked, sequences, retraction);
        }));
    }

    @Override
    public int removeExpired() {
        return counted(database.write(Database.Intent.REMOVE, session -> {
            MessageRemoval.Locked locked = removal.lock(session);
            LongStream.Builder expired = LongStream.builder();
            long bytes = 0;
            for (long chunk : session.numbers(dueChunks, locked.now())) {
                long low = chunk << LogTables.CHUNK_BITS;
                long high = Math.min(locked.folded(), low + (1 << LogTables.CHUNK_BITS) - 1);
                long next = Long.MAX_VALUE;
                for (LogReader.Key key : session.list(keysOfChunk, LogTables.Messages::key, low, high)) {
                    if (key.expiresAt() <= locked.now() && bytes < BYTES_PER_STEP) {
                        expired.add(key.sequence());
                        bytes += key.size();
                    } else {
                        next = Math.min(next, key.expiresAt());
                    }
                }
                session.update(next == Long.MAX_VALUE ? dropChunk : postponeChunk, chunk, next);
            }
            return removal.remove(session, locked, expired.build().toArray(), false);
        }));
    }

    private int counted(List<LogReader.Key> removed) {
        removedBytes.addAndGet(MessageRemoval.bytes(removed) + (long) ROW_OVERHEAD_BYTES * removed.size());
        return removed.size();
    }

    @Override
    public void forgetLapsedKeys() {
        database.write(Database.Intent.REMOVE, session -> session.update(forgetKeys));
    }

    @Override
    public void forgetTopics(long emptySince) {
        database.write(Database.Intent.REMOVE, session -> {
            removal.lock(session);
            long[] highest = {0, 0};
            session.forEach(
                    forgetTopics,
                    row -> {
                        highest[0] = Math.max(highest[0], row.getLong(1));
                        highest[1] = Math.max(highest[1], row.getLong(2));
                        return true;
                    },
                    emptySince);
            return session.update(raiseForgotten, highest[0], highest[1]);
        });
    }

    @Override
    public boolean reclaimSpace() {
        return database.reclaimSpace(removedBytes.get());
    }
}
