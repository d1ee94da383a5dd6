package dev.topiccache.testing.suite;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.topiccache.Receipt;
import dev.topiccache.TopicCache;
import dev.topiccache.TopicCacheException;
import dev.topiccache.testkit.Await;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Creating a store's tables, and refusing tables that are not as expected. */
public abstract class MigrationSuite extends SqlSuite {
    private static final String NEXT_FORMAT =
            "INSERT INTO topiccache_format SELECT max(version) + 1 FROM topiccache_format";

    protected final TestDatabase database = newDatabase();

    protected static TestDatabase created(TestDatabase place) {
        TopicCache.open(place.open()).close();
        return place;
    }

    protected static Map<String, List<String>> contents(TestDatabase place) {
        Map<String, List<String>> contents = new TreeMap<>(Map.of("(structure)", place.structure()));
        place.tables().forEach(table -> contents.put(table, place.sql().rows("SELECT * FROM " + table)));
        return contents;
    }

    @Test
    void nodesThatOpenAnEmptyPlaceAtOnceShareOneStore() {
        CyclicBarrier together = new CyclicBarrier(6);
        List<Future<Receipt>> receipts = IntStream.range(0, 6)
                .mapToObj(i -> inBackground(() -> {
                    together.await();
                    return manualNode(database.open()).publish("t", "m" + i);
                }))
                .toList();

        List<Long> sequences =
                receipts.stream().map(Await::result).map(Receipt::sequence).toList();

        assertThat(texts(manualNode(database.open())))
                .isEqualTo(sequences.stream()
                        .sorted()
                        .map(sequence -> "m" + sequences.indexOf(sequence))
                        .toList());
        assertThat(database.structure()).isEqualTo(created(newDatabase()).structure());
    }

    @Test
    void aStoreMigratedByTheHostsToolEqualsAFreshOneAndWorks() {
        database.migrateByHand();

        TopicCache cache = manualNode(database.openValidateOnly());
        cache.publish("t", "m");

        assertThat(texts(cache)).containsExactly("m");
        assertThat(database.structure())
                .isNotEmpty()
                .isEqualTo(created(newDatabase()).structure());
    }

    @Test
    void validateOnlyRefusesAnEmptyPlaceAndCreatesNothing() {
        database.sql().execute("CREATE TABLE orders (name text)");

        assertThatThrownBy(database::openValidateOnly)
                .isInstanceOf(TopicCacheException.class)
                .hasMessageContaining("db/topiccache");

        assertThat(database.tables()).containsExactly("orders");
    }

    @Test
    void theHostsTablesAreLeftAloneAndOursArePrefixed() {
        database.sql().execute("CREATE TABLE messages (name text)", "INSERT INTO messages VALUES ('mine')");

        manualNode(database.open()).publish("t", "m");

        assertThat(database.tables().stream().filter(table -> !table.startsWith("topiccache_")))
                .containsExactly("messages");
        assertThat(database.sql().rows("SELECT name FROM messages")).containsExactly("mine");
    }

    @Test
    void aNewerFormatIsRefusedUntouched() {
        try (TopicCache cache = TopicCache.open(database.open())) {
            cache.publish("t", "m");
        }
        database.sql().execute("INSERT INTO topiccache_format VALUES (999)");
        Map<String, List<String>> before = contents(database);

        assertThatThrownBy(database::open)
                .isInstanceOf(TopicCacheException.class)
                .hasMessageContainingAll("newer", "999");
        assertThatThrownBy(database::openValidateOnly).hasMessageContainingAll("newer", "999");

        assertThat(contents(database)).isEqualTo(before);
    }

    /** For the databases that can roll back a change of their tables. */
    public abstract static class AllOrNothing extends MigrationSuite {
        @Test
        void aMigrationThatFailsHalfWayLeavesNothingAndCanBeRunAgain() {
            database.sql().execute("CREATE TABLE topiccache_waiting (name text)");
            Map<String, List<String>> before = contents(database);

            assertThatThrownBy(database::open)
                    .isInstanceOf(TopicCacheException.class)
                    .hasMessageContaining("topiccache_waiting");
            assertThat(contents(database)).isEqualTo(before);

            database.sql().execute("DROP TABLE topiccache_waiting");
            assertThat(created(database).structure())
                    .isEqualTo(created(newDatabase()).structure());
        }

        /** Migrates as a later version of the library would, whose scripts are today's and then the given ones. */
        protected abstract void migrateWith(TestDatabase place, String... laterScripts) throws SQLException;

        @Test
        void anUpgradeRunsOnlyTheNewScriptsAllOrNothing() throws SQLException {
            String second = "ALTER TABLE topiccache_messages ADD COLUMN extra text; " + NEXT_FORMAT;
            String third = "CREATE INDEX topiccache_extra ON topiccache_messages (extra); " + NEXT_FORMAT;
            try (TopicCache cache = TopicCache.open(database.open())) {
                cache.publish("t", "m");
            }
            Map<String, List<String>> before = contents(database);

            assertThatThrownBy(() -> migrateWith(database, second, "DELETE FROM absent"))
                    .hasMessageContaining("absent");
            assertThat(contents(database)).isEqualTo(before);

            migrateWith(database, second);
            migrateWith(database, second, third);
            TestDatabase fresh = newDatabase();
            migrateWith(fresh, second, third);
            assertThat(database.structure()).isEqualTo(fresh.structure());
            assertThat(database.sql().rows("SELECT topic, extra FROM topiccache_messages"))
                    .containsExactly("t|null");
        }
    }
}
