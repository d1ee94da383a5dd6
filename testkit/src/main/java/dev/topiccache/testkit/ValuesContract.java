package dev.topiccache.testkit;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.topiccache.Draft;
import dev.topiccache.Message;
import dev.topiccache.Receipt;
import dev.topiccache.Retention;
import dev.topiccache.RetentionRule;
import dev.topiccache.TopicCache;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;

/** {@code latest} gives a topic's value. */
abstract class ValuesContract extends Concern {
    static final Retention COMPACTED =
            Retention.defaults().withRule(RetentionRule.matching("kv.*").compacted());

    private final FaultInjector faults = new FaultInjector();

    ValuesContract(Supplier<Storage> newStorage) {
        super(newStorage);
    }

    @Test
    void theNewestMessageIsSeenAtOnceOnEveryNode() {
        TopicCache cache = node();
        TopicCache other = node();
        assertEquals(Optional.empty(), other.latest("t"));

        cache.publish("t", "old");
        Receipt receipt = cache.publish(Draft.of("t", "new").withHeaders(Map.of("by", "ann")));
        cache.publish("t.below", "another topic");

        Message value = other.latest("t").orElseThrow();
        assertEquals("new", value.text());
        assertEquals(receipt.marker(), value.marker());
        assertEquals(Map.of("by", "ann"), value.headers());
        assertEquals(Optional.empty(), other.latest("u"));
    }

    @Test
    void inAnOrdinaryTopicItIsTheNewestThatIsLeft() {
        TopicCache cache = node();
        cache.publish("t", "lasting");
        publish(cache, "t", "hour", HOUR);
        publish(cache, "t", "minute", MINUTE);
        publish(cache, "t", "minute again", MINUTE);
        cache.admin().delete(cache.publish("t", "retracted").id());
        assertEquals("minute again", value(cache, "t"));

        clock.advance(MINUTE);
        assertEquals("hour", value(cache, "t"));
        clock.advance(HOUR);
        assertEquals("lasting", value(cache, "t"));
        cache.admin().runDueWork();
        assertEquals("lasting", value(cache, "t"));
        clock.advance(DAY.multipliedBy(7));
        assertEquals(Optional.empty(), cache.latest("t"));
    }

    @Test
    @NeedsEveryRole
    void inACompactedTopicAnOlderValueNeverShowsAgain() {
        TopicCache unaware = node();
        TopicCache cache = node(options -> options.retention(COMPACTED));
        cache.publish("kv.expired", "old");
        publish(cache, "kv.expired", "new", MINUTE);
        cache.publish("kv.retracted", "old");
        cache.admin().delete(cache.publish("kv.retracted", "new").id());
        assertEquals("new", value(cache, "kv.expired"));

        clock.advance(MINUTE);
        for (int sweeps = 0; sweeps < 2; sweeps++) {
            assertEquals("none", value(unaware, "kv.expired"));
            assertEquals("none", value(unaware, "kv.retracted"));
            cache.admin().runDueWork();
        }
    }

    @Test
    void aValueThatIsReplacedDuringTheReadIsNotTakenForNone() {
        TopicCache other = node(options -> options.retention(
                Retention.defaults().withRule(RetentionRule.matching("t").withMaxMessages(1))));
        other.publish("t", "old");
        TopicCache cache = nodes().open(faults::wrap, TopicCache.Builder::manualDueWork);

        Runnable replace = () -> {
            other.publish("t", "new");
            other.admin().runDueWork();
        };
        assertEquals("new", Interleaving.beforeRead(faults, 2, replace, () -> value(cache, "t")));
    }

    @Test
    void aBadTopicIsRefused() {
        TopicCache cache = node();
        assertRefused("topic", () -> cache.latest("flags.*"));
        assertRefused("topic", () -> cache.latest(""));
    }

    static String value(TopicCache cache, String topic) {
        return cache.latest(topic).map(Message::text).orElse("none");
    }
}
