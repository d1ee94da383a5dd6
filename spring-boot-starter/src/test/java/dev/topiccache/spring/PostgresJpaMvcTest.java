package dev.topiccache.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.topiccache.testing.TestPostgres;
import dev.topiccache.testkit.Await;
import jakarta.persistence.EntityManager;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.function.Consumer;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.orm.jpa.JpaTransactionManager;

/** PostgreSQL, Flyway, JPA and Spring MVC. */
class PostgresJpaMvcTest extends ShopSuite {
    @Override
    ConfigurableApplicationContext start(Path folder) {
        TestPostgres database = TestPostgres.shared().newDatabase();
        return Shop.start(
                "spring.datasource.url=" + database.url().replaceFirst("\\?.*", ""),
                "spring.datasource.username=" + database.user(),
                "spring.datasource.password=" + database.password(),
                "spring.datasource.hikari.maximum-pool-size=3");
    }

    @Test
    void flywayRanFirst() {
        // It refuses a schema in which the cache has made its tables.
        assertThat(jdbc.queryForList("SELECT script FROM flyway_schema_history", String.class))
                .containsExactly("V1__orders.sql");
    }

    @Test
    void anEntityThatFailsAtTheCommitTakesItsEventWithIt() {
        assertThat(transactions.getTransactionManager()).isInstanceOf(JpaTransactionManager.class);
        EntityManager entities = application.getBean(EntityManager.class);
        Consumer<Integer> place = number -> inTransaction(true, () -> {
            entities.persist(new Shop.Row("same"));
            template.publish("placed", number);
        });

        place.accept(1);
        assertThatThrownBy(() -> place.accept(2)).hasMessageContaining("shop_order_pkey");
        inTransaction(true, () -> template.publish("placed", 3));

        Await.equal(List.of("1", "3"), () -> texts("placed"));
    }

    @Test
    void itWorksWhileTheApplicationsPoolIsExhausted() throws SQLException {
        DataSource pool = application.getBean(DataSource.class);
        try (Connection one = pool.getConnection();
                Connection two = pool.getConnection();
                Connection three = pool.getConnection()) {
            template.publish("crowded", 1);

            assertThat(texts("crowded")).containsExactly("1");
        }
    }

    @Test
    void theEndpointShowsNoPayloadAndChangesNothing() {
        leaveALetter("audit");

        assertThat(browser.get("/actuator/topiccache").body()).contains("\"name\":\"audit\"", "\"name\":\"billing\"");
        assertThat(browser.get("/actuator/topiccache/audit").body()).contains("\"deadLetters\":1");
        for (String list : List.of("pending", "dead-letters")) {
            assertThat(browser.get("/actuator/topiccache/audit/" + list).body())
                    .contains("\"total\":1", "\"topic\":\"audit\"")
                    .doesNotContain("private");
        }
        assertThat(browser.get("/actuator/topiccache/nobody").statusCode()).isEqualTo(400);
        assertThat(browser.get("/actuator/topiccache?page=nonsense").statusCode())
                .isEqualTo(400);
        assertThat(browser.post("/actuator/topiccache/audit/dead-letters/all").statusCode())
                .isEqualTo(403);
        assertThat(cache.consumers().info("audit").deadLetters()).isOne();
    }
}
