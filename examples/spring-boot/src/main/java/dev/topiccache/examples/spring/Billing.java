package dev.topiccache.examples.spring;

import dev.topiccache.spring.TopicListener;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.stereotype.Service;
import org.springframework.transaction.annotation.Transactional;

/** Writes one invoice for each order, on whichever node gets it. */
@Service
class Billing {
    private final JdbcTemplate jdbc;

    Billing(JdbcTemplate jdbc) {
        this.jdbc = jdbc;
    }

    @Transactional
    @TopicListener(consumer = "billing", topics = "orders.*", concurrency = 4, attempts = 3)
    public void bill(Order order) {
        if (order.item().isBlank()) {
            throw new IllegalArgumentException("an order without an item has no price");
        }
        jdbc.update("INSERT INTO example_invoices (order_id) VALUES (?)", order.id());
    }
}
