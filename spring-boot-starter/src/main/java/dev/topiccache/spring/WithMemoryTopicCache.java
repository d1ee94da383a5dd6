package dev.topiccache.spring;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Inherited;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.context.annotation.Import;

/**
 * Gives a Spring Boot test a memory store in place of the application's, and a {@link TopicCacheClock} bean that drives it.
 * What is published in a transaction still follows that transaction's outcome, on whatever database it runs.
 */
@Documented
@Inherited
@Target(ElementType.TYPE)
@Retention(RetentionPolicy.RUNTIME)
@Import(MemoryStoreBeans.class)
@ImportAutoConfiguration(TopicCacheAutoConfiguration.class)
public @interface WithMemoryTopicCache {}
