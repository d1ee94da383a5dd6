package dev.topiccache.sql.internal.catalog;

import static dev.topiccache.sql.internal.jdbc.SqlBuilder.number;
import static dev.topiccache.sql.internal.log.LogTables.SEGMENT_BITS;

import dev.topiccache.spi.LogReader;
import dev.topiccache.spi.TopicPrefixes;
import dev.topiccache.sql.internal.jdbc.Session;
import dev.topiccache.sql.internal.jdbc.Sql;
import dev.topiccache.sql.internal.jdbc.SqlBuilder;
import dev.topiccache.sql.internal.log.LogTables;
import dev.topiccache.sql.internal.log.StateQuery;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import org.jooq.Condition;
import org.jooq.impl.DSL;

/**
 * Counts the messages that are not folded yet, without any lock. It takes one segment, or several where topics are
 * scattered: folding then rewrites most pages of the counts however few it takes.
 */
final class MessageCounter {
    private static final int MESSAGES_PER_SCATTERED_TOPIC = 8;
    private static final long MAX_HEAP_BYTES = 16 << 20;
    private static final int HEAP_BYTES_PER_COUNT = 100;

    private final StateQuery state;
    private final Sql basis;
    private final Sql next;
    private final Sql count;
    private final Sql expiries;

    MessageCounter(SqlBuilder q, StateQuery state) {
        LogTables.Messages m = new LogTables.Messages(q);
        LogTables.TotalsRow t = new LogTables.TotalsRow(q);
        Condition inStep = m.sequence.gt(number("after")).and(m.sequence.le(number("through")));
        this.state = state;
        basis = state.with(List.of(
                t.folded,
                SqlBuilder.lowest(m, m.sequence, m.sequence.gt(t.folded), SqlBuilder.ZERO),
                t.foldingThrough,
                t.foldingAfter));
        next = q.render(q.dsl.select(SqlBuilder.lowest(m, m.sequence, inStep, SqlBuilder.ZERO)), "after", "through");
        count = q.render(
                q.dsl.select(m.topic, DSL.count(), SqlBuilder.sum(m.size))
                        .from(m.table)
                        .where(inStep)
                        .groupBy(m.topic),
                "after",
                "through");
        expiries = q.render(
                q.dsl.select(m.chunk, DSL.min(m.expiresAt), DSL.max(m.sequence), DSL.max(m.publishedAt))
                        .from(m.table)
                        .where(inStep)
                        .groupBy(m.chunk)
                        .orderBy(m.chunk),
                "after",
                "through");
    }

    StretchCounts.Basis basis(Session session) throws SQLException {
        int more = StateQuery.COLUMNS;
        return session.one(basis, row -> {
            LogReader.State log = state.map(row);
            return new StretchCounts.Basis(
                    log.head(),
                    log.epoch(),
                    log.settingsVersion(),
                    row.getLong(more + 1),
                    row.getLong(more + 2),
                    row.getLong(more + 3),
                    row.getString(more + 4));
        });
    }

    /** Counts the stretch that is partly folded, or else a new one. */
    StretchCounts count(Session session) throws SQLException {
        StretchCounts.Basis from = basis(session);
        boolean resuming = from.foldingThrough() != 0;
        long end = resuming ? from.foldingThrough() : from.head();
        Stretch stretch = new Stretch(from.folded());
        long first = from.first();
        while (first != 0 && first <= end) {
            long segment = first >> SEGMENT_BITS;
            long through = Math.min(end, ((segment + 1) << SEGMENT_BITS) - 1);
            stretch.add(session, segment, through);
            // A log that a move has brought can have holes of any length.
            first = through < end && (resuming || stretch.isWorthExtending()) ? session.number(next, through, end) : 0;
        }
        stretch.counts.sort(Comparator.comparing(StretchCounts.Count::topic, TopicPrefixes.ORDER));
        return new StretchCounts(from, resuming ? end : stretch.last, stretch.time, stretch.counts, stretch.chunks);
    }

    private final class Stretch {
        final List<StretchCounts.Count> counts = new ArrayList<>();
        final List<StretchCounts.Expiry> chunks = new ArrayList<>();
        long last;
        long time;
        private long messages;
        private long heapBytes;

        Stretch(long after) {
            last = after;
        }

        void add(Session session, long segment, long through) throws SQLException {
            long after = last;
            session.forEach(
                    count,
                    row -> {
                        StretchCounts.Count topic =
                                new StretchCounts.Count(row.getString(1), segment, row.getLong(2), row.getLong(3));
                        messages += topic.messages();
                        heapBytes += HEAP_BYTES_PER_COUNT + 2L * topic.topic().length();
                        return counts.add(topic);
                    },
                    after,
                    through);
            session.forEach(
                    expiries,
                    row -> {
                        last = row.getLong(3);
                        time = Math.max(time, row.getLong(4));
                        return chunks.add(new StretchCounts.Expiry(row.getLong(1), row.getLong(2)));
                    },
                    after,
                    through);
        }

        boolean isWorthExtending() {
            return messages < (long) MESSAGES_PER_SCATTERED_TOPIC * counts.size() && heapBytes < MAX_HEAP_BYTES;
        }
    }
}
