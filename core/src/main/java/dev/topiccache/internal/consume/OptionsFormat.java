package dev.topiccache.internal.consume;

import dev.topiccache.ConsumerOptions;
import java.time.Duration;

/** The stored text of a consumer's options, and of the store's ceilings: five values with spaces between them. */
final class OptionsFormat {
    static final int WORDS = 5;

    private OptionsFormat() {}

    static String format(ConsumerOptions options) {
        return options.ackWait() + " " + options.maxUnacknowledged() + " " + options.maxDeliveries() + " "
                + options.firstBackoff() + " " + options.maxBackoff();
    }

    /** Reads the first {@link #WORDS} words, and ignores any others. */
    static ConsumerOptions parse(String text) {
        String[] parts = text.split(" ");
        return ConsumerOptions.defaults()
                .withAckWait(Duration.parse(parts[0]))
                .withMaxUnacknowledged(Integer.parseInt(parts[1]))
                .withMaxDeliveries(Integer.parseInt(parts[2]))
                .withBackoff(Duration.parse(parts[3]), Duration.parse(parts[4]));
    }
}
