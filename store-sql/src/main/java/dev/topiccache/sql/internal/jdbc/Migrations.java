package dev.topiccache.sql.internal.jdbc;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.topiccache.spi.StoreException;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.sql.SQLException;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Brings a store to the newest format. Each numbered script records its own number in {@code topiccache_format}, so a
 * host's migration tool can run the same files.
 */
public final class Migrations {
    /** A store's side of migrating, on one connection. */
    public interface Target {
        /** Returns the stored format, or 0 if there is no store. */
        int format() throws SQLException;

        /** Begins a transaction, and waits until no other node is migrating. */
        void begin() throws SQLException;

        void run(String script) throws SQLException;
    }

    private final List<String> scripts;

    /** Takes the scripts in order, from format 1 on. */
    public Migrations(List<String> scripts) {
        this.scripts = List.copyOf(scripts);
    }

    /** Reads a script from a store's jar. */
    public static String script(@Nullable InputStream resource) {
        try (InputStream in = Objects.requireNonNull(resource, "a migration is missing from the jar")) {
            return new String(in.readAllBytes(), UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public int newestFormat() {
        return scripts.size();
    }

    /** Returns whether the store needs migrating, and refuses one that this library must not touch. */
    public boolean isNeeded(Target target, boolean validateOnly) throws SQLException {
        int format = target.format();
        if (format > scripts.size()) {
            throw refused("the store has format " + format + ", which is newer than this library's " + scripts.size()
                    + ". It was left untouched; use a newer version of the library");
        }
        if (format < scripts.size() && validateOnly) {
            throw refused((format == 0 ? "the store's tables do not exist" : "the store has format " + format)
                    + ", and validate-only mode does not migrate it to format " + scripts.size()
                    + ". Run the scripts under db/topiccache in the store's jar");
        }
        return format < scripts.size();
    }

    /** Migrates in one transaction. A store that is current gets no lock and no DDL. */
    public void apply(Target target, boolean validateOnly) throws SQLException {
        if (!isNeeded(target, validateOnly)) {
            return;
        }
        target.begin();
        try {
            // Another node may have done it while this one waited.
            if (isNeeded(target, false)) {
                for (String script : scripts.subList(target.format(), scripts.size())) {
                    target.run(script);
                }
            }
            target.run("COMMIT");
        } catch (SQLException | RuntimeException e) {
            try {
                target.run("ROLLBACK");
            } catch (SQLException rollback) {
                e.addSuppressed(rollback);
            }
            throw e;
        }
    }

    private static StoreException refused(String message) {
        return new StoreException(StoreException.Kind.PERMANENT, message, null);
    }
}
