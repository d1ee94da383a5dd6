package dev.topiccache.examples.spring;

import static org.assertj.core.api.Assertions.assertThat;

import dev.topiccache.TopicCache;
import dev.topiccache.Topics;
import dev.topiccache.postgres.PostgresStore;
import dev.topiccache.testing.PostgresCluster;
import dev.topiccache.testing.Sql;
import dev.topiccache.testing.TestMySql;
import dev.topiccache.testing.TestPostgres;
import dev.topiccache.testkit.Await;
import java.net.http.HttpResponse;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** Runs the application as a process of its own, on a real server. */
@Timeout(value = 300, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class OrderApplicationTest {
    private static final String WAITING_FOR_A_ROW =
            "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'transactionid'";

    @Test
    void aClientGetsEachCommittedOrderOnceAcrossARestart() {
        TestPostgres database = TestPostgres.shared().newDatabase();
        String lastEventId;
        try (Service service = new Service(database.url())) {
            // Flyway refuses a schema in which the cache has made its tables first.
            assertThat(database.sql().rows("SELECT script FROM flyway_schema_history"))
                    .containsExactly("V1__orders.sql");
            Service.Events events = service.events("");
            assertThat(events.next()).isEqualTo("live caught up");
            assertThat(service.post("/orders/1?item=tea").statusCode()).isEqualTo(201);
            assertThat(service.post("/orders/1?item=rolled+back").statusCode()).isEqualTo(409);
            assertThat(service.post("/orders/2.b?item=two%0Alines").statusCode())
                    .isEqualTo(201);
            assertThat(events.next()).isEqualTo(message("1", "tea"));
            lastEventId = events.lastId();
            assertThat(events.next()).isEqualTo(message("2.b", "two\\nlines"));

            service.stop();

            assertThat(events.ended()).isTrue();
            assertThat(service.log())
                    .anyMatch(line -> line.contains("Graceful shutdown complete"))
                    .noneMatch(line -> line.matches(".* (WARN|ERROR) .*"));
        }

        try (Service service = new Service(database.url())) {
            service.post("/orders/3?item=cake");
            Await.equal(0L, () -> database.sql().number("SELECT count(*) FROM topiccache_waiting"));
            Service.Events resumed = service.events(lastEventId);
            assertThat(resumed.next()).isEqualTo(message("2.b", "two\\nlines"));
            assertThat(resumed.next()).isEqualTo(message("3", "cake"));
            assertThat(resumed.next()).isEqualTo("live caught up");
            assertThat(database.sql().rows("SELECT item FROM example_orders ORDER BY id"))
                    .containsExactly("tea", "two\nlines", "cake");

            try (TopicCache operator = TopicCache.open(PostgresStore.open(database.url()))) {
                operator.admin().purge(Topics.of("orders.3"));
            }
            Await.equal("gap GAP", () -> service.events(lastEventId).next());

            HttpResponse<String> refused = service.get(
                    "/events", "Last-Event-ID", lastEventId.substring(0, 20), "Accept", "text/event-stream");
            assertThat(refused.statusCode()).isEqualTo(400);
            assertThat(refused.body()).contains("marker");
        }
    }

    @Test
    void actuatorFollowsTheSubscriptionsAndTheDatabase() {
        try (PostgresCluster server = PostgresCluster.create();
                Service service = new Service(server.url())) {
            String subscriptions = "/actuator/metrics/topiccache.subscriptions";
            Service.Events leaving = service.events("");
            leaving.next();
            assertThat(service.get(subscriptions).body()).contains("\"value\":1.0");
            leaving.close();
            int[] order = {0};
            Await.until("a write fails, and the subscription ends", () -> {
                service.post("/orders/" + order[0]++ + "?item=tea");
                return service.get(subscriptions).body().contains("\"value\":0.0");
            });
            assertThat(service.get("/actuator/health/topicCache").body()).contains("\"status\":\"UP\"");
            assertThat(service.log()).noneMatch(line -> line.matches(".* (WARN|ERROR) .*"));

            server.stop();
            HttpResponse<String> down = service.get("/actuator/health/topicCache");
            assertThat(down.statusCode()).isEqualTo(503);
            assertThat(down.body()).contains("\"status\":\"DOWN\"", "\"problem\"");

            server.start();
            Await.equal(200, () -> service.get("/actuator/health/topicCache").statusCode());
        }
    }

    @Test
    void aGoodOrderIsBilledAndABadOneBecomesADeadLetterOnPostgres() {
        aGoodOrderIsBilledAndABadOneBecomesADeadLetter(
                TestPostgres.shared().newDatabase().url());
    }

    @Test
    @Tag("external")
    void aGoodOrderIsBilledAndABadOneBecomesADeadLetterOnMySql() {
        aGoodOrderIsBilledAndABadOneBecomesADeadLetter(
                TestMySql.shared().newDatabase().url());
    }

    private static void aGoodOrderIsBilledAndABadOneBecomesADeadLetter(String url) {
        try (Service service = new Service(url)) {
            service.post("/orders/1?item=");
            service.post("/orders/2?item=tea");

            Await.asserted(() -> assertThat(service.get("/actuator/topiccache/billing/dead-letters")
                            .body())
                    .contains("\"topic\":\"orders.1\"", "\"attempts\":3"));
            assertThat(Sql.on(url).rows("SELECT order_id FROM example_invoices"))
                    .containsExactly("2");
        }
    }

    @Test
    void anOrderThatWaitsForAnotherTransactionHasNoEventAheadOfIt() throws SQLException {
        TestPostgres database = TestPostgres.shared().newDatabase();
        try (Service service = new Service(database.url());
                Connection other = database.sql().connect()) {
            other.setAutoCommit(false);
            Sql.execute(other, "INSERT INTO example_orders VALUES ('1', 'held')");
            var placed = CompletableFuture.supplyAsync(() -> service.post("/orders/1?item=tea"));
            Await.equal(1L, () -> database.sql().number(WAITING_FOR_A_ROW));

            // An event that is written first takes its place in the outbox before the row's lock is won.
            assertThat(database.sql().text("SELECT is_called FROM topiccache_waiting_position_seq"))
                    .isEqualTo("f");

            other.rollback();
            assertThat(Await.result(placed).statusCode()).isEqualTo(201);
            assertThat(database.sql().text("SELECT is_called FROM topiccache_waiting_position_seq"))
                    .isEqualTo("t");
        }
    }

    private static String message(String id, String item) {
        return "message {\"id\":\"" + id + "\",\"item\":\"" + item + "\"}";
    }
}
