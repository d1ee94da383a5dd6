package dev.topiccache.sql.internal.jdbc;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** The argument checks that the SQL stores' builders make. */
public final class BuilderChecks {
    private BuilderChecks() {}

    public static <T> T present(@Nullable T value, String what) {
        if (value == null) {
            throw new IllegalArgumentException(what + " must not be null");
        }
        return value;
    }

    public static int readConnections(int connections) {
        if (connections < 1 || connections > 256) {
            throw new IllegalArgumentException("readConnections must be between 1 and 256, not " + connections);
        }
        return connections;
    }

    public static Duration networkTimeout(Duration timeout) {
        if (present(timeout, "networkTimeout").compareTo(Duration.ofMillis(100)) < 0
                || timeout.compareTo(Duration.ofHours(1)) > 0) {
            throw new IllegalArgumentException("networkTimeout must be between 100 ms and 1 hour, not " + timeout);
        }
        return timeout;
    }
}
