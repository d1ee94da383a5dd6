package dev.topiccache.sqlite;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.topiccache.Continuity;
import dev.topiccache.Marker;
import dev.topiccache.Replay;
import dev.topiccache.TopicCache;
import dev.topiccache.TopicCacheException;
import dev.topiccache.Topics;
import dev.topiccache.testing.ChildJvm;
import dev.topiccache.testing.Sql;
import dev.topiccache.testing.suite.NodeFixture;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What can go wrong when a file is opened. */
class SqliteOpeningTest extends NodeFixture {
    @TempDir
    Path folder;

    private List<String> filesIn(Path place) throws IOException {
        try (Stream<Path> files = Files.list(place)) {
            return files.map(file -> file.getFileName().toString()).sorted().toList();
        }
    }

    private static void assertRefused(Path file, String... words) {
        assertThatThrownBy(() -> SqliteStore.open(file))
                .isInstanceOf(TopicCacheException.class)
                .hasMessageContainingAll(words);
    }

    @Test
    void aFileThatIsNotADatabaseIsRefusedUntouched() throws IOException {
        String notes = "These are somebody's notes.\n".repeat(100);
        Path file = Files.writeString(folder.resolve("notes.txt"), notes);

        assertRefused(file, file.toString(), "not an SQLite database");

        assertThat(file).hasContent(notes);
        assertThat(filesIn(folder)).containsExactly("notes.txt");
    }

    @Test
    void aFileInUtf16IsRefused() throws SQLException {
        Path file = folder.resolve("wide.db");
        try (Connection host = DriverManager.getConnection("jdbc:sqlite:" + file)) {
            Sql.execute(host, "PRAGMA encoding = 'UTF-16le'", "CREATE TABLE notes (note TEXT)");
        }

        assertRefused(file, "UTF-16le", "not UTF-8");
    }

    @Test
    void aTruncatedFileIsRefusedUntouched() throws IOException {
        StoreFile file = StoreFile.in(folder);
        try (TopicCache cache = TopicCache.open(file.open())) {
            cache.publishAll(noise("t", 100, 1000));
        }
        byte[] part = Arrays.copyOf(Files.readAllBytes(file.path()), 3 * 4096);
        Files.write(file.path(), part);

        assertRefused(file.path(), file.address());

        assertThat(file.path()).hasBinaryContent(part);
    }

    @Test
    void aMissingFolderIsNamedAndNotCreated() throws IOException {
        assertRefused(
                folder.resolve("absent/topics.db"), folder.resolve("absent").toString(), "not exist");

        assertThat(filesIn(folder)).isEmpty();
    }

    @Test
    void aFolderIsNotTakenForAFile() {
        assertRefused(folder, folder.toString(), "folder");
    }

    @Test
    void validateOnlyCreatesNoFile() throws IOException {
        assertThatThrownBy(StoreFile.in(folder)::openValidateOnly).isInstanceOf(TopicCacheException.class);

        assertThat(filesIn(folder)).isEmpty();
    }

    @Test
    void aNewerFormatKeepsEveryByte() throws IOException {
        StoreFile file = StoreFile.in(folder);
        file.open().close();
        file.sql()
                .execute(
                        "UPDATE topiccache_format SET version = 999 WHERE version = 1", "PRAGMA journal_mode = DELETE");
        byte[] before = Files.readAllBytes(file.path());

        assertRefused(file.path(), "newer");

        assertThat(file.path()).hasBinaryContent(before);
    }

    @Test
    void aReadOnlyFolderOrFileIsNamed() throws IOException {
        Path locked = Files.createDirectory(folder.resolve("locked"));
        Path open = Files.createDirectory(folder.resolve("open"));
        SqliteStore.open(open.resolve("topics.db")).close();
        Files.setPosixFilePermissions(locked, PosixFilePermissions.fromString("r-xr-xr-x"));
        Files.setPosixFilePermissions(open.resolve("topics.db"), PosixFilePermissions.fromString("r--r--r--"));

        ChildJvm child = closing(ChildJvm.of(Opener.class)
                .boundByPermissions()
                .start(
                        locked.resolve("topics.db").toString(),
                        open.resolve("topics.db").toString()));

        assertThat(child.awaitLine("outcome: ")).contains(locked.toString(), "read-only");
        assertThat(child.awaitLine("outcome: "))
                .contains(open.resolve("topics.db").toString(), "read-only");
        assertThat(filesIn(locked)).isEmpty();
    }

    @Test
    void aLinkIsJudgedByItsTargetAndHealthNoticesLostPermissions() throws IOException {
        Path locked = Files.createDirectory(folder.resolve("locked"));
        Path open = Files.createDirectory(folder.resolve("open"));
        SqliteStore.open(open.resolve("old.db")).close();
        Path toOld = Files.createSymbolicLink(locked.resolve("old.db"), open.resolve("old.db"));
        Path toNew = Files.createSymbolicLink(locked.resolve("new.db"), Path.of("../open/new.db"));
        Path toLocked = Files.createSymbolicLink(open.resolve("locked.db"), locked.resolve("locked.db"));
        Files.setPosixFilePermissions(locked, PosixFilePermissions.fromString("r-xr-xr-x"));

        ChildJvm child = closing(ChildJvm.of(Locker.class)
                .boundByPermissions()
                .start(toOld.toString(), toNew.toString(), toLocked.toString()));

        assertThat(child.awaitExit()).isZero();
        assertThat(child.linesAfter("outcome: "))
                .containsExactly(
                        "well",
                        "SQLite file " + toOld.toRealPath() + ": it or its folder is read-only",
                        "well",
                        "SQLite file " + toNew.toRealPath() + ": it or its folder is read-only",
                        "SQLite file " + toLocked + ": it or its folder is read-only");
    }

    /** Publishes to each file, and tells its health before and after it is made read-only. */
    static final class Locker {
        public static void main(String[] files) throws IOException {
            for (String file : files) {
                try (TopicCache cache = TopicCache.open(SqliteStore.open(Path.of(file)))) {
                    cache.publish("t", "m");
                    System.out.println("outcome: " + problem(cache));
                    Files.setPosixFilePermissions(Path.of(file), PosixFilePermissions.fromString("r--r--r--"));
                    System.out.println("outcome: " + problem(cache));
                } catch (TopicCacheException e) {
                    System.out.println("outcome: " + e.getMessage());
                }
            }
        }

        private static String problem(TopicCache cache) {
            return cache.admin().health().problem().orElse("well");
        }
    }

    /** Tries each file in a process of its own, since permissions mean nothing to root. */
    static final class Opener {
        public static void main(String[] files) {
            for (String file : files) {
                try {
                    SqliteStore.open(Path.of(file)).close();
                    System.out.println("outcome: opened");
                } catch (TopicCacheException e) {
                    System.out.println("outcome: " + e.getMessage());
                }
            }
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "a b.db",
                "a?mode=memory",
                "a?journal_mode=off&x",
                "a#b",
                "100%25",
                "it's \"x\";",
                ":memory:",
                "file:a"
            })
    void anyFileNameMeansJustThatFile(String name) throws IOException {
        try (TopicCache cache = TopicCache.open(SqliteStore.open(folder.resolve(name)))) {
            cache.publish("t", "m");
        }

        assertThat(filesIn(folder)).containsExactly(name);
        assertThat(texts(manualNode(SqliteStore.open(folder.resolve(name))))).containsExactly("m");
    }

    @Test
    void aCopyPutBackIsNoticedWhilePlainReopeningStaysExact() throws IOException {
        StoreFile file = StoreFile.in(folder);
        Marker kept = publishAndClose(file, List.of("kept"));
        Path backup = Files.copy(file.path(), folder.resolve("backup"));
        Marker lost = publishAndClose(file, List.of("lost"));

        Files.copy(backup, file.path(), StandardCopyOption.REPLACE_EXISTING);
        publishAndClose(file, numbered("new", 3));

        assertDiverged(manualNode(file.open()), kept, lost);
    }

    @Test
    void aBackupTakenWhileTheStoreRanIsNoticed() {
        StoreFile file = StoreFile.in(folder);
        StoreFile backup = StoreFile.in(folder);
        TopicCache original = manualNode(file.open());
        Marker kept = original.publish("t", "kept").marker();
        file.sql().execute("VACUUM INTO '" + backup.address() + "'");
        Marker lost = original.publish("t", "lost").marker();

        publishAndClose(backup, numbered("new", 3));

        assertDiverged(manualNode(backup.open()), kept, lost);
    }

    private static Marker publishAndClose(StoreFile file, List<String> texts) {
        try (TopicCache cache = TopicCache.open(file.open())) {
            return last(cache.publishAll(drafts("t", texts))).marker();
        }
    }

    private static void assertDiverged(TopicCache restored, Marker kept, Marker lost) {
        Replay doubtful = restored.replay(Topics.all(), lost);
        assertThat(texts(doubtful)).containsExactly("kept", "new0", "new1", "new2");
        assertThat(doubtful.continuity()).isEqualTo(Continuity.UNCERTAIN);
        Replay exact = restored.replay(Topics.all(), kept);
        assertThat(texts(exact)).isEqualTo(numbered("new", 3));
        assertThat(exact.continuity()).isEqualTo(Continuity.COMPLETE);
    }
}
