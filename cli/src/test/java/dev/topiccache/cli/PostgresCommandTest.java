package dev.topiccache.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.topiccache.TopicCache;
import dev.topiccache.testing.TestPostgres;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Test;

class PostgresCommandTest extends CommandSuite {
    private final TestPostgres server = TestPostgres.shared();
    private String schema;

    @Override
    String newAddress() {
        schema = server.newSchema();
        return server.with("currentSchema=" + schema).url();
    }

    @Override
    Object contents() {
        // A row's xmin also tells of an update that leaves its values as they were.
        return server
                .sql()
                .rows("SELECT tablename FROM pg_tables WHERE schemaname = '" + schema + "' ORDER BY 1")
                .stream()
                .map(table -> table
                        + server.sql().rows("SELECT t.xmin || t::text FROM " + schema + "." + table + " t ORDER BY 1"))
                .toList();
    }

    @Test
    void looksWithARoleThatMayOnlySelect() throws IOException {
        fill();
        String role = schema + "_reader";
        server.sql()
                .execute(
                        "CREATE ROLE " + role + " LOGIN PASSWORD 's3 c&ret'",
                        "GRANT USAGE ON SCHEMA " + schema + " TO " + role,
                        "GRANT SELECT ON ALL TABLES IN SCHEMA " + schema + " TO " + role);
        try {
            environment.put("TOPICCACHE_STORE", server.with("user=" + role).url());
            environment.put("TOPICCACHE_SCHEMA", schema);
            environment.put("TOPICCACHE_PASSWORD", "s3 c&ret");

            Run health = run("health");
            assertThat(health.out()).contains("the role lacks", "fsync", "Not healthy");
            assertThat(health.status()).isEqualTo(1);

            server.sql().execute("ALTER ROLE " + role + " SET default_transaction_read_only = on");
            for (String[] look : LOOKS) {
                assertThat(run(look).ok()).isNotBlank().doesNotContain("s3");
            }
        } finally {
            server.sql().execute("DROP OWNED BY " + role, "DROP ROLE " + role);
        }
    }

    @Test
    void aReadOnlyStoreRefusesWritesWhateverItsRoleMay() throws IOException {
        fill();
        try (TopicCache cache = TopicCache.open(location.openReadOnly())) {
            assertThatThrownBy(() -> cache.publish("t", "a")).hasMessageContaining("opened read-only");
            assertThatThrownBy(() -> cache.consumers().pause("billing")).hasMessageContaining("opened read-only");
        }
    }

    @Test
    void neverPrintsAPassword() {
        String url = server.with("password=s3cret").url();

        for (Run run : List.of(
                run("--store", url, "describe"),
                run(url),
                run("describe", "--password", "s3cret"),
                run("--store", url + "&x=1", "health"))) {
            assertThat(run.status()).isNotZero();
            assertThat(run.out() + run.err()).doesNotContain("s3cret");
        }
    }
}
