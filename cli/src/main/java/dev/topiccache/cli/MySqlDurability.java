package dev.topiccache.cli;

import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Judges the settings of MySQL or MariaDB that decide whether a commit outlasts a crash. Reading them needs no right. */
final class MySqlDurability {
    private static final String FLUSH = "innodb_flush_log_at_trx_commit";
    private static final String SYNC = "sync_binlog";
    private static final String DOUBLEWRITE = "innodb_doublewrite";

    private final Map<String, String> settings = new HashMap<>();

    private MySqlDurability() {}

    static List<Finding> check(Connection connection, boolean unflushedIsAllowed) throws SQLException {
        MySqlDurability server = new MySqlDurability();
        try (Statement statement = connection.createStatement();
                ResultSet rows = statement.executeQuery("SHOW GLOBAL VARIABLES")) {
            while (rows.next()) {
                server.settings.put(rows.getString(1), rows.getString(2));
            }
        }
        return server.findings(unflushedIsAllowed ? Finding.Status.WARNING : Finding.Status.FAILED);
    }

    private List<Finding> findings(Finding.Status ifUnflushed) {
        boolean semisynchronous = Stream.of("rpl_semi_sync_source_enabled", "rpl_semi_sync_master_enabled")
                .anyMatch(name -> is(name, "ON"));
        return List.of(
                finding(FLUSH, is(FLUSH, "1|3"), ifUnflushed, "a crash can lose commits"),
                is("log_bin", "ON")
                        ? finding(SYNC, is(SYNC, "1"), ifUnflushed, "a crash of the machine can lose commits")
                        : new Finding(SYNC, Finding.Status.OK, "there is no binary log"),
                finding(
                        DOUBLEWRITE,
                        !is(DOUBLEWRITE, "OFF|DETECT_ONLY"),
                        Finding.Status.WARNING,
                        "a crash can tear pages, unless the storage prevents it"),
                new Finding(
                        "replicas",
                        Finding.Status.OK,
                        semisynchronous
                                ? "semisynchronous replication is on"
                                : "semisynchronous replication is off, so a failover to a replica can lose commits"));
    }

    private boolean is(String name, String values) {
        return settings.getOrDefault(name, "").matches(values);
    }

    private Finding finding(String name, boolean safe, Finding.Status otherwise, String risk) {
        String value = settings.getOrDefault(name, "not shown");
        return safe ? new Finding(name, Finding.Status.OK, value) : new Finding(name, otherwise, value + ": " + risk);
    }
}
