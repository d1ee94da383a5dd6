package dev.topiccache.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.topiccache.testing.TestMySql;
import dev.topiccache.testkit.Await;
import jakarta.persistence.EntityManager;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Consumer;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.orm.jpa.JpaTransactionManager;

/** MySQL or MariaDB, JPA and Spring MVC. The database, the login and a driver property are settings of the pool. */
@Tag("external")
class MySqlJpaMvcTest extends ShopSuite {
    private static final String AWKWARD_PASSWORD = "s3 c&ret%41+";

    private final TestMySql database = TestMySql.shared().newDatabase();
    private final String account = database.database();

    @Override
    ConfigurableApplicationContext start(Path folder) {
        database.sql()
                .execute(
                        "CREATE USER " + account + " IDENTIFIED BY '" + AWKWARD_PASSWORD + "'",
                        "GRANT ALL ON " + database.database() + ".* TO " + account);
        return Shop.start(
                "spring.datasource.url=" + database.in("").url().replaceFirst("\\?.*", "?allowPublicKeyRetrieval=true"),
                "spring.datasource.username=" + account,
                "spring.datasource.password=" + AWKWARD_PASSWORD,
                "spring.datasource.hikari.catalog=" + database.database(),
                "spring.datasource.hikari.data-source-properties.sessionVariables=time_zone='+01:00'",
                "spring.flyway.enabled=false",
                "spring.sql.init.mode=always",
                "spring.sql.init.schema-locations=classpath:db/migration/V1__orders.sql");
    }

    @AfterAll
    void dropTheAccount() {
        database.sql().execute("DROP USER " + account);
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
        assertThatThrownBy(() -> place.accept(2)).hasMessageContaining("Duplicate entry");
        inTransaction(true, () -> template.publish("placed", 3));

        Await.equal(List.of("1", "3"), () -> texts("placed"));
    }
}
