package dev.topiccache.examples;

import dev.topiccache.Draft;
import dev.topiccache.TopicCache;
import dev.topiccache.sql.Outbox;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Optional;

/** A host's own table. An order's row and its event are written in the caller's transaction. */
final class OrderBook {
    private final Outbox outbox;

    OrderBook(TopicCache cache) {
        outbox = Outbox.of(cache);
    }

    void createTable(Connection connection) throws SQLException {
        try (Statement create = connection.createStatement()) {
            create.execute(
                    "CREATE TABLE IF NOT EXISTS example_orders (id VARCHAR(64) PRIMARY KEY, item TEXT NOT NULL)");
        }
    }

    void place(Connection transaction, String id, String item) throws SQLException {
        try (PreparedStatement insert = transaction.prepareStatement("INSERT INTO example_orders VALUES (?, ?)")) {
            insert.setString(1, id);
            insert.setString(2, item);
            insert.executeUpdate();
        }
        outbox.publish(transaction, Draft.of("orders." + id, "ordered " + item));
    }

    Optional<String> itemOf(Connection connection, String id) throws SQLException {
        try (PreparedStatement select = connection.prepareStatement("SELECT item FROM example_orders WHERE id = ?")) {
            select.setString(1, id);
            try (ResultSet row = select.executeQuery()) {
                return row.next() ? Optional.of(row.getString(1)) : Optional.empty();
            }
        }
    }
}
