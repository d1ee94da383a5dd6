package dev.topiccache.benchmarks.contender;

import dev.topiccache.testing.MySqlProcess;
import java.io.IOException;
import java.util.Objects;

/** Looks for MySQL's or MariaDB's server before a long run depends on it. */
public final class MySqlProgram {
    private MySqlProgram() {}

    /** Throws with advice for the user if no server can be started. */
    public static void check() throws IOException {
        try {
            MySqlProcess.isMariaDb();
        } catch (ExceptionInInitializerError | IllegalStateException e) {
            String why = Objects.requireNonNullElse(e.getCause(), e).getMessage();
            throw new IOException("MySQL cannot run. " + why + ". To go without it, choose another --store.", e);
        }
    }
}
