package dev.topiccache.postgres;

import dev.topiccache.sql.internal.jdbc.ScheduleHolds;
import dev.topiccache.sql.internal.jdbc.Session;
import dev.topiccache.sql.internal.jdbc.Sql;
import java.sql.SQLException;

/** Holds as shared advisory locks, which nobody ever asks for exclusively. */
record AdvisoryHolds(StoreSchema schema) implements ScheduleHolds {
    private static final Sql HOLD = Sql.of("""
            SELECT pg_advisory_xact_lock_shared(cast(@store as integer), cast(slot as integer))
            FROM unnest(cast(@slots as bigint[])) slot""");
    private static final Sql HELD = Sql.of("""
            SELECT DISTINCT cast(objid as bigint) FROM pg_locks
            WHERE locktype = 'advisory' AND objsubid = 2 AND cast(classid as bigint) = @store
              AND database = (SELECT oid FROM pg_database WHERE datname = current_database())""");

    @Override
    public void hold(Session session, long[] slots) throws SQLException {
        session.call(HOLD).with("store", storeKey()).with("slots", slots).list(row -> true);
    }

    @Override
    public long[] held(Session session) throws SQLException {
        return session.call(HELD).with("store", storeKey()).numbers();
    }

    private long storeKey() {
        return schema.lockKey("schedule holds") & Integer.MAX_VALUE;
    }
}
