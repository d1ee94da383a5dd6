package dev.topiccache.mysql;

import static org.assertj.core.api.Assertions.assertThat;

import dev.topiccache.Continuity;
import dev.topiccache.Marker;
import dev.topiccache.Replay;
import dev.topiccache.TopicCache;
import dev.topiccache.Topics;
import dev.topiccache.testing.MySqlProcess;
import dev.topiccache.testing.Programs;
import dev.topiccache.testing.TestMySql;
import dev.topiccache.testkit.Await;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A marker stays exact unless the data behind it may have been replaced. */
class RestoreTest extends ServerFixture {
    private static Marker publishAndClose(TestMySql database, String text) {
        try (TopicCache cache = TopicCache.open(MySqlStore.open(database.url()))) {
            return cache.publish("t", text).marker();
        }
    }

    private static void assertDiverged(TopicCache cache, Marker kept, Marker lost) {
        assertThat(cache.replay(Topics.all(), lost).continuity()).isEqualTo(Continuity.UNCERTAIN);
        cache.publishAll(drafts("t", numbered("new", 3)));

        Replay doubtful = cache.replay(Topics.all(), lost);
        assertThat(texts(doubtful)).containsExactly("kept", "new0", "new1", "new2");
        assertThat(doubtful.continuity()).isEqualTo(Continuity.UNCERTAIN);
        Replay exact = cache.replay(Topics.all(), kept);
        assertThat(texts(exact)).isEqualTo(numbered("new", 3));
        assertThat(exact.continuity()).isEqualTo(Continuity.COMPLETE);
    }

    @Test
    void restartsAndCrashesKeepMarkersExactAndRestoredFilesDoNot() {
        MySqlProcess server = closing(newServer());
        TestMySql database = server.database();
        Marker kept = publishAndClose(database, "kept");
        MySqlProcess backup = closing(server.backup());
        Marker lost = publishAndClose(database, "after a restart");
        server.crash();
        server.start();
        publishAndClose(database, "after a crash");
        try (TopicCache cache = TopicCache.open(MySqlStore.open(database.url()))) {
            Replay replay = cache.replay(Topics.all(), kept);
            assertThat(texts(replay)).containsExactly("after a restart", "after a crash");
            assertThat(replay.continuity()).isEqualTo(Continuity.COMPLETE);
            assertThat(cache.replay(Topics.all(), lost).continuity()).isEqualTo(Continuity.COMPLETE);
        }

        server.restore(backup);

        assertDiverged(manualNode(MySqlStore.open(database.url())), kept, lost);
    }

    @Test
    void aDumpThatIsLoadedUnderAnOpenNodeIsNoticed(@TempDir Path folder) {
        TestMySql database = login(server().database().newDatabase(), "ALL");
        TopicCache cache = manualNode(MySqlStore.open(database.url()));
        Marker kept = cache.publish("t", "kept").marker();
        Path dump = dump(database, folder, "--routines");
        Marker lost = cache.publish("t", "lost").marker();

        load(database, dump);

        assertDiverged(cache, kept, lost);
    }

    @Test
    void aDumpWithoutProceduresIsNoticedInAnotherDatabase(@TempDir Path folder) {
        TestMySql original = login(server().database().newDatabase(), "ALL");
        TestMySql copy = login(server().database().newDatabase(), "ALL");
        Marker kept = publishAndClose(original, "kept");
        Path dump = dump(original, folder, "--skip-routines");
        Marker lost = publishAndClose(original, "lost");

        load(copy, dump);

        assertDiverged(manualNode(MySqlStore.open(copy.url())), kept, lost);
    }

    @Test
    void rowsThatArePutBackIntoTheSameTablesAreNoticedAfterTheManualsStep(@TempDir Path folder) {
        TestMySql database = login(server().database().newDatabase(), "ALL");
        Marker kept = publishAndClose(database, "kept");
        Path dump = dump(database, folder, "--no-create-info");
        Marker lost = publishAndClose(database, "lost");

        database.sql().rows("SHOW TABLES").forEach(table -> database.sql().execute("DELETE FROM " + table));
        load(database, dump);
        database.sql().execute("UPDATE topiccache_instance SET place = ''");

        assertDiverged(manualNode(MySqlStore.open(database.url())), kept, lost);
    }

    private static Path dump(TestMySql database, Path folder, String option) {
        Path file = folder.resolve("dump.sql");
        List<String> options = new ArrayList<>(
                List.of("--no-tablespaces", "--single-transaction", "--hex-blob", option, "--result-file=" + file));
        if (!MySqlProcess.isMariaDb()) {
            options.add("--set-gtid-purged=OFF");
        }
        Programs.run(command(MySqlProcess.tool("mysqldump", "mariadb-dump"), database, options));
        // The server keeps a table's time of creation in whole seconds, and no real backup is younger than that.
        long dumped = database.sql().number("SELECT unix_timestamp()");
        Await.until(
                "the next second",
                () -> database.sql().number("SELECT unix_timestamp(now(3) - INTERVAL 100000 MICROSECOND) DIV 1")
                        > dumped);
        return file;
    }

    private static void load(TestMySql database, Path dump) {
        List<String> fromFile = new ArrayList<>(List.of("sh", "-c", "exec \"$@\" < \"$0\"", dump.toString()));
        fromFile.addAll(command(MySqlProcess.tool("mysql", "mariadb"), database, List.of()));
        Programs.run(fromFile);
    }

    private static List<String> command(Path tool, TestMySql database, List<String> options) {
        List<String> command = new ArrayList<>(List.of(
                tool.toString(),
                "--no-defaults",
                "--host=127.0.0.1",
                "--port=" + database.port(),
                "--user=" + database.database(),
                "--password=hunter2"));
        if (!MySqlProcess.isMariaDb()) {
            command.add("--get-server-public-key");
        }
        command.addAll(options);
        command.add(database.database());
        return command;
    }
}
