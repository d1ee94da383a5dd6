package dev.topiccache.testkit;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.topiccache.ConsumerOptions;
import dev.topiccache.Delivery;
import dev.topiccache.Draft;
import dev.topiccache.DurableConsumer;
import dev.topiccache.TopicCache;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** What the contracts of order per topic share. Their consumer reads all topics, and a text's first letter is its topic. */
abstract class OrderingConcern extends ConsumerConcern {
    static final ConsumerOptions ORDERED = DEFAULTS.withOrderPerTopic();
    static final ConsumerOptions WAITING = DEFAULTS.withWaitAtDeadLetters();

    /** Each reported gap, as its continuity and the sequence that it follows. */
    final List<String> gaps = new CopyOnWriteArrayList<>();

    OrderingConcern(Supplier<Storage> newStorage) {
        super(newStorage);
    }

    final DurableConsumer consumer(TopicCache cache, ConsumerOptions options) {
        return cache.consumers()
                .open("c", ALL, options)
                .onGap(gap ->
                        gaps.add(gap.continuity() + " after " + gap.after().sequence()));
    }

    static void send(TopicCache cache, String... texts) {
        cache.publishAll(Stream.of(texts)
                .map(text -> Draft.of(text.substring(0, 1), text))
                .toList());
    }

    /** Fetches all that there is, which must be these, and acknowledges it. */
    static void assertTurn(DurableConsumer consumer, String... expected) {
        assertEquals(expected.length, consumer.ack(assertFetch(consumer, expected)));
    }

    /** Acknowledges all that comes, and returns its texts. */
    static List<String> drain(DurableConsumer consumer) {
        List<String> texts = new ArrayList<>();
        for (List<Delivery> batch = fetch(consumer); !batch.isEmpty(); batch = fetch(consumer)) {
            texts.addAll(textsOf(batch));
            consumer.ack(batch);
        }
        return texts;
    }
}
