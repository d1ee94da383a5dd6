package dev.topiccache.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.Console;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.PrintWriter;
import java.util.Map;
import java.util.Optional;
import java.util.function.IntSupplier;
import picocli.CommandLine.Model.CommandSpec;

/**
 * What a command knows of its surroundings.
 *
 * @param interactive whether a person types the input and reads the output
 * @param columns finds the width of the screen, which may take a moment
 */
record Terminal(
        Map<String, String> environment,
        InputStream in,
        PrintWriter out,
        PrintWriter err,
        boolean interactive,
        IntSupplier columns) {
    static Terminal ofProcess() {
        // System.out would hide that a pipe was closed.
        return new Terminal(
                System.getenv(),
                System.in,
                new PrintWriter(new FileOutputStream(FileDescriptor.out), false, UTF_8),
                new PrintWriter(new FileOutputStream(FileDescriptor.err), true, UTF_8),
                hasConsole(),
                Terminal::screenWidth);
    }

    static int screenWidth() {
        return CommandSpec.create().usageMessage().autoWidth(true).width();
    }

    /** Java 22 to 24 have a console even on a pipe, and a method that tells. */
    @SuppressWarnings("SystemConsoleNull")
    static boolean hasConsole() {
        Console console = System.console();
        try {
            return console != null
                    && (Boolean) Console.class.getMethod("isTerminal").invoke(console);
        } catch (ReflectiveOperationException olderJava) {
            return true;
        }
    }

    /** Returns an environment variable, unless it is empty. */
    Optional<String> variable(String name) {
        return Optional.ofNullable(environment.get(name)).filter(value -> !value.isEmpty());
    }

    /** Tells the person something that is no part of the result. */
    void note(String line) {
        out.flush();
        err.println(SafeText.line(line));
    }

    /** Asks a question, and returns whether the answer was yes. */
    boolean agrees(String question) throws IOException {
        out.flush();
        err.print(SafeText.line(question) + " [y/N] ");
        err.flush();
        String answer = new BufferedReader(new InputStreamReader(in, UTF_8)).readLine();
        return answer != null && answer.strip().matches("(?i)y|yes");
    }

    @Override
    public String toString() {
        // The environment holds passwords.
        return "Terminal";
    }
}
