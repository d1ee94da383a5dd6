package dev.topiccache.benchmarks.contender;

import dev.topiccache.testing.MySqlProcess;
import java.io.IOException;
import java.util.Objects;
import java.util.function.Consumer;

/** Looks for MySQL's or MariaDB's server before a long run depends on it. */
public final class MySqlProgram {
    private MySqlProgram() {}

    /**
     * Returns whether a server can be started. If not, a run that did not name MySQL goes on without it.
     *
     * @param named whether the user asked for MySQL by name
     * @param warnings gets the reason why MySQL is left out
     * @throws IOException with advice for the user, if MySQL was named and cannot run
     */
    public static boolean takesPart(boolean named, Consumer<String> warnings) throws IOException {
        try {
            MySqlProcess.isMariaDb();
            return true;
        } catch (ExceptionInInitializerError | IllegalStateException e) {
            String why = Objects.requireNonNullElse(e.getCause(), e).getMessage();
            if (named) {
                throw new IOException("MySQL cannot run. " + why + ".", e);
            }
            warnings.accept("warning: MySQL is left out. " + why + ".");
            return false;
        }
    }
}
