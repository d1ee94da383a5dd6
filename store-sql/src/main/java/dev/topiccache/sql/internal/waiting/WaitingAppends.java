package dev.topiccache.sql.internal.waiting;

import dev.topiccache.sql.internal.jdbc.Session;
import dev.topiccache.sql.internal.jdbc.Sql;
import dev.topiccache.sql.internal.jdbc.SqlBuilder;
import java.sql.SQLException;

/** What an append does to the waiting table, for a store whose append is not a procedure. */
public final class WaitingAppends {
    private final WaitingChanges changes;
    private final Sql take;

    private WaitingAppends(SqlBuilder q) {
        WaitingColumns w = new WaitingColumns(q, null);
        changes = WaitingChanges.of(q);
        take = q.render(q.dsl.deleteFrom(w.table).where(w.isHeld()));
    }

    public static WaitingAppends of(SqlBuilder q) {
        return q.once(WaitingAppends.class, WaitingAppends::new);
    }

    /** Deletes a row that enters the log. Returns false if it has gone, is set aside or has another claim. */
    public boolean take(Session session, long position, long claim) throws SQLException {
        return session.call(take)
                        .with("position", position)
                        .with("claim", claim)
                        .update()
                > 0;
    }

    /** Lets a message that enters the log replace the rows with its schedule key. */
    public void replace(Session session, String topic, String scheduleKey) throws SQLException {
        changes.replace(session, topic, scheduleKey);
    }
}
