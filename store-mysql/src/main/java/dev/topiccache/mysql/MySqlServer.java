package dev.topiccache.mysql;

import dev.topiccache.spi.StoreException;
import dev.topiccache.sql.internal.jdbc.ResultRow;
import dev.topiccache.sql.internal.jdbc.Sql;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What opening a store learns about its server.
 *
 * @param database the store's database
 * @param galera whether it is a member of a Galera cluster
 * @param maxPacket the server's {@code max_allowed_packet}, which bounds a statement
 */
record MySqlServer(String database, boolean mariaDb, boolean galera, long maxPacket) {
    private static final int APPENDING_CHARACTERS = 8192;
    private static final Sql LOGS_STATEMENTS =
            Sql.of("select @@log_bin and @@sql_log_bin and @@binlog_format = 'STATEMENT'");

    /** Reads the server's properties, and refuses one that cannot work. Takes the database, or null for the URL's. */
    static MySqlServer of(Connection connection, @Nullable String wanted) throws SQLException {
        String product = connection.getMetaData().getDatabaseProductName();
        if (!isOurs(product)) {
            throw MySqlErrors.refused("the connection leads to " + product + ", and not to MySQL or MariaDB");
        }
        try (Statement statement = connection.createStatement();
                ResultSet row = statement.executeQuery(
                        "select version(), database(), @@max_allowed_packet, @@innodb_rollback_on_timeout")) {
            row.next();
            String version = row.getString(1);
            boolean mariaDb = version.contains("MariaDB");
            String[] numbers = version.split("\\D", 3);
            if (100 * Integer.parseInt(numbers[0]) + Integer.parseInt(numbers[1]) < (mariaDb ? 1011 : 800)) {
                throw MySqlErrors.refused(
                        "version " + version + " is too old; use MySQL 8.4 or MariaDB 10.11, or later");
            }
            if (mariaDb && row.getBoolean(4)) {
                throw MySqlErrors.refused(
                        "innodb_rollback_on_timeout is on, so trying a lock would undo a transaction");
            }
            String database = wanted != null ? wanted : row.getString(2);
            if (database == null) {
                throw MySqlErrors.refused(
                        "the connection has no database; put one in the URL, or name it with schema(…)");
            }
            return new MySqlServer(database, mariaDb, Membership.of(connection) != Membership.NONE, row.getLong(3));
        }
    }

    /** Returns the same server, for the store in another database. */
    MySqlServer in(String other) {
        return new MySqlServer(other, mariaDb, galera, maxPacket);
    }

    static boolean isOurs(String product) {
        return product.equals("MySQL") || product.equals("MariaDB");
    }

    /** Refuses a server that would refuse the store's writes, before anything is created. */
    void checkForWriting(MySqlSession session, boolean mustFlush) throws SQLException {
        if (session.call(LOGS_STATEMENTS).number() != 0) {
            throw MySqlErrors.refused("binlog_format is STATEMENT, with which InnoDB takes no writes at READ COMMITTED;"
                    + " set it to ROW or MIXED");
        }
        if (mustFlush) {
            checkFlushing(session);
        }
    }

    /** The procedures look again at each write. */
    private static void checkFlushing(MySqlSession session) throws SQLException {
        String query =
                "select case when @@innodb_flush_log_at_trx_commit not in (1, 3) then 'innodb_flush_log_at_trx_commit'"
                        + " when @@log_bin and @@sync_binlog <> 1 then 'sync_binlog' else '' end";
        String setting = session.call(Sql.of(query)).one(ResultRow::onlyText);
        if (!setting.isEmpty()) {
            throw new SQLException(setting + " is not 1", MySqlErrors.NOT_FLUSHING, 1644);
        }
    }

    String qualified(String name) {
        return StatementText.quoted(database) + ".topiccache_" + name;
    }

    /** Tells whether a statement is short enough. Only its database's name may take several bytes for a character. */
    boolean fits(long characters) {
        return characters + 1024 < maxPacket;
    }

    /** Fails before a statement is sent, as MariaDB would answer one that is too long by closing the socket. */
    void checkFits(long characters) {
        if (!fits(characters)) {
            throw new StoreException(
                    StoreException.Kind.REFUSED,
                    "MySQL: this takes up to " + characters + " bytes to send, about twice its size, and the server's"
                            + " max_allowed_packet is " + maxPacket,
                    null);
        }
    }

    /** Tells whether an insertion of waiting rows leaves room for all that describes one when it is appended. */
    boolean fitsWhenAppended(long characters) {
        return fits(characters + APPENDING_CHARACTERS);
    }

    void checkFitsWhenAppended(long characters) {
        checkFits(characters + APPENDING_CHARACTERS);
    }

    /** Returns the variables that the store's statements rely on. The server gives up a statement before the client does. */
    Map<String, String> sessionVariables(Duration timeout) {
        String lockSeconds = Long.toString(Math.max(1, Math.min(5, timeout.toSeconds() / 2)));
        long statementMillis = timeout.toMillis() * 3 / 4;
        Map<String, String> variables = new LinkedHashMap<>();
        variables.put("sql_mode", "'STRICT_ALL_TABLES,NO_UNSIGNED_SUBTRACTION'");
        variables.put(mariaDb ? "tx_isolation" : "transaction_isolation", "'READ-COMMITTED'");
        variables.put("completion_type", "'NO_CHAIN'");
        variables.put("innodb_lock_wait_timeout", lockSeconds);
        variables.put("lock_wait_timeout", lockSeconds);
        variables.put("wait_timeout", "28800");
        variables.put("net_read_timeout", "10");
        variables.put("net_write_timeout", "10");
        variables.put("sql_safe_updates", "0");
        variables.put("sql_select_limit", "18446744073709551615");
        variables.put("sql_big_selects", "1");
        if (mariaDb) {
            variables.put("max_statement_time", Double.toString(statementMillis / 1000.0));
            // A long list would become a subquery, which a deletion cannot seek by.
            variables.put("in_predicate_conversion_threshold", "0");
        } else {
            variables.put("max_execution_time", Long.toString(statementMillis));
            variables.put("range_optimizer_max_mem_size", "0");
            variables.put("information_schema_stats_expiry", "0");
        }
        if (galera) {
            // A read waits for all that the cluster has committed. The assignment tells the procedures where they are,
            // as they cannot name a variable that other servers lack.
            variables.put("wsrep_sync_wait", "(@topiccache_galera := 1)");
            variables.put("wsrep_dirty_reads", "0");
            // A call that is run again would lack the transaction that it was to end.
            variables.put("wsrep_retry_autocommit", "0");
        }
        return variables;
    }
}
