package dev.topiccache.memory;

import static org.assertj.core.api.Assertions.assertThat;

import dev.topiccache.ConsumerOptions;
import dev.topiccache.DurableConsumer;
import dev.topiccache.TopicCache;
import dev.topiccache.Topics;
import dev.topiccache.micrometer.TopicCacheMetrics;
import dev.topiccache.testkit.Await;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.io.IOException;
import java.time.Duration;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class ConsumerMetricsTest extends FaultyNode {
    private static final Duration MINUTE = Duration.ofMinutes(1);

    private final MeterRegistry registry = new SimpleMeterRegistry();

    @Test
    void countsFailuresByCauseAndDeadLetters() {
        TopicCache cache = measured();
        ConsumerOptions options = ConsumerOptions.defaults()
                .withAckWait(Duration.ofHours(1))
                .withMaxDeliveries(2)
                .withBackoff(Duration.ZERO, Duration.ZERO)
                .withHandlerTimeout(MINUTE);
        cache.consumers().open("c", T, options).handle(1, delivery -> {
            if (delivery.message().text().equals("bad")) {
                throw new IOException();
            } else if (delivery.attempt() == 1) {
                gate.pass();
            }
        });
        cache.publish("t", "bad");
        cache.publish("t", "slow");
        gate.awaitArrivals(1);
        clock.advance(MINUTE.minusSeconds(1));
        assertThat(registry.get("topiccache.handlers.long.running").gauge().value())
                .isEqualTo(1);
        clock.advance(MINUTE);
        cache.admin().runDueWork();

        assertThat(count("handlers.failures", "cause", "exception")).isEqualTo(2);
        assertThat(count("handlers.failures", "cause", "timeout")).isEqualTo(1);
        assertThat(count("consumers.dead.letters")).isEqualTo(1);
    }

    @Test
    void theOldestAgeIsOfTheConsumersThatThisNodeWorksOn() {
        TopicCache cache = measured();
        cache.consumers().open("elsewhere", T);
        cache.publish("t", "a");
        clock.advance(MINUTE);
        cache.publish("pulled", "b");
        clock.advance(MINUTE);
        cache.publish("paused", "c");
        clock.advance(MINUTE);
        assertThat(oldestAge()).isZero();

        DurableConsumer paused = cache.consumers().open("paused", Topics.of("paused"));
        cache.consumers().pause("paused");
        paused.handle(1, delivery -> {});
        cache.admin().runDueWork();
        assertThat(oldestAge()).isEqualTo(60);

        try (DurableConsumer pulled = cache.consumers().open("pulled", Topics.of("pulled"))) {
            pulled.fetch(1, Duration.ZERO);
            assertThat(oldestAge()).isEqualTo(120);
        }
        assertThat(oldestAge()).isEqualTo(60);
        faults.outage();
        assertThat(oldestAge()).isNaN();
        faults.heal();
    }

    @Test
    void idleWorkersAddNoStepsToTheOldestAge() {
        TopicCache cache = measured();
        IntStream.range(0, 50).forEach(i -> cache.consumers().open("c" + i, T).handle(1, delivery -> {}));
        cache.publish("t", "a");
        cache.admin().runDueWork();
        Await.until("a reading of two steps", () -> {
            long before = faults.steps("");
            return oldestAge() == 0 && faults.steps("") - before == 2;
        });
    }

    private TopicCache measured() {
        TopicCache cache = open(options -> options.pollingInterval(Duration.ofHours(1)));
        new TopicCacheMetrics(cache).bindTo(registry);
        return cache;
    }

    private double count(String name, String... tags) {
        return registry.get("topiccache." + name).tags(tags).functionCounter().count();
    }

    private double oldestAge() {
        return registry.get("topiccache.consumers.oldest.age.seconds").gauge().value();
    }
}
