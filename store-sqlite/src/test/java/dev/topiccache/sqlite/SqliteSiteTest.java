package dev.topiccache.sqlite;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import dev.topiccache.Draft;
import dev.topiccache.Recurrence;
import dev.topiccache.TopicCache;
import dev.topiccache.spi.ConsumerTable;
import dev.topiccache.spi.Glance;
import dev.topiccache.spi.MessageStore;
import dev.topiccache.spi.Site;
import dev.topiccache.spi.StoreException;
import dev.topiccache.sql.Outbox;
import dev.topiccache.sql.internal.jdbc.Database;
import dev.topiccache.testing.ChildJvm;
import dev.topiccache.testing.suite.NodeFixture;
import dev.topiccache.testing.suite.Reachable;
import dev.topiccache.testkit.Await;
import dev.topiccache.testkit.RecordingSubscriber;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What a folder of files adds to the contract of a site. */
@Tag("linux")
class SqliteSiteTest extends NodeFixture {
    private static final String LOG = "tc_a";
    private static final FileTime LONG_AGO = FileTime.from(Instant.parse("2020-01-01T00:00:00Z"));

    @TempDir
    static Path root;

    private final Path folder = StoreFile.in(root).path();
    private final Path file = folder.resolve(LOG + ".db");
    private final StoreFile plain = new StoreFile(file.toString());
    private final Site site = closing(new SqliteSite(folder, SOON, NEVER));

    /** Publishes to a log, and then ends as if it had been killed. */
    static final class OtherProcess {
        public static void main(String[] arguments) {
            TopicCache.open(SqliteStore.site(Path.of(arguments[0])).open(LOG)).publish("t", "from afar");
            Runtime.getRuntime().halt(0);
        }

        private OtherProcess() {}
    }

    private void publishInAnotherProcess() {
        assertThat(closing(ChildJvm.start(OtherProcess.class, folder.toString()))
                        .awaitExit())
                .isZero();
    }

    private List<String> files() {
        return Stream.of(Objects.requireNonNull(folder.toFile().list()))
                .sorted()
                .toList();
    }

    private long descriptors() {
        try {
            Path real = folder.toRealPath();
            return Stream.of(Objects.requireNonNull(new File("/proc/self/fd").listFiles()))
                    .filter(descriptor -> leadsInto(descriptor.toPath(), real))
                    .count();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static boolean leadsInto(Path descriptor, Path real) {
        try {
            return Files.readSymbolicLink(descriptor).startsWith(real);
        } catch (IOException closedMeanwhile) {
            return false;
        }
    }

    /** Saves the wait for the last write to settle. The newer API would open the files, and so drop SQLite's locks. */
    private void ageFiles() {
        Stream.of(file, plain.wal()).forEach(each -> each.toFile().setLastModified(LONG_AGO.toMillis()));
    }

    private void awaitRest() {
        Await.until("the store to rest", () -> descriptors() == 1 && files().equals(List.of(LOG + ".db")));
    }

    private Glance glance(Site at) {
        return Objects.requireNonNull(at.glance(List.of(LOG)).get(LOG));
    }

    private static boolean addConsumer(MessageStore store) {
        return store.consumers().create(new ConsumerTable.Row("c", 1, "definition", "progress"));
    }

    private static StoreException.Kind kindOfFailure(Runnable call) {
        return catchThrowableOfType(StoreException.class, call::run).kind();
    }

    @Test
    void idleStoresShareOneThreadAndHoldOneDescriptorEach() {
        Set<Thread> before = Thread.getAllStackTraces().keySet();
        List<String> logs = numbered("tc_", 5);
        for (String log : logs) {
            MessageStore store = site.create(log);
            store.watch(head -> {});
            addConsumer(store);
            store.catalog().totals();
        }

        Await.equal(List.of(5, 5L), () -> List.of(site.glance(logs).size(), descriptors()));
        List<Thread> threads = new ArrayList<>(Thread.getAllStackTraces().keySet());
        threads.removeIf(thread -> before.contains(thread) || !thread.getName().startsWith("topiccache"));
        assertThat(threads).extracting(Thread::getName).containsExactly("topiccache-sqlite-site");

        site.close();
        assertThat(descriptors()).isZero();
        Await.until("the thread to end", () -> !threads.get(0).isAlive());
    }

    @Test
    void aStoreThatHasRestedGoesOnInItsEpoch() {
        TopicCache cache = manualNode(site.create(LOG));
        long epoch = cache.publish("t", "before").marker().epoch();
        awaitRest();

        assertThat(cache.publish("t", "after").marker().epoch()).isEqualTo(epoch);

        awaitRest();
        assertThat(texts(cache)).containsExactly("before", "after");
    }

    @Test
    void aRestingStoreIsWokenByAnotherProcessAndByOneThatHasClosedAgain() {
        RecordingSubscriber subscriber = follow(manualNode(site.create(LOG)));
        awaitRest();

        publishInAnotherProcess();
        assertThat(subscriber.awaitTexts(1)).containsExactly("from afar");
        Await.equal(1L, this::descriptors);
        try (TopicCache brief = manualNode(plain.open())) {
            brief.publish("t", "brief");
        }

        assertThat(subscriber.awaitTexts(2)).containsExactly("from afar", "brief");
    }

    @Test
    void nodesThatRestAfterEveryStepMissNothingOfEachOther() {
        List<TopicCache> nodes = Stream.generate(() -> closing(new SqliteSite(folder, Duration.ZERO, NEVER)))
                .limit(2)
                .map(restless -> manualNode(restless.create(LOG)))
                .toList();
        List<RecordingSubscriber> subscribers =
                nodes.stream().map(NodeFixture::follow).toList();
        List<String> texts = numbered("m", 30);

        for (int i = 0; i < texts.size(); i++) {
            nodes.get(i % 2).publish("t", texts.get(i));
            subscribers.get(1 - i % 2).awaitTexts(i + 1);
            if (i % 3 == 0) {
                Await.equal(2L, () -> {
                    ageFiles();
                    return descriptors();
                });
            }
        }

        assertThat(subscribers)
                .allSatisfy(each -> assertThat(each.awaitTexts(texts.size())).isEqualTo(texts));
    }

    @Test
    void theOutboxWorksWhileTheStoreRests() throws SQLException {
        TopicCache cache = manualNode(site.create(LOG));
        awaitRest();

        try (Connection host = plain.sql().connect()) {
            Outbox.of(cache).publish(host, Draft.of("t", "host's"));
        }

        cache.admin().runDueWork();
        assertThat(texts(cache)).containsExactly("host's");
    }

    @Test
    void aRestingStoreNeitherRecreatesItsDeletedLogNorJoinsItsSuccessor() {
        MessageStore old = site.create(LOG);
        awaitRest();

        site.delete(LOG);
        assertThatThrownBy(() -> addConsumer(old)).hasMessageContaining("was removed");
        assertThatThrownBy(old.catalog()::totals).hasMessageContaining("was removed");
        assertThat(files()).isEmpty();

        MessageStore successor = site.create(LOG);
        assertThatThrownBy(() -> addConsumer(old)).hasMessageContaining("was replaced");
        old.close();
        assertThat(addConsumer(successor)).isTrue();
    }

    @Test
    void restingDoesNotForgiveALostWal() {
        MessageStore store = site.create(LOG);
        // A write that is under way keeps the store from resting before the loss.
        SqliteDatabase database = Reachable.from(store, SqliteDatabase.class).get(0);
        assertThatThrownBy(() -> database.write(
                        Database.Intent.WRITE, session -> plain.wal().toFile().delete()))
                .hasMessageContaining("was removed");
        awaitRest();

        assertThatThrownBy(() -> addConsumer(store)).hasMessageContaining("was removed");
    }

    @Test
    void aGlanceAtAClosedLogTouchesNothing() throws IOException {
        try (TopicCache cache = manualNode(site.create(LOG))) {
            cache.publish("t", "one");
        }
        Files.setLastModifiedTime(file, LONG_AGO);
        Files.setLastModifiedTime(folder, LONG_AGO);

        assertThat(site.glance(List.of(LOG, "tc_missing"))).containsOnlyKeys(LOG);

        assertThat(List.of(Files.getLastModifiedTime(file), Files.getLastModifiedTime(folder)))
                .containsOnly(LONG_AGO);
        assertThat(descriptors()).isZero();
    }

    @Test
    void aGlanceReadsWhatADeadProcessLeftInTheWalAndLeavesItThere() throws IOException {
        site.create(LOG).close();
        publishInAnotherProcess();
        FileStamp before = FileStamp.of(file);

        assertThat(glance(site).totals().state().head()).isEqualTo(1);

        assertThat(before.hasLog()).isTrue();
        assertThat(FileStamp.of(file)).isEqualTo(before);
    }

    @Test
    void glancesAndClosedStoresLeaveTheProcessItsLocks() {
        site.create(LOG).close();
        closing(plain.open());
        site.open(LOG).close();
        glance(site);

        // Without our lock, the other process would take itself for the last user, and remove the log.
        assertThat(closing(ChildJvm.start(OpensAndCloses.class, file.toString()))
                        .awaitExit())
                .isZero();

        assertThat(plain.wal()).exists();
    }

    static final class OpensAndCloses {
        public static void main(String[] arguments) {
            SqliteStore.open(Path.of(arguments[0])).close();
        }

        private OpensAndCloses() {}
    }

    @Test
    void aGlanceIsKeptWhileTheFileSeemsTheSameButNotForGood() throws IOException {
        Site forgetful = closing(new SqliteSite(folder, SOON, SOON));
        site.create(LOG).close();
        Files.setLastModifiedTime(file, LONG_AGO);
        Glance first = glance(site);
        glance(forgetful);

        plain.sql().execute("UPDATE topiccache_totals SET published = 7");
        Files.setLastModifiedTime(file, LONG_AGO);

        Await.equal(7L, () -> glance(forgetful).totals().published());
        Glance kept = glance(site);
        assertThat(kept.totals())
                .usingRecursiveComparison()
                .ignoringFields("state.now")
                .isEqualTo(first.totals());
        assertThat(List.of(kept.totals().state().now(), kept.outlook().now()))
                .allMatch(now -> now > first.outlook().now());

        Files.setLastModifiedTime(file, FileTime.from(LONG_AGO.toInstant().plusSeconds(1)));
        assertThat(glance(site).totals().published()).isEqualTo(7);
    }

    @Test
    void aKeptGlanceIsReadAgainWhenSomethingFallsDue() throws IOException {
        try (TopicCache cache = manualNode(site.create(LOG))) {
            cache.schedules().repeat("tick", Draft.of("t", "tick"), Recurrence.every(Duration.ofSeconds(1)));
        }
        Files.setLastModifiedTime(file, LONG_AGO);

        Await.until("the schedule to be due", () -> glance(site).outlook().unsettled());
    }

    @Test
    void theFolderIsMadeWithTheFirstLogAndMissedOnceItHasBeenThere() throws IOException {
        Site deep = closing(SqliteStore.site(folder.resolve("a ?b#/c%20")));
        assertThat(deep.glance(List.of(LOG))).isEmpty();
        assertThat(folder).doesNotExist();

        deep.create(LOG).close();
        assertThat(folder.resolve("a ?b#/c%20/tc_a.db")).isRegularFile();
        assertThat(deep.glance(List.of(LOG))).containsOnlyKeys(LOG);

        Files.move(folder, Path.of(folder + ".away"));
        assertThat(Stream.<Runnable>of(() -> deep.glance(List.of()), () -> deep.open(LOG), () -> deep.delete(LOG)))
                .map(SqliteSiteTest::kindOfFailure)
                .containsOnly(StoreException.Kind.TRANSIENT);
    }

    @Test
    void aFileInPlaceOfTheFolderIsADeadSite() throws IOException {
        Files.createFile(folder);

        assertThatThrownBy(() -> site.glance(List.of())).hasMessageContaining("cannot be made");
        assertThatThrownBy(() -> site.create(LOG)).hasMessageContaining("cannot be made");
    }

    @Test
    void aHalfMadeLogIsMissingUntilItIsCreated() throws IOException {
        Files.createDirectories(folder);
        Files.createFile(file);

        assertThat(site.glance(List.of(LOG))).isEmpty();
        assertThat(kindOfFailure(() -> site.open(LOG))).isEqualTo(StoreException.Kind.PERMANENT);
        assertThat(file).isEmptyFile();

        assertThat(addConsumer(site.create(LOG))).isTrue();
    }

    @Test
    void aFileThatIsNoDatabaseIsLeftOutAndCanBeDeleted() throws IOException {
        Files.createDirectories(folder);
        Files.writeString(file, "no database ".repeat(100));

        assertThat(site.glance(List.of(LOG))).isEmpty();
        assertThatThrownBy(() -> site.create(LOG)).hasMessageContaining("not an SQLite database");
        site.delete(LOG);

        assertThat(files()).isEmpty();
    }

    @Test
    void aDeletionThatWasCutShortMustBeFinishedBeforeTheNameIsUsedAgain() throws IOException {
        site.create(LOG).close();
        addConsumer(closing(plain.open()));
        Files.delete(file);

        assertThat(kindOfFailure(() -> site.open(LOG))).isEqualTo(StoreException.Kind.PERMANENT);
        assertThatThrownBy(() -> site.create(LOG)).hasMessageContaining("delete the log");
        assertThat(files()).containsExactly(LOG + ".db-shm", LOG + ".db-wal");

        site.delete(LOG);
        assertThat(addConsumer(site.create(LOG))).isTrue();
    }

    @Test
    void theEmptyFilesOfAnOpeningThatRacedADeletionAreRemoved() throws IOException {
        MessageStore store = site.create(LOG);
        site.delete(LOG);
        Files.createFile(plain.wal());
        Files.createFile(Path.of(file + "-shm"));

        store.close();

        assertThat(files()).isEmpty();
    }

    @Test
    void aLinkDoesNotLeadOutOfTheFolder() throws IOException {
        StoreFile outside = StoreFile.in(root);
        outside.open().close();
        Files.createDirectories(folder);
        Files.createSymbolicLink(file, outside.path());

        assertThatThrownBy(() -> site.open(LOG)).hasMessageContaining("a link");
        assertThatThrownBy(() -> site.create(LOG)).hasMessageContaining("a link");
        assertThat(site.glance(List.of(LOG))).isEmpty();
        site.delete(LOG);

        assertThat(outside.path()).exists();
    }
}
