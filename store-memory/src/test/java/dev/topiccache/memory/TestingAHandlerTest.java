package dev.topiccache.memory;

import static org.assertj.core.api.Assertions.assertThat;

import dev.topiccache.TopicCache;
import dev.topiccache.Topics;
import dev.topiccache.testkit.TestClock;
import java.io.IOException;
import java.time.Duration;
import org.junit.jupiter.api.Test;

/** The test in docs/consumers.md. */
class TestingAHandlerTest {
    @Test
    void aRetryTakesNoRealTime() {
        TestClock clock = new TestClock();
        try (TopicCache cache = TopicCache.builder(
                        MemoryStore.builder().clock(clock).open())
                .manualDueWork()
                .open()) {
            cache.consumers().open("invoices", Topics.matching("orders.*")).handle(1, delivery -> {
                if (delivery.attempt() == 1) {
                    throw new IOException("billing is down");
                }
            });

            cache.publish("orders.7", "paid");
            cache.admin().runDueWork(); // The first attempt fails.
            assertThat(cache.consumers().info("invoices").unacknowledged()).isOne();
            clock.advance(Duration.ofSeconds(1));
            cache.admin().runDueWork(); // The second succeeds.
            assertThat(cache.consumers().info("invoices").unacknowledged()).isZero();
        }
    }
}
