package dev.topiccache.sql.internal.catalog;

import static dev.topiccache.sql.internal.jdbc.SqlBuilder.number;
import static dev.topiccache.sql.internal.log.LogTables.SEGMENT_BITS;
import static dev.topiccache.sql.internal.log.LogTables.computed;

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
import org.jooq.Field;
import org.jooq.impl.DSL;

/**
 * Counts the messages that are not folded yet, without any lock. It takes one segment, or several if the messages are
 * scattered over many topics: writing their counts then touches most of the topics' pages, however few messages it takes.
 */
final class MessageCounter {
    private static final int MESSAGES_PER_SCATTERED_TOPIC = 8;
    private static final long MAX_HEAP_BYTES = 16 << 20;
    private static final int HEAP_BYTES_PER_COUNT = 100;

    private static final Field<Long> FIRST = computed("first_unfolded");
    private static final Field<Long> MESSAGES = computed("messages");
    private static final Field<Long> BYTES = computed("bytes");
    private static final Field<Long> CHUNK = computed("chunk");
    private static final Field<Long> FIRST_EXPIRY = computed("first_expiry");
    private static final Field<Long> LAST_SEQUENCE = computed("last_sequence");
    private static final Field<Long> LAST_TIME = computed("last_time");

    private final StateQuery state;
    private final CounterStatements sql;

    MessageCounter(SqlBuilder q, StateQuery state) {
        this.state = state;
        this.sql = q.once(CounterStatements.class, CounterStatements::new);
    }

    StretchCounts.Basis basis(Session session) throws SQLException {
        return session.call(sql.basis).one(row -> {
            LogReader.State log = state.map(row);
            return new StretchCounts.Basis(
                    log.head(),
                    log.epoch(),
                    log.settingsVersion(),
                    row.number(sql.t.folded),
                    row.number(FIRST),
                    row.number(sql.t.foldingThrough),
                    row.text(sql.t.foldingAfter));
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
            first = through < end && (resuming || stretch.isWorthExtending())
                    ? session.call(sql.next)
                            .with("after", through)
                            .with("through", end)
                            .number()
                    : 0;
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
            session.call(sql.count)
                    .with("after", after)
                    .with("through", through)
                    .forEach(row -> {
                        StretchCounts.Count topic = new StretchCounts.Count(
                                row.text(sql.m.topic),
                                segment,
                                row.number(FIRST),
                                row.number(MESSAGES),
                                row.number(BYTES));
                        messages += topic.messages();
                        heapBytes += HEAP_BYTES_PER_COUNT + 2L * topic.topic().length();
                        return counts.add(topic);
                    });
            session.call(sql.expiries)
                    .with("after", after)
                    .with("through", through)
                    .forEach(row -> {
                        last = row.number(LAST_SEQUENCE);
                        time = Math.max(time, row.number(LAST_TIME));
                        return chunks.add(new StretchCounts.Expiry(row.number(CHUNK), row.number(FIRST_EXPIRY)));
                    });
        }

        boolean isWorthExtending() {
            return messages < (long) MESSAGES_PER_SCATTERED_TOPIC * counts.size() && heapBytes < MAX_HEAP_BYTES;
        }
    }

    private static final class CounterStatements {
        final LogTables.Messages m;
        final LogTables.TotalsRow t;
        final Sql basis;
        final Sql next;
        final Sql count;
        final Sql expiries;

        CounterStatements(SqlBuilder q) {
            m = new LogTables.Messages(q);
            t = new LogTables.TotalsRow(q);
            Condition inRange = m.sequence.gt(number("after")).and(m.sequence.le(number("through")));
            basis = StateQuery.render(
                    q,
                    List.of(
                            t.folded,
                            SqlBuilder.lowest(m, m.sequence, m.sequence.gt(t.folded), SqlBuilder.ZERO)
                                    .as(FIRST),
                            t.foldingThrough,
                            t.foldingAfter));
            next = q.render(q.dsl.select(SqlBuilder.lowest(m, m.sequence, inRange, SqlBuilder.ZERO)));
            count = q.render(q.dsl.select(
                            m.topic,
                            DSL.min(SqlBuilder.unindexed(m.sequence)).as(FIRST),
                            DSL.count().as(MESSAGES),
                            SqlBuilder.sum(m.size).as(BYTES))
                    .from(m.table)
                    .where(inRange)
                    .groupBy(m.topic));
            expiries = q.render(q.dsl.select(
                            m.chunk.as(CHUNK),
                            DSL.min(m.expiresAt).as(FIRST_EXPIRY),
                            DSL.max(m.sequence).as(LAST_SEQUENCE),
                            DSL.max(m.publishedAt).as(LAST_TIME))
                    .from(m.table)
                    .where(inRange)
                    .groupBy(m.chunk)
                    .orderBy(m.chunk));
        }
    }
}
