package dev.topiccache.examples;

import static org.assertj.core.api.Assertions.assertThat;

import dev.topiccache.examples.server.EventStream;
import dev.topiccache.examples.server.ServerProcess;
import dev.topiccache.testing.ChildJvm;
import dev.topiccache.testing.TestPostgres;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

class CommandLineTest {
    @TempDir
    Path folder;

    static Set<String> commands() {
        return Examples.commandLine().getSubcommands().keySet();
    }

    @ParameterizedTest
    @MethodSource("commands")
    void everyCommandHasHelpAndIsListed(String command) {
        Run help = Run.of(command, "--help");

        assertThat(help.exitCode()).isZero();
        assertThat(help.out().get(0)).startsWith("Usage: examples/run " + command);
        assertThat(Run.of("--help").out()).anyMatch(line -> line.startsWith("  " + command + " "));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            serve                                     | 'serve'
            server --port                             | Missing required parameter for option '--port'
            server --port http                        | 'http' is not an int
            server --port 65536                       | --port must be between 0 and 65535, not 65536
            server --port -1                          | --port must be between 0 and 65535, not -1
            worker --concurrency 0                    | --concurrency must be between 1 and 1000, not 0
            jobs --add -1                             | --add must not be negative
            orders postgres://u:s3cret@h/db           | Unmatched argument
            server --store=                           | give the path of an SQLite file
            orders --store jdbc:mysql://u:s3cret@h/db | is not of the form jdbc:mysql://host
            orders --store postgres://u:s3cret@h/db   | a URL such as jdbc:postgresql://
            orders jdbc:postgresql:db?password=s3cret | Unmatched argument
            """)
    void badArgumentsGetOneLineThatNamesTheCause(String arguments, String cause) {
        Run run = Run.of(arguments.split(" "));

        assertThat(run.exitCode()).isEqualTo(2);
        assertThat(run.out()).isEmpty();
        assertThat(run.err())
                .singleElement()
                .asString()
                .startsWith("error: ")
                .contains(cause)
                .endsWith("--help)")
                .doesNotContain("s3cret");
    }

    @Test
    void poisonWithoutJobsGetsAWarning() {
        Run run = Run.of("jobs", "--store", folder.resolve("jobs.db").toString(), "--poison-every", "10");

        assertThat(run.exitCode()).isZero();
        assertThat(run.out()).isNotEmpty();
        assertThat(run.err()).containsExactly("warning: --poison-every does nothing without --add");
    }

    @Test
    void aBusyPortGetsOneLine() throws IOException {
        try (ServerSocket taken = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            String port = Integer.toString(taken.getLocalPort());

            assertThat(failureOfServer(port, folder.resolve("a.db").toString()))
                    .startsWith("error: cannot listen on 127.0.0.1:" + port + ": Address already in use");
        }
    }

    @Test
    void aFileThatIsNoDatabaseGetsOneLineAndIsLeftAlone() throws IOException {
        String notes = "These are somebody's notes.\n".repeat(50);
        Path file = Files.writeString(folder.resolve("notes.txt"), notes);

        assertThat(failureOfServer("0", file.toString())).startsWith("error: ").contains("notes.txt", "database");
        assertThat(file).hasContent(notes);
    }

    @Test
    void aMissingDatabaseGetsOneLineWithoutThePassword() {
        TestPostgres server = TestPostgres.shared();
        String url = server.url().replace("/" + server.database() + "?", "/missing?");

        assertThat(failureOfServer("0", url))
                .startsWith("error: ")
                .contains("missing", "does not exist")
                .doesNotContain("password=");
    }

    @Test
    void theServerPrintsOneLineAndEndsQuietlyWhenTerminated() {
        Path file = folder.resolve("a.db");
        try (ServerProcess server = ServerProcess.start(file.toString());
                EventStream stream = server.client().stream("/alerts/json")) {
            server.client().publish("alerts", "hello");
            stream.awaitSummaries("open", "hello");

            server.process().terminate();

            assertThat(server.process().lines())
                    .containsExactly("Listening on " + server.url("") + " with SQLite file " + file);
        }
    }

    /** In a JVM of its own, where a library's banner or stack trace would show. */
    private static String failureOfServer(String port, String store) {
        try (ChildJvm server = ChildJvm.start(Examples.class, "server", "--port", port, "--store", store)) {
            assertThat(server.awaitExit()).isEqualTo(1);
            assertThat(server.lines()).hasSize(1);
            return server.lines().get(0);
        }
    }
}
