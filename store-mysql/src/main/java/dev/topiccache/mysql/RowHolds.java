package dev.topiccache.mysql;

import static dev.topiccache.mysql.StatementText.own;
import static dev.topiccache.mysql.StatementText.repeated;

import dev.topiccache.sql.internal.jdbc.ScheduleHolds;
import dev.topiccache.sql.internal.jdbc.Session;
import dev.topiccache.sql.internal.jdbc.Sql;
import java.sql.SQLException;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.LongStream;

/** Holds as the locks on rows that a host has inserted and deleted again. Each has a key of its own, so nobody waits. */
final class RowHolds implements ScheduleHolds {
    private static final Sql INSERT =
            Sql.of("insert into " + own("holds") + " (slot, token) values " + repeated("(@slots, @token)", ",", ""));
    private static final Sql DELETE = Sql.of("delete " + own("holds") + " from " + own("holds")
            + " force index (primary) where token = @token and slot in (" + repeated("@slots", ",", "") + ")");
    private static final Sql HELD = Sql.of("call " + own("held") + "()");

    @Override
    public void hold(Session session, long[] slots) throws SQLException {
        long[] distinct = LongStream.of(slots).distinct().toArray();
        long token = ThreadLocalRandom.current().nextLong();
        if (distinct.length > 0) {
            session.call(INSERT).with("slots", distinct).with("token", token).update();
            session.call(DELETE).with("slots", distinct).with("token", token).update();
        }
    }

    @Override
    public long[] held(Session session) throws SQLException {
        return session.call(HELD).numbers();
    }
}
