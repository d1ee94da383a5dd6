package dev.topiccache.examples;

import static org.assertj.core.api.Assertions.assertThat;

import dev.topiccache.cli.StoreLocation;
import dev.topiccache.testing.Sql;
import dev.topiccache.testing.TestMySql;
import dev.topiccache.testing.TestPostgres;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

@Timeout(value = 10, unit = TimeUnit.MINUTES)
class WebhooksTest {
    @Test
    @Tag("slow")
    void everyCustomerGetsEverythingInOrderOnSqlite(@TempDir Path folder) throws SQLException {
        everyCustomerGetsEverythingInOrder(folder.resolve("webhooks.db").toString());
    }

    @Test
    @Tag("slow")
    void everyCustomerGetsEverythingInOrderOnPostgres() throws SQLException {
        everyCustomerGetsEverythingInOrder(TestPostgres.shared().newDatabase().url());
    }

    @Test
    @Tag("external")
    void everyCustomerGetsEverythingInOrderOnMySql() throws SQLException {
        everyCustomerGetsEverythingInOrder(TestMySql.shared().newDatabase().url());
    }

    private static void everyCustomerGetsEverythingInOrder(String store) throws SQLException {
        Run run = Run.of("webhooks", "--store", store, "--kills", "3");

        System.out.println(run.out());
        assertThat(run.err()).isEmpty();
        assertThat(run.out())
                .map(line ->
                        line.replaceAll("[1-9]\\d* attempts", "some attempts").replaceAll("\\d+ repeats", "N repeats"))
                .containsExactly(
                        "500 customers, 10 of them down, get 9 events each.",
                        "After 3 kills, 490 customers have everything. Those who are down refused some attempts.",
                        "The 10 are back, and have caught up.",
                        "Received 4500 events: 0 out of order, and N repeats.",
                        "The count in example_webhooks is exact for 500 of 500 customers.");
        assertThat(run.exitCode()).isZero();
        try (Connection connection =
                new StoreLocation.Converter().convert(store).connect()) {
            assertThat(Sql.rows(
                            connection, "SELECT concat(sent, ' for ', count(*)) FROM example_webhooks GROUP BY sent"))
                    .containsExactly("9 for 500");
        }
    }

    @Test
    void theReceiverTellsRepeatsFromEventsOutOfOrder() throws IOException, InterruptedException {
        HttpClient http =
                HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
        try (WebhookReceiver receiver = new WebhookReceiver(2, 1)) {
            List<Integer> statuses = new ArrayList<>();
            for (String post : List.of("0:1", "0:2", "1:1", "1:1", "1:3", "2:1", "1:x")) {
                HttpRequest request = HttpRequest.newBuilder(
                                URI.create("http://127.0.0.1:" + receiver.port() + "/" + post.charAt(0)))
                        .POST(HttpRequest.BodyPublishers.ofString(post.substring(2)))
                        .build();
                statuses.add(http.send(request, HttpResponse.BodyHandlers.discarding())
                        .statusCode());
            }

            assertThat(statuses).containsExactly(503, 503, 204, 204, 204, 404, 400);
            assertThat(receiver.totals()).isEqualTo(new WebhookReceiver.Totals(2, 1, 2, 2));
        }
    }

    @Test
    void aNumberOfKillsThatIsOutOfRangeIsRefused() {
        Run run = Run.of("webhooks", "--kills", "0");

        assertThat(run.exitCode()).isEqualTo(2);
        assertThat(run.err()).singleElement().asString().contains("--kills must be between 1 and 1000, not 0");
    }
}
