package dev.topiccache.spring;

import dev.topiccache.TopicCache;

/** A bean that sets options of the cache for which there is no property. It runs after the properties are applied. */
@FunctionalInterface
public interface TopicCacheCustomizer {
    /**
     * Sets options.
     *
     * @param builder the builder, which the starter opens
     */
    void customize(TopicCache.Builder builder);
}
