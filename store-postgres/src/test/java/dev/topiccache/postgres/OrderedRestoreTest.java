package dev.topiccache.postgres;

import static org.assertj.core.api.Assertions.assertThat;

import dev.topiccache.ConsumerOptions;
import dev.topiccache.Delivery;
import dev.topiccache.DurableConsumer;
import dev.topiccache.TopicCache;
import dev.topiccache.Topics;
import dev.topiccache.testing.TestPostgres;
import dev.topiccache.testing.suite.NodeFixture;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

/** An ordered consumer whose node runs on through a restore. */
class OrderedRestoreTest extends NodeFixture {
    @Test
    void itForgetsWhatItKnewOfSequencesThatAreGivenAgain() {
        PostgresSchema schema = PostgresSchema.create();
        String dump = TestPostgres.shared().newSchema();
        TopicCache cache = manualNode(schema.open());
        DurableConsumer consumer = cache.consumers()
                .open("c", Topics.all(), ConsumerOptions.defaults().withOrderPerTopic());
        cache.publishAll(drafts("a", List.of("a1", "a2", "a3")));
        assertThat(turn(consumer)).containsExactly("a1");
        List<String> tables = schema.tables();
        tables.forEach(table -> schema.sql().execute("CREATE TABLE " + dump + "." + table + " AS TABLE " + table));
        cache.publish("b", "lost b");
        cache.publish("a", "lost a");
        assertThat(turn(consumer)).containsExactly("a2", "lost b");
        assertThat(turn(consumer)).containsExactly("a3");

        tables.forEach(table -> schema.sql()
                .execute(
                        "DELETE FROM " + table,
                        "INSERT INTO " + table + " OVERRIDING SYSTEM VALUE TABLE " + dump + "." + table));
        TopicCache restored = manualNode(schema.open());
        restored.publish("a", "a4");
        restored.publish("b", "b1");
        restored.publish("a", "a5");

        assertThat(turn(consumer)).containsExactly("a2", "b1");
        assertThat(List.of(turn(consumer), turn(consumer), turn(consumer), turn(consumer)))
                .containsExactly(List.of("a3"), List.of("a4"), List.of("a5"), List.of());
    }

    private static List<String> turn(DurableConsumer consumer) {
        List<Delivery> batch = consumer.fetch(10, Duration.ZERO);
        consumer.ack(batch);
        return batch.stream().map(delivery -> delivery.message().text()).toList();
    }
}
