package dev.topiccache.internal.consume;

import dev.topiccache.ConsumerOptions;
import dev.topiccache.TopicCacheException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/**
 * The stored text of a consumer's options, and of the store's ceilings: five values with spaces between them, and then a
 * word {@code name:value} for each further option that is set.
 */
final class OptionsFormat {
    private static final int UNNAMED = 5;
    private static final String ORDER = "order";
    private static final String WAIT_AT_LETTERS = "waitAtDeadLetters";
    private static final String HANDLER_TIMEOUT = "handlerTimeout";
    private static final String INACTIVITY_LIMIT = "inactivityLimit";

    private OptionsFormat() {}

    static String format(ConsumerOptions options) {
        List<String> words = new ArrayList<>(List.of(formatUnnamed(options)));
        words.addAll(named(options));
        return String.join(" ", words);
    }

    /** Returns the first five values, which are all that format 1 knows. */
    static String formatUnnamed(ConsumerOptions options) {
        return options.ackWait() + " " + options.maxUnacknowledged() + " " + options.maxDeliveries() + " "
                + options.firstBackoff() + " " + options.maxBackoff();
    }

    /** Tells whether one of the options is unknown to a node of format 1, which would ignore it or drop it. */
    static boolean needsFormat2(ConsumerOptions options) {
        return !named(options).isEmpty();
    }

    private static List<String> named(ConsumerOptions options) {
        List<String> words = new ArrayList<>();
        options.inactivityLimit().ifPresent(limit -> words.add(INACTIVITY_LIMIT + ":" + limit));
        if (options.orderPerTopic()) {
            words.add(ORDER + ":" + (options.waitsAtDeadLetters() ? WAIT_AT_LETTERS : "perTopic"));
        }
        options.handlerTimeout().ifPresent(timeout -> words.add(HANDLER_TIMEOUT + ":" + timeout));
        return words;
    }

    /** Reads the options, and ignores the {@link #otherWords}. */
    static ConsumerOptions parse(String text) {
        String[] parts = text.split(" ");
        ConsumerOptions options = ConsumerOptions.defaults()
                .withAckWait(Duration.parse(parts[0]))
                .withMaxUnacknowledged(Integer.parseInt(parts[1]))
                .withMaxDeliveries(Integer.parseInt(parts[2]))
                .withBackoff(Duration.parse(parts[3]), Duration.parse(parts[4]));
        for (int i = UNNAMED; i < parts.length; i++) {
            String[] pair = parts[i].split(":", 2);
            options = pair.length == 2 ? withNamed(options, pair[0], pair[1]) : options;
        }
        return options;
    }

    private static ConsumerOptions withNamed(ConsumerOptions options, String name, String value) {
        return switch (name) {
            case INACTIVITY_LIMIT -> options.withInactivityLimit(Duration.parse(value));
            case ORDER -> value.equals(WAIT_AT_LETTERS) ? options.withWaitAtDeadLetters() : options.withOrderPerTopic();
            case HANDLER_TIMEOUT -> options.withHandlerTimeout(Duration.parse(value));
            default ->
                throw new TopicCacheException("a consumer has the option " + name + ", which needs a newer TopicCache");
        };
    }

    /** Returns the words of a text that are no options. */
    static List<String> otherWords(List<String> words) {
        return words.stream().skip(UNNAMED).filter(word -> !word.contains(":")).toList();
    }
}
