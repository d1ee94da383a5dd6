package dev.topiccache.sql.internal.log;

import dev.topiccache.Topics;
import dev.topiccache.spi.LogReader;
import dev.topiccache.spi.LogReader.Scan;
import dev.topiccache.spi.LogReader.Slice;
import dev.topiccache.spi.TopicPrefixes;
import dev.topiccache.sql.internal.jdbc.Call;
import dev.topiccache.sql.internal.jdbc.Session;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.NavigableMap;
import java.util.TreeMap;

/**
 * One search for the summaries of some topics' messages. It has two ways. A <em>walk</em> follows the primary key and
 * stops when the page is full, which suits topics that fill much of the log. A <em>probe</em> asks the topic index of a
 * few segments. For a pattern it must sort all that they hold under the prefix, which suits quiet topics. So a search by
 * pattern first walks a short sample, and goes on walking only if that shows it to be the cheaper way. So does
 * a search by several names, where the database sorts those too.
 */
final class TopicSearch {
    private static final int SHORT_RANGE = 256;
    private static final int SEGMENT = 1 << LogTables.SEGMENT_BITS;
    // Its square is a segment: at one match in so many, both ways cost the same for a page of one.
    private static final int SAMPLE = 128;
    private static final int MAX_SEGMENTS_PER_PROBE = 8;
    // Where the database cannot filter, a walk must find a match in this many rows.
    private static final int MAX_ROWS_SENT_PER_MATCH = 4;
    private static final int MAX_ROWS_SORTED_PER_MATCH = 4;

    private final ScanStatements sql;
    private final SegmentFinder finder;
    private final Session session;
    private final Scan scan;
    private final Topics topics;
    private final List<String> names;
    private final List<String> prefixes;
    private final List<LogReader.Key> matches = new ArrayList<>();
    private long reached;
    // How many rows the database has sent that did not match, since the search took its present way.
    private long rejected;

    TopicSearch(ScanStatements sql, SegmentFinder finder, Session session, Scan scan) {
        this.sql = sql;
        this.finder = finder;
        this.session = session;
        this.scan = scan;
        this.topics = scan.topics();
        this.names = List.copyOf(topics.names());
        this.prefixes = TopicPrefixes.of(topics);
        this.reached = scan.backward() ? scan.through() : scan.after();
    }

    Slice<LogReader.Key> run() throws SQLException {
        if (topics.equals(Topics.all())) {
            take(list(session.call(sql.allSummaries.of(scan)), scan.end()));
        } else if (left() <= SHORT_RANGE && (names.size() > 1 || !prefixes.isEmpty())) {
            walk(SHORT_RANGE);
        } else {
            if (!prefixes.isEmpty() || wouldSortFarMoreThanAPage()) {
                walkWhileThatIsCheaper();
            }
            probeSegments();
        }
        return new Slice<>(matches, reached);
    }

    private boolean wouldSortFarMoreThanAPage() {
        return names.size() > 1
                && sql.sortsAllOfNames
                && Math.min(left(), SEGMENT) > (long) MAX_ROWS_SORTED_PER_MATCH * wanted();
    }

    private void walkWhileThatIsCheaper() throws SQLException {
        for (long stretch = SAMPLE; stretch > 0 && !isDone(); ) {
            int before = matches.size();
            walk(stretch);
            stretch = isDone() ? 0 : nextStretch(stretch, matches.size() - before);
        }
    }

    /** Returns how far to walk next, given what the last stretch held, or 0 if probing is cheaper. */
    private long nextStretch(long stretch, int found) {
        if (!PatternFilter.canFilter(topics) && (long) found * MAX_ROWS_SENT_PER_MATCH < stretch) {
            return 0;
        }
        // Without a fixed first level the index saves nothing, so one empty stretch is no reason to turn to it.
        double density = (found == 0 && prefixes.contains("") ? 0.5 : found) / (double) stretch;
        double toWalk = wanted() / density;
        double toProbe = PatternFilter.prefixesDecide(topics.patterns()) ? density * SEGMENT : SEGMENT;
        long next = toWalk <= toProbe ? Math.max(SAMPLE, (long) (2 * toWalk)) : 0;
        // Where every row is sent, a dense run that ends must not waste much more than it gave.
        return PatternFilter.canFilter(topics) ? next : Math.min(next, 2 * stretch);
    }

    private void walk(long stretch) throws SQLException {
        long end = reached + (scan.backward() ? -1 : 1) * Math.min(stretch, left());
        List<String> shapes = PatternFilter.shapes(topics);
        while (wanted() > 0 && reached != end) {
            take(list(session.call(sql.summariesOfShapes.of(scan)).withTexts("shapes", shapes), end));
        }
    }

    private void probeSegments() throws SQLException {
        if (isDone()) {
            return;
        }
        rejected = 0;
        Scan rest = restUpTo(scan.end());
        SegmentFinder.Candidates found = finder.find(session, rest, names, prefixes);
        long[] segments = found.segments();
        // One name is a run of the index in each segment, so its query stops by itself.
        int step = prefixes.isEmpty() && names.size() == 1 ? segments.length : 1;
        for (int from = 0; from < segments.length && wanted() > 0; ) {
            int to = Math.min(segments.length, from + step);
            long end = SegmentFinder.reachedAfter(rest, segments[to - 1]);
            while (wanted() > 0 && reached != end) {
                take(probe(Arrays.copyOfRange(segments, from, to), end));
            }
            from = to;
            step = Math.min(2 * step, MAX_SEGMENTS_PER_PROBE);
        }
        if (wanted() > 0) {
            reached = found.reached();
        }
    }

    /** Asks the index for the names and for the patterns, and merges the answers as far as both of them go. */
    private Slice<LogReader.Key> probe(long[] segments, long end) throws SQLException {
        if (prefixes.isEmpty()) {
            return probeNames(segments, end);
        }
        Slice<LogReader.Key> byPattern = list(
                session.call(sql.summariesOfPrefixes.of(scan))
                        .with("segments", segments)
                        .withTexts("prefixes", prefixes)
                        .withTexts("shapes", PatternFilter.shapesUnderPrefixes(topics.patterns())),
                end);
        if (names.isEmpty()) {
            return byPattern;
        }
        Slice<LogReader.Key> byName = probeNames(segments, byPattern.reached());
        NavigableMap<Long, LogReader.Key> both = new TreeMap<>();
        byPattern.items().forEach(summary -> both.put(summary.sequence(), summary));
        byName.items().forEach(summary -> both.put(summary.sequence(), summary));
        NavigableMap<Long, LogReader.Key> covered = scan.backward()
                ? both.tailMap(byName.reached(), false).descendingMap()
                : both.headMap(byName.reached(), true);
        return new Slice<>(List.copyOf(covered.values()), byName.reached());
    }

    private Slice<LogReader.Key> probeNames(long[] segments, long end) throws SQLException {
        Call call = names.size() == 1
                ? session.call(sql.summariesOfName.of(scan)).with("topic", names.get(0))
                : session.call(sql.summariesOfNames.of(scan)).withTexts("topics", names);
        return list(call.with("segments", segments), end);
    }

    /** Runs a query from where the search stands. It asks for more rows the more of them have not matched so far. */
    private Slice<LogReader.Key> list(Call call, long end) throws SQLException {
        Scan part = restUpTo(end);
        long limit = wanted() + Math.min(SEGMENT, 4 * rejected);
        List<LogReader.Key> summaries = call.with("after", part.after())
                .with("through", part.through())
                .with("limit", limit)
                .list(sql.m::summary);
        return new Slice<>(
                summaries,
                summaries.size() == limit
                        ? scan.reachedAt(summaries.get(summaries.size() - 1).sequence())
                        : end);
    }

    private void take(Slice<LogReader.Key> answer) {
        for (LogReader.Key summary : answer.items()) {
            if (!topics.matches(summary.topic())) {
                rejected++;
                continue;
            }
            matches.add(summary);
            if (wanted() == 0) {
                reached = scan.reachedAt(summary.sequence());
                return;
            }
        }
        reached = answer.reached();
    }

    private Scan restUpTo(long end) {
        return new Scan(
                topics,
                Math.min(reached, end),
                Math.max(reached, end),
                scan.backward(),
                scan.maxRows(),
                scan.maxBytes());
    }

    private int wanted() {
        return scan.maxRows() - matches.size();
    }

    private long left() {
        return Math.abs(scan.end() - reached);
    }

    private boolean isDone() {
        return wanted() == 0 || left() == 0;
    }
}
