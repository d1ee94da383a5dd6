package dev.topiccache.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.topiccache.Draft;
import dev.topiccache.DurableConsumer;
import dev.topiccache.Recurrence;
import dev.topiccache.TopicCache;
import dev.topiccache.Topics;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What the command does on every kind of store. */
abstract class CommandSuite {
    static final String[][] LOOKS = {
        {"describe"},
        {"health", "--read-only"},
        {"topics"},
        {"read", ">", "--since", "all"},
        {"read", "orders.*", "--since", "latest"},
        {"read", ">", "--since", "all", "--follow", "-n", "1"},
        {"consumers"},
        {"consumers", "pending", "billing"},
        {"dead-letters"},
        {"dead-letters", "show", "billing", "1"},
        {"schedules"},
        {"schedules", "recurring"},
        {"retention"},
        {"migrate", "--print"}
    };

    @TempDir
    Path folder;

    final Map<String, String> environment = new HashMap<>();
    StoreLocation location;

    /** Names a place that has no store yet. */
    abstract String newAddress();

    /** Returns all that is stored. */
    abstract Object contents() throws IOException;

    /** Runs a script of many statements. */
    void execute(Connection connection, String script) throws SQLException {
        try (Statement statement = connection.createStatement()) {
            statement.executeUpdate(script);
        }
    }

    @BeforeEach
    void nameTheStore() {
        environment.put("TOPICCACHE_STORE", newAddress());
        location = StoreSyntax.parse(environment.get("TOPICCACHE_STORE"));
    }

    final Run run(String... arguments) {
        return Run.of(environment, arguments);
    }

    final Run answering(String answer, String... arguments) {
        return Run.on(environment, answer + "\n", true, arguments);
    }

    final TopicCache service() {
        return TopicCache.builder(location.open()).manualDueWork().open();
    }

    /** Leaves a dead letter, a pending delivery, a schedule that is due, an expired message and unfolded counts. */
    final void fill() {
        try (TopicCache cache = service()) {
            DurableConsumer billing = cache.consumers().open("billing", Topics.matching("orders.*"));
            cache.publish(Draft.of("orders.1", "bad order").withHeader("trace", "abc"));
            cache.publish("orders.2", "good order");
            cache.publish(Draft.of("brief", "expired").withTtl(Duration.ofMillis(1)));
            billing.fetch(2, Duration.ofSeconds(10)).get(0).deadLetter("no such customer");
            cache.schedules().add(Draft.of("orders.3", "due"), Duration.ofMillis(1));
            cache.schedules().repeat("report", Draft.of("reports", "go"), Recurrence.every(Duration.ofHours(1)));
        }
    }

    @Test
    void findsShowsAndRedrivesADeadLetter() {
        fill();

        assertThat(run("dead-letters", "list").ok()).containsPattern("billing +1 +\\S+Z +orders.1 +no such customer");
        assertThat(run("dead-letters", "show", "billing", "1").ok()).contains("bad order", "trace: abc");
        run("dead-letters", "redrive", "billing", "1", "2").failed(1, "no dead letter 2; nothing was changed");
        assertThat(run("dead-letters", "redrive", "billing", "1").ok()).contains("Redrove 1 letter");

        try (TopicCache cache = service()) {
            assertThat(cache.consumers()
                            .open("billing", Topics.matching("orders.*"))
                            .fetch(5, Duration.ofSeconds(10)))
                    .extracting(delivery -> delivery.message().text())
                    .containsExactly("bad order");
        }
    }

    @Test
    void lookingAndDecliningChangeNothing() throws IOException {
        fill();
        Object before = contents();

        for (String[] look : LOOKS) {
            assertThat(run(look).ok()).isNotBlank();
        }
        assertThat(run("health", "--json").field("healthy")).containsExactly("true");
        assertThat(run("topics", "--json").field("topic")).containsExactly("brief", "orders.1", "orders.2");
        run("purge", "orders.*").failed(1, "Add --yes");
        answering("n", "erase", "orders.*")
                .failed(
                        1,
                        "2 topics: orders.1, orders.2\n  1 scheduled message, 0 recurring schedules and 1 dead letter");
        answering("", "dead-letters", "delete", "billing", "--all").failed(1, "orders.1  no such customer");
        answering("no", "consumers", "seek", "billing", "now").failed(1, "would forget 1 pending message");
        run("retention", "set", "--default-age", "1h").failed(1, "+ default age 1h");
        run("schedules", "stop", "report").failed(1, "would delete report");

        assertThat(contents()).isEqualTo(before);
    }

    @Test
    void onlyMigrateCreatesAStore() throws IOException {
        Object nothing = contents();

        for (String[] command :
                new String[][] {{"describe"}, {"publish", "t", "a"}, {"purge", "t", "-y"}, {"health"}}) {
            assertThat(run(command).status()).isEqualTo(1);
        }
        assertThat(run("migrate", "--print").ok()).containsPattern("CREATE TABLE (IF NOT EXISTS )?topiccache_messages");
        assertThat(contents()).isEqualTo(nothing);

        assertThat(run("migrate").ok()).startsWith("Created");
        assertThat(run("migrate").ok()).startsWith("Nothing to do");
    }

    @Test
    void thePrintedSqlMakesAStore() throws SQLException, IOException {
        try (Connection connection = location.connect()) {
            execute(connection, run("migrate", "--print").ok());
        }

        assertThat(run("describe", "--json").field("messages")).containsExactly("0");
        assertThat(run("publish", "t", "a", "--json").field("sequence")).containsExactly("1");
    }

    @Test
    void removesOnceAgreed() throws IOException {
        fill();

        assertThat(answering("y", "dead-letters", "delete", "billing", "1").ok())
                .contains("Deleted 1 letter");
        assertThat(run("purge", "orders.1", "--yes", "--json").field("removed")).containsExactly("1");
        assertThat(answering("YES", "erase", "orders.*").ok()).contains("Removed 1 message");

        assertThat(run("topics", "--json").field("topic")).containsExactly("brief");
        assertThat(run("read", "orders.*", "--since", "1 hour ago").err()).contains("warning: GAP");
    }

    @Test
    @Tag("slow")
    void movesToAFile() throws IOException {
        fill();
        String destination = folder.resolve("moved.db").toString();

        run("move", destination).failed(1, "would then be sealed");
        assertThat(Path.of(destination)).doesNotExist();
        Run move = run("move", destination, "--yes");

        assertThat(move.ok()).startsWith("Moved");
        assertThat(move.err()).contains("100%");
        assertThat(run("--store", destination, "dead-letters", "--json").field("text"))
                .containsExactly("bad order");
        assertThat(run("describe", "--json").field("mode")).containsExactly("sealed");
        assertThat(run("health", "--read-only").status()).isEqualTo(1);
    }
}
