/**
 * TopicCache for Spring Boot. Start at {@link dev.topiccache.spring.TopicTemplate} and
 * {@link dev.topiccache.spring.TopicListener}.
 */
@NullMarked
package dev.topiccache.spring;

import org.jspecify.annotations.NullMarked;
