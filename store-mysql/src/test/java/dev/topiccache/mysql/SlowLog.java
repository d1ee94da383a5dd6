package dev.topiccache.mysql;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.topiccache.testing.MySqlProcess;
import dev.topiccache.testing.Sql;
import dev.topiccache.testing.TemporaryFolder;
import dev.topiccache.testkit.Await;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * A server that logs each statement with the rows that it read, from tables and from its own temporary ones. A call of
 * a procedure counts as one statement. The server gathers statistics only when it is told to.
 */
final class SlowLog implements AutoCloseable {
    private static final Pattern SENT = Pattern.compile("Rows_sent: (\\d+)");
    // MySQL logs its Handler_read counters. MariaDB has only their total.
    private static final Pattern READ = Pattern.compile(
            MySqlProcess.isMariaDb() ? "Rows_examined: (\\d+)" : "Read_(?:key|next|prev|rnd|rnd_next): (\\d+)");
    private static final Pattern BEFORE_STATEMENT = Pattern.compile("SET [\\w=,]*timestamp=\\d+;\n");

    /** One statement. Its account is what else the server says of it, which on MariaDB includes the plan. */
    record Entry(String statement, long rowsRead, long rowsSent, String account) {}

    private final MySqlProcess server;
    private final Path file;
    private long position;

    SlowLog() {
        Stream<String> common = Stream.of(
                "--slow-query-log=ON",
                "--long-query-time=0",
                "--innodb-stats-auto-recalc=OFF",
                // Otherwise the index entries that the storage engine rejects would go uncounted.
                "--optimizer-switch=index_condition_pushdown=off");
        Stream<String> own = MySqlProcess.isMariaDb()
                ? Stream.of(
                        "--log-slow-verbosity=query_plan,explain",
                        "--max-recursive-iterations=1000000",
                        // The tests fill tables by recursive queries, which fail if they spill to disk.
                        "--tmp-table-size=256M",
                        "--max-heap-table-size=256M")
                : Stream.of("--log-slow-extra=ON", "--cte-max-recursion-depth=1000000");
        server = MySqlProcess.createIn(
                TemporaryFolder.fastestParent(), Stream.concat(common, own).toArray(String[]::new));
        file = Path.of(server.sql().text("SELECT @@datadir"))
                .resolve(server.sql().text("SELECT @@slow_query_log_file"));
    }

    MySqlTestDatabase newDatabase() {
        return MySqlTestDatabase.createIn(server.database());
    }

    /** Returns the statements on stores' tables that some work runs. */
    List<Entry> during(Runnable work) {
        skip();
        work.run();
        return take();
    }

    /** Passes over all that has been logged. */
    void skip() {
        awaitIdle();
        position = file.toFile().length();
    }

    /** Returns the statements on stores' tables since the last call. */
    List<Entry> take() {
        awaitIdle();
        List<Entry> entries = new ArrayList<>();
        for (String logged : readOn().split("(?m)^# (?=Time: |User@Host: )", -1)) {
            Matcher start = BEFORE_STATEMENT.matcher(logged);
            if (start.find() && logged.indexOf("topiccache_", start.end()) >= 0) {
                String account = logged.substring(0, start.start());
                String statement = logged.substring(start.end(), logged.lastIndexOf(';'));
                entries.add(new Entry(statement, sum(READ, account), sum(SENT, account), account));
            }
        }
        return entries;
    }

    /** The server logs a statement after it has answered. */
    private void awaitIdle() {
        Sql sql = server.sql();
        Await.equal(
                0L,
                () -> sql.number("SELECT count(*) FROM information_schema.processlist"
                        + " WHERE command = 'Query' AND id <> connection_id()"));
    }

    private String readOn() {
        try (InputStream log = Files.newInputStream(file)) {
            log.skipNBytes(position);
            String text = new String(log.readAllBytes(), ISO_8859_1);
            position += text.length();
            return text;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static long sum(Pattern numbers, String text) {
        return numbers.matcher(text)
                .results()
                .mapToLong(match -> Long.parseLong(match.group(1)))
                .sum();
    }

    @Override
    public void close() {
        server.close();
    }
}
