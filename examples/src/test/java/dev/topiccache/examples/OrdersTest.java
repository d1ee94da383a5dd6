package dev.topiccache.examples;

import static org.assertj.core.api.Assertions.assertThat;

import dev.topiccache.Message;
import dev.topiccache.Since;
import dev.topiccache.TopicCache;
import dev.topiccache.Topics;
import dev.topiccache.cli.StoreLocation;
import dev.topiccache.testing.Sql;
import dev.topiccache.testing.TestMySql;
import dev.topiccache.testing.TestPostgres;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class OrdersTest {
    @Test
    void needsNoStoreOption() {
        placeOrders("orders");
    }

    @Test
    void rowsAndEventsAgreeOnSqlite(@TempDir Path folder) throws SQLException {
        rowsAndEventsAgreeAfterTwoRuns(folder.resolve("the shop #1.db").toString());
    }

    @Test
    void rowsAndEventsAgreeOnPostgres() throws SQLException {
        rowsAndEventsAgreeAfterTwoRuns(TestPostgres.shared().newDatabase().url());
    }

    @Test
    @Tag("external")
    void rowsAndEventsAgreeOnMySql() throws SQLException {
        rowsAndEventsAgreeAfterTwoRuns(TestMySql.shared().newDatabase().url());
    }

    private static void rowsAndEventsAgreeAfterTwoRuns(String store) throws SQLException {
        placeOrders("orders", "--store", store);
        placeOrders("orders", "--store", store);

        StoreLocation location = new StoreLocation.Converter().convert(store);
        try (TopicCache cache = TopicCache.open(location.open());
                Connection connection = location.connect()) {
            List<Message> events =
                    cache.replay(Topics.all(), Since.all()).stream().toList();
            assertThat(events)
                    .extracting(Message::text)
                    .containsExactly("ordered teapot", "ordered lamp", "ordered teapot", "ordered lamp");
            assertThat(Sql.rows(connection, "SELECT concat('orders.', id, ' ordered ', item) FROM example_orders"))
                    .containsExactlyInAnyOrderElementsOf(events.stream()
                            .map(event -> event.topic() + " " + event.text())
                            .toList());
        }
    }

    private static void placeOrders(String... arguments) {
        Run run = Run.of(arguments);
        assertThat(run.err()).isEmpty();
        assertThat(run.exitCode()).isZero();
        assertThat(run.out())
                .map(line -> line.replaceAll("[0-9a-f]{8}", "ID"))
                .containsExactly(
                        "Transactions, each with a row and an event:",
                        "  ID  teapot  committed",
                        "  ID  piano   rolled back",
                        "  ID  lamp    committed",
                        "Rows in example_orders:",
                        "  ID  teapot",
                        "  ID  lamp",
                        "Events that a subscriber got:",
                        "  orders.ID  ordered teapot",
                        "  orders.ID  ordered lamp");
    }
}
