package dev.topiccache.examples.spring;

import dev.topiccache.Draft;
import dev.topiccache.Topics;
import dev.topiccache.sql.Outbox;
import javax.sql.DataSource;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DataSourceUtils;
import org.springframework.stereotype.Service;
import org.springframework.transaction.annotation.Transactional;

/** Writes an order and its event in one transaction. */
@Service
class Orders {
    private final DataSource pool;
    private final JdbcTemplate jdbc;
    private final Outbox outbox;

    Orders(DataSource pool, JdbcTemplate jdbc, Outbox outbox) {
        this.pool = pool;
        this.jdbc = jdbc;
        this.outbox = outbox;
    }

    /**
     * The row goes first. Outbox messages enter the log in the order of their insertion, so a transaction that waits
     * for the row's lock must not have written its event yet.
     */
    @Transactional
    public void place(String id, String item) {
        jdbc.update("INSERT INTO example_orders (id, item) VALUES (?, ?)", id, item);
        outbox.publish(DataSourceUtils.getConnection(pool), Draft.of("orders." + Topics.level(id), item));
    }
}
