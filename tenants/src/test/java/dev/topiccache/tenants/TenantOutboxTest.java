package dev.topiccache.tenants;

import static dev.topiccache.tenants.MemoryCluster.on;
import static dev.topiccache.tenants.MemoryCluster.texts;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.topiccache.ConsumerOptions;
import dev.topiccache.Delivery;
import dev.topiccache.Draft;
import dev.topiccache.TopicCache;
import dev.topiccache.TopicCacheException;
import dev.topiccache.Topics;
import dev.topiccache.memory.MemoryStore;
import dev.topiccache.postgres.PostgresStore;
import dev.topiccache.spi.Site;
import dev.topiccache.sql.Outbox;
import dev.topiccache.testing.Sql;
import dev.topiccache.testing.TestPostgres;
import dev.topiccache.testkit.Await;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

class TenantOutboxTest {
    private final TestPostgres hosts = TestPostgres.shared().newDatabase();
    private final MemoryStore directory = MemoryStore.create();
    private final Site elsewhere = MemoryStore.site();

    private Tenants node() {
        return Tenants.builder(directory.connect())
                .site("own", PostgresStore.site(hosts.url()))
                .site("elsewhere", elsewhere)
                .open();
    }

    @Test
    void itWorksWheneverTheTenantIsInTheHostsDatabase() throws SQLException {
        try (Tenants mover = node();
                Tenants node = node();
                Connection connection = hosts.sql().connect()) {
            mover.create("acme", on("own"));
            TopicCache acme = node.cache("acme");
            Outbox outbox = Outbox.of(acme);
            acme.publish("t", "job");
            Delivery job = acme.consumers()
                    .open("c", Topics.all(), ConsumerOptions.defaults().withAckWait(Duration.ofHours(1)))
                    .fetch(1, Duration.ZERO)
                    .get(0);
            connection.setAutoCommit(false);

            mover.move("acme", "elsewhere");
            assertThatThrownBy(() -> outbox.publish(connection, Draft.of("t", "refused")))
                    .isInstanceOf(IllegalArgumentException.class);
            mover.move("acme", "own");
            assertThat(outbox.ack(connection, job)).isTrue();
            outbox.publish(connection, Draft.of("t", "result"));
            connection.commit();

            Await.equal(List.of("job", "result"), () -> texts(acme));
            Await.equal(0L, () -> mover.info("acme").usage().orElseThrow().unacknowledged());
        }
    }

    @Test
    void aTransactionThatIsOlderThanTheLogIsToldToTryAgain() throws SQLException {
        try (Tenants node = node();
                Connection connection = hosts.sql().connect()) {
            connection.setAutoCommit(false);
            connection.setTransactionIsolation(Connection.TRANSACTION_REPEATABLE_READ);
            Sql.execute(connection, "SELECT 1");
            node.create("acme", on("own"));
            TopicCache acme = node.cache("acme");
            Outbox outbox = Outbox.of(acme);
            acme.publish("t", "job");
            Delivery job = acme.consumers()
                    .open("c", Topics.all())
                    .fetch(1, Duration.ZERO)
                    .get(0);

            List<Runnable> calls = List.of(
                    () -> outbox.publish(connection, Draft.of("t", "refused")),
                    () -> outbox.cancel(connection, "t", "key"),
                    () -> outbox.ack(connection, job));
            for (Runnable call : calls) {
                assertThatThrownBy(call::run)
                        .isInstanceOf(TopicCacheException.class)
                        .hasMessageContainingAll("snapshot is older than the store", "try again", "40001");
            }
            connection.rollback();
            outbox.publish(connection, Draft.of("t", "result"));
            connection.commit();

            Await.equal(List.of("job", "result"), () -> texts(acme));
        }
    }
}
