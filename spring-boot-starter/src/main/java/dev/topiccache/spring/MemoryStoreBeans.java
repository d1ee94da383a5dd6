package dev.topiccache.spring;

import dev.topiccache.TopicCache;
import dev.topiccache.memory.MemoryStore;
import dev.topiccache.spi.MessageStore;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Primary;

/** The beans of {@link WithMemoryTopicCache}. */
final class MemoryStoreBeans {
    @Bean
    TopicCacheClock topicCacheClock(ObjectProvider<TopicCache> cache) {
        return new TopicCacheClock(cache::getObject);
    }

    @Bean(destroyMethod = "")
    @Primary
    MessageStore topicCacheMemoryStore(TopicCacheClock clock) {
        return MemoryStore.builder().clock(clock.asClock()).open();
    }

    @Bean
    TopicCacheCustomizer topicCacheManualDueWork() {
        return TopicCache.Builder::manualDueWork;
    }
}
