package dev.topiccache.cli;

import picocli.AutoComplete;
import picocli.CommandLine.Command;

/** Prints the script that lets a shell complete commands and options. */
@Command(
        name = "completion",
        description = "Print a completion script for bash and zsh.",
        footer = "  source <(topiccache completion)")
final class CompletionCommand extends StoreCommand {
    @Override
    void run() {
        terminal().out().print(AutoComplete.bash(spec.root().name(), spec.root().commandLine()));
    }
}
