package dev.topiccache.sql.internal.log;

import dev.topiccache.Topics;
import dev.topiccache.spi.LogReader;
import dev.topiccache.spi.LogReader.Row;
import dev.topiccache.spi.LogReader.Scan;
import dev.topiccache.spi.LogReader.Slice;
import dev.topiccache.sql.internal.jdbc.Call;
import dev.topiccache.sql.internal.jdbc.ResultRow;
import dev.topiccache.sql.internal.jdbc.Session;
import dev.topiccache.sql.internal.jdbc.Sql;
import dev.topiccache.sql.internal.jdbc.SqlBuilder;
import dev.topiccache.sql.internal.jdbc.TwoWaySql;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;

/**
 * Reads ranges of the log by the cheapest way. All topics are a range of the primary key, and one topic is a run of the
 * topic index in each of its segments. Several names, or patterns, are first located by their summaries, in a {@link
 * TopicSearch}, and only what matches is then read whole.
 */
final class LogScans {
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
        return new TopicSearch(sql, finder, session, scan).run();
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
