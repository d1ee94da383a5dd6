package dev.topiccache.cli;

import dev.topiccache.Topics;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import picocli.CommandLine.Option;

/** Reads the topics that a command is about. */
final class TypedTopics {
    static final String HELP = "Names or patterns, such as 'orders.*' or 'audit.>', apart by spaces or commas.";

    @Option(names = "--literal", description = "Take each of TOPICS as one name, whatever characters it holds.")
    boolean literal;

    /** Returns the selection, which is every topic if nothing was typed. */
    Topics read(List<String> typed) {
        if (typed.isEmpty()) {
            return Topics.all();
        }
        if (literal) {
            return Topics.of(typed);
        }
        List<String> patterns = typed.stream()
                .flatMap(argument -> Arrays.stream(argument.split(",", -1)))
                .map(String::strip)
                .toList();
        try {
            for (String pattern : patterns) {
                if (pattern.endsWith(".")) {
                    throw new IllegalArgumentException("\"" + pattern + "\" ends with a dot; for all below it, write '"
                            + pattern + ">' with the quotes, which keep the > from the shell");
                }
            }
            return Topics.parse(patterns);
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException(e.getMessage() + ". For a topic of that very name, add --literal", e);
        }
    }

    static List<String> entries(Topics topics) {
        return Stream.concat(topics.names().stream(), topics.patterns().stream())
                .sorted()
                .toList();
    }

    static String text(Topics topics) {
        return String.join(", ", entries(topics));
    }
}
