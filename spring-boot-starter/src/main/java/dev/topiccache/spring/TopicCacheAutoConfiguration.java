package dev.topiccache.spring;

import dev.topiccache.Dispatcher;
import dev.topiccache.KeyRing;
import dev.topiccache.Retention;
import dev.topiccache.TopicCache;
import dev.topiccache.spi.MessageStore;
import dev.topiccache.sql.Outbox;
import io.micrometer.observation.ObservationRegistry;
import java.time.Duration;
import java.util.Objects;
import javax.sql.DataSource;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.boot.sql.init.dependency.DependsOnDatabaseInitialization;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.context.annotation.Lazy;
import org.springframework.core.env.Environment;
import org.springframework.core.io.ResourceLoader;
import org.springframework.http.codec.ServerSentEvent;
import org.springframework.web.servlet.mvc.method.annotation.SseEmitter;
import reactor.core.publisher.Flux;

/** Sets up a cache and what stands on it. Each bean backs off for one of the application's own. */
@AutoConfiguration
@ConditionalOnSwitch("topiccache.enabled")
@EnableConfigurationProperties(TopicCacheProperties.class)
@Import({ActuatorConfiguration.class, TenantsConfiguration.class, LateWrites.class})
public final class TopicCacheAutoConfiguration {
    TopicCacheAutoConfiguration(Environment environment, ResourceLoader resources) {
        TopicCacheProperties.requireUnits(environment);
        TenantsProperties.requireLibrary(environment, resources.getClassLoader());
    }

    /** The cache closes the store. */
    @Bean(destroyMethod = "")
    @ConditionalOnMissingBean({MessageStore.class, TopicCache.class})
    @DependsOnDatabaseInitialization
    MessageStore topicCacheStore(TopicCacheProperties properties, ObjectProvider<DataSource> dataSource) {
        return StoreChoice.open(properties, dataSource);
    }

    @Bean
    @ConditionalOnMissingBean
    TopicCache topicCache(MessageStore store, TopicCacheProperties properties, BeanFactory beans) {
        TopicCache.Builder builder = TopicCache.builder(store);
        try {
            properties.applyTo(builder);
            beans.getBeanProvider(KeyRing.class).ifAvailable(builder::keyRing);
            beans.getBeanProvider(Retention.class).ifAvailable(builder::retention);
            beans.getBeanProvider(Dispatcher.class).ifAvailable(builder::dispatcher);
            beans.getBeanProvider(TopicCacheCustomizer.class).orderedStream().forEach(each -> each.customize(builder));
        } catch (RuntimeException e) {
            store.close();
            throw e;
        }
        return builder.open();
    }

    /** Lazy, as a store of the application's own may have no outbox. */
    @Bean
    @Lazy
    @ConditionalOnMissingBean
    Outbox topicCacheOutbox(TopicCache cache) {
        return Outbox.of(cache);
    }

    @Bean
    @ConditionalOnMissingBean
    PayloadCodec topicCachePayloadCodec(BeanFactory beans) {
        return JsonCodecs.find(beans);
    }

    @Bean
    @ConditionalOnMissingBean
    TopicTemplate topicTemplate(
            TopicCache cache,
            PayloadCodec codec,
            ObjectProvider<DataSource> dataSource,
            ObjectProvider<ObservationRegistry> observations) {
        return new TopicTemplate(cache, codec, dataSource, observations.getIfUnique(() -> ObservationRegistry.NOOP));
    }

    @Bean
    @ConditionalOnSwitch("topiccache.listeners.enabled")
    Listeners topicCacheListeners(
            ConfigurableListableBeanFactory beans,
            TopicCache cache,
            PayloadCodec codec,
            ObjectProvider<ObservationRegistry> observations,
            TopicCacheProperties properties) {
        Duration grace = Objects.requireNonNullElse(properties.closeTimeout(), Duration.ofSeconds(5));
        return new Listeners(beans, cache, codec, observations.getIfUnique(() -> ObservationRegistry.NOOP), grace);
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(SseEmitter.class)
    static class Mvc {
        @Bean
        @ConditionalOnMissingBean
        MvcEventStreams topicCacheMvcEventStreams(
                TopicCache cache, PayloadCodec codec, TopicCacheProperties properties) {
            return new MvcEventStreams(
                    cache, codec, properties.sse().keepalive(), properties.sse().lifetime());
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass({Flux.class, ServerSentEvent.class})
    static class WebFlux {
        @Bean
        @ConditionalOnMissingBean
        FluxEventStreams topicCacheFluxEventStreams(
                TopicCache cache, PayloadCodec codec, TopicCacheProperties properties) {
            return new FluxEventStreams(
                    cache, codec, properties.sse().keepalive(), properties.sse().lifetime());
        }
    }
}
