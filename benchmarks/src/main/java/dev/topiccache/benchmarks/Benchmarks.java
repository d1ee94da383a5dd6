package dev.topiccache.benchmarks;

import dev.topiccache.benchmarks.contender.Contenders;
import dev.topiccache.benchmarks.contender.MySqlProgram;
import dev.topiccache.benchmarks.contender.Program;
import dev.topiccache.benchmarks.contender.Store;
import dev.topiccache.benchmarks.report.Comparison;
import dev.topiccache.benchmarks.report.PerformancePage;
import dev.topiccache.benchmarks.report.Result;
import dev.topiccache.benchmarks.report.SavedResults;
import dev.topiccache.benchmarks.report.Score;
import dev.topiccache.benchmarks.report.Table;
import dev.topiccache.benchmarks.scenario.Plan;
import dev.topiccache.benchmarks.scenario.Scenario;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.charset.Charset;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Parameters;

/** The command behind {@code benchmarks/run}. */
@Command(
        name = "benchmarks/run",
        sortOptions = false,
        usageHelpWidth = 100,
        description = {
            "Measures TopicCache beside its peers, which it starts on loopback and stops again.",
            "`benchmarks/run soak --help` describes the soak run.",
            ""
        },
        exitCodeListHeading = "%nExit status:%n",
        exitCodeList = {
            "0:Every target was met.",
            "1:A target was missed or not checked, or something failed.",
            "2:The arguments are wrong."
        })
public final class Benchmarks implements Callable<Integer> {
    private static final int FEWEST_MESSAGES = 10_000;
    private static final int MOST_MESSAGES = 10_000_000;

    @Parameters(
            paramLabel = "SCENARIO",
            description = "publish, crowd, latency, requests, outbox, replay, resume, fanout, schedule, consume,"
                    + " ordered, scale, encrypted, or all (the default).")
    private List<String> names = new ArrayList<>();

    @Option(names = "--quick", description = "Use small logs: under a minute for each scenario.")
    private boolean quick;

    @Option(names = "--store", paramLabel = "STORE", description = "Measure only sqlite, postgres or mysql.")
    private @Nullable String store;

    @Option(names = "--only-ours", description = "Leave the peers out, for profiling. Nothing is saved.")
    private boolean onlyOurs;

    @Option(
            names = "--messages",
            paramLabel = "N",
            description = "Use a log of this size, 10000 to 10000000, and turns in proportion. Nothing is saved.")
    private @Nullable Integer messages;

    @Option(
            names = "--write-docs",
            description = "Rewrite the table and the chart of docs/performance.md from the saved results, after"
                    + " running the scenarios that are named. With --quick, from the quick results.")
    private boolean writeDocs;

    @Option(
            names = {"-h", "--help"},
            usageHelp = true,
            description = "Show this help.")
    @SuppressWarnings("UnusedVariable") // Picocli acts on it.
    private boolean help;

    private final Path root;
    private final PrintWriter out;
    private final PrintWriter err;
    private final CommandLine command;

    private Benchmarks(Path root, PrintWriter out, PrintWriter err) {
        this.root = root;
        this.out = out;
        this.err = err;
        this.command = new CommandLine(this);
    }

    public static void main(String[] arguments) {
        System.setProperty(
                "org.slf4j.simpleLogger.defaultLogLevel",
                System.getProperty("org.slf4j.simpleLogger.defaultLogLevel", "warn"));
        System.exit(execute(
                Path.of(System.getProperty("benchmarks.root", ".")),
                new PrintWriter(System.out, true, Charset.defaultCharset()),
                new PrintWriter(System.err, true, Charset.defaultCharset()),
                arguments));
    }

    static int execute(Path root, PrintWriter out, PrintWriter err, String... arguments) {
        return new Benchmarks(root, out, err)
                .command
                .setOut(out)
                .setErr(err)
                .setExpandAtFiles(false)
                .setParameterExceptionHandler((error, ignored) -> {
                    err.println("error: " + error.getMessage() + "\nSee `benchmarks/run --help`.");
                    return 2;
                })
                .setExecutionExceptionHandler((error, ignored, parsed) -> {
                    err.println("error: " + (error instanceof IOException ? error.getMessage() : error));
                    return 1;
                })
                .execute(arguments);
    }

    @Override
    public Integer call() throws IOException {
        Plan plan = plan();
        List<Scenario> scenarios = scenarios(plan);
        SavedResults saved = new SavedResults(root.resolve("benchmarks/target/results/" + (quick ? "quick" : "full")));
        Score score;
        if (writeDocs && names.isEmpty()) {
            score = writeDocs(saved);
        } else {
            score = run(scenarios, runnablePart(plan, scenarios), saved);
            if (writeDocs) {
                writeDocs(saved);
            }
        }
        out.println(score);
        return score.allMet() ? 0 : 1;
    }

    private boolean saves() {
        return !onlyOurs && messages == null;
    }

    private Plan plan() {
        if (messages != null && (messages < FEWEST_MESSAGES || messages > MOST_MESSAGES)) {
            throw wrong("--messages must be from " + FEWEST_MESSAGES + " to " + MOST_MESSAGES + ", not " + messages);
        }
        if (writeDocs && !saves()) {
            throw wrong("--write-docs cannot go with --only-ours or --messages, whose results are not saved");
        }
        List<Store> stores = Stream.of(Store.values())
                .filter(each -> store == null || each.name().equalsIgnoreCase(store))
                .toList();
        if (stores.isEmpty()) {
            throw wrong("--store must be sqlite, postgres or mysql, not '" + store + "'");
        }
        int size = messages != null ? messages : quick ? Plan.QUICK_MESSAGES : Plan.FULL_MESSAGES;
        return new Plan(stores, !onlyOurs, size, quick, err);
    }

    private List<Scenario> scenarios(Plan plan) {
        List<String> known =
                Stream.of(Scenario.values()).map(Scenario::toString).toList();
        for (String name : names) {
            if (name.equals("soak")) {
                throw wrong("soak runs alone, and must be the first argument");
            }
            if (!name.equals("all") && !known.contains(name)) {
                throw wrong("there is no scenario '" + name + "'; choose from " + String.join(", ", known) + ", all");
            }
        }
        List<Scenario> chosen = new ArrayList<>();
        for (Scenario scenario : Scenario.inRunningOrder()) {
            boolean named = names.contains(scenario.toString());
            boolean possible = !Collections.disjoint(scenario.stores(), plan.stores());
            if (named && !possible) {
                throw wrong(scenario + " does not run on " + store);
            }
            if (possible && (named || names.isEmpty() || names.contains("all"))) {
                chosen.add(scenario);
            }
        }
        return chosen;
    }

    private Plan runnablePart(Plan plan, List<Scenario> scenarios) throws IOException {
        boolean wantsMySql = plan.stores().contains(Store.MYSQL)
                && scenarios.stream().anyMatch(scenario -> scenario.stores().contains(Store.MYSQL));
        return !wantsMySql || MySqlProgram.takesPart(store != null, err::println)
                ? plan
                : plan.within(List.of(Store.SQLITE, Store.POSTGRES));
    }

    private ParameterException wrong(String message) {
        return new ParameterException(command, message);
    }

    private Score run(List<Scenario> scenarios, Plan plan, SavedResults saved) throws IOException {
        for (Scenario scenario : scenarios) {
            for (Program program : scenario.programs(plan)) {
                program.check();
            }
        }
        if (Machine.fileSystem().equals("tmpfs")) {
            err.println("warning: the temporary folder is in memory, where a flush costs nothing. Choose one on a disk"
                    + " with BENCHMARK_JAVA_OPTS=-Djava.io.tmpdir=/var/tmp");
        }
        // A signal stops the servers, which would otherwise look like a scenario's failure.
        AtomicBoolean exiting = new AtomicBoolean();
        Runtime.getRuntime().addShutdownHook(new Thread(() -> exiting.set(true)));
        String setting = Machine.setting(plan);
        Map<Scenario, Result> results = new EnumMap<>(Scenario.class);
        List<String> failed = new ArrayList<>();
        Contenders contenders = new Contenders(plan.messages(), err);
        try {
            for (Scenario scenario : scenarios) {
                err.println(scenario);
                long start = System.nanoTime();
                try {
                    List<Comparison> rows = scenario.run(plan, contenders);
                    Result result = new Result(scenario.toString(), setting, contenders.versions(), rows);
                    results.put(scenario, result);
                    if (saves()) {
                        saved.save(result);
                    }
                } catch (Exception e) {
                    if (exiting.get()) {
                        throw new IOException("interrupted", e);
                    }
                    err.print("error: " + scenario + " failed: ");
                    e.printStackTrace(err);
                    failed.add(scenario.toString());
                    for (Store each : saves() ? plan.stores() : List.<Store>of()) {
                        saved.forget(scenario.toString(), each.title());
                    }
                    // The shared logs may now hold anything.
                    contenders.close();
                    contenders = new Contenders(plan.messages(), err);
                }
                err.println("  took " + TimeUnit.NANOSECONDS.toSeconds(System.nanoTime() - start) + " s");
            }
        } finally {
            contenders.close();
        }
        List<Result> all = List.copyOf(results.values());
        out.println("\n" + Table.plain(all));
        return Score.of(all, failed);
    }

    private Score writeDocs(SavedResults saved) throws IOException {
        List<Result> results = new ArrayList<>();
        List<String> missing = new ArrayList<>();
        for (Scenario scenario : Scenario.values()) {
            for (Store each : scenario.stores()) {
                saved.load(scenario.toString(), each.title())
                        .ifPresentOrElse(results::add, () -> missing.add("`" + scenario + "` on " + each.title()));
            }
        }
        if (results.isEmpty()) {
            throw new IOException("no " + (quick ? "quick" : "full")
                    + " run has saved results; run `benchmarks/run all " + (quick ? "--quick " : "") + "--write-docs`");
        }
        if (!missing.isEmpty()) {
            err.println("warning: no results for " + String.join(", ", missing));
        }
        PerformancePage.rewrite(root.resolve("docs/performance.md"), results, missing);
        out.println("Wrote docs/performance.md and its chart.");
        return Score.of(results, missing);
    }
}
