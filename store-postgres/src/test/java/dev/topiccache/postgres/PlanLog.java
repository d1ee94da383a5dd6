package dev.topiccache.postgres;

import dev.topiccache.testing.PostgresCluster;
import dev.topiccache.testing.Sql;
import dev.topiccache.testing.suite.StatisticsSuite;
import dev.topiccache.testing.suite.StatisticsSuite.Reading;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * Reads from a server's log how each statement was run, also within procedures. It counts the rows that scans returned,
 * those that scans and joins rejected, and the pages that scans touched: index entries that fail a condition on a later
 * column show only as pages.
 */
final class PlanLog implements StatisticsSuite.Meter {
    static final String[] SETTINGS = {
        "shared_preload_libraries = auto_explain",
        "auto_explain.log_min_duration = 0",
        "auto_explain.log_analyze = on",
        "auto_explain.log_buffers = on",
        "auto_explain.log_timing = off",
        "auto_explain.log_nested_statements = on",
        "log_line_prefix = '@@'"
    };

    private static final Pattern STEP = Pattern.compile("^LOG: +step: (.*)");
    private static final Pattern RUN = Pattern.compile("\\(actual rows=([\\d.]+) loops=(\\d+)\\)");
    private static final Pattern SCAN = Pattern.compile("Scan.* (on|using) topiccache_");
    private static final Pattern REJECTED = Pattern.compile("Rows Removed by [\\w ]+: (\\d+)");
    private static final Pattern PAGES = Pattern.compile("Buffers: shared(?: hit=(\\d+))?(?: read=(\\d+))?");
    private static final String QUERY = "Query Text: ";

    private final PostgresCluster server;
    private final Connection marker;
    private final int start;
    private final List<Reading> readings = new ArrayList<>();

    PlanLog(PostgresCluster server) throws SQLException {
        this.server = server;
        this.marker = server.sql().connect();
        this.start = server.log().length();
    }

    @Override
    public void begin(String step) throws SQLException {
        Sql.execute(marker, "DO $$ BEGIN RAISE LOG 'step: " + step.replace("'", "''") + "'; END $$");
    }

    @Override
    public List<Reading> finish() throws SQLException {
        marker.close();
        String step = "";
        for (String entry : server.log().substring(start).split("\n@@")) {
            Matcher named = STEP.matcher(entry);
            if (named.find()) {
                step = named.group(1);
            } else if (entry.contains(QUERY)) {
                int planAt = entry.lastIndexOf('\n', entry.indexOf("  (cost="));
                String statement = entry.substring(entry.indexOf(QUERY) + QUERY.length(), planAt)
                        .split("\n\tQuery Parameters: ")[0];
                String plan = entry.substring(planAt + 1);
                readings.add(new Reading(step, statement.replaceAll("\\$\\d+", "?"), rowsRead(plan), plan));
            }
        }
        return readings;
    }

    @Override
    public Set<String> statementsRun() {
        return readings.stream().map(Reading::statement).collect(Collectors.toSet());
    }

    private static long rowsRead(String plan) {
        double rows = 0;
        for (String node : plan.split("->")) {
            Matcher run = RUN.matcher(node);
            if (run.find()) {
                long loops = Long.parseLong(run.group(2));
                rows += loops * sum(REJECTED, node);
                if (SCAN.matcher(node).find()) {
                    rows += loops * Double.parseDouble(run.group(1)) + sum(PAGES, node);
                }
            }
        }
        return Math.round(rows);
    }

    private static long sum(Pattern numbers, String text) {
        long sum = 0;
        for (Matcher match = numbers.matcher(text); match.find(); ) {
            for (int group = 1; group <= match.groupCount(); group++) {
                sum += match.group(group) == null ? 0 : Long.parseLong(match.group(group));
            }
        }
        return sum;
    }
}
