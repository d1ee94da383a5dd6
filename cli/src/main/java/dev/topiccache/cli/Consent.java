package dev.topiccache.cli;

import dev.topiccache.TopicCacheException;
import java.io.IOException;
import java.util.List;
import picocli.CommandLine.Option;

/** Asks before a command removes something. */
final class Consent {
    @Option(
            names = {"-y", "--yes"},
            description = "Do not ask.")
    boolean yes;

    /** Says what would be lost, and fails unless the person agrees. */
    void require(Terminal terminal, String question, List<String> loss) throws IOException {
        if (yes) {
            return;
        }
        loss.forEach(terminal::note);
        if (!terminal.interactive()) {
            throw new TopicCacheException(
                    "nothing was changed, as there is no terminal to ask on. Add --yes to go ahead");
        }
        if (!terminal.agrees(question)) {
            throw new TopicCacheException("nothing was changed");
        }
    }
}
