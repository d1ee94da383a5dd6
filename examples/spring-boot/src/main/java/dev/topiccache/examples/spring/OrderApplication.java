package dev.topiccache.examples.spring;

import dev.topiccache.TopicCache;
import dev.topiccache.micrometer.TopicCacheMetrics;
import dev.topiccache.postgres.PostgresStore;
import dev.topiccache.sql.Outbox;
import javax.sql.DataSource;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.boot.health.contributor.Health;
import org.springframework.boot.health.contributor.HealthIndicator;
import org.springframework.boot.sql.init.dependency.DependsOnDatabaseInitialization;
import org.springframework.context.annotation.Bean;

/**
 * An order service on PostgreSQL. Spring opens the cache after Flyway or Liquibase has run, and closes it after the last
 * request and before the pool.
 */
@SpringBootApplication
public class OrderApplication {
    public static void main(String[] arguments) {
        SpringApplication.run(OrderApplication.class, arguments);
    }

    @Bean
    @DependsOnDatabaseInitialization
    TopicCache topicCache(DataSource pool) {
        // With its writer and its listener, the store uses at most five of the pool's ten connections.
        return TopicCache.open(PostgresStore.builder(pool).readConnections(3).open());
    }

    @Bean
    Outbox outbox(TopicCache cache) {
        return Outbox.of(cache);
    }

    @Bean
    TopicCacheMetrics topicCacheMetrics(TopicCache cache) {
        return new TopicCacheMetrics(cache);
    }

    @Bean
    HealthIndicator topicCacheHealthIndicator(TopicCache cache) {
        return () -> {
            var node = cache.admin().health();
            Health.Builder health = node.healthy() ? Health.up() : Health.down();
            node.problem().ifPresent(problem -> health.withDetail("problem", problem));
            return health.withDetail("tailLag", node.tailLag()).build();
        };
    }
}
