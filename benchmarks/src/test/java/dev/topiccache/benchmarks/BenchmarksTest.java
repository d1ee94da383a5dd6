package dev.topiccache.benchmarks;

import static org.assertj.core.api.Assertions.assertThat;

import dev.topiccache.benchmarks.report.Comparison;
import dev.topiccache.benchmarks.report.Result;
import dev.topiccache.benchmarks.report.SavedResults;
import dev.topiccache.benchmarks.report.Target;
import dev.topiccache.benchmarks.report.Unit;
import dev.topiccache.benchmarks.scenario.Scenario;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import javax.xml.parsers.DocumentBuilderFactory;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.w3c.dom.Document;

class BenchmarksTest {
    private static final String BEFORE = "# Performance\n\n<!-- results: written by benchmarks/run -->\n";
    private static final String AFTER = "<!-- end of results -->\n\n## Method\n";
    private static final String PAGE = BEFORE + "| stale |\n" + AFTER;

    private final StringWriter out = new StringWriter();
    private final StringWriter err = new StringWriter();

    @TempDir
    private Path root;

    private Path page;

    @BeforeEach
    void writePage() throws IOException {
        page = Files.writeString(Files.createDirectory(root.resolve("docs")).resolve("performance.md"), PAGE);
    }

    private int run(String... arguments) {
        return Benchmarks.execute(root, new PrintWriter(out, true), new PrintWriter(err, true), arguments);
    }

    private void save(String kind, String scenario, String store, double ours, Target target) throws IOException {
        Comparison row = new Comparison(
                store, "", Unit.PER_SECOND, List.of(ours, ours, 2 * ours), "A & B", List.of(1e3, 1e3, 1e3), target);
        new SavedResults(root.resolve("benchmarks/target/results/" + kind))
                .save(new Result(scenario, "A " + kind + " run.", List.of(store + " 1"), List.of(row)));
    }

    @Test
    void separateRunsAddUpToOneTableOfTheNewestResults() throws Exception {
        save("full", "replay", "SQLite", 1, Target.atLeast(1.5));
        save("full", "replay", "PostgreSQL", 1200, Target.atLeast(1.5));
        save("full", "replay", "SQLite", 3000, Target.atLeast(1.5));
        save("full", "latency", "SQLite", 4000, Target.under(10));
        save("quick", "publish", "SQLite", 9000, Target.atLeast(1));

        assertThat(run("--write-docs")).isEqualTo(1);

        String written = Files.readString(page);
        assertThat(written)
                .startsWith(BEFORE + "\n**2 of 3 targets met.** Not measured: `publish` on SQLite, ")
                .endsWith("\n\nA full run.\n\nVersions: PostgreSQL 1, SQLite 1.\n\n" + AFTER);
        assertThat(written.lines().filter(line -> line.startsWith("|")).skip(2))
                .containsExactly(
                        "| `latency` | SQLite | 4.00k/s | A & B | 1.00k/s | 4.00× | 4.00–8.00 | < 10× | met |",
                        "| `replay` | SQLite | 3.00k/s | A & B | 1.00k/s | 3.00× | 3.00–6.00 | ≥ 1.5× | met |",
                        "| `replay` | PostgreSQL | 1.20k/s | A & B | 1.00k/s | 1.20× | 1.20–2.40 | ≥ 1.5× | missed |");
        assertThat(out.toString().lines())
                .last()
                .asString()
                .startsWith("2 of 3 targets met; no result for `publish` on SQLite");
        Document chart = DocumentBuilderFactory.newInstance()
                .newDocumentBuilder()
                .parse(page.resolveSibling("performance.svg").toFile());
        assertThat(chart.getElementsByTagName("circle").getLength()).isEqualTo(3);

        run("--write-docs");
        assertThat(Files.readString(page)).isEqualTo(written);
    }

    @Test
    void thePageIsKeptWhenItCannotBeRewritten() throws IOException {
        assertThat(run("--write-docs")).isEqualTo(1);
        assertThat(err.toString()).startsWith("error: no full run has saved results");

        save("full", "replay", "SQLite", 3000, Target.atLeast(1.5));
        Path damaged = Files.writeString(root.resolve("benchmarks/target/results/full/resume-sqlite.json"), "{}");
        assertThat(run("--write-docs")).isEqualTo(1);
        assertThat(err.toString()).contains("resume-sqlite.json is damaged; run resume again");
        assertThat(Files.readString(page)).isEqualTo(PAGE);

        Files.delete(damaged);
        Files.writeString(page, BEFORE + "## Method\n");
        assertThat(run("--write-docs")).isEqualTo(1);
        assertThat(err.toString()).contains("performance.md lacks the lines");
        assertThat(Files.readString(page)).isEqualTo(BEFORE + "## Method\n");
    }

    @Test
    void theProjectsOwnPageHasAPlaceForResults() throws IOException {
        Files.writeString(page, Files.readString(Path.of("../docs/performance.md")));
        save("quick", "replay", "SQLite", 3000, Target.atLeast(1.5));
        assertThat(run("--write-docs", "--quick")).as("scenarios are missing").isEqualTo(1);
        assertThat(Files.readString(page)).contains("A quick run.", "## Method");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            publsh                   | there is no scenario 'publsh'; choose from publish, crowd,
            --quick soak             | soak runs alone
            --store oracle           | --store must be sqlite, postgres or mysql, not 'oracle'
            resume --store mysql     | resume does not run on mysql
            schedule --store sqlite  | schedule does not run on sqlite
            --messages 5             | --messages must be from 10000 to 10000000, not 5
            --only-ours --write-docs | --write-docs cannot go with --only-ours
            --fast                   | Unknown option: '--fast'
            """)
    void wrongArgumentsAreExplained(String arguments, String error) {
        assertThat(run(arguments.split(" "))).isEqualTo(2);
        assertThat(err.toString()).startsWith("error: " + error).contains("benchmarks/run --help");
    }

    @Test
    void helpNamesEveryScenario() {
        assertThat(run("--help")).isZero();
        assertThat(out.toString())
                .contains(Stream.of(Scenario.values()).map(Object::toString).toList());
    }
}
