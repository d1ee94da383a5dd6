package dev.topiccache.sqlite;

import static org.assertj.core.api.Assertions.assertThat;

import dev.topiccache.ConsumerInfo;
import dev.topiccache.Delivery;
import dev.topiccache.DurableConsumer;
import dev.topiccache.TopicCache;
import dev.topiccache.Topics;
import dev.topiccache.testing.suite.NodeFixture;
import dev.topiccache.testing.suite.TestDatabase;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The counts of waiting retries stay right beside a worker of format 1, whose changes the SQL here repeats. */
class ParkedCountsTest extends NodeFixture {
    @Test
    void aWorkerThatKeepsNoCountsDoesNotFalsifyThem(@TempDir Path folder) {
        TestDatabase file = StoreFile.in(folder);
        TopicCache cache = manualNode(file.open());
        DurableConsumer consumer = cache.consumers().open("c", Topics.all());
        cache.publishAll(drafts("t", numbered("m", 4)));
        consumer.fetch(3, Duration.ZERO).forEach(delivery -> delivery.retry(Duration.ofHours(1)));

        // It fetches two of the retries, and acknowledges one.
        file.sql()
                .execute(
                        "UPDATE topiccache_consumers SET version = version + 1",
                        "UPDATE topiccache_pending SET lease = 7, attempts = 2 WHERE item <= 2",
                        "DELETE FROM topiccache_pending WHERE item = 1");
        assertThat(counts(cache)).containsExactly(2L, 1L);

        List<Delivery> fresh = consumer.fetch(1, Duration.ZERO);
        assertThat(counts(cache)).containsExactly(3L, 1L);
        file.sql().execute("DELETE FROM topiccache_pending WHERE item = 2");
        assertThat(consumer.ack(fresh)).isEqualTo(1);
        assertThat(counts(cache)).containsExactly(1L, 0L);
    }

    private static List<Long> counts(TopicCache cache) {
        ConsumerInfo info = cache.consumers().info("c");
        return List.of(info.unacknowledged(), info.redelivered());
    }
}
