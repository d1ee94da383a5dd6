package dev.topiccache.examples;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.topiccache.Continuity;
import dev.topiccache.Marker;
import dev.topiccache.Message;
import dev.topiccache.Replay;
import dev.topiccache.StoreMove;
import dev.topiccache.TopicCache;
import dev.topiccache.Topics;
import dev.topiccache.postgres.PostgresStore;
import dev.topiccache.sqlite.SqliteStore;
import dev.topiccache.testing.Sql;
import dev.topiccache.testing.TestMySql;
import dev.topiccache.testing.TestPostgres;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CancellationException;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class MoveCommandTest {
    @TempDir
    Path folder;

    private Marker fill(Path file) {
        try (TopicCache cache = TopicCache.open(SqliteStore.open(file))) {
            Marker seen = cache.publish("t", "seen").marker();
            cache.publish("t", "missed");
            return seen;
        }
    }

    @Test
    void movesAFileToPostgresWithAProgressBar() {
        Path file = folder.resolve("a.db");
        Marker seen = fill(file);
        TestPostgres server = TestPostgres.shared();
        String url = server.with("currentSchema=" + server.newSchema()).url();

        Run run = Run.of("move", file.toString(), url);

        assertThat(run.err()).isEmpty();
        assertThat(run.exitCode()).isZero();
        assertThat(run.out().get(0)).matches("copying +\\[#{25}] 100% +2");
        assertThat(run.out().get(run.out().size() - 1))
                .matches("Moved SQLite file .*a\\.db to PostgreSQL\\. Writes paused for \\d+ ms\\.");
        try (TopicCache cache = TopicCache.open(PostgresStore.open(url))) {
            Replay replay = cache.replay(Topics.all(), seen);
            assertThat(replay.stream().map(Message::text)).containsExactly("missed");
            assertThat(replay.continuity()).isEqualTo(Continuity.COMPLETE);
        }
    }

    @Test
    @Tag("external")
    void aMarkerOutlastsMovesFromAFileToMySqlAndOnToPostgres() {
        Path file = folder.resolve("a.db");
        Marker seen = fill(file);
        String mySql = TestMySql.shared().newDatabase().url();
        String postgres = TestPostgres.shared().newDatabase().url();

        assertThat(Run.of("move", file.toString(), mySql).err()).isEmpty();
        assertThat(Run.of("move", mySql, postgres).err()).isEmpty();

        try (TopicCache cache = TopicCache.open(PostgresStore.open(postgres))) {
            Replay replay = cache.replay(Topics.all(), seen);
            assertThat(replay.stream().map(Message::text)).containsExactly("missed");
            assertThat(replay.continuity()).isEqualTo(Continuity.COMPLETE);
        }
    }

    @Test
    void movesAFileThatAnEarlierReleaseWrote() throws IOException {
        Path from =
                Files.copy(Path.of("../store-sqlite/src/test/resources/format-1/store.db"), folder.resolve("from.db"));
        Path to = folder.resolve("to.db");

        Run run = Run.of("move", from.toString(), to.toString());

        assertThat(run.err()).isEmpty();
        assertThat(run.exitCode()).isZero();
        assertThat(messageIds(to)).isNotEmpty().isEqualTo(messageIds(from));
    }

    private static List<String> messageIds(Path file) {
        return Sql.on("jdbc:sqlite:" + file).rows("SELECT id FROM topiccache_messages ORDER BY sequence");
    }

    @Test
    void aMissingSourceOrAFullDestinationGetsOneLine() {
        Path missing = folder.resolve("typo.db");
        Path from = folder.resolve("from.db");
        Path to = folder.resolve("to.db");

        Run noSource = Run.of("move", missing.toString(), to.toString());

        assertThat(noSource.exitCode()).isEqualTo(1);
        assertThat(noSource.err()).containsExactly("error: there is no file " + missing);
        assertThat(folder).isEmptyDirectory();

        fill(from);
        fill(to);
        Run full = Run.of("move", from.toString(), to.toString());

        assertThat(full.exitCode()).isEqualTo(1);
        assertThat(full.err()).singleElement().asString().startsWith("error: the destination is not empty");
    }

    @Test
    void abandonsAnInterruptedMove() {
        Path from = folder.resolve("from.db");
        Path to = folder.resolve("to.db");
        fill(from);
        try (SqliteStore source = SqliteStore.open(from);
                SqliteStore destination = SqliteStore.open(to)) {
            StoreMove move = StoreMove.between(source, destination).onProgress(step -> {
                if (step.phase().equals("finishing")) {
                    throw new CancellationException();
                }
            });
            assertThatThrownBy(move::run).isInstanceOf(CancellationException.class);
        }

        assertThat(Run.of("move", "--abandon", from.toString(), to.toString()).exitCode())
                .isZero();

        try (TopicCache source = TopicCache.open(SqliteStore.open(from));
                TopicCache destination = TopicCache.open(SqliteStore.open(to))) {
            assertThat(source.publish("t", "more").sequence()).isEqualTo(3);
            assertThat(destination.admin().stats().published()).isZero();
        }
    }
}
