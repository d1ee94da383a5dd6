package dev.topiccache.examples.server;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.topiccache.testing.MySqlProcess;
import dev.topiccache.testing.PostgresCluster;
import dev.topiccache.testing.TestPostgres;
import java.nio.file.Path;
import java.time.Instant;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The real {@code ntfy} command against real server processes. */
@Tag("external")
class NtfyCommandTest {
    @TempDir
    Path folder;

    @Test
    void pollsSinceAnIdAcrossAKillOnSqlite() {
        pollsSinceAnIdAcrossAKill(folder.resolve("notifications.db").toString());
    }

    @Test
    void pollsSinceAnIdAcrossAKillOnPostgres() {
        pollsSinceAnIdAcrossAKill(TestPostgres.shared().newDatabase().url());
    }

    private void pollsSinceAnIdAcrossAKill(String store) {
        try (ServerProcess server = ServerProcess.start(store)) {
            String url = server.url("alerts");
            JsonNode seen = Ntfy.publish(folder, url, "one");
            JsonNode two = Ntfy.publish(folder, url, "two", "--title", "Backup", "--priority", "high", "--tags", "a,b");
            Ntfy.publish(folder, server.url("other"), "elsewhere");
            // Each of these bytes takes six in JSON, which makes a line that `ntfy subscribe` must still read.
            JsonNode three = server.client().publish("alerts", "\u0001".repeat(RequestBody.MAX_BYTES));

            server.kill();
            server.startAgain();
            JsonNode four = Ntfy.publish(folder, url, "four");

            assertThat(Ntfy.poll(folder, url, seen.get("id").textValue())).containsExactly(two, three, four);
            assertThat(Ntfy.poll(folder, url, four.get("id").textValue())).isEmpty();
            assertThat(two.toString())
                    .contains("\"title\":\"Backup\",\"priority\":4,\"tags\":[\"a\",\"b\"],\"message\":\"two\"");
        }
    }

    @Test
    void publishesAMessageWhoseEchoItCouldNotRead() {
        try (ServerProcess server =
                ServerProcess.start(folder.resolve("notifications.db").toString())) {
            String text = "x".repeat(RequestBody.MAX_BYTES);

            JsonNode answer = Ntfy.publish(folder, server.url("alerts"), text, "--title", "Long");

            JsonNode stored = Ntfy.poll(folder, server.url("alerts"), "all").get(0);
            assertThat(answer.get("id")).isEqualTo(stored.get("id"));
            assertThat(answer.get("title").textValue()).isEqualTo("Long");
            assertThat(stored.get("message").textValue()).isEqualTo(text);
        }
    }

    @Test
    void twoServersShareTheirMessagesAcrossARestartOfPostgres() {
        try (PostgresCluster database = PostgresCluster.create()) {
            aSubscriberOfOneServerGetsWhatTheOtherTakes(database.url(), database::restart);
        }
    }

    @Test
    void twoServersShareTheirMessagesAcrossARestartOfMySql() {
        try (MySqlProcess database = MySqlProcess.create()) {
            aSubscriberOfOneServerGetsWhatTheOtherTakes(database.url(), database::restart);
        }
    }

    private void aSubscriberOfOneServerGetsWhatTheOtherTakes(String store, Runnable restartTheDatabase) {
        try (ServerProcess first = ServerProcess.start(store);
                ServerProcess second = ServerProcess.start(store);
                Ntfy subscriber = Ntfy.subscribe(folder, second.url("alerts"))) {
            JsonNode one = Ntfy.publish(folder, first.url("alerts"), "one");
            subscriber.awaitTexts("one");
            Ntfy.publish(folder, first.url("alerts"), "two");
            subscriber.awaitTexts("one", "two");

            restartTheDatabase.run();
            Ntfy.publish(folder, first.url("alerts"), "three");
            Ntfy.publish(folder, second.url("alerts"), "four");

            subscriber.awaitTexts("one", "two", "three", "four");
            assertThat(Ntfy.poll(folder, first.url("alerts"), one.get("id").textValue()))
                    .extracting(message -> message.get("message").textValue())
                    .containsExactly("two", "three", "four");
        }
    }

    @Test
    void aDelayedMessageArrivesOnceAlthoughItsServerWasKilled() {
        String store = TestPostgres.shared().newDatabase().url();
        try (ServerProcess first = ServerProcess.start(store);
                ServerProcess second = ServerProcess.start(store);
                Ntfy subscriber = Ntfy.subscribe(folder, second.url("alerts"))) {
            Ntfy.publish(folder, first.url("alerts"), "before");
            subscriber.awaitTexts("before");

            JsonNode delayed = Ntfy.publish(folder, first.url("alerts"), "delayed", "--delay", "5s");
            first.kill();
            long due = delayed.get("time").longValue();
            assertThat(Instant.now()).as("the kill").isBefore(Instant.ofEpochSecond(due));
            subscriber.awaitTexts("before", "delayed");

            first.startAgain();
            Ntfy.publish(folder, first.url("alerts"), "after");
            subscriber.awaitTexts("before", "delayed", "after");
            JsonNode arrived = subscriber.printed().get(1);
            assertThat(arrived.get("id")).isEqualTo(delayed.get("id"));
            assertThat(arrived.get("time").longValue()).isGreaterThanOrEqualTo(due);
        }
    }
}
