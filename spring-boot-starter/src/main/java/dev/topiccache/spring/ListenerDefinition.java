package dev.topiccache.spring;

import dev.topiccache.ConsumerOptions;
import dev.topiccache.Since;
import dev.topiccache.Topics;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.convert.DurationStyle;
import org.springframework.core.annotation.AnnotationUtils;

/**
 * What a {@link TopicListener} asks for, checked and with its placeholders filled in.
 *
 * @param consumer null for a live subscription
 */
record ListenerDefinition(
        @Nullable String consumer, Topics topics, Since since, ConsumerOptions options, int concurrency) {

    static ListenerDefinition of(TopicListener listener, UnaryOperator<String> resolve) {
        Topics topics = topics(Arrays.stream(listener.topics()).map(resolve).toList());
        String since = resolve.apply(listener.since());
        if (listener.consumer().isEmpty()) {
            AnnotationUtils.getAnnotationAttributes(listener).forEach((name, value) -> {
                if (!Set.of("topics", "since").contains(name)
                        && !value.equals(AnnotationUtils.getDefaultValue(TopicListener.class, name))) {
                    throw new IllegalArgumentException(name + " applies only to a listener with a consumer");
                }
            });
            return new ListenerDefinition(null, topics, Since.parse(since, Since.now()), ConsumerOptions.defaults(), 1);
        }
        String consumer = resolve.apply(listener.consumer());
        if (consumer.isBlank()) {
            throw new IllegalArgumentException("its consumer's name is blank");
        }
        Since start = Since.parse(since, Since.all());
        return new ListenerDefinition(
                consumer, topics, start, options(listener, resolve).withStart(start), listener.concurrency());
    }

    private static Topics topics(List<String> patterns) {
        for (String pattern : patterns) {
            if (pattern.contains(",")) {
                throw new IllegalArgumentException(
                        "'" + pattern + "' holds a comma, but each text is one pattern. Write {\"a\", \"b\"} for two");
            }
        }
        return Topics.parse(patterns);
    }

    private static ConsumerOptions options(TopicListener listener, UnaryOperator<String> resolve) {
        if (listener.attempts() < 1) {
            throw new IllegalArgumentException("attempts must be at least 1");
        }
        ConsumerOptions options = ConsumerOptions.defaults().withMaxDeliveries(listener.attempts());
        Duration first = duration("backoff", resolve.apply(listener.backoff())).orElse(options.firstBackoff());
        Duration max = duration("maxBackoff", resolve.apply(listener.maxBackoff()))
                .orElse(first.compareTo(options.maxBackoff()) > 0 ? first : options.maxBackoff());
        options = options.withBackoff(first, max)
                .withMaxUnacknowledged(Math.max(options.maxUnacknowledged(), Math.min(listener.concurrency(), 10_000)));
        options = duration("timeout", resolve.apply(listener.timeout()))
                .map(options::withHandlerTimeout)
                .orElse(options);
        return switch (listener.order()) {
            case NONE -> options;
            case PER_TOPIC -> options.withOrderPerTopic();
            case PER_TOPIC_WAITING_AT_DEAD_LETTERS -> options.withWaitAtDeadLetters();
            case STRICT -> options.withMaxUnacknowledged(1);
        };
    }

    private static Optional<Duration> duration(String attribute, String text) {
        if (text.matches("\\+?0*[1-9]\\d*")) {
            throw new IllegalArgumentException(attribute + " needs a unit, as in " + text + "s or " + text + "ms");
        }
        return text.isEmpty() ? Optional.empty() : Optional.of(DurationStyle.detectAndParse(text));
    }
}
