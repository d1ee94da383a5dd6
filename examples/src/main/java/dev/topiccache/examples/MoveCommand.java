package dev.topiccache.examples;

import dev.topiccache.cli.Moves;
import dev.topiccache.cli.StoreLocation;
import java.io.IOException;
import java.io.PrintWriter;
import java.sql.SQLException;
import java.time.Duration;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

/** Moves a store that other processes may be using. */
@Command(name = "move", description = "Move a live store into an empty one. Run it again to resume.")
@SuppressWarnings("NullAway.Init") // picocli fills the fields.
final class MoveCommand implements Callable<Integer> {
    @Spec
    CommandSpec spec;

    @Parameters(
            index = "0",
            paramLabel = "FROM",
            converter = StoreLocation.Converter.class,
            description = "The store to move: an SQLite file or a JDBC URL.")
    StoreLocation from;

    @Parameters(
            index = "1",
            paramLabel = "TO",
            converter = StoreLocation.Converter.class,
            description = "An empty store, likewise. It is created if it is not there.")
    StoreLocation to;

    @Option(names = "--abandon", description = "Give up an interrupted move: FROM serves as before, and TO is emptied.")
    boolean abandon;

    @Override
    public Integer call() throws IOException, SQLException {
        PrintWriter out = spec.commandLine().getOut();
        if (from.storedFormat() > 0) {
            // Every example migrates the store of an earlier release. This one creates none.
            from.open().close();
        }
        if (abandon) {
            Moves.abandon(from, to);
            out.println("No move is under way. " + from + " takes writes.");
        } else {
            Duration pause = Moves.run(from, to, out);
            out.printf("Moved %s to %s. Writes paused for %d ms.%n", from, to, pause.toMillis());
        }
        return ExitCode.OK;
    }
}
