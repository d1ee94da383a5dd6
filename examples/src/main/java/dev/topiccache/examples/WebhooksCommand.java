package dev.topiccache.examples;

import dev.topiccache.ConsumerInfo;
import dev.topiccache.Draft;
import dev.topiccache.TopicCache;
import dev.topiccache.cli.StoreLocation;
import java.io.IOException;
import java.io.PrintWriter;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.function.BooleanSupplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;

/** Sends webhooks from three processes that are killed at random while some customers are down, and checks them. */
@Command(name = "webhooks", description = "Send each customer's webhooks in order, from processes that get killed.")
@SuppressWarnings("NullAway.Init") // picocli fills the fields.
final class WebhooksCommand implements Callable<Integer> {
    private static final int CUSTOMERS = 500;
    private static final int DOWN = 10;
    private static final int EVENTS_PER_WAVE = 3;
    private static final int MAX_KILLS = 1000;
    private static final Duration PATIENCE = Duration.ofMinutes(2);

    @Spec
    CommandSpec spec;

    @Option(
            names = "--store",
            paramLabel = StoreLocation.LABEL,
            converter = StoreLocation.Converter.class,
            description = "An SQLite file or a JDBC URL. The table example_webhooks and the consumer"
                    + " example-webhooks are made anew in it. Default: a temporary file.")
    @Nullable
    StoreLocation store;

    @Option(
            names = "--kills",
            paramLabel = "N",
            defaultValue = "5",
            description =
                    "How many senders to kill. Each customer gets three events for each. Default: ${DEFAULT-VALUE}.")
    int kills;

    @Override
    public Integer call() throws IOException, SQLException, InterruptedException {
        if (kills < 1 || kills > MAX_KILLS) {
            throw new ParameterException(
                    spec.commandLine(), "--kills must be between 1 and " + MAX_KILLS + ", not " + kills);
        }
        try (TemporaryFolder folder = new TemporaryFolder()) {
            return run(store == null ? StoreLocation.sqlite(folder.file("webhooks.db")) : store);
        }
    }

    private int run(StoreLocation location) throws IOException, SQLException, InterruptedException {
        PrintWriter out = spec.commandLine().getOut();
        long events = (long) kills * EVENTS_PER_WAVE;
        try (TopicCache cache = TopicCache.open(location.open());
                Connection connection = location.connect();
                WebhookReceiver receiver = new WebhookReceiver(CUSTOMERS, DOWN);
                WebhookSenders senders = new WebhookSenders(location, receiver.port())) {
            createTable(connection);
            cache.consumers().delete(WebhookSender.CONSUMER);
            WebhookSender.open(cache).close();
            out.printf("%d customers, %d of them down, get %d events each.%n", CUSTOMERS, DOWN, events);

            sendWhileKilling(cache, receiver, senders);
            awaitReceived(receiver, (CUSTOMERS - DOWN) * events);
            out.printf(
                    "After %d kills, %d customers have everything. Those who are down refused %d attempts.%n",
                    kills, CUSTOMERS - DOWN, receiver.totals().refused());

            receiver.recover();
            awaitReceived(receiver, CUSTOMERS * events);
            await("the last acknowledgements", () -> {
                ConsumerInfo info = cache.consumers().info(WebhookSender.CONSUMER);
                return info.unacknowledged() + info.waiting() == 0;
            });
            WebhookReceiver.Totals totals = receiver.totals();
            int exact = customersWithCount(connection, events);
            out.printf("The %d are back, and have caught up.%n", DOWN);
            out.printf(
                    "Received %d events: %d out of order, and %d repeats.%n",
                    totals.received(), totals.outOfOrder(), totals.repeats());
            out.printf("The count in example_webhooks is exact for %d of %d customers.%n", exact, CUSTOMERS);
            return totals.outOfOrder() == 0 && exact == CUSTOMERS ? ExitCode.OK : ExitCode.SOFTWARE;
        }
    }

    /** Publishes in waves, and kills a sender at a random point in the first half of each. */
    private void sendWhileKilling(TopicCache cache, WebhookReceiver receiver, WebhookSenders senders)
            throws IOException, InterruptedException {
        Random random = new Random();
        int perWave = (CUSTOMERS - DOWN) * EVENTS_PER_WAVE;
        for (int wave = 0; wave < kills; wave++) {
            senders.fill();
            List<Draft> drafts = new ArrayList<>();
            for (int event = wave * EVENTS_PER_WAVE + 1; event <= (wave + 1) * EVENTS_PER_WAVE; event++) {
                for (int customer = 0; customer < CUSTOMERS; customer++) {
                    drafts.add(Draft.of(WebhookSender.TOPIC_PREFIX + customer, Integer.toString(event)));
                }
            }
            cache.publishAll(drafts);
            awaitReceived(receiver, (long) wave * perWave + 1 + random.nextInt(perWave / 2));
            senders.killOne(random);
        }
    }

    private static void createTable(Connection connection) throws SQLException {
        try (Statement statement = connection.createStatement()) {
            statement.execute("DROP TABLE IF EXISTS example_webhooks");
            statement.execute("CREATE TABLE example_webhooks (customer integer PRIMARY KEY, sent integer NOT NULL)");
            statement.execute(IntStream.range(0, CUSTOMERS)
                    .mapToObj(customer -> "(" + customer + ", 0)")
                    .collect(Collectors.joining(", ", "INSERT INTO example_webhooks VALUES ", "")));
        }
    }

    private static int customersWithCount(Connection connection, long sent) throws SQLException {
        try (Statement statement = connection.createStatement();
                ResultSet row = statement.executeQuery("SELECT count(*) FROM example_webhooks WHERE sent = " + sent)) {
            row.next();
            return row.getInt(1);
        }
    }

    private static void awaitReceived(WebhookReceiver receiver, long events) throws IOException, InterruptedException {
        await(
                events + " events",
                () -> receiver.totals().received() >= events
                        || receiver.totals().outOfOrder() > 0);
    }

    private static void await(String what, BooleanSupplier condition) throws IOException, InterruptedException {
        long start = System.nanoTime();
        while (!condition.getAsBoolean()) {
            if (System.nanoTime() - start > PATIENCE.toNanos()) {
                throw new IOException("waited " + PATIENCE.toSeconds() + " seconds for " + what);
            }
            Thread.sleep(10);
        }
    }
}
