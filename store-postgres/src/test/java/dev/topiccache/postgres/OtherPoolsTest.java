package dev.topiccache.postgres;

import static org.assertj.core.api.Assertions.assertThat;

import dev.topiccache.TopicCache;
import dev.topiccache.testing.TestPostgres;
import dev.topiccache.testing.suite.NodeFixture;
import dev.topiccache.testkit.Await;
import io.agroal.api.AgroalDataSource;
import io.agroal.api.configuration.supplier.AgroalDataSourceConfigurationSupplier;
import io.agroal.api.exceptionsorter.PostgreSQLExceptionSorter;
import java.sql.SQLException;
import java.time.Duration;
import java.util.function.LongSupplier;
import javax.sql.DataSource;
import org.apache.commons.dbcp2.BasicDataSource;
import org.apache.tomcat.jdbc.pool.PoolProperties;
import org.junit.jupiter.api.Test;

/** Each common pool replaces the connections that the store discards, however many those are. */
class OtherPoolsTest extends NodeFixture {
    private static final int SIZE = 2;

    private final PostgresSchema schema = PostgresSchema.create();
    private final String url =
            TestPostgres.shared().with("ApplicationName=" + schema.name()).url();

    @Test
    void agroal() throws SQLException {
        AgroalDataSource pool = closing(AgroalDataSource.from(new AgroalDataSourceConfigurationSupplier()
                .metricsEnabled()
                .connectionPoolConfiguration(options -> options.maxSize(SIZE)
                        .acquisitionTimeout(Duration.ofSeconds(2))
                        .exceptionSorter(new PostgreSQLExceptionSorter())
                        .connectionFactoryConfiguration(factory -> factory.jdbcUrl(url)))));

        assertRecovers(pool, () -> pool.getMetrics().activeCount());
    }

    @Test
    void dbcp() {
        BasicDataSource pool = closing(new BasicDataSource());
        pool.setUrl(url);
        pool.setMaxTotal(SIZE);
        pool.setMaxWait(Duration.ofSeconds(2));
        pool.setTestOnBorrow(false);

        assertRecovers(pool, pool::getNumActive);
    }

    @Test
    void tomcat() {
        PoolProperties options = new PoolProperties();
        options.setDriverClassName("org.postgresql.Driver");
        options.setUrl(url);
        options.setInitialSize(0);
        options.setMinIdle(0);
        options.setMaxIdle(SIZE);
        options.setMaxActive(SIZE);
        options.setMaxWait(2000);
        options.setTestOnBorrow(true);
        options.setValidationInterval(0);
        var pool = new org.apache.tomcat.jdbc.pool.DataSource(options);
        closing(pool::close);

        assertRecovers(pool, pool::getActive);
    }

    private void assertRecovers(DataSource pool, LongSupplier active) {
        TopicCache cache =
                manualNode(PostgresStore.builder(pool).schema(schema.name()).open());

        for (int round = 0; round <= SIZE; round++) {
            schema.sql()
                    .execute("SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE application_name = '"
                            + schema.name() + "'");
            cache.publish("t", "m" + round);
            assertThat(texts(cache)).isEqualTo(numbered("m", round + 1));
        }

        cache.close();
        Await.equal(0L, active::getAsLong);
    }
}
