package dev.topiccache.postgres;

import static org.assertj.core.api.Assertions.assertThat;

import com.zaxxer.hikari.HikariDataSource;
import dev.topiccache.Delivery;
import dev.topiccache.TopicCache;
import dev.topiccache.Topics;
import dev.topiccache.spi.MessageStore;
import dev.topiccache.testing.TestPostgres;
import dev.topiccache.testing.suite.NodeFixture;
import dev.topiccache.testkit.Await;
import java.util.List;
import java.util.function.Supplier;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A thread whose interrupt flag is set can still finish its work, as it can on the other stores. */
class InterruptedCallerTest extends NodeFixture {
    private final PostgresSchema schema = PostgresSchema.create();

    private static <T> T interrupted(Supplier<T> step) {
        Thread.currentThread().interrupt();
        try {
            return step.get();
        } finally {
            assertThat(Thread.interrupted()).as("the flag").isTrue();
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void openingConnectingReadingAndWritingWorkAndKeepTheFlag(boolean hostsPool) {
        HikariDataSource pool = closing(new HikariDataSource());
        pool.setJdbcUrl(TestPostgres.shared().url());
        pool.setMinimumIdle(0);
        PostgresStore.Builder builder =
                hostsPool ? PostgresStore.builder(pool).schema(schema.name()) : schema.builder();

        MessageStore store = interrupted(builder::open);
        assertThat(interrupted(() -> {
                    store.appender().connect();
                    return store.log().state().head();
                }))
                .isZero();

        TopicCache cache = manualNode(store);
        cache.publish("jobs", "done");
        List<Delivery> batch = cache.consumers().open("workers", Topics.all()).fetch(1, Await.PATIENCE);
        assertThat(interrupted(batch.get(0)::ack)).isTrue();
    }
}
