package dev.topiccache.testkit;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.topiccache.ConsumerOptions;
import dev.topiccache.Delivery;
import dev.topiccache.DurableConsumer;
import dev.topiccache.Since;
import dev.topiccache.TopicCache;
import dev.topiccache.Topics;
import dev.topiccache.spi.MessageStore;
import dev.topiccache.spi.SettingsTable;
import java.util.List;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;

/** Creating or updating a consumer in one call, at every start. */
abstract class EnsuringContract extends ConsumerConcern {
    private static final Topics BOTH = Topics.of("t", "u");

    EnsuringContract(Supplier<Storage> newStorage) {
        super(newStorage);
    }

    @Test
    void theStartCountsOnlyAtCreationAndTheSameDefinitionWritesNothing() {
        TopicCache cache = unpollingNode();
        ConsumerOptions fromNow = DEFAULTS.withStart(Since.now());
        publish(cache, "t", "before");
        cache.consumers().ensure("c", T, fromNow);
        publish(cache, "t", "after");

        assertFetch(cache.consumers().ensure("c", T, fromNow), "after#1");
        assertEquals(0, faults.steps("ConsumerTable.redefine"));
    }

    @Test
    void aReleaseThatAddsATopicKeepsThePlaceTheDeliveriesAndAPause() {
        TopicCache cache = node();
        publish(cache, "t", "a");
        List<Delivery> out = assertFetch(cache.consumers().ensure("c", T, DEFAULTS), "a#1");
        cache.consumers().pause("c");
        publish(cache, "u", "b");

        ConsumerOptions changed = DEFAULTS.withMaxDeliveries(3).withHandlerTimeout(MINUTE);
        DurableConsumer next = node().consumers().ensure("c", BOTH, changed);
        assertEquals(changed, cache.consumers().info("c").options());
        assertFetch(next);
        cache.consumers().resume("c");
        assertFetch(next, "b#1");
        assertTrue(out.get(0).ack());
    }

    @Test
    void itWinsOverANodeThatCreatesOrDeletesTheConsumerMeanwhile() {
        TopicCache cache = unpollingNode();
        TopicCache other = node();
        faults.once("ConsumerTable.create", step -> {
            open(other);
            return step.call();
        });
        faults.once("ConsumerTable.redefine", step -> {
            other.consumers().delete("c");
            return step.call();
        });
        cache.consumers().ensure("c", BOTH, DEFAULTS);
        assertEquals(BOTH, other.consumers().info("c").topics());
    }

    @Test
    void ceilingsRefuseAChangeButNotTheStoredDefinition() {
        TopicCache cache = node();
        cache.consumers().ensure("c", T, DEFAULTS);
        cache.consumers().setCeilings(DEFAULTS.withMaxUnacknowledged(5));

        cache.consumers().ensure("c", T, DEFAULTS);
        assertRefused("ceiling", () -> cache.consumers().ensure("c", BOTH, DEFAULTS));
        assertEquals(T, cache.consumers().info("c").topics());
    }

    @Test
    void onlyAnOptionThatFormat1LacksStopsItsNodes() {
        TopicCache cache = node();
        MessageStore store = nodes().store();
        cache.consumers().ensure("c", T, DEFAULTS);
        cache.consumers().ensure("c", BOTH, DEFAULTS);
        assertFalse(store.settings().read().values().containsKey(SettingsTable.NEEDS_FORMAT_2));

        cache.consumers().ensure("c", BOTH, DEFAULTS.withHandlerTimeout(MINUTE));
        assertTrue(store.settings().read().values().containsKey(SettingsTable.NEEDS_FORMAT_2));
    }
}
