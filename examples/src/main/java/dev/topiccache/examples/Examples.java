package dev.topiccache.examples;

import dev.topiccache.cli.Failures;
import java.util.concurrent.Callable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ParseResult;
import picocli.CommandLine.ScopeType;
import picocli.CommandLine.Spec;

/** The command line behind {@code examples/run}. Each example is a subcommand. */
@Command(
        name = "examples/run",
        description = "Runs an example of TopicCache. With no command, it runs the tour.",
        subcommands = {
            TourCommand.class,
            ServerCommand.class,
            OrdersCommand.class,
            WorkerCommand.class,
            JobsCommand.class,
            FlagsCommand.class,
            WebhooksCommand.class,
            MoveCommand.class
        })
@SuppressWarnings("NullAway.Init") // picocli fills the fields.
public final class Examples implements Callable<Integer> {
    @Spec
    CommandSpec spec;

    @Option(
            names = {"-h", "--help"},
            usageHelp = true,
            scope = ScopeType.INHERIT,
            description = "Show this help.")
    boolean help;

    private Examples() {}

    public static void main(String[] args) {
        System.exit(commandLine().execute(args));
    }

    static CommandLine commandLine() {
        return new CommandLine(new Examples())
                .setExpandAtFiles(false)
                .setParameterExceptionHandler((error, args) -> reportBadArguments(error))
                .setExecutionExceptionHandler(Examples::reportFailure);
    }

    @Override
    public Integer call() {
        return spec.commandLine().execute("tour");
    }

    private static int reportBadArguments(ParameterException error) {
        CommandLine command = error.getCommandLine();
        String name = command.getCommandSpec().qualifiedName();
        command.getErr().println("error: " + Failures.line(error) + " (see " + name + " --help)");
        return ExitCode.USAGE;
    }

    /** What the person at the terminal can mend gets one line. Anything else is a bug, and keeps its stack trace. */
    private static int reportFailure(Exception error, CommandLine command, ParseResult parsed) throws Exception {
        if (Failures.isMendable(error)) {
            command.getErr().println("error: " + Failures.line(error));
            return ExitCode.SOFTWARE;
        }
        throw error;
    }
}
