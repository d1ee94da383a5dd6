package dev.topiccache.cli;

import dev.topiccache.StoreDescription;
import dev.topiccache.TopicCache;
import dev.topiccache.TopicCacheException;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Moves the store. */
@Command(
        name = "move",
        description = {
            "Move the store into an empty one, while it serves.",
            "Run it again to resume. At the end the store is sealed, and its hosts must open the destination."
        },
        footer = "  topiccache --store topics.db move 'jdbc:postgresql://db/app?user=app'")
@SuppressWarnings("NullAway.Init") // picocli fills the field.
final class MoveCommand extends StoreCommand {
    @Parameters(
            paramLabel = "DESTINATION",
            description = "An SQLite file or a JDBC URL. It is created if it is not there.")
    String destination;

    @Option(
            names = "--to-schema",
            paramLabel = "NAME",
            description = "The destination's schema, or its database on MySQL.")
    @Nullable
    String toSchema;

    @Option(
            names = "--to-password-file",
            paramLabel = "FILE",
            description = "Holds the destination's password. By default it is in TOPICCACHE_TO_PASSWORD.")
    @Nullable
    Path toPasswordFile;

    @Option(
            names = "--abandon",
            description = "Give up an interrupted move: the store serves as before, and DESTINATION is emptied.")
    boolean abandon;

    @Mixin
    Consent consent = new Consent();

    @Override
    void run() throws IOException, SQLException {
        if (namesATenant()) {
            throw new IllegalArgumentException(
                    "the directory must know of a tenant's move: use topiccache tenants move");
        }
        StoreLocation to = StoreSyntax.parse(target().noteIfRevealing(destination))
                .with(
                        Optional.ofNullable(toSchema),
                        Secrets.password(terminal(), toPasswordFile, "TOPICCACHE_TO_PASSWORD"));
        String from;
        try (TopicCache cache = openToLook()) {
            StoreDescription source = cache.admin().describe();
            refuseOlder(to, source.format().orElseThrow());
            from = source.place();
            String copy = "This would copy " + Count.of(cache.admin().stats().messages(), "message")
                    + " and all else to " + to + ".";
            consent.require(
                    terminal(),
                    abandon ? "Abandon it?" : "Move it?",
                    abandon
                            ? List.of("This would remove what was copied to " + to + ".")
                            : List.of(copy, from + " would then be sealed, and refuse every write."));
        }
        if (abandon) {
            Moves.abandon(location(), to);
            output().done("No move is under way. " + from + " takes writes.", new Fields().with("abandoned", true));
        } else {
            Duration pause = Moves.run(location(), to, terminal().err());
            output().done(
                            "Moved " + from + " to " + to + ". Writes paused for " + Fields.text(pause) + ".",
                            new Fields().with("writesPaused", pause));
        }
    }

    /** Opening it would migrate it before the move could refuse it, and its own nodes could then not start again. */
    private static void refuseOlder(StoreLocation destination, int format) throws SQLException {
        int stored = destination.storedFormat();
        if (stored != 0 && stored < format) {
            throw new TopicCacheException("the destination is a store of format " + stored
                    + ". Check its name, or if it is empty, run `topiccache migrate` on it first");
        }
    }
}
