package dev.topiccache.mysql;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.topiccache.Continuity;
import dev.topiccache.Marker;
import dev.topiccache.Replay;
import dev.topiccache.TopicCache;
import dev.topiccache.TopicCacheException;
import dev.topiccache.Topics;
import dev.topiccache.testing.suite.MigrationFiles;
import dev.topiccache.testing.suite.MigrationSuite;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Each change of a table commits by itself, so a migration cannot be undone. It can be run again. */
class MySqlMigrationTest extends MigrationSuite {
    private final MySqlTestDatabase place = (MySqlTestDatabase) database;

    @Override
    protected MySqlTestDatabase newDatabase() {
        return MySqlTestDatabase.create();
    }

    @Test
    @Tag("slow")
    void openingFinishesAScriptThatStoppedAfterAnyStatement() {
        List<String> statements = MySqlTestDatabase.migrationStatements();
        List<String> whole = created(place).structure();

        for (int done = 1; done < statements.size(); done++) {
            MySqlTestDatabase interrupted = newDatabase();
            interrupted.run(statements.subList(0, done));

            assertThatThrownBy(interrupted::openValidateOnly).hasMessageContaining("db/topiccache");
            try (TopicCache cache = manualNode(interrupted.open())) {
                assertThat(cache.publish("t", "m").sequence()).isOne();
                assertThat(texts(cache)).containsExactly("m");
            }
            assertThat(interrupted.structure()).as("after %d statements", done).isEqualTo(whole);
            place.sql().execute("DROP DATABASE " + interrupted.database().database());
        }
    }

    @Test
    void theScriptChangesNothingInAStoreThatIsInUse() {
        try (TopicCache cache = manualNode(place.open())) {
            cache.publish("t", "m");
        }
        Map<String, List<String>> before = contents(place);

        place.migrateByHand();

        assertThat(contents(place)).isEqualTo(before);
    }

    @Test
    void aHostsTableWithOneOfOurNamesStopsTheMigrationUntilItIsGone() {
        place.sql().execute("CREATE TABLE topiccache_waiting (name text)");

        for (int attempt = 0; attempt < 2; attempt++) {
            assertThatThrownBy(place::open)
                    .isInstanceOf(TopicCacheException.class)
                    .hasMessageContaining("topiccache_waiting");
        }

        place.sql().execute("DROP TABLE topiccache_waiting");
        assertThat(created(place).structure()).isEqualTo(created(newDatabase()).structure());
    }

    @Test
    void theCommandLineClientMakesTheSameStore(@TempDir Path folder) throws IOException {
        for (String script : MigrationFiles.of(MySqlStore.class, "mysql")) {
            Clients.load(place, Files.writeString(folder.resolve("script.sql"), script));
        }

        TopicCache cache = manualNode(place.openValidateOnly());
        cache.publish("t", "m");

        assertThat(texts(cache)).containsExactly("m");
        assertThat(place.structure()).isEqualTo(created(newDatabase()).structure());
    }

    @Test
    void aDumpWithoutTheProceduresGetsThemBackAndKeepsItsMarkers(@TempDir Path folder) throws IOException {
        TopicCache original = manualNode(place.open());
        Marker marker = original.publish("t", "first").marker();
        original.publish("t", "second");
        MySqlTestDatabase copy = newDatabase();
        Clients.load(copy, Files.writeString(folder.resolve("dump.sql"), Clients.dump(place)));

        assertThatThrownBy(copy::openValidateOnly)
                .isInstanceOf(TopicCacheException.class)
                .hasMessageContainingAll("procedures", "--routines");
        TopicCache restored = manualNode(copy.open());
        restored.publish("t", "third");

        Replay replay = restored.replay(Topics.all(), marker);
        assertThat(texts(replay)).containsExactly("second", "third");
        assertThat(replay.continuity()).isEqualTo(Continuity.COMPLETE);
        assertThat(copy.structure()).isEqualTo(place.structure());
    }
}
