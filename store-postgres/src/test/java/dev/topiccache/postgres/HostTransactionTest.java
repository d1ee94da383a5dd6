package dev.topiccache.postgres;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.topiccache.Draft;
import dev.topiccache.TopicCache;
import dev.topiccache.testing.Sql;
import dev.topiccache.testing.suite.NodeFixture;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.function.Predicate;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A {@code DataSource} that hands out the host's own transaction loses nothing by it. */
class HostTransactionTest extends NodeFixture {
    private final PostgresSchema schema = PostgresSchema.create();
    private final PlainPool pool = closing(new PlainPool(schema.sql(), connection -> {}));

    /** Gives the threads that are chosen the host's connection, on which closing does nothing. */
    private PostgresStore.Builder joining(Connection host, Predicate<Thread> chosen) {
        Connection handle = PlainPool.proxy(
                Connection.class,
                (method, arguments) -> method.getName().equals("close") ? null : method.invoke(host, arguments));
        DataSource source = PlainPool.proxy(
                DataSource.class,
                (method, arguments) -> chosen.test(Thread.currentThread())
                        ? handle
                        : pool.dataSource().getConnection());
        return PostgresStore.builder(source).schema(schema.name());
    }

    private Connection hostInTransaction(boolean autoCommit) throws SQLException {
        schema.sql().execute("CREATE TABLE orders (id text)");
        Connection host = closing(schema.sql().connect());
        host.setAutoCommit(autoCommit);
        Sql.execute(host, (autoCommit ? "BEGIN; " : "") + "INSERT INTO orders VALUES ('before')");
        return host;
    }

    private void assertStillUnderWay(Connection host) throws SQLException {
        assertThat(schema.sql().rows("SELECT id FROM orders")).isEmpty();
        assertThat(host.getNetworkTimeout()).isZero();
        Sql.execute(host, "INSERT INTO orders VALUES ('after')", "COMMIT");
        assertThat(schema.sql().rows("SELECT id FROM orders ORDER BY id DESC")).containsExactly("before", "after");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void theStoreWorksBesideATransactionThatIsBoundToTheCaller(boolean autoCommit) throws SQLException {
        Connection host = hostInTransaction(autoCommit);

        TopicCache cache =
                manualNode(joining(host, Thread.currentThread()::equals).open());
        cache.schedules().add(Draft.of("t", "scheduled"), Duration.ZERO);
        cache.admin().runDueWork();
        cache.publish("t", "published");

        assertThat(texts(cache)).containsExactly("scheduled", "published");
        assertStillUnderWay(host);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aTransactionThatEveryThreadIsGivenIsRefused(boolean autoCommit) throws SQLException {
        Connection host = hostInTransaction(autoCommit);

        assertThatThrownBy(joining(host, thread -> true)::open).hasMessageContaining("somebody else's transaction");

        assertStillUnderWay(host);
    }

    @Test
    void whatAPoolsTestQueryLeftOpenIsNoObstacle() {
        PlainPool testing = closing(new PlainPool(schema.sql(), connection -> {
            connection.setAutoCommit(false);
            Sql.execute(connection, "SELECT 1");
        }));
        TopicCache cache = manualNode(PostgresStore.builder(testing.dataSource())
                .schema(schema.name())
                .open());

        cache.publish("t", "m");

        assertThat(texts(cache)).containsExactly("m");
    }
}
