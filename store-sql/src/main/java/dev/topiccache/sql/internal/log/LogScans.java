package dev.topiccache.sql.internal.log;

import static dev.topiccache.sql.internal.jdbc.SqlBuilder.number;
import static dev.topiccache.sql.internal.jdbc.SqlBuilder.text;

import dev.topiccache.Topics;
import dev.topiccache.spi.LogReader;
import dev.topiccache.spi.LogReader.Row;
import dev.topiccache.spi.LogReader.Scan;
import dev.topiccache.spi.LogReader.Slice;
import dev.topiccache.spi.TopicPrefixes;
import dev.topiccache.sql.internal.jdbc.MessageValues;
import dev.topiccache.sql.internal.jdbc.Session;
import dev.topiccache.sql.internal.jdbc.Sql;
import dev.topiccache.sql.internal.jdbc.SqlBuilder;
import dev.topiccache.sql.internal.jdbc.TwoWaySql;
import dev.topiccache.sql.internal.log.SegmentFinder.NameRange;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.Function;
import org.jooq.Condition;
import org.jooq.Field;
import org.jooq.Select;
import org.jspecify.annotations.Nullable;

/**
 * Reads ranges of the log by the cheapest way. All topics are a range of the primary key, and one topic is a run of the
 * topic index in each of its segments. Several names, or patterns, are first located by their keys, a few segments at a
 * time, and only what matches is then read whole.
 */
final class LogScans {
    private static final int SHORT_RANGE = 256;
    private static final int WALK_KEYS = 4096;
    private static final int MAX_PREFIXES = 8;
    private static final int MAX_SEGMENTS_PER_PROBE = 8;
    private static final int MAX_KEYS_PER_PROBE = 1 << LogTables.SEGMENT_BITS;
    private static final String[] PARAMETERS = {"after", "through", "limit", "bytes", "segments", "topics", "to"};

    /** Runs the query that reads a page's rows. */
    @FunctionalInterface
    interface Runner {
        void run(Sql sql, Session.Visitor visitor, Object... arguments) throws SQLException;
    }

    private final SegmentFinder finder;
    private final RowQuery allRows;
    private final TwoWaySql allKeys;
    private final RowQuery rowsOfName;
    private final TwoWaySql keysOfName;
    private final TwoWaySql keysOfNames;
    private final TwoWaySql keysOfRange;
    private final TwoWaySql rowsAt;
    private volatile boolean rowsAreLarge;

    LogScans(SqlBuilder q) {
        LogTables.Messages m = new LogTables.Messages(q);
        BiFunction<List<Field<?>>, TwoWaySql.Order, Select<?>> all = (columns, order) -> q.dsl.select(columns)
                .from(m.table)
                .where(m.sequence.gt(number("after")), m.sequence.le(number("through")))
                .orderBy(order.by(m.sequence))
                .limit(number("limit"));
        Function<Condition, BiFunction<List<Field<?>>, TwoWaySql.Order, Select<?>>> indexed =
                topics -> (columns, order) -> q.dsl.select(columns)
                        .from(m.byTopic)
                        .where(q.in(m.segment, "segments"), topics)
                        .and(m.indexedSequence.gt(number("after")).and(m.indexedSequence.le(number("through"))))
                        .orderBy(order.by(m.segment), order.by(m.indexedSequence))
                        .limit(number("limit"));
        Function<BiFunction<List<Field<?>>, TwoWaySql.Order, Select<?>>, RowQuery> rows = query -> new RowQuery(
                TwoWaySql.of(order -> q.render(
                        q.withinBytes(query.apply(m.rowColumns, order), TwoWaySql.sequenceOrder(order)), PARAMETERS)),
                q.dialect.streamsResults()
                        ? null
                        : TwoWaySql.of(order -> q.render(query.apply(m.smallRowColumns, order), PARAMETERS)));
        Function<BiFunction<List<Field<?>>, TwoWaySql.Order, Select<?>>, TwoWaySql> keys =
                query -> TwoWaySql.of(order -> q.render(query.apply(m.keyColumns, order), PARAMETERS));

        finder = new SegmentFinder(q);
        allRows = rows.apply(all);
        allKeys = keys.apply(all);
        rowsOfName = rows.apply(indexed.apply(m.topic.eq(text("topics"))));
        keysOfName = keys.apply(indexed.apply(m.topic.eq(text("topics"))));
        keysOfNames = keys.apply((columns, order) ->
                q.forNames(m.topic, topics -> indexed.apply(topics).apply(columns, order), order, number("limit")));
        keysOfRange = keys.apply(indexed.apply(m.topic.ge(text("topics")).and(m.topic.lt(text("to")))));
        rowsAt = TwoWaySql.of(order -> q.render(
                q.withinBytes(
                        q.dsl.select(m.rowColumns)
                                .from(m.table)
                                .where(q.in(m.sequence, "sequences"))
                                .orderBy(order.by(m.sequence)),
                        TwoWaySql.sequenceOrder(order)),
                "sequences",
                "bytes"));
    }

    /** Reads rows. The query that {@code last} runs, if there is one, is the last. */
    Slice<Row> rows(Session session, Scan scan, Runner last) throws SQLException {
        Topics topics = scan.topics();
        if (topics.equals(Topics.all())) {
            return read(allRows, scan, last, new long[0], "").slice(scan.end());
        }
        if (isOneName(topics)) {
            List<String> name = List.copyOf(topics.names());
            SegmentFinder.Found found = finder.find(session, scan, name, List.of());
            return read(rowsOfName, scan, last, found.segments(), name.get(0)).slice(found.reached());
        }
        RowPage page = new RowPage(scan);
        Slice<LogReader.Key> keys = keys(session, scan);
        if (!keys.items().isEmpty()) {
            last.run(
                    rowsAt.of(scan),
                    page,
                    MessageValues.numbers(keys.items(), LogReader.Key::sequence),
                    scan.maxBytes());
        }
        return page.slice(keys.reached());
    }

    /**
     * A running sum of bytes costs the server a third of a page's time. So while no row exceeds its even share of the
     * page's bytes, the query only withholds any that does.
     */
    private RowPage read(RowQuery query, Scan scan, Runner runner, long[] segments, String name) throws SQLException {
        long share = scan.maxBytes() / scan.maxRows();
        if (query.ofSmallRows != null && !rowsAreLarge) {
            RowPage page = new RowPage(scan);
            boolean[] small = {true};
            Session.Visitor whileSmall = row -> {
                small[0] = row.getBoolean(LogTables.Messages.SMALL_COLUMN);
                return small[0] && page.visit(row);
            };
            runner.run(
                    query.ofSmallRows.of(scan),
                    whileSmall,
                    scan.after(),
                    scan.through(),
                    scan.maxRows(),
                    share,
                    segments,
                    name);
            if (small[0]) {
                return page;
            }
        }
        RowPage page = new RowPage(scan);
        runner.run(
                query.ofAnyRows.of(scan),
                page,
                scan.after(),
                scan.through(),
                scan.maxRows(),
                scan.maxBytes(),
                segments,
                name);
        rowsAreLarge = page.largest > share;
        return page;
    }

    private record RowQuery(TwoWaySql ofAnyRows, @Nullable TwoWaySql ofSmallRows) {}

    Slice<Row> rowsAt(Session session, long[] sequences, long maxBytes) throws SQLException {
        long last = sequences[sequences.length - 1];
        RowPage page = new RowPage(new Scan(Topics.all(), 0, last, false, sequences.length, maxBytes));
        session.forEach(rowsAt.forward(), page, sequences, maxBytes);
        return page.slice(last);
    }

    Slice<LogReader.Key> keys(Session session, Scan scan) throws SQLException {
        Topics topics = scan.topics();
        List<String> prefixes = TopicPrefixes.of(topics);
        if (prefixes.contains("") || (!isOneName(topics) && scan.through() - scan.after() <= SHORT_RANGE)) {
            int limit = topics.equals(Topics.all()) ? scan.maxRows() : Math.max(scan.maxRows(), WALK_KEYS);
            List<LogReader.Key> keys =
                    session.list(allKeys.of(scan), LogTables.Messages::key, scan.after(), scan.through(), limit);
            return matching(scan, keys, reached(scan, keys, limit, scan.end()));
        }
        List<NameRange> ranges = ranges(prefixes);
        List<String> names = topics.names().stream()
                .filter(name -> ranges.stream().noneMatch(range -> contains(range, name)))
                .toList();
        SegmentFinder.Found found = finder.find(session, scan, names, ranges);
        long[] segments = found.segments();
        List<LogReader.Key> keys = new ArrayList<>();
        int step = isOneName(topics) ? segments.length : 1;
        for (int from = 0; from < segments.length; ) {
            int to = Math.min(segments.length, from + step);
            long end = SegmentFinder.reachedAfter(scan, segments[to - 1]);
            Slice<LogReader.Key> probed =
                    probe(session, scan, Arrays.copyOfRange(segments, from, to), names, ranges, end);
            keys.addAll(probed.items());
            if (probed.reached() != end || keys.size() >= scan.maxRows()) {
                return matching(scan, keys, probed.reached());
            }
            from = to;
            step = Math.min(2 * step, MAX_SEGMENTS_PER_PROBE);
        }
        return matching(scan, keys, found.reached());
    }

    /** Asks the index for the names and for each range, and merges the answers as far as all of them go. */
    private Slice<LogReader.Key> probe(
            Session session, Scan scan, long[] segments, List<String> names, List<NameRange> ranges, long end)
            throws SQLException {
        List<LogReader.Key> keys = new ArrayList<>();
        long reached = end;
        for (int i = names.isEmpty() ? 0 : -1; i < ranges.size(); i++) {
            TwoWaySql query = i >= 0 ? keysOfRange : names.size() == 1 ? keysOfName : keysOfNames;
            Object topics =
                    i >= 0 ? ranges.get(i).from() : names.size() == 1 ? names.get(0) : names.toArray(String[]::new);
            // A prefix can hold more than its pattern matches, so a page of it is not a page of matches.
            int limit = i >= 0 ? MAX_KEYS_PER_PROBE : scan.maxRows();
            String to = i >= 0 ? ranges.get(i).to() : "";
            List<LogReader.Key> found = session.list(
                    query.of(scan),
                    LogTables.Messages::key,
                    scan.after(),
                    scan.through(),
                    limit,
                    0,
                    segments,
                    topics,
                    to);
            long own = reached(scan, found, limit, end);
            reached = scan.backward() ? Math.max(reached, own) : Math.min(reached, own);
            keys.addAll(found);
        }
        long through = reached;
        keys.removeIf(key -> scan.backward() ? key.sequence() <= through : key.sequence() > through);
        Comparator<LogReader.Key> rising = Comparator.comparingLong(LogReader.Key::sequence);
        keys.sort(scan.backward() ? rising.reversed() : rising);
        return matching(scan, keys, reached);
    }

    private static Slice<LogReader.Key> matching(Scan scan, List<LogReader.Key> keys, long reached) {
        List<LogReader.Key> matches = keys.stream()
                .filter(key -> scan.topics().matches(key.topic()))
                .limit(scan.maxRows())
                .toList();
        return new Slice<>(matches, reached(scan, matches, scan.maxRows(), reached));
    }

    private static long reached(Scan scan, List<LogReader.Key> keys, int limit, long otherwise) {
        return keys.size() == limit ? scan.reachedAt(keys.get(limit - 1).sequence()) : otherwise;
    }

    /** Returns a range for each prefix, or one over all of them if that saves many statements. */
    static List<NameRange> ranges(List<String> prefixes) {
        List<NameRange> ranges = prefixes.stream()
                .sorted(TopicPrefixes.ORDER)
                .map(prefix -> new NameRange(prefix, TopicPrefixes.upperBound(prefix)))
                .toList();
        return ranges.size() <= MAX_PREFIXES
                ? ranges
                : List.of(new NameRange(
                        ranges.get(0).from(), ranges.get(ranges.size() - 1).to()));
    }

    private static boolean contains(NameRange range, String name) {
        return TopicPrefixes.ORDER.compare(name, range.from()) >= 0
                && TopicPrefixes.ORDER.compare(name, range.to()) < 0;
    }

    private static boolean isOneName(Topics topics) {
        return topics.patterns().isEmpty() && topics.names().size() == 1;
    }

    /** Collects rows up to a scan's bounds. */
    private static final class RowPage implements Session.Visitor {
        private final Scan scan;
        private final List<Row> rows = new ArrayList<>();
        private long bytes;
        private long largest;

        RowPage(Scan scan) {
            this.scan = scan;
        }

        @Override
        public boolean visit(ResultSet result) throws SQLException {
            Row row = LogTables.Messages.row(result);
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
