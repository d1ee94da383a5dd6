package dev.topiccache.spring;

import dev.topiccache.Delivery;
import dev.topiccache.Message;
import dev.topiccache.Since;
import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Calls a bean's method with messages.
 *
 * <p>The method returns {@code void}. It takes the payload, a {@link Message}, a {@link Delivery}, or several of them in
 * any order. A parameter of any other type is the payload, and that type alone decides how it is read.
 *
 * <p>With a {@link #consumer}, a message is acknowledged when the method returns and retried when it throws. One whose
 * payload cannot be read becomes a dead letter at once. If the method is {@code @Transactional}, the acknowledgement is
 * part of its transaction, and any exception rolls that back. So does turning the {@code Delivery} down, which
 * takes effect after the rollback.
 *
 * <p>Without one, every node gets the messages that are published while it runs, one at a time and with no retry. Only
 * {@link #topics} and {@link #since} then apply.
 *
 * <p>Texts may hold {@code ${placeholders}}.
 */
@Documented
@Target({ElementType.METHOD, ElementType.ANNOTATION_TYPE})
@Retention(RetentionPolicy.RUNTIME)
public @interface TopicListener {
    /** {@return topics or patterns, such as {@code orders.*}} */
    String[] topics();

    /** {@return the durable consumer that all nodes share; it is created, or changed to match, at each start} */
    String consumer() default "";

    /** {@return how many calls run at once on each node} */
    int concurrency() default 1;

    /** {@return which messages wait for earlier ones} */
    Order order() default Order.NONE;

    /** {@return after how many attempts a message becomes a dead letter} */
    int attempts() default 10;

    /** {@return the wait after the first failure, such as {@code 5s}, which doubles each time; by default 1 second} */
    String backoff() default "";

    /** {@return the longest wait after a failure; by default 5 minutes, or the first wait if that is longer} */
    String maxBackoff() default "";

    /** {@return how long a call may take before it is interrupted and has failed; by default there is no limit} */
    String timeout() default "";

    /**
     * {@return where to start, as for {@link Since#parse(String)}} By default a new consumer starts at {@code all}, and a
     * listener without one at {@code now}.
     */
    String since() default "";

    /** Which messages wait for earlier ones, over all nodes. */
    enum Order {
        /** None: a retry can come after later messages. */
        NONE,
        /** Each topic has one message out at a time. It goes on past a dead letter. */
        PER_TOPIC,
        /** As {@link #PER_TOPIC}, but a topic waits until its dead letters are redriven or deleted. */
        PER_TOPIC_WAITING_AT_DEAD_LETTERS,
        /** The consumer has one message out at a time. */
        STRICT
    }
}
