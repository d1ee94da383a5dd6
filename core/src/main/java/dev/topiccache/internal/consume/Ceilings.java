package dev.topiccache.internal.consume;

import dev.topiccache.ConsumerOptions;
import dev.topiccache.internal.settings.Policy;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** The most that a consumer may ask for, kept in the store's settings. */
final class Ceilings {
    private static final String SETTING = "consumers.ceilings";
    private static final ConsumerOptions DEFAULTS = ConsumerOptions.defaults()
            .withAckWait(Duration.ofHours(12))
            .withMaxUnacknowledged(100_000)
            .withUnlimitedDeliveries();

    private Ceilings() {}

    static ConsumerOptions read(Policy policy) {
        String stored = policy.settings().values().get(SETTING);
        return stored == null ? DEFAULTS : OptionsFormat.parse(stored);
    }

    static void write(ConsumerOptions ceilings, Map<String, String> values) {
        values.put(SETTING, OptionsFormat.formatUnnamed(ceilings));
    }

    /** Returns the options as they hold under the present ceilings. */
    static ConsumerOptions clamp(ConsumerOptions options, Policy policy) {
        ConsumerOptions most = read(policy);
        return options.withAckWait(Collections.min(List.of(options.ackWait(), most.ackWait())))
                .withMaxUnacknowledged(Math.min(options.maxUnacknowledged(), most.maxUnacknowledged()))
                .withMaxDeliveries(Math.min(options.maxDeliveries(), most.maxDeliveries()));
    }

    static void check(ConsumerOptions options, Policy policy) {
        ConsumerOptions most = read(policy);
        checkAtMost("ackWait", options.ackWait(), most.ackWait());
        checkAtMost("maxUnacknowledged", options.maxUnacknowledged(), most.maxUnacknowledged());
        checkAtMost("maxDeliveries", options.maxDeliveries(), most.maxDeliveries());
    }

    static <T extends Comparable<T>> void checkAtMost(String option, T value, T ceiling) {
        if (value.compareTo(ceiling) > 0) {
            Object shown = Objects.equals(value, Integer.MAX_VALUE) ? "unlimited" : value;
            throw new IllegalArgumentException(option + " of " + shown + " is above the store's ceiling of " + ceiling);
        }
    }
}
