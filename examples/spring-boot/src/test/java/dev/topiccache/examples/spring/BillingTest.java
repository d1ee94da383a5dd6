package dev.topiccache.examples.spring;

import static org.assertj.core.api.Assertions.assertThat;

import dev.topiccache.spring.TopicCacheClock;
import dev.topiccache.spring.TopicTemplate;
import dev.topiccache.spring.WithMemoryTopicCache;
import dev.topiccache.testing.TestPostgres;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.test.annotation.DirtiesContext;
import org.springframework.test.context.DynamicPropertyRegistry;
import org.springframework.test.context.DynamicPropertySource;

/** The service's own tables are on a real server, and its topics are in memory. */
@DirtiesContext
@SpringBootTest
@WithMemoryTopicCache
class BillingTest {
    @Autowired
    TopicCacheClock clock;

    @Autowired
    TopicTemplate topics;

    @Autowired
    JdbcTemplate jdbc;

    @Test
    void aScheduledOrderIsBilledWhenItIsDue() {
        Order order = new Order("7", "tea");
        topics.schedule(topics.draft("orders.7", order).withScheduleKey("repeat"), Duration.ofDays(30));

        clock.advance(Duration.ofDays(29));
        assertThat(invoices()).isEmpty();
        clock.advance(Duration.ofDays(1));
        assertThat(invoices()).containsExactly("7");
    }

    private List<String> invoices() {
        return jdbc.queryForList("SELECT order_id FROM example_invoices", String.class);
    }

    @DynamicPropertySource
    static void database(DynamicPropertyRegistry properties) {
        String url = TestPostgres.shared().newDatabase().url();
        properties.add("spring.datasource.url", () -> url);
    }
}
