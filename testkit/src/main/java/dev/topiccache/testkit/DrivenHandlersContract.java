package dev.topiccache.testkit;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;

import dev.topiccache.Delivery;
import dev.topiccache.Draft;
import dev.topiccache.TopicCache;
import dev.topiccache.Topics;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Supplier;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** A host's test drives managed handlers with its clock and {@code runDueWork}, and never waits. */
abstract class DrivenHandlersContract extends ConsumerConcern {
    private final List<Delivery> handled = new CopyOnWriteArrayList<>();

    DrivenHandlersContract(Supplier<Storage> newStorage) {
        super(newStorage);
    }

    @Test
    void eachCallMakesTheAttemptsThatAreDueAndSettlesThem() {
        TopicCache cache = unpollingNode();
        open(cache, DEFAULTS.withMaxDeliveries(3).withBackoff(HOUR, HOUR)).handle(4, delivery -> {
            handled.add(delivery);
            throw new IOException("down");
        });
        publish(cache, "t", "a");
        for (int attempt = 1; attempt <= 3; attempt++) {
            cache.admin().runDueWork();
            clock.advance(HOUR.minus(SECOND));
            cache.admin().runDueWork();
            assertEquals(attempt, handled.size());
            clock.advance(SECOND);
        }
        assertEquals(List.of("a#3 java.io.IOException: down"), describeLetters(cache));
    }

    @Test
    void oneCallFollowsAChainOfSchedulesAndHandlers() {
        TopicCache cache = unpollingNode();
        open(cache).handle(2, delivery -> cache.publish("u", delivery.message().text()));
        cache.consumers().open("d", Topics.of("u")).handle(1, handled::add);
        numbered("m", 20).forEach(text -> cache.schedules().add(Draft.of("t", text), HOUR));

        clock.advance(HOUR);
        cache.admin().runDueWork();
        assertEquals(20, handled.size());
        assertEquals(0, cache.consumers().info("d").unacknowledged());
    }

    @Test
    @Tag(CORE_THREADS)
    void itWaitsNeitherForItselfNorForAFailingWorker() {
        TopicCache cache = node(options -> options.operationTimeout(HOUR));
        cache.consumers().open("deleted", T).handle(1, delivery -> {});
        cache.consumers().delete("deleted");
        open(cache).handle(1, delivery -> {
            cache.admin().runDueWork();
            handled.add(delivery);
        });
        publish(cache, "t", "a");

        Await.result(inBackground(cache.admin()::runDueWork));
        assertEquals(1, handled.size());
        assertFalse(cache.admin().health().healthy());
    }

    @Test
    @Tag(CORE_THREADS)
    void itGivesUpOnAHandlerThatDoesNotReturn() {
        TopicCache cache = node(options -> options.operationTimeout(Duration.ofMillis(200)));
        Gate gate = gate();
        open(cache).handle(1, delivery -> gate.pass());
        publish(cache, "t", "a");
        gate.awaitArrivals(1);

        Await.result(inBackground(cache.admin()::runDueWork));
        assertInfo(cache, 0, 1, 0, 0);
    }
}
