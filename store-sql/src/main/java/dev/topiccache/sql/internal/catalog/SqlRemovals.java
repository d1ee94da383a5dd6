package dev.topiccache.sql.internal.catalog;

import static dev.topiccache.sql.internal.jdbc.SqlBuilder.number;

import dev.topiccache.spi.LogReader;
import dev.topiccache.spi.Removals;
import dev.topiccache.spi.StoreException;
import dev.topiccache.sql.internal.jdbc.Call;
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
    private final RemovalStatements sql;

    public SqlRemovals(SqlBuilder q, Database database) {
        this.database = database;
        this.removal = q.once(MessageRemoval.class, MessageRemoval::new);
        this.sql = q.once(RemovalStatements.class, RemovalStatements::new);
    }

    @Override
    public int remove(long[] sequences, boolean retraction, long ifVersion) {
        return counted(database.write(Database.Intent.REMOVE, session -> {
            MessageRemoval.LockedTotals locked = removal.lock(session);
            if (ifVersion != ANY_VERSION && ifVersion != locked.removals()) {
                throw StoreException.stale();
            }
            return removal.remove(session, locked, sequences, retraction);
        }));
    }

    @Override
    public int removeExpired() {
        return counted(database.write(Database.Intent.REMOVE, session -> {
            MessageRemoval.LockedTotals locked = removal.lock(session);
            LongStream.Builder expired = LongStream.builder();
            long bytes = 0;
            for (long chunk :
                    session.call(sql.dueChunks).with("time", locked.now()).numbers()) {
                long low = chunk << LogTables.CHUNK_BITS;
                long high = Math.min(locked.folded(), low + (1 << LogTables.CHUNK_BITS) - 1);
                long next = Long.MAX_VALUE;
                Call summaries =
                        session.call(sql.summariesOfChunk).with("low", low).with("high", high);
                for (LogReader.Key summary : summaries.list(sql.m::summary)) {
                    if (summary.expiresAt() <= locked.now() && bytes < BYTES_PER_STEP) {
                        expired.add(summary.sequence());
                        bytes += summary.size();
                    } else {
                        next = Math.min(next, summary.expiresAt());
                    }
                }
                Call change = next == Long.MAX_VALUE
                        ? session.call(sql.dropChunk)
                        : session.call(sql.postponeChunk).with("time", next);
                change.with("chunk", chunk).update();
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
        database.write(
                Database.Intent.REMOVE,
                session -> session.call(sql.forgetIdempotencyKeys).update());
    }

    @Override
    public void forgetTopics(long emptySince) {
        database.write(Database.Intent.REMOVE, session -> {
            removal.lock(session);
            long[] highest = {0, 0};
            session.call(sql.forgetTopics).with("time", emptySince).forEach(row -> {
                highest[0] = Math.max(highest[0], row.number(sql.p.goneSequence));
                highest[1] = Math.max(highest[1], row.number(sql.p.goneTime));
                return true;
            });
            return session.call(sql.raiseForgotten)
                    .with("sequence", highest[0])
                    .with("time", highest[1])
                    .update();
        });
    }

    @Override
    public boolean reclaimSpace() {
        return database.reclaimSpace(removedBytes.get());
    }

    private static final class RemovalStatements {
        final LogTables.Messages m;
        final LogTables.TopicRows p;
        final Sql dueChunks;
        final Sql summariesOfChunk;
        final Sql postponeChunk;
        final Sql dropChunk;
        final Sql forgetIdempotencyKeys;
        final Sql forgetTopics;
        final Sql raiseForgotten;

        RemovalStatements(SqlBuilder q) {
            m = new LogTables.Messages(q);
            p = new LogTables.TopicRows(q);
            LogTables.Chunks c = new LogTables.Chunks(q);
            LogTables.UsedKeys k = new LogTables.UsedKeys(q);
            LogTables.TotalsRow t = new LogTables.TotalsRow(q);
            dueChunks = q.render(q.dsl.select(c.chunk)
                    .from(c.table)
                    .where(c.nextExpiry.le(number("time")))
                    .orderBy(c.nextExpiry)
                    .limit(DSL.inline(CHUNKS_PER_STEP)));
            summariesOfChunk = q.render(q.dsl.select(m.summaryColumns)
                    .from(m.table)
                    .where(m.sequence.between(number("low"), number("high"))));
            postponeChunk = q.render(
                    q.dsl.update(c.table).set(c.nextExpiry, number("time")).where(c.chunk.eq(number("chunk"))));
            dropChunk = q.render(q.dsl.deleteFrom(c.table).where(c.chunk.eq(number("chunk"))));
            // The outer condition spares an idempotency key that an append has used again since the inner one chose it.
            forgetIdempotencyKeys = q.render(q.dsl.deleteFrom(k.table)
                    .where(q.amongFirst(
                            k, List.of(k.topic, k.key), k.lapsesAt.le(q.now), List.of(k.lapsesAt), ROWS_PER_STEP))
                    .and(SqlBuilder.unindexed(k.lapsesAt).le(q.now)));
            Condition longEmpty = p.emptiedAt.isNotNull().and(p.emptiedAt.le(number("time")));
            forgetTopics = q.render(q.returning(
                    q.dsl.deleteFrom(p.table)
                            .where(q.amongFirst(p, List.of(p.topic), longEmpty, List.of(p.emptiedAt), ROWS_PER_STEP)),
                    List.of(p.goneSequence, p.goneTime)));
            raiseForgotten = q.render(q.dsl.update(t.table)
                    .set(t.forgottenThrough, DSL.greatest(t.forgottenThrough, number("sequence")))
                    .set(t.forgottenTime, DSL.greatest(t.forgottenTime, number("time"))));
        }
    }
}
