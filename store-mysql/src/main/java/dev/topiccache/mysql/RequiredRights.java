package dev.topiccache.mysql;

import java.sql.SQLException;
import java.util.Map;

/** Checks that the login may change the store's tables, with statements that touch no row. The error names the right. */
final class RequiredRights {
    private static final Map<String, String> COLUMNS = Map.of(
            "messages", "size", "waiting", "claim", "consumers", "version", "pending", "lease", "letters", "attempts");

    private RequiredRights() {}

    static boolean check(MySqlSession session, MySqlServer server) throws SQLException {
        for (Map.Entry<String, String> column : COLUMNS.entrySet()) {
            String table = server.qualified(column.getKey());
            session.execute(
                    "insert ignore into " + table + " (" + column.getValue() + ") select 0 from dual where false");
            session.execute("update " + table + " set " + column.getValue() + " = 0 where false");
            session.execute("delete from " + table + " where false");
        }
        return true;
    }
}
