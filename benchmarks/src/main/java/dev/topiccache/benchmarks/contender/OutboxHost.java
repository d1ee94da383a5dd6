package dev.topiccache.benchmarks.contender;

import dev.topiccache.Since;
import dev.topiccache.Subscription;
import dev.topiccache.TopicCache;
import dev.topiccache.Topics;
import dev.topiccache.sql.Outbox;
import dev.topiccache.testing.Sql;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;

/** A service that commits a row of its own together with a message, and one subscriber that waits for the message. */
public final class OutboxHost implements AutoCloseable {
    private static final Duration PATIENCE = Duration.ofSeconds(30);

    private record Arrival(byte[] payload, long nanos) {}

    private final CacheLog log;
    private final Outbox outbox;
    private final Connection connection;
    private final BlockingQueue<Arrival> arrivals = new LinkedBlockingQueue<>();
    private final AutoCloseable listening;

    /** The subscriber is on the host's own node, or on a second one. */
    public OutboxHost(CacheLog log, boolean secondNode) throws SQLException {
        this.log = log;
        outbox = Outbox.of(log.cache());
        connection = log.database().connect();
        Sql.execute(connection, "CREATE TABLE orders (number integer PRIMARY KEY)");
        connection.setAutoCommit(false);
        TopicCache node = secondNode ? log.node().open() : log.cache();
        Subscription subscription = node.subscribe(
                Topics.all(), Since.now(), message -> arrivals.add(new Arrival(message.payload(), System.nanoTime())));
        listening = secondNode ? node : subscription;
        if (!subscription.awaitCaughtUp(PATIENCE)) {
            throw new IllegalStateException("the subscriber on " + log.name() + " never caught up");
        }
    }

    /** Runs one transaction, and returns the milliseconds from the call of its commit to the subscriber's callback. */
    public double order() throws SQLException, InterruptedException {
        long number = log.size();
        Sql.execute(connection, "INSERT INTO orders VALUES (" + number + ")");
        outbox.publish(connection, log.nextDraft());
        long start = System.nanoTime();
        connection.commit();
        Arrival arrival = arrivals.poll(PATIENCE.toSeconds(), TimeUnit.SECONDS);
        if (arrival == null) {
            throw new IllegalStateException("message " + number + " never left the outbox");
        }
        new Arrivals(number, 1, 1).accept(arrival.payload());
        return (arrival.nanos() - start) / 1e6;
    }

    @Override
    public void close() throws Exception {
        try (listening;
                connection) {
            connection.rollback();
            connection.setAutoCommit(true);
            Sql.execute(connection, "DROP TABLE orders");
        }
    }
}
