package dev.topiccache.sql.internal.jdbc;

import java.sql.SQLException;

/**
 * Lets an open transaction of a host's keep nodes away from the waiting rows that it cancels. A row's own lock would not
 * do: an append would wait for it, and every publisher for that append. Nobody waits for a hold. Nodes look at the
 * holds, and pass over those rows.
 */
public interface ScheduleHolds {
    /** A hold covers the rows whose positions are equal modulo this, so that a bulk cancellation takes few locks. */
    long SLOTS = 1024;

    /** Holds slots until the session's transaction ends. */
    void hold(Session session, long[] slots) throws SQLException;

    /** Returns the slots that any transaction holds. */
    long[] held(Session session) throws SQLException;
}
