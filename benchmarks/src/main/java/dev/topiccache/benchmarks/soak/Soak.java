package dev.topiccache.benchmarks.soak;

import dev.topiccache.benchmarks.contender.MySqlProgram;
import dev.topiccache.benchmarks.soak.check.Checker;
import dev.topiccache.benchmarks.soak.check.Verdict;
import dev.topiccache.benchmarks.soak.history.HistoryFile;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.Callable;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** The command {@code benchmarks/run soak}. */
@Command(
        name = "benchmarks/run soak",
        sortOptions = false,
        description = "Runs three nodes through a series of faults, and checks what they recorded."
                + " The exit status is 0 only if every promise held.")
public final class Soak implements Callable<Integer> {
    enum Store {
        SQLITE,
        POSTGRES,
        MYSQL
    }

    @Option(names = "--quick", description = "Inject each kind of fault once, instead of 200 faults per store.")
    boolean quick;

    @Option(names = "--seed", paramLabel = "N", description = "Fix the faults' order and the nodes' choices.")
    long seed = ThreadLocalRandom.current().nextLong(1_000_000);

    @Option(
            names = "--store",
            split = ",",
            paramLabel = "STORE",
            description = "Run only some of sqlite, postgres and mysql. TOPICCACHE_TEST_MYSQL_BIN names MySQL's or"
                    + " MariaDB's server, unless that is on PATH.")
    List<Store> named = new ArrayList<>();

    @Option(names = "--no-mount", description = "Use a file-size limit as the full disk, even if a tmpfs would mount.")
    boolean noMount;

    @Option(names = "--check", paramLabel = "FOLDER", description = "Only check the histories of an earlier run.")
    @Nullable
    Path recorded;

    @Option(
            names = {"-h", "--help"},
            usageHelp = true,
            description = "Show this text.")
    boolean help;

    private Soak() {}

    public static void main(String[] arguments) {
        System.getProperties().putIfAbsent("org.slf4j.simpleLogger.defaultLogLevel", "warn");
        System.exit(new CommandLine(new Soak())
                .setCaseInsensitiveEnumValuesAllowed(true)
                .execute(arguments));
    }

    @Override
    public Integer call() throws IOException, SQLException {
        boolean passed = true;
        if (recorded == null) {
            List<Store> stores;
            try {
                stores = runnableStores();
            } catch (IOException e) {
                System.err.println("error: " + e.getMessage());
                return 1;
            }
            for (Store store : stores) {
                passed &= run(store);
            }
        } else if (Files.exists(HistoryFile.ofDriver(recorded))) {
            passed = check(recorded);
        } else {
            System.err.println("error: " + HistoryFile.ofDriver(recorded) + " does not exist");
            return CommandLine.ExitCode.USAGE;
        }
        System.out.println(passed ? "The soak run passed." : "The soak run FAILED.");
        return passed ? 0 : 1;
    }

    private boolean run(Store store) throws IOException, SQLException {
        String name = store.name().toLowerCase(Locale.ROOT);
        Path folder = Folders.empty(
                Path.of(System.getProperty("benchmarks.root", "."), "benchmarks", "target", "soak", name));
        System.out.println(name + ", seed " + seed + ", histories in " + folder);
        long began = System.nanoTime();
        try (Disk disk = new Disk(!noMount);
                Backend backend = start(store, disk);
                HistoryFile history = new HistoryFile(HistoryFile.ofDriver(folder))) {
            new Run(backend, folder, history, seed).execute(quick);
        }
        boolean passed = check(folder);
        System.out.println(name + (passed ? " passed" : " FAILED") + " after "
                + Duration.ofNanos(System.nanoTime() - began).toSeconds() + " s\n");
        return passed;
    }

    private List<Store> runnableStores() throws IOException {
        List<Store> wanted = named.isEmpty() ? List.of(Store.values()) : named;
        return !wanted.contains(Store.MYSQL) || MySqlProgram.takesPart(!named.isEmpty(), System.err::println)
                ? wanted
                : List.of(Store.SQLITE, Store.POSTGRES);
    }

    private static Backend start(Store store, Disk disk) {
        return switch (store) {
            case SQLITE -> new SqliteBackend(disk);
            case POSTGRES -> new PostgresBackend(disk);
            case MYSQL -> new MySqlBackend(disk);
        };
    }

    private static boolean check(Path folder) {
        Verdict verdict = Checker.check(folder);
        verdict.lines().forEach(System.out::println);
        return verdict.passed();
    }
}
