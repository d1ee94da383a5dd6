package dev.topiccache.testkit;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.topiccache.Delivery;
import dev.topiccache.DurableConsumer;
import dev.topiccache.Marker;
import dev.topiccache.TopicCache;
import dev.topiccache.spi.LogReader;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

/** A consumer that works quickly through a backlog reads ahead, and nothing shows that but its speed. */
abstract class BacklogContract extends ConsumerConcern {
    private static final int BACKLOG = 3000;

    private final List<Long> gaps = new ArrayList<>();
    /** The highest sequence that the consumer's node has read. */
    private final AtomicLong read = new AtomicLong();

    BacklogContract(Supplier<Storage> newStorage) {
        super(newStorage);
    }

    @Test
    void whatIsRemovedAfterItWasReadAheadIsNotDelivered() {
        TopicCache cache = node();
        List<Marker> markers = publish(cache, "t", numbered("m", BACKLOG));
        DurableConsumer consumer = consumer();
        int place = workUntilItHasReadAhead(consumer);

        cache.admin().deleteThrough(T, markers.get(place + 4));

        assertEquals(range(place + 6, BACKLOG), drain(consumer));
        assertEquals(List.of((long) place), gaps);
    }

    @Test
    void whatAnotherNodeTakesAfterItWasReadAheadIsNotDeliveredAgain() {
        TopicCache cache = node();
        publish(cache, "t", numbered("m", BACKLOG));
        DurableConsumer consumer = consumer();
        int place = workUntilItHasReadAhead(consumer);

        assertEquals(range(place + 1, place + 7), take(open(cache), 7));

        assertEquals(range(place + 8, BACKLOG), drain(consumer));
        assertEquals(List.of(), gaps);
    }

    private DurableConsumer consumer() {
        faults.always("LogReader.rowsAndState", step -> {
            Object page = step.call();
            if (page instanceof LogReader.RowsAndState found) {
                read.accumulateAndGet(found.rows().reached(), Math::max);
            }
            return page;
        });
        return open(unpollingNode()).onGap(gap -> gaps.add(gap.after().sequence()));
    }

    /** Returns the last sequence that it took. */
    private int workUntilItHasReadAhead(DurableConsumer consumer) {
        int[] place = {0};
        Await.until("a page to be read ahead", () -> {
            for (int i = 0; i < 10; i++) {
                assertEquals(List.of((long) ++place[0]), take(consumer, 1));
            }
            return read.get() > place[0] + 100;
        });
        return place[0];
    }

    private static List<Long> drain(DurableConsumer consumer) {
        List<Long> all = new ArrayList<>();
        for (List<Long> some = take(consumer, 300); !some.isEmpty(); some = take(consumer, 300)) {
            all.addAll(some);
        }
        return all;
    }

    private static List<Long> take(DurableConsumer consumer, int most) {
        List<Delivery> batch = consumer.fetch(most, Duration.ZERO);
        consumer.ack(batch);
        return batch.stream().map(delivery -> delivery.message().sequence()).toList();
    }

    private static List<Long> range(long first, long last) {
        return LongStream.rangeClosed(first, last).boxed().toList();
    }
}
