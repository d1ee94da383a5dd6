package dev.topiccache.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.topiccache.testing.Sql;
import dev.topiccache.testing.TestMySql;
import dev.topiccache.testing.TestPostgres;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class TenantsCommandTest {
    private final Map<String, String> environment = new HashMap<>();

    @TempDir
    Path folder;

    @BeforeEach
    void createTheDirectory() {
        environment.put("TOPICCACHE_DIRECTORY", folder.resolve("directory.db").toString());
        environment.put("TOPICCACHE_SITES", site("a") + " tags=eu capacity=10 MB\n" + site("b"));
        assertThat(run("migrate").ok()).startsWith("Created a store");
    }

    private String site(String name) {
        return name + "=" + folder.resolve(name);
    }

    private Run run(String... arguments) {
        return Run.of(environment, arguments);
    }

    @Test
    void aTenantIsCreatedUsedMovedAndDeleted() throws IOException {
        assertThat(run("tenants", "create", "acme", "--tags", "eu", "--overflow", "--max-size", "6MB")
                        .ok())
                .isEqualTo("Created tenant \"acme\" on site a.\n");
        run("tenants", "create", "other", "--on", "a", "--max-size", "6MB").failed(1, "room");
        run("tenants", "create", "other", "--on", "b").ok();
        run("--tenant", "acme", "publish", "orders.1", "paid").ok();
        assertThat(run("read", "orders.*", "--tenant", "other", "--json").ok()).isEmpty();
        assertThat(run("tenants", "--json").field("messages")).containsExactly("1", "0");
        assertThat(run("sites", "--json").field("reserved")).containsExactly("6000000", "0");

        run("sites", "drain", "a", "--yes").ok();
        assertThat(run("sites", "--json").field("state")).containsExactly("closed", "open");
        assertThat(run("tenants", "--json").field("site")).containsExactly("b", "b");
        run("sites", "reopen", "a").ok();
        assertThat(run("sites", "--json").field("state")).containsExactly("open", "open");
        assertThat(run("tenants", "move", "acme", "a", "--yes", "--json").field("site"))
                .containsExactly("a");
        assertThat(run("--tenant", "acme", "read", "orders.*", "--json").field("text"))
                .containsExactly("paid");

        run("tenants", "delete", "acme", "--yes").ok();
        assertThat(run("tenants", "--json").field("name")).containsExactly("other");
        assertThat(files().keySet()).noneMatch(file -> file.contains("acme"));
        run("--tenant", "acme", "describe").failed(2, "acme");
    }

    @Test
    void aPlanKeepsWhatIsNotGiven() {
        run("tenants", "create", "acme", "--max-size", "1MB", "--max-consumers", "0", "--max-waiting", "1,000")
                .ok();

        Run changed = run(
                "tenants",
                "set-plan",
                "acme",
                "--max-waiting=none",
                "--max-pending=7",
                "--max-idempotency-window=1h",
                "-y",
                "--json");

        assertThat(changed.ok())
                .contains("\"maxSize\":1000000,\"maxConsumers\":0,\"maxWaiting\":null,\"maxPending\":7,"
                        + "\"maxIdempotencyWindow\":3600.000");
        run("tenants", "set-plan", "acme").failed(2, "give something to change");
        run("tenants", "set-plan", "acme", "--max-consumers=3000000000").failed(2, "too large");
    }

    @Test
    void lookingAndDecliningChangeNothing() throws IOException {
        Map<String, Integer> empty = files();
        run("tenants").ok();
        assertThat(files()).isEqualTo(empty);
        run("tenants", "create", "acme", "--on", "a", "--max-size", "1MB").ok();
        run("--tenant", "acme", "publish", "t", "text").ok();
        Map<String, Integer> before = files();

        run("tenants").ok();
        run("tenants", "show", "acme").ok();
        run("sites").ok();
        run("--tenant", "acme", "topics").ok();
        run("tenants", "delete", "acme").failed(1, "1 message");
        run("tenants", "move", "acme", "b").failed(1, "from site a to b");
        run("tenants", "set-plan", "acme", "--max-consumers=2").failed(1, "max consumers from - to 2");
        run("sites", "drain", "a").failed(1, "its 1 tenant to these sites: b");
        run("--directory", folder.resolve("typo.db").toString(), "tenants", "create", "x")
                .failed(1, "no file");
        run("--site", "a=" + folder.resolve("typo"), "--tenant", "acme", "migrate")
                .failed(1, "not on its site");

        assertThat(files()).isEqualTo(before);
    }

    /** Each file and folder with a hash of its bytes, except for SQLite's index of its log, which readers write to. */
    private Map<String, Integer> files() throws IOException {
        Map<String, Integer> files = new TreeMap<>();
        try (Stream<Path> paths = Files.walk(folder)) {
            for (Path path : paths.toList()) {
                String name = folder.relativize(path).toString();
                if (Files.isDirectory(path)) {
                    files.put(name, 0);
                } else if (!name.endsWith("-shm") && Files.size(path) > 0) {
                    files.put(name, Arrays.hashCode(Files.readAllBytes(path)));
                }
            }
        }
        return files;
    }

    @Test
    void aNameStaysText() throws IOException {
        String name = "-../'%s\" \u202eé";
        assertThat(run("tenants", "create", "--", name).ok()).contains("\"-../'%s\" \\u{202e}é\"");

        assertThat(run("tenants", "--json").field("name")).containsExactly(name);
        assertThat(run("tenants").ok()).contains("\\u{202e}").doesNotContain("\u202e");
        run("--tenant=" + name, "describe").ok();
        run("tenants", "delete", "--", name).failed(1, "\\u{202e}");
        run("tenants", "create", "acme\u00a0").failed(2, "starts or ends with a space");
        run("tenants", "create", "a\033[2J").failed(2, "control character");
    }

    @Test
    void optionsThatContradictEachOtherAreRefused() {
        run("describe").failed(2, "--tenant NAME");
        environment.put("TOPICCACHE_STORE", folder.resolve("directory.db").toString());
        run("--directory", "x.db", "purge", "a", "--yes").failed(2, "--tenant NAME");
        run("--store", "x.db", "--tenant", "acme", "describe").failed(2, "--store does not apply");
        run("--tenant", "acme", "tenants", "delete", "other").failed(2, "--tenant does not apply");
        run("--tenant", "acme", "move", "x.db").failed(2, "tenants move");
        run("--site", site("a"), "--site", site("a"), "sites").failed(2, "a name of its own");
    }

    @Test
    void sitesCountOnBothSidesOfTheCommandAndWinOverTheVariable() throws IOException {
        assertThat(run("--site", site("c"), "sites", "--site", site("d"), "list", "--site", site("e"), "--json")
                        .field("name"))
                .containsExactly("c", "d", "e");
    }

    @Test
    void aSiteThatRefusesItsLoginIsMarkedAndItsPasswordIsNotPrinted() throws IOException {
        TestPostgres server = TestPostgres.shared().newDatabase();
        environment.put("TOPICCACHE_SITES", site("b") + "\npg=" + server.url());
        run("tenants", "create", "near", "--on", "b").ok();
        run("tenants", "create", "remote", "--on", "pg").ok();
        environment.put(
                "TOPICCACHE_SITES",
                site("b") + "\npg=" + server.with("user=nobody&password=s3cret").url());

        Run sites = run("sites", "--json");
        Run tenants = run("tenants", "--json");

        assertThat(sites.field("reachable")).containsExactly("true", "false");
        assertThat(tenants.field("reachable")).containsExactly("true", "false");
        assertThat(List.of(sites, tenants, run("--tenant", "remote", "topics")).toString())
                .doesNotContain("s3cret");
    }

    @Test
    void aTenantMovesToPostgres() throws IOException {
        TestPostgres server = TestPostgres.shared().newDatabase();
        aTenantMovesTo(server.url(), server.sql());
    }

    @Test
    @Tag("external")
    void aTenantMovesToMySql() throws IOException {
        TestMySql server = TestMySql.shared().newDatabase();
        aTenantMovesTo(server.url(), server.sql());
    }

    private void aTenantMovesTo(String url, Sql database) throws IOException {
        environment.put("TOPICCACHE_SITES", site("b") + "\nserver=" + url);
        run("tenants", "create", "acme", "--on", "b").ok();
        run("--tenant", "acme", "publish", "t", "before").ok();

        String log = run("tenants", "move", "acme", "server", "--yes", "--json")
                .field("log")
                .get(0);
        run("--tenant", "acme", "publish", "t", "after").ok();

        assertThat(run("--tenant", "acme", "read", "t", "--json").field("text")).containsExactly("before", "after");
        assertThat(run("tenants", "show", "acme", "--json").field("messages")).containsExactly("2");
        String count = "SELECT count(*) FROM information_schema.schemata WHERE schema_name = '" + log + "'";
        assertThat(database.number(count)).isOne();
        run("tenants", "delete", "acme", "--yes").ok();
        assertThat(database.number(count)).isZero();
    }

    @Test
    void theDirectoryIsNotEncryptedAsNoNodeCouldReadIt() throws IOException {
        run("tenants", "create", "acme").ok();
        environment.put("TOPICCACHE_KEYS", "k=" + Base64.getEncoder().encodeToString(new byte[32]));

        run("--store", environment.get("TOPICCACHE_DIRECTORY"), "rotate-keys", "k", "--yes")
                .failed(1, "--tenant");

        run("--tenant", "acme", "rotate-keys", "k", "--yes").ok();
        assertThat(run("tenants", "--json").field("name")).containsExactly("acme");
    }
}
