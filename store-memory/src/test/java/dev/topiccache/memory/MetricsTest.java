package dev.topiccache.memory;

import static dev.topiccache.PublishException.Outcome.NOT_STORED;
import static org.assertj.core.api.Assertions.assertThat;

import dev.topiccache.Delivery;
import dev.topiccache.Draft;
import dev.topiccache.Marker;
import dev.topiccache.Message;
import dev.topiccache.Receipt;
import dev.topiccache.Retention;
import dev.topiccache.RetentionRule;
import dev.topiccache.Since;
import dev.topiccache.Subscription;
import dev.topiccache.TopicCache;
import dev.topiccache.Topics;
import dev.topiccache.micrometer.TopicCacheMetrics;
import dev.topiccache.spi.StoreException;
import dev.topiccache.testkit.Await;
import dev.topiccache.testkit.FaultInjector;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class MetricsTest extends FaultyNode {
    private final MeterRegistry registry = new SimpleMeterRegistry();

    @Test
    void countsPublishesBatchesRetriesAndFailures() {
        TopicCache cache = measured(options -> options);
        cache.publishAll(List.of(Draft.of("t", "a"), Draft.of("t", "b")));
        faults.once(APPEND, FaultInjector.failure(StoreException.Kind.TRANSIENT));
        cache.publish("t", "c");
        faults.once(APPEND, FaultInjector.failure(StoreException.Kind.PERMANENT));
        assertThat(outcome(publishAsync(cache, "d"))).isEqualTo(NOT_STORED);

        assertThat(count("published")).isEqualTo(3);
        assertThat(List.of(count("batches"), count("batch.messages"), count("publish.retries")))
                .containsExactly(2L, 3L, 1L);
        assertThat(count("publish.failures", "outcome", "not_stored")).isEqualTo(1);
        assertThat(count("publish.failures", "outcome", "unknown")).isZero();
        assertThat(registry.get("topiccache.publish").functionTimer().count()).isEqualTo(2);
        assertThat(registry.get("topiccache.publish").functionTimer().totalTime(TimeUnit.NANOSECONDS))
                .isPositive();
    }

    @Test
    void countsReplaysByContinuityAndRemovalsByCause() {
        TopicCache cache = measured(options -> options.retention(
                Retention.defaults().withRule(RetentionRule.matching("t").withMaxMessages(1))));
        Marker first = cache.publish("t", "a").marker();
        Stream.of("b", "c").forEach(text -> cache.publish("t", text));
        cache.publish(Draft.of("brief", "").withTtl(Duration.ofMinutes(1)));
        clock.advance(Duration.ofMinutes(1));
        cache.admin().runDueWork();
        for (Since since : List.of(Since.all(), first, first, new Marker(0, 99, 0))) {
            assertThat(cache.replay(T, since).stream().map(Message::text)).containsExactly("c");
        }
        cache.admin().purge(T);

        assertThat(Stream.of("complete", "gap", "uncertain").map(tag -> count("replays", "continuity", tag)))
                .containsExactly(1L, 2L, 1L);
        assertThat(Stream.of("expiry", "limit", "delete").map(tag -> count("removed", "cause", tag)))
                .containsExactly(1L, 2L, 1L);
    }

    @Test
    void followsSubscriptionsClaimsAndTheWritersQueue() {
        TopicCache cache = measured(options -> options.dispatcher(message -> {}));
        Subscription subscription = cache.subscribe(T, Since.all(), message -> {});
        cache.schedules().add(Draft.of("t", "s"), Duration.ZERO);
        cache.admin().runDueWork();
        Await.equal(1L, () -> count("deliveries"));
        assertThat(List.of(gauge("subscriptions"), count("schedules.claimed"), count("schedules.fired")))
                .containsOnly(1L);
        subscription.close();
        Await.equal(0L, () -> gauge("subscriptions"));

        List<Future<Receipt>> futures = List.of(holdWriter(cache), publishAsync(cache, "a"), publishAsync(cache, "b"));
        assertThat(List.of(gauge("queue.depth", "queue", "writer"), gauge("queue.active", "queue", "writer")))
                .containsExactly(2L, 1L);
        gate.open();
        futures.forEach(Await::result);
    }

    @Test
    void showsHowFarLiveDeliveryIsBehind() {
        faults.always("MessageStore.watch", step -> null);
        TopicCache cache = measured(options -> options.pollingInterval(Duration.ofHours(1)));
        assertThat(cache.subscribe(T, Since.all(), message -> {}).awaitCaughtUp(Await.PATIENCE))
                .isTrue();
        sound.publishAll(List.of(Draft.of("t", "a"), Draft.of("t", "b")));
        assertThat(List.of(gauge("lag", "reader", "tail"), gauge("healthy"))).containsExactly(2L, 1L);
    }

    @Test
    void showsTheLagOfTheSlowestConsumer() {
        TopicCache cache = measured(options -> options);
        cache.publishAll(List.of(Draft.of("t", "a"), Draft.of("t", "b"), Draft.of("t", "c")));
        cache.consumers().open("quick", T).fetch(3, Duration.ZERO).forEach(Delivery::ack);
        cache.consumers().open("slow", T).fetch(3, Duration.ZERO).get(0).ack();
        assertThat(gauge("lag", "reader", "consumer")).isEqualTo(2);
    }

    @Test
    void showsAHeadInTheFuture() {
        TopicCache cache = measured(options -> options);
        cache.publish("t", "a");
        clock.set(clock.instant().minusSeconds(90));
        assertThat(List.of(gauge("head.ahead.seconds"), gauge("subscriptions.stalled"), gauge("healthy")))
                .containsExactly(90L, 0L, 1L);
    }

    @Test
    void noSeriesDependsOnWhatIsPublished() {
        TopicCache cache = measured(options -> options);
        List<Meter> before = List.copyOf(registry.getMeters());
        cache.subscribe(Topics.matching("user.*"), Since.all(), message -> {});
        IntStream.range(0, 50).forEach(i -> cache.publish("user." + i, ""));
        assertThat(registry.getMeters())
                .containsExactlyElementsOf(before)
                .allMatch(meter -> meter.getId().getDescription() != null);
    }

    private TopicCache measured(UnaryOperator<TopicCache.Builder> options) {
        TopicCache cache = open(options);
        new TopicCacheMetrics(cache).bindTo(registry);
        return cache;
    }

    private long count(String name, String... tags) {
        return (long)
                registry.get("topiccache." + name).tags(tags).functionCounter().count();
    }

    private long gauge(String name, String... tags) {
        return (long) registry.get("topiccache." + name).tags(tags).gauge().value();
    }
}
