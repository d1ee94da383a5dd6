package dev.topiccache.cli;

import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** How many rows a list has at most. */
final class Limit {
    private static final int FOR_PEOPLE = 100;

    @Option(
            names = {"-n", "--limit"},
            paramLabel = "N|all",
            description = "At most this many. By default 100 in a table, and all as JSON.")
    @Nullable
    Count limit;

    OptionalLong given() {
        return limit == null ? OptionalLong.empty() : OptionalLong.of(limit.value());
    }

    long rows(Output output) {
        return given().orElse(output.json() ? Long.MAX_VALUE : FOR_PEOPLE);
    }
}
