package dev.topiccache.spring;

import static org.assertj.core.api.Assertions.assertThat;

import dev.topiccache.testing.TestPostgres;
import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.springframework.context.ConfigurableApplicationContext;

/** PostgreSQL through the application's own pool, whose connections have auto-commit off, with Liquibase and JDBC. */
@Tag("slow")
class PostgresLiquibaseTest extends ShopSuite {
    @Override
    ConfigurableApplicationContext start(Path folder) {
        return Shop.start(
                "spring.datasource.url=" + TestPostgres.shared().newDatabase().url(),
                "spring.datasource.hikari.auto-commit=false",
                "topiccache.share-pool=true",
                "spring.flyway.enabled=false",
                "spring.liquibase.enabled=true",
                "spring.autoconfigure.exclude=" + Shop.JPA);
    }

    @Test
    void liquibaseRanFirst() {
        assertThat(jdbc.queryForList("SELECT id FROM databasechangelog ORDER BY orderexecuted", String.class))
                .containsExactly("orders", "topiccache-1");
    }
}
