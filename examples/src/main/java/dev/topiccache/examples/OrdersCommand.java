package dev.topiccache.examples;

import dev.topiccache.Message;
import dev.topiccache.Since;
import dev.topiccache.Subscription;
import dev.topiccache.TopicCache;
import dev.topiccache.Topics;
import dev.topiccache.cli.StoreLocation;
import java.io.IOException;
import java.io.PrintWriter;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Callable;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/** Places three orders and rolls one back, then shows that the rows and the events agree. */
@Command(name = "orders", description = "Write a row and its event in one transaction, through the outbox.")
@SuppressWarnings("NullAway.Init") // picocli fills the fields.
final class OrdersCommand implements Callable<Integer> {
    private static final int WAIT_SECONDS = 30;

    @Spec
    CommandSpec spec;

    @Option(
            names = "--store",
            paramLabel = StoreLocation.LABEL,
            converter = StoreLocation.Converter.class,
            description = "An SQLite file or a JDBC URL. The table example_orders is created in it."
                    + " Default: a temporary file.")
    @Nullable
    StoreLocation store;

    private record Order(String id, String item, boolean commits) {
        Order(String item, boolean commits) {
            this(UUID.randomUUID().toString().substring(0, 8), item, commits);
        }

        String topic() {
            return "orders." + id;
        }
    }

    @Override
    public Integer call() throws IOException, SQLException, InterruptedException {
        try (TemporaryFolder folder = new TemporaryFolder()) {
            run(store == null ? StoreLocation.sqlite(folder.file("orders.db")) : store);
        }
        return ExitCode.OK;
    }

    private void run(StoreLocation location) throws IOException, SQLException, InterruptedException {
        PrintWriter out = spec.commandLine().getOut();
        List<Order> orders = List.of(new Order("teapot", true), new Order("piano", false), new Order("lamp", true));
        Topics topics = Topics.of(orders.stream().map(Order::topic).toList());
        BlockingQueue<Message> events = new LinkedBlockingQueue<>();

        try (TopicCache cache = TopicCache.open(location.open());
                Subscription subscription = cache.subscribe(topics, Since.now(), events::add);
                Connection connection = location.connect()) {
            OrderBook book = new OrderBook(cache);
            book.createTable(connection);

            out.println("Transactions, each with a row and an event:");
            connection.setAutoCommit(false);
            for (Order order : orders) {
                book.place(connection, order.id(), order.item());
                if (order.commits()) {
                    connection.commit();
                } else {
                    connection.rollback();
                }
                out.printf("  %s  %-6s  %s%n", order.id(), order.item(), order.commits() ? "committed" : "rolled back");
            }
            connection.setAutoCommit(true);

            out.println("Rows in example_orders:");
            for (Order order : orders) {
                book.itemOf(connection, order.id()).ifPresent(item -> out.printf("  %s  %s%n", order.id(), item));
            }

            out.println("Events that a subscriber got:");
            String lastTopic = orders.get(orders.size() - 1).topic();
            Message event;
            do {
                event = next(events);
                out.printf("  %s  %s%n", event.topic(), event.text());
            } while (!event.topic().equals(lastTopic));
        }
    }

    private static Message next(BlockingQueue<Message> events) throws IOException, InterruptedException {
        Message event = events.poll(WAIT_SECONDS, TimeUnit.SECONDS);
        if (event == null) {
            throw new IOException("no event arrived within " + WAIT_SECONDS + " seconds");
        }
        return event;
    }
}
