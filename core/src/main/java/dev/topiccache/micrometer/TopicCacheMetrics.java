package dev.topiccache.micrometer;

import dev.topiccache.Health;
import dev.topiccache.TopicCache;
import dev.topiccache.internal.node.Node;
import dev.topiccache.internal.run.Deadline;
import dev.topiccache.internal.run.Meters;
import dev.topiccache.internal.text.Checks;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.FunctionTimer;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tag;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.binder.MeterBinder;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Shows a cache in Micrometer, under {@code topiccache.}. Only this class needs Micrometer on the class path.
 * Thread-safe.
 *
 * <p>No tag holds a topic, a consumer or any other name, so the number of series is fixed. The lag gauges share one
 * health check, which is at most a second old.
 */
@SuppressWarnings("exports") // Micrometer is optional, so a host that uses this class requires it itself.
public final class TopicCacheMetrics implements MeterBinder {
    private final Node node;
    private final Tags tags;
    private final AtomicReference<@Nullable Checked> checked = new AtomicReference<>();

    /**
     * Makes a binder.
     *
     * @param cache the cache to show
     */
    public TopicCacheMetrics(TopicCache cache) {
        this(cache, Tags.empty());
    }

    /**
     * Makes a binder whose meters have more tags, to tell several caches apart.
     *
     * @param cache the cache to show
     * @param tags tags for every meter
     */
    public TopicCacheMetrics(TopicCache cache, Iterable<Tag> tags) {
        this.node = Checks.present(cache, "cache").unwrap(Node.class);
        this.tags = Tags.of(Checks.present(tags, "tags"));
    }

    @Override
    public void bindTo(MeterRegistry registry) {
        Meters meters = node.meters;
        count(registry, "published", "Messages whose publish was acknowledged", meters.published);
        String failed = "Messages whose publish failed";
        count(registry, "publish.failures", failed, meters.notStored, "outcome", "not_stored");
        count(registry, "publish.failures", failed, meters.unknown, "outcome", "unknown");
        FunctionTimer.builder(
                        "topiccache.publish",
                        meters,
                        m -> m.publishCalls.sum(),
                        m -> m.publishNanos.doubleValue(),
                        TimeUnit.NANOSECONDS)
                .description("Time from a publish to its acknowledgement")
                .tags(tags)
                .register(registry);
        count(registry, "batches", "Batches that the writer committed", meters.batches);
        count(registry, "batch.messages", "Messages in those batches", meters.batchedMessages);
        count(registry, "publish.retries", "Attempts of the writer that failed and were retried", meters.retries);
        count(registry, "deliveries", "Messages handed to subscribers", meters.delivered);
        count(registry, "schedules.claimed", "Scheduled messages claimed for the dispatcher", meters.claimed);
        count(registry, "schedules.fired", "Waiting messages moved into the log", meters.fired);
        count(registry, "schedules.occurrences", "Messages made of recurring schedules", meters.occurrences);
        count(registry, "schedules.set.aside", "Waiting messages set aside", meters.setAside);
        String handlers = "Calls of managed handlers that failed";
        count(registry, "handlers.failures", handlers, meters.handlerExceptions, "cause", "exception");
        count(registry, "handlers.failures", handlers, meters.handlerTimeouts, "cause", "timeout");
        count(registry, "consumers.dead.letters", "Deliveries that this node gave up on", meters.deadLetters);
        meters.replays.forEach((continuity, counter) ->
                count(registry, "replays", "Replays read to their end", counter, "continuity", tag(continuity)));
        meters.removed.forEach((cause, counter) ->
                count(registry, "removed", "Messages that this node removed", counter, "cause", tag(cause)));

        gauge(registry, "subscriptions", "Open subscriptions", node.subscriptions::count);
        List<Health.Queue> queues = node.queues();
        for (int i = 0; i < queues.size(); i++) {
            int index = i;
            String name = queues.get(i).name();
            gauge(registry, "queue.depth", "Items that wait", () -> queue(index).depth(), "queue", name);
            gauge(
                    registry,
                    "queue.active",
                    "Items being worked on",
                    () -> queue(index).inProgress(),
                    "queue",
                    name);
        }
        gauge(registry, "healthy", "1 while the node is healthy", () -> health().healthy() ? 1 : 0);
        gauge(
                registry,
                "subscriptions.stalled",
                "Subscriptions that make no progress",
                () -> health().stalledSubscriptions());
        gauge(
                registry,
                "head.ahead.seconds",
                "How far the newest message's time is ahead of the store's clock, if over a minute",
                () -> health().headAhead().toSeconds());
        gauge(
                registry,
                "handlers.long.running",
                "Consumers with a managed handler that has run for three operation timeouts",
                () -> health().longRunningHandlers().size());
        Gauge.builder("topiccache.consumers.oldest.age.seconds", this::oldestAgeSeconds)
                .description("Age of the oldest unsettled message of the consumers that this node works on")
                .tags(tags)
                .register(registry);
        String lag = "Sequences behind the head; for consumers and mirrors, the most of any";
        gauge(registry, "lag", lag, () -> health().tailLag(), "reader", "tail");
        gauge(registry, "lag", lag, () -> health().replicaLag().orElse(0), "reader", "replica");
        gauge(registry, "lag", lag, () -> most(health().consumerLags()), "reader", "consumer");
        gauge(registry, "lag", lag, () -> most(health().mirrorLags()), "reader", "mirror");
    }

    private void count(MeterRegistry registry, String name, String description, LongAdder counter, String... more) {
        FunctionCounter.builder("topiccache." + name, counter, LongAdder::doubleValue)
                .description(description)
                .tags(tags.and(more))
                .register(registry);
    }

    private void gauge(MeterRegistry registry, String name, String description, LongSupplier value, String... more) {
        Gauge.builder("topiccache." + name, value::getAsLong)
                .description(description)
                .tags(tags.and(more))
                .register(registry);
    }

    private double oldestAgeSeconds() {
        return node.consumers
                .oldestAge()
                .read()
                .map(age -> age.toMillis() / 1000.0)
                .orElse(Double.NaN);
    }

    private Health.Queue queue(int index) {
        return node.queues().get(index);
    }

    private Health health() {
        Checked last = checked.get();
        if (last == null || last.until.passed()) {
            last = new Checked(node.admin.health(), Deadline.after(Duration.ofSeconds(1)));
            checked.set(last);
        }
        return last.health;
    }

    private static long most(Map<String, Long> lags) {
        return lags.values().stream().mapToLong(Long::longValue).max().orElse(0);
    }

    private static String tag(Enum<?> value) {
        return value.name().toLowerCase(Locale.ROOT);
    }

    private record Checked(Health health, Deadline until) {}
}
