package dev.topiccache.mysql;

import static dev.topiccache.mysql.StatementText.own;

import dev.topiccache.sql.internal.jdbc.ScheduleHolds;
import dev.topiccache.sql.internal.jdbc.Session;
import dev.topiccache.sql.internal.jdbc.Sql;
import java.sql.SQLException;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.LongStream;

/** Holds as the locks on rows that a host has inserted and deleted again. Each has a key of its own, so nobody waits. */
final class RowHolds implements ScheduleHolds {
    private static final Sql INSERT = Sql.of("insert into " + own("holds") + " (slot, token) values (@slot, @token)");
    // With a list of slots the server may scan the table, and lock the gaps into which other hosts insert.
    private static final Sql DELETE = Sql.of("delete from " + own("holds") + " where slot = @slot and token = @token");
    private static final Sql HELD = Sql.of("call " + own("held") + "()");

    @Override
    public void hold(Session session, long[] slots) throws SQLException {
        long token = ThreadLocalRandom.current().nextLong();
        for (long slot : LongStream.of(slots).distinct().toArray()) {
            session.call(INSERT).with("slot", slot).with("token", token).update();
            session.call(DELETE).with("slot", slot).with("token", token).update();
        }
    }

    @Override
    public long[] held(Session session) throws SQLException {
        return session.call(HELD).numbers();
    }
}
