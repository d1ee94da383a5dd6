package dev.topiccache.examples;

import dev.topiccache.TopicCache;
import dev.topiccache.cli.StoreLocation;
import java.io.PrintWriter;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.ThreadLocalRandom;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;

/** Changes feature flags, or prints its own map of them at each change until it is stopped. */
@Command(name = "flags", description = "Keep feature flags in a local map, beside other processes that change them.")
@SuppressWarnings("NullAway.Init") // picocli fills the fields.
final class FlagsCommand implements Callable<Integer> {
    static final List<String> COUNTERS = List.of("checkout", "search");
    private static final long PAUSE_MILLIS = 5;

    @Spec
    CommandSpec spec;

    @Option(
            names = "--store",
            paramLabel = StoreLocation.LABEL,
            converter = StoreLocation.Converter.class,
            defaultValue = "flags.db",
            description = "An SQLite file or a JDBC URL. Default: ${DEFAULT-VALUE}.")
    StoreLocation store;

    @Option(names = "--set", paramLabel = "NAME=VALUE", description = "Set a flag and end. With no value, delete it.")
    Map<String, String> set = new LinkedHashMap<>();

    @Option(names = "--churn", description = "Keep changing flags while the flag 'frozen' is not set.")
    boolean churn;

    @Override
    public Integer call() throws InterruptedException {
        if (churn && !set.isEmpty()) {
            throw new ParameterException(spec.commandLine(), "--set and --churn cannot be combined");
        }
        PrintWriter out = spec.commandLine().getOut();
        try (TopicCache cache = TopicCache.open(store.open())) {
            FeatureFlags flags = new FeatureFlags(cache, values -> out.println("flags " + values));
            if (!set.isEmpty()) {
                set.forEach((name, value) ->
                        flags.update(name, old -> Optional.of(value).filter(text -> !text.isEmpty())));
                return ExitCode.OK;
            }
            Runtime.getRuntime().addShutdownHook(new Thread(cache::close, "shutdown"));
            flags.watch();
            for (boolean wasFrozen = false; ; Thread.sleep(PAUSE_MILLIS)) {
                boolean frozen = flags.get("frozen").isPresent();
                if (churn && !frozen) {
                    changeOne(flags, out);
                } else if (churn && !wasFrozen) {
                    out.println("stopped changing");
                }
                wasFrozen = frozen;
            }
        }
    }

    /** Adds one to a counter, or creates or deletes the flag {@code beta}. */
    private static void changeOne(FeatureFlags flags, PrintWriter out) {
        int pick = ThreadLocalRandom.current().nextInt(COUNTERS.size() + 1);
        if (pick < COUNTERS.size()) {
            Optional<String> count = flags.update(
                    COUNTERS.get(pick), old -> Optional.of(Long.toString(Long.parseLong(old.orElse("0")) + 1)));
            out.println("set " + COUNTERS.get(pick) + " " + count.orElseThrow());
        } else {
            Optional<String> beta = flags.update("beta", old -> old.isEmpty() ? Optional.of("on") : Optional.empty());
            out.println(beta.isPresent() ? "created beta" : "deleted beta");
        }
    }
}
