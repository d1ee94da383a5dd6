package dev.topiccache.sqlite;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import dev.topiccache.Draft;
import dev.topiccache.Health;
import dev.topiccache.PublishException;
import dev.topiccache.TopicCache;
import dev.topiccache.spi.StoreException;
import dev.topiccache.sql.Outbox;
import dev.topiccache.sql.internal.jdbc.Database;
import dev.topiccache.testing.suite.NodeFixture;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Clock;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The files are removed or replaced while the store has them open. */
@Tag("linux")
class LostFileTest extends NodeFixture {
    @TempDir
    static Path folder;

    private final StoreFile file = StoreFile.in(folder);

    private static void assertRefusesPublishes(TopicCache cache, String cause) {
        PublishException failure = catchThrowableOfType(PublishException.class, () -> cache.publish("t", "after"));
        assertThat(failure).hasMessageContaining(cause);
        assertThat(failure.outcome()).isEqualTo(PublishException.Outcome.NOT_STORED);
        Health health = cache.admin().health();
        assertThat(List.of(health.healthy(), health.writable())).containsOnly(false);
        assertThat(health.problem().orElseThrow()).contains(cause);
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "-wal", "-shm"})
    void nothingIsAcknowledgedOnceAFileIsRemoved(String ending) throws IOException {
        TopicCache cache = manualNode(file.open());
        cache.publish("t", "before");

        Files.delete(Path.of(file.path() + ending));

        assertRefusesPublishes(cache, file.path().getFileName() + ending + " was removed");
        assertThat(Path.of(file.path() + ending)).doesNotExist();
    }

    @Test
    void removingALinkOnTheWayToTheFileStopsNothing() throws IOException {
        Path link = Files.createSymbolicLink(folder.resolve("release"), folder);
        TopicCache cache = manualNode(SqliteStore.open(link.resolve(file.path().getFileName())));

        Files.delete(link);
        cache.publish("t", "after");

        assertThat(texts(cache)).containsExactly("after");
    }

    @Test
    void aFileThatTakesItsPlaceIsLeftAlone() throws IOException {
        StoreFile other = StoreFile.in(folder);
        try (TopicCache restored = TopicCache.open(other.open())) {
            restored.publish("t", "restored");
        }
        TopicCache cache = manualNode(file.open());
        cache.publish("t", "before");

        Files.move(other.path(), file.path(), StandardCopyOption.REPLACE_EXISTING);
        Files.delete(file.wal());
        Files.delete(Path.of(file.path() + "-shm"));

        assertRefusesPublishes(cache, "was replaced");
        cache.close();
        assertThat(texts(manualNode(file.open()))).containsExactly("restored");
    }

    @Test
    void closingSavesWhatWasInARemovedWal() throws IOException {
        TopicCache cache = manualNode(file.open());
        cache.publish("t", "before");
        Files.delete(file.wal());

        cache.close();

        assertThat(texts(manualNode(file.open()))).containsExactly("before");
    }

    @Test
    void theOutboxRefusesARemovedFile() throws IOException, SQLException {
        TopicCache cache = manualNode(file.open());
        Outbox outbox = Outbox.of(cache);
        Connection host = closing(file.sql().connect());
        host.setAutoCommit(false);
        outbox.publish(host, Draft.of("t", "before"));
        host.commit();

        Files.delete(file.path());

        assertThatThrownBy(() -> outbox.publish(host, Draft.of("t", "after"))).hasMessageContaining("was removed");
    }

    @Test
    void aCommitIntoAFileThatWasRemovedMeanwhileIsInDoubt() {
        SqliteFile opened = new SqliteFile(file.path(), Clock.systemUTC());
        SqliteDatabase database = new SqliteDatabase(opened, opened.openWriter(SqliteFile.MIGRATIONS, false), 1);
        closing(database::close);

        StoreException failure = catchThrowableOfType(
                StoreException.class,
                () -> database.write(
                        Database.Intent.WRITE, session -> file.path().toFile().delete()));

        assertThat(failure).hasMessageContaining("was removed");
        assertThat(failure.kind()).isEqualTo(StoreException.Kind.IN_DOUBT);
    }
}
