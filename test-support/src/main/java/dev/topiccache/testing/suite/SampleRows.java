package dev.topiccache.testing.suite;

import java.util.List;

/**
 * Fills every table of a SQL store that can grow, with plain SQL. Half of a table's rows belong to the topic or the
 * consumer {@code hot}, the others are spread thinly, and each partial index has some.
 */
public final class SampleRows {
    /** The rows in most tables of a large store. */
    static final int LARGE = 8000;
    /** The log has one message in each chunk up to here, which is several eras, and is dense from here on. */
    static final long DENSE = 4L << 21;

    static final long HEAD = DENSE + LARGE;
    /** A time that never comes. Small numbers are times long past. */
    static final long FUTURE = 4_000_000_000_000_000L;

    private static final String OWNER = "CASE WHEN v % 2 = 0 THEN 'hot' ELSE concat('c', v % 1000) END";
    private static final String DUE = "CASE WHEN v <= 4000 THEN 1000 ELSE :future END + v";

    // Row i takes its key from i, and its other values from v.
    private static final List<String> INSERTS = List.of(
            """
            INSERT INTO topiccache_messages (sequence, published_at, expires_at, size, topic, id, payload)
            SELECT i * 1024, v * 1024, CASE WHEN v <= 3 THEN 1 ELSE :future END, 1,
                   CASE WHEN v % 1000 = 0 THEN 'quiet' ELSE concat('old.', v) END, concat('old', i), 'x' FROM n""",
            """
            INSERT INTO topiccache_messages (sequence, published_at, expires_at, size, topic, id, payload)
            SELECT :dense + i, :dense + v, :future, 1,
                   CASE WHEN v % 2 = 0 THEN 'hot' ELSE concat('new.', v % 1000, '.x') END, concat('new', i), 'x' FROM n""",
            """
            INSERT INTO topiccache_topics (topic, messages, bytes)
            SELECT topic, count(*), count(*) FROM topiccache_messages GROUP BY topic""",
            """
            INSERT INTO topiccache_topics
                (topic, messages, bytes, gone_sequence, gone_time, gone_version, gone_alive_at, emptied_at)
            SELECT concat('gone.', i), 0, 0, v, v, v, v, v FROM n""",
            """
            INSERT INTO topiccache_segments (era, topic, segment, messages)
            SELECT sequence >> 21, topic, sequence >> 14, count(*) FROM topiccache_messages GROUP BY 1, 2, 3""",
            "INSERT INTO topiccache_eras (era) SELECT DISTINCT era FROM topiccache_segments",
            """
            INSERT INTO topiccache_chunks (chunk, next_expiry)
            SELECT sequence >> 10, min(expires_at) FROM topiccache_messages GROUP BY 1""",
            """
            INSERT INTO topiccache_expiries (chunk, expires_at, sequence)
            SELECT (:dense + i) >> 10, :future, :dense + i FROM n""",
            "UPDATE topiccache_chunks SET listed_through = chunk * 1024 + 1023 WHERE chunk >= :dense >> 10",
            "INSERT INTO topiccache_epochs (first_sequence, id) SELECT i, -v FROM n",
            """
            INSERT INTO topiccache_keys (topic, idempotency_key, id, sequence, published_at, lapses_at)
            SELECT :owner, concat('used', i), concat('new', i), :dense + i, v, CASE WHEN v <= 20 THEN 0 ELSE :future END + v
            FROM n""",
            """
            INSERT INTO topiccache_waiting (position, due_at, available_at, dispatch, state, unsettled, ttl, topic, id,
                                            idempotency_key, schedule_key, payload)
            SELECT i, :due, CASE WHEN v % 5 = 1 THEN 9223372036854775807 ELSE :due END, (v >> 1) % 2,
                   CASE WHEN v % 5 = 1 THEN 2 ELSE 0 END, CASE WHEN v = 1 OR v % 60 = 59 THEN 1 ELSE 0 END, 1000,
                   :owner, concat('waiting', i),
                   CASE WHEN v % 3 <> 0 THEN concat('once', v) END, CASE WHEN v % 3 <> 0 THEN concat('key', v) END, 'x' FROM n""",
            """
            INSERT INTO topiccache_consumers (name, version, counted_version, progress, definition)
            SELECT CASE WHEN i = 2 THEN 'hot' ELSE concat('c', i) END, 1, 1, 'p', 'd' FROM n""",
            """
            INSERT INTO topiccache_pending
                (consumer, item, first_item, items, attempts, available_at, expires_at, lease, last_error, parked)
            SELECT :owner, i, i, 1, 1, v, :future, CASE WHEN :out THEN 7 ELSE 0 END, '', CASE WHEN :out THEN 0 ELSE 1 END
            FROM n""",
            """
            INSERT INTO topiccache_letters (letter, redriven, consumer, topic, id, dead_at, epoch, sequence,
                                            published_at, expires_at, attempts, last_error, payload)
            SELECT i, CASE WHEN v % 4 = 1 OR v % 1000 = 0 THEN 1 ELSE 0 END, :owner, :owner, concat('dead', i), v, 1, v,
                   v, :future, 1, '', 'x' FROM n""",
            """
            INSERT INTO topiccache_acks (consumer, item, lease)
            SELECT CASE WHEN v % 2 = 0 THEN 'deleted' ELSE concat('deleted', v % 10) END, i, 9 FROM n""",
            "INSERT INTO topiccache_mirrors (name, position) SELECT concat('m', i), 'p' FROM n");

    private final TestDatabase database;

    SampleRows(TestDatabase database) {
        this.database = database;
    }

    public void fillLarge() {
        fill(LARGE, "i");
    }

    public void fillTiny() {
        fill(3, "i");
    }

    /** Fills the tables with copies of one row, which differ only in their keys. Row 1 has the rarest values. */
    public void fillWithCopiesOf(int row) {
        fill(LARGE / 4, Integer.toString(row));
    }

    private void fill(int rows, String value) {
        String numbers = "WITH RECURSIVE r(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM r WHERE i < " + rows
                + "), n AS (SELECT i, " + value + " AS v FROM r) ";
        database.sql()
                .execute(INSERTS.stream()
                        .map(insert -> insert.replaceFirst("SELECT ", numbers + "SELECT ")
                                .replace(":owner", OWNER)
                                .replace(":due", DUE)
                                .replace(":out", "v = 1 OR v BETWEEN 4000 AND 4020")
                                .replace(":future", Long.toString(FUTURE))
                                .replace(":dense", Long.toString(DENSE)))
                        .toArray(String[]::new));
    }

    /** Deletes all but what a new store has. */
    public void delete() {
        database.sql()
                .execute(growingTables().stream()
                        .map(table -> "DELETE FROM " + table
                                + (table.equals("topiccache_epochs") ? " WHERE first_sequence > 0" : ""))
                        .toArray(String[]::new));
        // Notes that are left in a tally would add to the next fold's rows. MySQL and PostgreSQL each have a table to
        // be known by.
        if (database.tables().contains("topiccache_uploads")) {
            database.sql().execute("DELETE FROM topiccache_tally");
        } else if (database.tables().contains("topiccache_instance")) {
            database.sql()
                    .execute(
                            "DELETE FROM topiccache_tally WHERE xid <> '0'", "UPDATE topiccache_tally SET waiting = 0");
        }
    }

    /** The tables that have more than a row or two. */
    public List<String> growingTables() {
        return database.tables().stream()
                .filter(table ->
                        !table.matches("topiccache_(format|settings|totals|tally|instance|locks|holds|uploads)"))
                .toList();
    }
}
