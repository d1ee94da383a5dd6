package dev.topiccache.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.topiccache.Draft;
import dev.topiccache.Recurrence;
import dev.topiccache.Retention;
import dev.topiccache.RetentionRule;
import dev.topiccache.TopicCache;
import dev.topiccache.testing.ChildJvm;
import dev.topiccache.testkit.Await;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import picocli.CommandLine;

class SqliteCommandTest extends CommandSuite {
    private static final String KEY_A =
            Base64.getEncoder().encodeToString("a".repeat(32).getBytes(UTF_8));
    private static final String KEY_B =
            Base64.getEncoder().encodeToString("b".repeat(32).getBytes(UTF_8));

    @Override
    String newAddress() {
        return folder.resolve("topics.db").toString();
    }

    @Override
    Object contents() throws IOException {
        Map<String, ByteBuffer> files = new TreeMap<>();
        for (String name : folder.toFile().list()) {
            files.put(name, ByteBuffer.wrap(Files.readAllBytes(folder.resolve(name))));
        }
        return files;
    }

    @Test
    void publishesAndReadsWithoutPassingControlCharactersOn() throws IOException {
        String hostile = "\033]0;title\007\r\233" + "2J\177" + Character.toString(0x202E) + "日本\nend";
        run("migrate").ok();
        String id = Run.on(environment, hostile, false, "publish", "t", "-H", "a=b=c", "--json")
                .field("id")
                .get(0);
        Path saved = folder.resolve("payload");

        Run json = run("read", "t", "--json");
        String printed =
                run("read", "t").ok() + run("get", id, "-o", saved.toString()).ok() + json.ok();

        assertThat(printed).doesNotContainPattern("[\\p{Cc}\\p{Cf}&&[^\\n]]").contains("\\x1b]0;title", "日本", "a: b=c");
        assertThat(json.field("text")).containsExactly(hostile);
        assertThat(Files.readString(saved)).isEqualTo(hostile);
        run("get", id, "-o", saved.toString()).failed(1, "already");
    }

    @Test
    void aLimitBeforeASubcommandIsRefusedAndNotIgnored() {
        run("migrate").ok();

        run("dead-letters", "--limit", "1", "delete", "c", "--all", "--yes").failed(2, "--limit does not apply");
        run("consumers", "-n", "1", "list").failed(2, "--limit does not apply");
        run("schedules", "--limit", "1", "list").failed(2, "--limit does not apply");
        run("schedules", "--json", "list", "--limit", "1").ok();
    }

    @Test
    void aHeaderThatIsNearlyRightIsRefused() {
        run("migrate").ok();

        run("publish", "t", "x", "-H", "Content-Type: text/plain;charset=utf8").failed(2, "NAME=VALUE");
        run("publish", "t", "x", "-H", "a=1", "-H", "a=2").failed(2, "twice");
        assertThat(run("read", "t", "--json").ok()).isEmpty();
    }

    @Test
    void aRuleForAllMessagesHasNoLimit() {
        run("migrate").ok();

        assertThat(run("retention", "set-rule", "a", "--max-messages", "all", "--yes", "--json")
                        .ok())
                .contains("\"maxMessages\":null");
    }

    @Test
    void aSecretThatIsTypedAsOtherCommandsTakeItIsNotRepeated() {
        for (String typed : List.of(
                "-ps3cret",
                "-p s3cret",
                "--pass s3cret",
                "--pwd=s3cret",
                "--password -s3cret",
                "--keys k1=s3cret",
                "--store jdbc:postgresql://127.0.0.1/app?password=a&s3cret=")) {
            Run run = run(("describe " + typed).split(" "));

            run.failed(2, "option");
            assertThat(run.err()).doesNotContain("s3cret");
        }
    }

    @Test
    void alignsATableAndSaysWhenItIsCutShort() throws IOException {
        try (TopicCache cache = service()) {
            cache.publishAll(IntStream.range(0, 1200)
                    .mapToObj(i -> Draft.of("a", "m" + i))
                    .toList());
            cache.publish(Draft.of("日本", new byte[] {-1}));
        }

        assertThat(run("topics").ok()).isEqualTo("""
                TOPIC  MESSAGES     SIZE  FIRST SEQUENCE  LAST SEQUENCE
                a         1,200  4.8 KiB               1           1200
                日本          1      1 B            1201           1201
                """);
        assertThat(run("read", "a", "--since", "all").err()).contains("more than these 100");
        assertThat(run("read", "a", "--since", "all", "--json").ok()).hasLineCount(1200);
        assertThat(run("read", "a", "-n", "2", "--json").field("text")).containsExactly("m1198", "m1199");
        assertThat(run("read", "日本", "--json").field("base64")).containsExactly("/w==");
    }

    @Test
    void followsWhatAnotherNodePublishes() throws IOException {
        try (TopicCache cache = service()) {
            CompletableFuture<Run> following =
                    CompletableFuture.supplyAsync(() -> run("read", "t", "-f", "-n", "2", "--json"));
            Await.until("two messages were followed", () -> cache.publish("t", "live") != null && following.isDone());

            assertThat(following.join().field("text")).containsExactly("live", "live");
        }
    }

    @Test
    void steersConsumersSchedulesAndRetention() throws IOException {
        fill();

        run("consumers", "pause", "billing").ok();
        assertThat(run("consumers", "list", "--json").field("paused")).containsExactly("true");
        run("consumers", "resume", "billing").ok();
        assertThat(run("consumers", "show", "billing", "--json").field("paused"))
                .containsExactly("false");
        assertThat(run("consumers", "seek", "billing", "all", "-y", "--json").field("waiting"))
                .containsExactly("2");

        String id = run("publish", "later", "x", "--at", "2126-01-31 09:30 Europe/Paris", "--json")
                .field("id")
                .get(0);
        assertThat(run("schedules", "list", "later", "--json").field("due")).containsExactly("2126-01-31T08:30:00Z");
        answering("y", "schedules", "cancel", id).ok();
        run("schedules", "cancel", id, "-y").failed(1, "no message");
        run("schedules", "retry", id).failed(1, "no message");
        run("schedules", "stop", "report", "-y").ok();
        assertThat(run("schedules", "recurring").ok()).isEmpty();

        run("retention", "set-rule", "audit.>", "--max-age", "90 days", "--max-messages", "1,000", "-y")
                .ok();
        run("retention", "set", "--max-size", "2GiB", "--when-full", "refuse-new", "-y")
                .ok();
        try (TopicCache cache = service()) {
            assertThat(cache.admin().retention())
                    .isEqualTo(Retention.defaults()
                            .withRule(RetentionRule.matching("audit.>")
                                    .withMaxAge(Duration.ofDays(90))
                                    .withMaxMessages(1000))
                            .withMaxBytes(2L << 30, Retention.WhenFull.REFUSE_NEW));
        }
        assertThat(run("retention", "remove-rule", "audit.>", "-y").ok()).doesNotContain("audit");
    }

    @Test
    void onlyRotatingChangesTheStoresKeys() throws IOException {
        fill();
        environment.put("TOPICCACHE_KEYS", "a=" + KEY_A + ",b=" + KEY_B);
        run("publish", "t", "plain").ok();
        assertThat(run("describe", "--json").field("currentKeyId")).containsExactly("null");

        run("rotate-keys", "b").failed(1, "A node that lacks that key");
        assertThat(run("rotate-keys", "b", "-y").ok()).contains("needs only key b");
        run("publish", "t", "secret").ok();

        environment.remove("TOPICCACHE_KEYS");
        assertThat(run("describe").ok()).containsPattern("key ids +b\n");
        assertThat(run("dead-letters").ok()).contains("no such customer");
        run("read", "t").failed(1, "TOPICCACHE_KEYS");
        Path keys = Files.writeString(folder.resolve("keys"), "\uFEFF# ours\r\nb = " + KEY_B + "\r\n");
        assertThat(run("read", "t", "--keys-file", keys.toString(), "--json").field("text"))
                .containsExactly("plain", "secret");
        Files.writeString(keys, KEY_B);
        assertThat(run("describe", "--keys-file", keys.toString()).err())
                .contains("line 1")
                .doesNotContain(KEY_B.substring(0, 8));
    }

    @Test
    void doesNotRepeatASecretThatWasTypedInTheWrongPlace() {
        for (Run run : List.of(
                run("rotate-keys", "b=" + KEY_B),
                run("describe", "--keys-file", "b=" + KEY_B),
                run("describe", "--password-file", KEY_B))) {
            assertThat(run.status()).isNotZero();
            assertThat(run.err()).contains("file").doesNotContain(KEY_B);
        }
    }

    @Test
    void refusesPatternsThatAreNearlyRight() {
        run("purge", "audit*", "-y").failed(2, "probably meant to be \"audit.>\"");
        run("read", "audit.").failed(2, "'audit.>' with the quotes");
        run("publish", "orders.*", "a").failed(2, "is a pattern");
        run("migrate").ok();
        run("publish", "audit*", "a", "--literal").ok();
        assertThat(run("topics", "audit*", "--literal").ok()).contains("audit*");
    }

    @Test
    void everyCommandHasHelpWithAnExampleAndCompletes() {
        String completion = run("completion").ok();
        List<CommandLine> commands = new ArrayList<>(List.of(TopicCacheCommand.commandLine(Terminal.ofProcess())));
        for (int i = 0; i < commands.size(); i++) {
            CommandLine command = commands.get(i);
            commands.addAll(command.getSubcommands().values());
            assertThat(command.getUsageMessage()).containsPattern("Examples:\\R  .*topiccache");
            assertThat(completion).contains(command.getCommandName());
        }
        assertThat(run("dead-letters", "show", "--help").ok()).contains("LETTER");
        run("descibe").failed(2, "Did you mean describe?");
        run().failed(2, "--help");
    }

    @Test
    @Tag("slow")
    void readsAFileThatItMayNotWrite() throws IOException {
        fill();
        Object before = contents();
        Files.setPosixFilePermissions(Path.of(newAddress()), PosixFilePermissions.fromString("r--r--r--"));

        try (ChildJvm command =
                ChildJvm.of(TopicCacheCommand.class).boundByPermissions().start("--store", newAddress(), "topics")) {
            command.awaitLine("orders.2");
            assertThat(command.awaitExit()).isZero();
        }

        assertThat(contents()).isEqualTo(before);
    }

    @Test
    void aMoveDoesNotMigrateAnOlderStoreThatWasNamedAsItsDestination() throws IOException, SQLException {
        fill();
        Path fixture = Path.of("../store-sqlite/src/test/resources/format-1/store.db");
        StoreLocation older = StoreSyntax.parse(
                Files.copy(fixture, folder.resolve("older.db")).toString());

        run("move", older.address(), "--yes").failed(1, "the destination is a store of format 1");
        run("move", older.address(), "--yes", "--abandon").failed(1, "the destination is a store of format 1");

        assertThat(older.storedFormat()).isOne();
    }

    @Test
    void aRulesPreviewNamesWhatItRemoves() {
        fill();

        run("retention", "set-rule", "orders.*", "--compacted").failed(1, "all but each topic's newest");
        run("retention", "set-rule", "orders.*", "--until-acknowledged").failed(1, "that their consumers have settled");
        assertThat(run("retention", "set-rule", "orders.*", "--max-age", "1d").err())
                .doesNotContain("So are");
    }

    @Test
    void aRecurringTombstoneIsNotShownAsAnEmptyValue() {
        try (TopicCache cache = service()) {
            cache.admin()
                    .setRetention(Retention.defaults()
                            .withRule(RetentionRule.matching("flag").compacted()));
            cache.schedules().repeat("clear", Draft.tombstone("flag"), Recurrence.every(Duration.ofHours(1)));
        }

        assertThat(run("schedules", "recurring").ok()).contains("(tombstone)");
    }
}
