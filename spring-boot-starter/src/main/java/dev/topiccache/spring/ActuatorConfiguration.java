package dev.topiccache.spring;

import dev.topiccache.TopicCache;
import dev.topiccache.micrometer.TopicCacheMetrics;
import io.micrometer.core.instrument.MeterRegistry;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.actuate.autoconfigure.endpoint.condition.ConditionalOnAvailableEndpoint;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.health.contributor.Health;
import org.springframework.boot.health.contributor.HealthIndicator;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;

/** Health, metrics and the endpoint, each if the application has the library for it. */
@Configuration(proxyBeanMethods = false)
class ActuatorConfiguration {
    static final String HEALTH_BEAN = "topicCacheHealthIndicator";
    private static final String HEALTH_ENABLED = "management.health.topiccache.enabled";

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(HealthIndicator.class)
    @ConditionalOnSwitch(HEALTH_ENABLED)
    static class HealthOnBoot4 {
        @Bean(HEALTH_BEAN)
        @ConditionalOnMissingBean(name = HEALTH_BEAN)
        HealthIndicator topicCacheHealthIndicator(
                TopicCache cache, ObjectProvider<Listeners> anyListeners, ObjectProvider<HealthReport.Sites> anySites) {
            Listeners listeners = anyListeners.getIfAvailable();
            HealthReport.Sites sites = anySites.getIfAvailable();
            return () -> {
                HealthReport report = HealthReport.of(cache, listeners, sites);
                return Health.status(report.status())
                        .withDetails(report.details())
                        .build();
            };
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(name = Boot3Health.INDICATOR)
    @ConditionalOnSwitch(HEALTH_ENABLED)
    @Import(Boot3Health.class)
    static class HealthOnBoot3 {}

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(MeterRegistry.class)
    static class Metrics {
        @Bean
        @ConditionalOnMissingBean
        TopicCacheMetrics topicCacheMetrics(TopicCache cache) {
            return new TopicCacheMetrics(cache);
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(ConditionalOnAvailableEndpoint.class)
    static class Endpoints {
        @Bean
        @ConditionalOnMissingBean(name = "topicCacheEndpoint")
        @ConditionalOnAvailableEndpoint
        TopicCacheEndpoint topicCacheEndpoint(TopicCache cache, TopicCacheProperties properties) {
            return new TopicCacheEndpoint(cache.consumers(), properties.endpoint());
        }
    }
}
