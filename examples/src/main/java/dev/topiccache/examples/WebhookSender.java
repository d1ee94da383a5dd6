package dev.topiccache.examples;

import dev.topiccache.ConsumerOptions;
import dev.topiccache.Delivery;
import dev.topiccache.DurableConsumer;
import dev.topiccache.Since;
import dev.topiccache.TopicCache;
import dev.topiccache.Topics;
import dev.topiccache.cli.StoreLocation;
import dev.topiccache.sql.Outbox;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;

/** Posts each customer's events in order, and counts those that got through in a table of the host's. */
final class WebhookSender implements DurableConsumer.Handler {
    static final String CONSUMER = "example-webhooks";
    static final String TOPIC_PREFIX = "example-webhooks.";

    private final HttpClient http =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
    private final Queue<Connection> idle = new ConcurrentLinkedQueue<>();
    private final StoreLocation store;
    private final Outbox outbox;
    private final int port;

    WebhookSender(TopicCache cache, StoreLocation store, int port) {
        this.store = store;
        this.outbox = Outbox.of(cache);
        this.port = port;
    }

    /** The lease and the backoff are short, so that a killed sender's events and a customer's return show up soon. */
    static DurableConsumer open(TopicCache cache) {
        ConsumerOptions options = ConsumerOptions.defaults()
                .withOrderPerTopic()
                .withStart(Since.now())
                .withUnlimitedDeliveries()
                .withAckWait(Duration.ofSeconds(3))
                .withBackoff(Duration.ofMillis(100), Duration.ofSeconds(1));
        return cache.consumers().open(CONSUMER, Topics.matching(TOPIC_PREFIX + "*"), options);
    }

    @Override
    public void handle(Delivery delivery) throws IOException, InterruptedException, SQLException {
        int customer = Integer.parseInt(delivery.message().topic().substring(TOPIC_PREFIX.length()));
        post(customer, delivery.message().text());

        Connection connection = idle.poll();
        connection = connection == null ? store.connect() : connection;
        try {
            count(connection, delivery, customer);
        } catch (SQLException | RuntimeException e) {
            connection.close();
            throw e;
        }
        idle.add(connection);
    }

    private void post(int customer, String event) throws IOException, InterruptedException {
        HttpRequest request = HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + port + "/" + customer))
                .timeout(Duration.ofSeconds(10))
                .POST(HttpRequest.BodyPublishers.ofString(event))
                .build();
        int status = http.send(request, HttpResponse.BodyHandlers.discarding()).statusCode();
        if (status / 100 != 2) {
            throw new IOException("customer " + customer + " answered " + status);
        }
    }

    /** The count and the acknowledgement commit together, so an event that is posted twice still counts once. */
    private void count(Connection connection, Delivery delivery, int customer) throws SQLException {
        connection.setAutoCommit(false);
        if (outbox.ack(connection, delivery)) {
            try (PreparedStatement update =
                    connection.prepareStatement("UPDATE example_webhooks SET sent = sent + 1 WHERE customer = ?")) {
                update.setInt(1, customer);
                update.executeUpdate();
            }
        } else {
            connection.rollback();
        }
        // This commits. After commit(), SQLite's driver would begin the next transaction and keep the file's lock.
        connection.setAutoCommit(true);
    }
}
