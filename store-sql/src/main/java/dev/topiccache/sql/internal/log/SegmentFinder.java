package dev.topiccache.sql.internal.log;

import static dev.topiccache.sql.internal.jdbc.SqlBuilder.number;
import static dev.topiccache.sql.internal.jdbc.SqlBuilder.text;
import static dev.topiccache.sql.internal.log.LogTables.CHUNK_BITS;
import static dev.topiccache.sql.internal.log.LogTables.SEGMENT_BITS;

import dev.topiccache.spi.LogReader;
import dev.topiccache.sql.internal.jdbc.Call;
import dev.topiccache.sql.internal.jdbc.Session;
import dev.topiccache.sql.internal.jdbc.Sql;
import dev.topiccache.sql.internal.jdbc.SqlBuilder;
import dev.topiccache.sql.internal.jdbc.TwoWaySql;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.NavigableSet;
import java.util.TreeSet;
import java.util.function.BiFunction;
import java.util.stream.LongStream;
import org.jooq.Condition;
import org.jooq.Field;
import org.jooq.Select;
import org.jooq.impl.DSL;

/**
 * Finds the segments in which a scan's topics may have messages. Folding records which those are, so a quiet topic
 * costs no probe for each segment of a long log; at the end that is not folded yet, every segment is probed.
 */
final class SegmentFinder {
    private static final int FEW_SEGMENTS = 4;
    private static final int MAX_SEGMENTS = 256;
    // Patterns with more rows in the directory than the sum of these are broad.
    private static final int MAX_ROWS_OF_PATTERNS = 2000;
    private static final int MAX_ROWS_PER_PREFIX = 16;
    private static final Field<Long> FOUND = LogTables.computed("found");
    private static final Field<Long> TIMES = LogTables.computed("times");

    /** Segments in the scan's direction, and how far the scan will have come once they are read. */
    record Candidates(long[] segments, long reached) {}

    private final LogTables.Segments s;
    private final Sql folded;
    private final TwoWaySql ofName;
    private final TwoWaySql ofNames;
    private final Sql ofPrefixes;
    private final TwoWaySql occupied;

    SegmentFinder(SqlBuilder q) {
        LogTables.TotalsRow t = new LogTables.TotalsRow(q);
        s = new LogTables.Segments(q);
        LogTables.Chunks c = new LogTables.Chunks(q);
        Field<Long> limit = DSL.inline((long) MAX_SEGMENTS);
        BiFunction<Condition, TwoWaySql.Order, Select<?>> segmentsOf =
                (topics, order) -> q.dsl.selectDistinct(s.segment, s.era)
                        .from(s.byPrimaryKey())
                        .where(topics, s.inBounds)
                        .orderBy(order.by(s.era), order.by(s.segment))
                        .limit(limit);
        folded = q.render(q.dsl.select(t.folded).from(t.table).where(t.byKey));
        ofName = TwoWaySql.of(order -> q.render(segmentsOf.apply(s.topic.eq(text("topic")), order)));
        ofNames = TwoWaySql.of(
                order -> q.render(q.forNames(s.topic, topics -> segmentsOf.apply(topics, order), order, limit)));
        ofPrefixes = counted(
                q,
                DSL.select(s.segment.as(FOUND))
                        .from(q.seek(
                                PatternFilter.prefixes(q),
                                s,
                                s.byPrimaryKey(),
                                s.inAnyEra.and(PatternFilter.underPrefix(q, s.topic))))
                        .limit(SqlBuilder.LIMIT));
        Field<Long> segmentOfChunk = DSL.field("({0} >> " + (SEGMENT_BITS - CHUNK_BITS) + ")", Long.class, c.chunk);
        occupied = TwoWaySql.of(order -> counted(
                q,
                DSL.select(segmentOfChunk.as(FOUND))
                        .from(c.byPrimaryKey())
                        .where(c.chunk.between(number("low"), number("high")))
                        .orderBy(order.by(c.chunk))
                        .limit(DSL.inline(MAX_SEGMENTS))));
    }

    /** Sends each segment that a query finds only once, with the number of times that it was found. */
    private static Sql counted(SqlBuilder q, Select<?> segments) {
        return q.render(q.dsl.select(FOUND, DSL.count().as(TIMES))
                .from(segments.asTable("listed"))
                .groupBy(FOUND));
    }

    /** Reads a {@link #counted} query, with each segment as often as it was found, in a scan's direction. */
    private static long[] uncounted(Call call, LogReader.Scan scan) throws SQLException {
        long sign = scan.backward() ? -1 : 1;
        return call.list(row -> Collections.nCopies(row.integer(TIMES), row.number(FOUND))).stream()
                .flatMap(List::stream)
                .mapToLong(segment -> sign * segment)
                .sorted()
                .map(segment -> sign * segment)
                .toArray();
    }

    Candidates find(Session session, LogReader.Scan scan, List<String> names, List<String> prefixes)
            throws SQLException {
        CandidateSet candidates = new CandidateSet(scan);
        long unfolded = candidates.low;
        if (candidates.high - candidates.low >= FEW_SEGMENTS) {
            // This is read first: whatever is folded meanwhile is then probed anyway.
            unfolded = Math.max(candidates.low, (session.call(folded).number() + 1) >> SEGMENT_BITS);
            if (names.size() == 1) {
                addNamed(session.call(ofName.of(scan)).with("topic", names.get(0)), candidates);
            } else if (!names.isEmpty()) {
                addNamed(session.call(ofNames.of(scan)).withTexts("topics", names), candidates);
            }
            if (!prefixes.isEmpty()) {
                addPrefixes(session, scan, prefixes, candidates);
            }
        }
        long high = candidates.high;
        long first = unfolded;
        candidates.add(
                LongStream.rangeClosed(0, Math.min(high - first, MAX_SEGMENTS - 1))
                        .map(step -> scan.backward() ? high - step : first + step)
                        .toArray(),
                MAX_SEGMENTS);
        return candidates.result();
    }

    private void addNamed(Call call, CandidateSet candidates) throws SQLException {
        List<Long> segments =
                call.with("low", candidates.low).with("high", candidates.high).list(row -> row.number(s.segment));
        candidates.add(segments.stream().mapToLong(Long::longValue).toArray(), MAX_SEGMENTS);
    }

    private void addPrefixes(Session session, LogReader.Scan scan, List<String> prefixes, CandidateSet candidates)
            throws SQLException {
        int most = MAX_ROWS_OF_PATTERNS + MAX_ROWS_PER_PREFIX * prefixes.size();
        if (!prefixes.contains("")) {
            long[] segments = uncounted(
                    session.call(ofPrefixes).withTexts("prefixes", prefixes).with("limit", most), scan);
            if (segments.length < most) {
                candidates.add(segments, most);
                return;
            }
        }
        // Broad patterns are cheaper to probe for in every segment that has messages.
        int shift = SEGMENT_BITS - CHUNK_BITS;
        Call chunks = session.call(occupied.of(scan))
                .with("low", candidates.low << shift)
                .with("high", ((candidates.high + 1) << shift) - 1);
        candidates.add(uncounted(chunks, scan), MAX_SEGMENTS);
    }

    /** Collects segments. A list that was cut off at its limit pulls the scan's far end in to where it stopped. */
    private static final class CandidateSet {
        private final LogReader.Scan scan;
        private final NavigableSet<Long> segments = new TreeSet<>();
        private long low;
        private long high;

        CandidateSet(LogReader.Scan scan) {
            this.scan = scan;
            this.low = (scan.after() + 1) >> SEGMENT_BITS;
            this.high = scan.through() >> SEGMENT_BITS;
        }

        void add(long[] found, int limit) {
            Arrays.stream(found).forEach(segments::add);
            if (found.length == limit && scan.backward()) {
                low = Math.max(low, found[limit - 1]);
            } else if (found.length == limit) {
                high = Math.min(high, found[limit - 1]);
            }
        }

        Candidates result() {
            NavigableSet<Long> within = segments.subSet(low, true, high, true);
            return new Candidates(
                    (scan.backward() ? within.descendingSet() : within)
                            .stream().mapToLong(Long::longValue).toArray(),
                    reachedAfter(scan, scan.backward() ? low : high));
        }
    }

    /** Returns how far a scan has come when it has read a segment to its far end. */
    static long reachedAfter(LogReader.Scan scan, long segment) {
        return scan.backward()
                ? Math.max(scan.after(), (segment << SEGMENT_BITS) - 1)
                : Math.min(scan.through(), ((segment + 1) << SEGMENT_BITS) - 1);
    }
}
