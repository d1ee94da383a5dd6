package dev.topiccache.sql.internal.jdbc;

import org.jspecify.annotations.Nullable;

/** The argument checks that both SQL stores' builders make. */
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
}
