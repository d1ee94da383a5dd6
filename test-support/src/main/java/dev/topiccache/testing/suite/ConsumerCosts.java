package dev.topiccache.testing.suite;

import static org.assertj.core.api.Assertions.assertThat;

import dev.topiccache.ConsumerOptions;
import dev.topiccache.DeadLetters;
import dev.topiccache.Delivery;
import dev.topiccache.Draft;
import dev.topiccache.DurableConsumer;
import dev.topiccache.TopicCache;
import dev.topiccache.Topics;
import dev.topiccache.spi.ConsumerTable;
import dev.topiccache.spi.MessageStore;
import dev.topiccache.testkit.TestClock;
import java.sql.SQLException;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;
import java.util.stream.IntStream;

/** Counts the statements and rows of a consumer's calls beside a backlog of retries, of dead letters or of a stuck topic. */
final class ConsumerCosts {
    private static final int SMALL = 300;
    private static final Duration HOUR = Duration.ofHours(1);
    private static final ConsumerOptions OPTIONS = ConsumerOptions.defaults().withMaxUnacknowledged(100_000);

    private record Cost(long statements, long rows) {}

    private final TestClock clock = new TestClock();
    private final MessageStore store;
    private final TopicCache cache;
    private final int backlog;
    private final Map<String, Runnable> calls = new LinkedHashMap<>();

    private ConsumerCosts(TestDatabase database, int backlog) {
        this.backlog = backlog;
        this.store = database.open(clock);
        this.cache = TopicCache.builder(store)
                .manualDueWork()
                .pollingInterval(HOUR)
                .maintenanceInterval(HOUR)
                .open();
    }

    static void check(StatisticsSuite suite) throws SQLException {
        Map<String, Cost> small = measure(suite, SMALL);
        Map<String, Cost> large = measure(suite, 10 * SMALL);
        System.out.println("beside a backlog: " + small + ", and ten times it: " + large);
        small.forEach((call, cost) -> assertThat(large.get(call)).as(call).satisfies(beside -> {
            assertThat(beside.statements).isLessThanOrEqualTo(cost.statements);
            // An index may be a level deeper.
            assertThat(beside.rows).isPositive().isLessThanOrEqualTo(cost.rows * 3 / 2 + 30);
        }));
    }

    private static Map<String, Cost> measure(StatisticsSuite suite, int backlog) throws SQLException {
        TestDatabase database = suite.newStore();
        ConsumerCosts costs = new ConsumerCosts(database, backlog);
        try (TopicCache cache = costs.cache) {
            costs.deadLetters();
            // Each consumer ends up near the head, so that none reads ahead on another thread.
            DurableConsumer retrying = costs.withRetries();
            costs.order();
            costs.retries(retrying);
            cache.admin().runDueWork();
            database.catchUpOnHousekeeping();
            StatisticsSuite.Meter meter = suite.meter(database, costs.store);
            meter.begin("nothing yet");
            for (Map.Entry<String, Runnable> call : costs.calls.entrySet()) {
                meter.begin(call.getKey());
                call.getValue().run();
            }
            Map<String, Cost> found = new LinkedHashMap<>();
            meter.finish().stream()
                    .filter(reading -> costs.calls.containsKey(reading.step()))
                    .forEach(reading -> found.merge(
                            reading.step(),
                            new Cost(1, reading.rows()),
                            (a, b) -> new Cost(a.statements + b.statements, a.rows + b.rows)));
            assertThat(found).containsOnlyKeys(costs.calls.keySet());
            return found;
        }
    }

    private void publish(int count, IntFunction<String> topic) {
        cache.publishAll(IntStream.range(0, count)
                .mapToObj(i -> Draft.of(topic.apply(i), "m"))
                .toList());
    }

    private void deadLetters() {
        publish(backlog, i -> "dead." + i + ".x");
        DurableConsumer consumer =
                cache.consumers().open("dying", Topics.matching("dead.>"), OPTIONS.withMaxDeliveries(1));
        for (int left = backlog; left > 0; ) {
            left -= consumer.fetch(left, Duration.ZERO).size();
        }
        clock.advance(OPTIONS.ackWait());
        assertThat(consumer.fetch(10_000, Duration.ZERO)).isEmpty();
        DeadLetters letters = cache.consumers().deadLetters();
        assertThat(letters.read("dying", 1, null).total()).isEqualTo(backlog);

        calls.put("list and delete a topic's letter", () -> {
            long id = letters.read("dying", "dead.7.x", 10, null).items().get(0).id();
            assertThat(letters.delete("dying", id)).isTrue();
        });
        calls.put("purge the letters of a name and of a pattern", () -> {
            assertThat(store.deadLetters().purge(Topics.matching("dead.8.x", "dead.9.*"), 0))
                    .isEmpty();
            assertThat(letters.read("dying", "dead.9.x", 10, null).items()).isEmpty();
        });
    }

    private void order() {
        DurableConsumer consumer = cache.consumers()
                .open(
                        "ordered",
                        Topics.of("stuck", "free"),
                        OPTIONS.withWaitAtDeadLetters().withMaxUnacknowledged(2));
        publish(backlog, i -> "stuck");
        assertThat(consumer.fetch(10, Duration.ZERO).get(0).deadLetter("down")).isTrue();
        publish(2, i -> "free");
        fetchAndAck(consumer, 1);
        DeadLetters letters = cache.consumers().deadLetters();

        calls.put("fetch past a stuck topic", () -> fetchAndAck(consumer, 1));
        calls.put("catch up on a stuck topic", () -> {
            assertThat(letters.redriveAll("ordered")).isEqualTo(1);
            for (int i = 0; i < 5; i++) {
                fetchAndAck(consumer, 1);
            }
        });
    }

    /** Each message waits a second longer than the one before, as if they had failed one by one. */
    private DurableConsumer withRetries() {
        DurableConsumer consumer = cache.consumers().open("retrying", Topics.of("job"), OPTIONS);
        publish(backlog, i -> "job");
        for (int left = backlog; left > 0; ) {
            left -= consumer.fetch(left, Duration.ZERO).size();
        }
        List<ConsumerTable.Pending> out = store.consumers().pending("retrying", Long.MAX_VALUE, backlog);
        List<ConsumerTable.Step> failures = IntStream.range(0, backlog)
                .mapToObj(i -> retry(out.get(i), HOUR.plusSeconds(i)))
                .toList();
        store.consumers().apply(new ConsumerTable.Change("retrying", 0, null, failures));
        return consumer;
    }

    private void retries(DurableConsumer consumer) {
        publish(3, i -> "job");
        fetchAndAck(consumer, 1);

        calls.put("fetch a new message", () -> fetchAndAck(consumer, 1));
        calls.put(
                "tell the status",
                () -> assertThat(cache.consumers().info("retrying").unacknowledged())
                        .isEqualTo(backlog));
        calls.put("fetch the oldest retry with a new message", () -> {
            clock.advance(HOUR);
            assertThat(fetchAndAck(consumer, 2)).extracting(Delivery::attempt).containsExactly(2, 1);
        });
        calls.put(
                "fetch nothing",
                () -> assertThat(consumer.fetch(10, Duration.ZERO)).isEmpty());
        calls.put("fetch one while all are due", () -> {
            clock.advance(HOUR);
            fetchAndAck(consumer, 1);
        });
    }

    private static ConsumerTable.Step retry(ConsumerTable.Pending item, Duration delay) {
        return new ConsumerTable.Step(
                item.item(),
                item.lease(),
                false,
                new ConsumerTable.Pending(item.item(), 1, delay.toNanos() / 1000, item.expiresAt(), 0, "failed"),
                null);
    }

    private static List<Delivery> fetchAndAck(DurableConsumer consumer, int count) {
        List<Delivery> deliveries = consumer.fetch(count, Duration.ZERO);
        assertThat(consumer.ack(deliveries)).isEqualTo(count);
        return deliveries;
    }
}
