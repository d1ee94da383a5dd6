package dev.topiccache.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.topiccache.testing.MySqlProcess;
import dev.topiccache.testing.Sql;
import dev.topiccache.testing.TestMySql;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("external")
class MySqlCommandTest extends CommandSuite {
    private static final String AWKWARD_PASSWORD = "s3 c&ret%41+";

    private final TestMySql server = TestMySql.shared();
    private TestMySql database;

    @Override
    String newAddress() {
        database = server.newDatabase();
        return database.url();
    }

    @Override
    Object contents() {
        return database.sql().rows("SHOW TABLES").stream()
                .map(table -> database.sql().text("CHECKSUM TABLE " + table))
                .toList();
    }

    /** Obeys DELIMITER, as the mysql command does. */
    @Override
    void execute(Connection connection, String script) throws SQLException {
        String delimiter = ";";
        StringBuilder statement = new StringBuilder();
        for (String line :
                script.lines().filter(text -> !text.strip().startsWith("--")).toList()) {
            if (line.startsWith("DELIMITER ")) {
                delimiter = line.substring("DELIMITER ".length());
            } else if (line.endsWith(delimiter)) {
                Sql.execute(connection, statement + line.substring(0, line.length() - delimiter.length()));
                statement.setLength(0);
            } else {
                statement.append(line).append('\n');
            }
        }
    }

    @Test
    void looksThroughEitherDriverWithAnAccountThatMayOnlySelect() {
        fill();
        String account = database.database();
        server.sql()
                .execute(
                        "CREATE USER " + account + " IDENTIFIED BY '" + AWKWARD_PASSWORD + "'",
                        "GRANT SELECT ON " + database.database() + ".* TO " + account);
        try {
            TestMySql reader = server.in("").as(account, "outdated");
            environment.put("TOPICCACHE_SCHEMA", database.database());
            environment.put("TOPICCACHE_PASSWORD", AWKWARD_PASSWORD);
            for (TestMySql driver : List.of(reader, reader.withOtherDriver())) {
                environment.put("TOPICCACHE_STORE", driver.url());

                Run health = run("health");
                assertThat(health.out()).containsPattern("writes +failed").contains("sync_binlog", "Not healthy");
                assertThat(health.status()).isEqualTo(1);
                for (String[] look : LOOKS) {
                    assertThat(run(look).ok()).isNotBlank().doesNotContain("s3");
                }
                assertThat(run("migrate", "--print").ok()).contains("Nothing to do");
            }
        } finally {
            server.sql().execute("DROP USER " + account);
        }
    }

    @Test
    void onlyMigrateAndItsSqlCreateAMissingDatabase() throws SQLException {
        String name = database.database();
        server.sql().execute("DROP DATABASE " + name);
        environment.put("TOPICCACHE_STORE", server.url());
        environment.put("TOPICCACHE_SCHEMA", name);

        run("describe").failed(1, "topiccache migrate");
        run("publish", "t", "a").failed(1, "topiccache migrate");
        String script = run("migrate", "--print").ok();
        assertThat(server.sql().rows("SHOW DATABASES")).doesNotContain(name);

        try (Connection connection = server.sql().connect()) {
            execute(connection, script);
        }
        assertThat(run("describe").ok()).contains(name);
    }

    @Test
    void aServerThatDoesNotFlushIsRefusedUnlessTheUrlAllowsIt() {
        try (MySqlProcess lax = MySqlProcess.create("--innodb-flush-log-at-trx-commit=2", "--log-bin=log")) {
            lax.sql().execute("SET GLOBAL sync_binlog = 0");
            String allowing = lax.database().with("allowUnflushedCommits=true").url();
            environment.put("TOPICCACHE_STORE", lax.url());

            run("migrate").failed(1, "allowUnflushedCommits=true in the URL");
            run("--store", allowing, "migrate").ok();
            run("--store", allowing, "publish", "t", "kept").ok();

            run("publish", "t", "refused").failed(1, "innodb_flush_log_at_trx_commit");
            assertThat(run("read", "t").ok()).contains("kept").doesNotContain("refused");
            assertThat(run("health", "--read-only").out())
                    .containsPattern("innodb_flush_log_at_trx_commit +failed +2")
                    .containsPattern("sync_binlog +failed +0");
            assertThat(run("--store", allowing, "health").ok()).containsPattern("sync_binlog +warning +0");
        }
    }

    @Test
    void neverPrintsAPassword() {
        TestMySql stranger = database.as("stranger", "s3cret%zz");
        for (String url : List.of(stranger.url(), stranger.withOtherDriver().url())) {
            for (Run run : List.of(
                    run("--store", url, "describe"),
                    run("--store", url, "migrate"),
                    run("--store", url + "&connectTimeout=soon", "migrate"),
                    run("--store", url + "&connectTimeout=soon", "health"),
                    run("--store", url.replace("&password", ";password"), "health"),
                    run(url))) {
                assertThat(run.status()).isNotZero();
                assertThat(run.out() + run.err()).doesNotContain("s3cret", "zz", "    at ");
            }
        }
    }
}
