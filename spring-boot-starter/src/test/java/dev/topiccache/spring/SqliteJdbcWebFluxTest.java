package dev.topiccache.spring;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.springframework.context.ConfigurableApplicationContext;

/** SQLite, Flyway, plain JDBC and WebFlux, which on Spring Boot 4 runs on Netty. */
class SqliteJdbcWebFluxTest extends ShopSuite {
    @Override
    ConfigurableApplicationContext start(Path folder) {
        return Shop.start(
                "spring.datasource.url=jdbc:sqlite:" + folder.resolve("shop.db")
                        + "?transaction_mode=IMMEDIATE&busy_timeout=10000",
                "spring.main.web-application-type=reactive",
                "spring.autoconfigure.exclude=" + Shop.JPA + "," + Shop.REACTIVE_TOMCAT,
                "topiccache.endpoint.show-payloads=true",
                "topiccache.endpoint.allow-redrive=true");
    }

    @Test
    void theEndpointShowsPayloadsAndRedrivesIfAllowed() {
        leaveALetter("audit");
        long id = cache.consumers()
                .deadLetters()
                .read("audit", 1, null)
                .items()
                .get(0)
                .id();

        assertThat(browser.get("/actuator/topiccache/audit/dead-letters").body())
                .contains("\"payload\":\"private words\"", "\"lastError\":\"quotes private words\"");
        assertThat(browser.post("/actuator/topiccache/audit/dead-letters/x").statusCode())
                .isEqualTo(400);
        assertThat(browser.post("/actuator/topiccache/audit/dead-letters/" + id).body())
                .isEqualTo("{\"redriven\":1}");
        assertThat(cache.consumers().info("audit").deadLetters()).isZero();
    }
}
