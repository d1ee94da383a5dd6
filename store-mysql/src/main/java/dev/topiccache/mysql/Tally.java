package dev.topiccache.mysql;

import static dev.topiccache.mysql.StatementText.own;

import dev.topiccache.spi.StoreException;
import dev.topiccache.sql.internal.jdbc.Database;
import dev.topiccache.sql.internal.jdbc.ResultRow;
import dev.topiccache.sql.internal.jdbc.Sql;
import dev.topiccache.sql.internal.log.LogTables;
import java.sql.SQLException;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jooq.Field;

/** The notes that count the waiting rows. Those that are not committed yet also show the hosts' open transactions. */
final class Tally {
    private static final Field<Long> NOTE = LogTables.computed("note");
    private static final Field<Long> WAITING = LogTables.computed("waiting");
    private static final Sql LOCK =
            Sql.of("select note, waiting from " + own("tally") + " order by note limit 5000 for update skip locked");
    // For a long list the server would scan the table, and wait for the hosts' notes. A join makes it seek each one.
    private static final Sql DELETE = Sql.of("delete " + own("tally") + " from json_table(json_array("
            + StatementText.repeated("@notes", ",", "") + "), '$[*]' columns (folded bigint path '$')) j straight_join "
            + own("tally") + " force index (primary) where note = folded");
    private static final Sql WRITTEN = Sql.of("select concat(note) from " + own("tally")
            + " union all select concat(lease, ' ', item) from " + own("acks"));

    private Tally() {}

    /** Replaces the committed notes with their sum. */
    static void fold(Database database) {
        try {
            database.write(Database.Intent.MAINTAIN, session -> {
                List<long[]> notes = session.call(LOCK).list(row -> new long[] {row.number(NOTE), row.number(WAITING)});
                ((MySqlSession) session)
                        .countWaiting(notes.stream().mapToLong(note -> note[1]).sum());
                return session.call(DELETE)
                        .with("notes", notes.stream().mapToLong(note -> note[0]).toArray())
                        .update();
            });
        } catch (StoreException e) {
            // It only saves work, and its caller has its answer. The next one tries again.
        }
    }

    /** Names what hosts have written to the outbox and not yet committed: what only a dirty read shows. */
    static Set<String> uncommitted(MySqlSession session) throws SQLException {
        session.execute("set transaction isolation level read uncommitted");
        Set<String> open = new HashSet<>(session.call(WRITTEN).list(ResultRow::onlyText));
        session.call(WRITTEN).list(ResultRow::onlyText).forEach(open::remove);
        return open;
    }
}
