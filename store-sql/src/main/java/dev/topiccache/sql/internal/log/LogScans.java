package dev.topiccache.sql.internal.log;

import dev.topiccache.Topics;
import dev.topiccache.spi.LogReader;
import dev.topiccache.spi.LogReader.Row;
import dev.topiccache.spi.LogReader.Scan;
import dev.topiccache.spi.LogReader.Slice;
import dev.topiccache.spi.TopicPrefixes;
import dev.topiccache.sql.internal.jdbc.Call;
import dev.topiccache.sql.internal.jdbc.ResultRow;
import dev.topiccache.sql.internal.jdbc.Session;
import dev.topiccache.sql.internal.jdbc.Sql;
import dev.topiccache.sql.internal.jdbc.SqlBuilder;
import dev.topiccache.sql.internal.jdbc.TwoWaySql;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.function.Function;

/**
 * Reads ranges of the log by the cheapest way. All topics are a range of the primary key, and one topic is a run of the
 * topic index in each of its segments. Several names, or patterns, are first located by their summaries, a few segments at a
 * time, and only what matches is then read whole.
 */
final class LogScans {
    private static final int SHORT_RANGE = 256;
    private static final int SUMMARIES_PER_WALK = 4096;
    private static final int MAX_SEGMENTS_PER_PROBE = 8;
    private static final int MAX_SUMMARIES_PER_PROBE = 1 << LogTables.SEGMENT_BITS;

    /** Runs the query that reads a page's rows. */
    @FunctionalInterface
    interface PageRunner {
        void run(Call query, Call.Visitor visitor) throws SQLException;
    }

    private final ScanStatements sql;
    private final SegmentFinder finder;
    private volatile boolean rowsAreLarge;

    LogScans(SqlBuilder q) {
        sql = q.once(ScanStatements.class, ScanStatements::new);
        finder = q.once(SegmentFinder.class, SegmentFinder::new);
    }

    /** Reads rows. No query follows the last one that is given to the runner, so it can send its own along. */
    Slice<Row> rows(Session session, Scan scan, PageRunner runner) throws SQLException {
        Topics topics = scan.topics();
        if (topics.equals(Topics.all())) {
            return read(sql.allRows, scan, session::call, runner).slice(scan.end());
        }
        if (isOneName(topics)) {
            List<String> name = List.copyOf(topics.names());
            SegmentFinder.Candidates found = finder.find(session, scan, name, List.of());
            Function<Sql, Call> ofName = query ->
                    session.call(query).with("segments", found.segments()).with("topic", name.get(0));
            return read(sql.rowsOfName, scan, ofName, runner).slice(found.reached());
        }
        RowPage page = new RowPage(scan);
        Slice<LogReader.Key> summaries = summaries(session, scan);
        if (!summaries.items().isEmpty()) {
            long[] sequences = summaries.items().stream()
                    .mapToLong(LogReader.Key::sequence)
                    .toArray();
            runner.run(callRowsAt(session, scan, sequences), page);
        }
        return page.slice(summaries.reached());
    }

    /**
     * A running sum of bytes costs the server a third of a page's time. So the first try leaves it out, and withholds
     * the body of any row that is larger than an even share of the page's bytes. If there is such a row, the page is
     * read again with the sum, as are later pages until one has only small rows.
     */
    private RowPage read(ScanStatements.RowQuery query, Scan scan, Function<Sql, Call> start, PageRunner runner)
            throws SQLException {
        long share = scan.maxBytes() / scan.maxRows();
        TwoWaySql ofSmallRows = query.ofSmallRows();
        if (ofSmallRows != null && !rowsAreLarge) {
            RowPage page = new RowPage(scan);
            boolean[] small = {true};
            runner.run(
                    inRange(start.apply(ofSmallRows.of(scan)), scan, scan.maxRows())
                            .with("bytes", share),
                    row -> {
                        small[0] = row.flag(sql.m.isSmall);
                        return small[0] && page.visit(row);
                    });
            if (small[0]) {
                return page;
            }
        }
        RowPage page = new RowPage(scan);
        runner.run(
                inRange(start.apply(query.ofAnyRows().of(scan)), scan, scan.maxRows())
                        .withByteLimit(scan.maxBytes()),
                page);
        rowsAreLarge = page.largest > share;
        return page;
    }

    Slice<Row> rowsAt(Session session, long[] sequences, long maxBytes) throws SQLException {
        long last = sequences[sequences.length - 1];
        Scan scan = new Scan(Topics.all(), 0, last, false, sequences.length, maxBytes);
        RowPage page = new RowPage(scan);
        callRowsAt(session, scan, sequences).forEach(page);
        return page.slice(last);
    }

    private Call callRowsAt(Session session, Scan scan, long[] sequences) {
        return session.call(sql.rowsAt.of(scan)).with("sequences", sequences).withByteLimit(scan.maxBytes());
    }

    private static Call inRange(Call call, Scan scan, int limit) {
        return call.with("after", scan.after()).with("through", scan.through()).with("limit", limit);
    }

    Slice<LogReader.Key> summaries(Session session, Scan scan) throws SQLException {
        Topics topics = scan.topics();
        List<String> prefixes = TopicPrefixes.of(topics);
        if (prefixes.contains("") || (!isOneName(topics) && scan.through() - scan.after() <= SHORT_RANGE)) {
            int limit = topics.equals(Topics.all()) ? scan.maxRows() : Math.max(scan.maxRows(), SUMMARIES_PER_WALK);
            Slice<LogReader.Key> all = list(session.call(sql.allSummaries.of(scan)), scan, limit, scan.end());
            return matching(scan, all.items(), all.reached());
        }
        List<NameRange> ranges = NameRange.covering(prefixes);
        List<String> names = topics.names().stream()
                .filter(name -> ranges.stream().noneMatch(range -> range.contains(name)))
                .toList();
        SegmentFinder.Candidates found = finder.find(session, scan, names, ranges);
        long[] segments = found.segments();
        List<LogReader.Key> summaries = new ArrayList<>();
        int step = isOneName(topics) ? segments.length : 1;
        for (int from = 0; from < segments.length; ) {
            int to = Math.min(segments.length, from + step);
            long end = SegmentFinder.reachedAfter(scan, segments[to - 1]);
            Slice<LogReader.Key> probed =
                    probe(session, scan, Arrays.copyOfRange(segments, from, to), names, ranges, end);
            summaries.addAll(probed.items());
            if (probed.reached() != end || summaries.size() >= scan.maxRows()) {
                return matching(scan, summaries, probed.reached());
            }
            from = to;
            step = Math.min(2 * step, MAX_SEGMENTS_PER_PROBE);
        }
        return matching(scan, summaries, found.reached());
    }

    /** Asks the index for the names and for each range, and merges the answers as far as all of them go. */
    private Slice<LogReader.Key> probe(
            Session session, Scan scan, long[] segments, List<String> names, List<NameRange> ranges, long end)
            throws SQLException {
        List<Slice<LogReader.Key>> answers = new ArrayList<>();
        if (!names.isEmpty()) {
            Call call = names.size() == 1
                    ? session.call(sql.summariesOfName.of(scan)).with("topic", names.get(0))
                    : session.call(sql.summariesOfNames.of(scan)).withTexts("topics", names);
            answers.add(list(call.with("segments", segments), scan, scan.maxRows(), end));
        }
        for (NameRange range : ranges) {
            // A prefix can hold more than its pattern matches, so a page of it is not a page of matches.
            Call call = range.bind(session.call(sql.summariesOfRange.of(scan)));
            answers.add(list(call.with("segments", segments), scan, MAX_SUMMARIES_PER_PROBE, end));
        }
        List<LogReader.Key> summaries = new ArrayList<>();
        answers.forEach(answer -> summaries.addAll(answer.items()));
        long reached = answers.stream().mapToLong(Slice::reached).reduce(end, scan.backward() ? Math::max : Math::min);
        summaries.removeIf(summary -> scan.backward() ? summary.sequence() <= reached : summary.sequence() > reached);
        Comparator<LogReader.Key> rising = Comparator.comparingLong(LogReader.Key::sequence);
        summaries.sort(scan.backward() ? rising.reversed() : rising);
        return matching(scan, summaries, reached);
    }

    private Slice<LogReader.Key> list(Call call, Scan scan, int limit, long end) throws SQLException {
        return slice(scan, inRange(call, scan, limit).list(sql.m::summary), limit, end);
    }

    private static Slice<LogReader.Key> matching(Scan scan, List<LogReader.Key> summaries, long reached) {
        List<LogReader.Key> matches = summaries.stream()
                .filter(summary -> scan.topics().matches(summary.topic()))
                .limit(scan.maxRows())
                .toList();
        return slice(scan, matches, scan.maxRows(), reached);
    }

    /** A list that is as long as its limit reaches only to its last message. */
    private static Slice<LogReader.Key> slice(Scan scan, List<LogReader.Key> summaries, int limit, long end) {
        return new Slice<>(
                summaries,
                summaries.size() == limit
                        ? scan.reachedAt(summaries.get(limit - 1).sequence())
                        : end);
    }

    private static boolean isOneName(Topics topics) {
        return topics.patterns().isEmpty() && topics.names().size() == 1;
    }

    /** Collects rows up to a scan's bounds. */
    private final class RowPage implements Call.Visitor {
        private final Scan scan;
        private final List<Row> rows = new ArrayList<>();
        private long bytes;
        private long largest;

        RowPage(Scan scan) {
            this.scan = scan;
        }

        @Override
        public boolean visit(ResultRow result) throws SQLException {
            Row row = sql.m.row(result);
            rows.add(row);
            bytes += row.body().length();
            largest = Math.max(largest, row.body().length());
            return !isFull();
        }

        private boolean isFull() {
            return rows.size() >= scan.maxRows() || bytes >= scan.maxBytes();
        }

        Slice<Row> slice(long reachedIfNotFull) {
            return new Slice<>(
                    rows, isFull() ? scan.reachedAt(rows.get(rows.size() - 1).sequence()) : reachedIfNotFull);
        }
    }
}
