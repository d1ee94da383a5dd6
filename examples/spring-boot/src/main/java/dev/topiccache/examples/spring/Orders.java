package dev.topiccache.examples.spring;

import dev.topiccache.Topics;
import dev.topiccache.spring.TopicTemplate;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.stereotype.Service;
import org.springframework.transaction.annotation.Transactional;

/** Writes an order and its event in one transaction. */
@Service
class Orders {
    private final JdbcTemplate jdbc;
    private final TopicTemplate topics;

    Orders(JdbcTemplate jdbc, TopicTemplate topics) {
        this.jdbc = jdbc;
        this.topics = topics;
    }

    /** The row goes first, so that its lock puts one order's events in the order of its changes. */
    @Transactional
    public void place(Order order) {
        jdbc.update("INSERT INTO example_orders (id, item) VALUES (?, ?)", order.id(), order.item());
        topics.publish("orders." + Topics.level(order.id()), order);
    }
}
