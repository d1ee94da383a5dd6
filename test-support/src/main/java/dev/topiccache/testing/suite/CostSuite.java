package dev.topiccache.testing.suite;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.DynamicTest.dynamicTest;

import dev.topiccache.CancelResult;
import dev.topiccache.Continuity;
import dev.topiccache.Draft;
import dev.topiccache.Receipt;
import dev.topiccache.Replay;
import dev.topiccache.Since;
import dev.topiccache.TopicCache;
import dev.topiccache.Topics;
import dev.topiccache.spi.MessageStore;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.TestMethodOrder;

/**
 * What an operation costs does not grow with the store. Each runs on a store of ten thousand messages and on one of
 * 250,000, or of a million with {@code -Pexternal}, and the database's own account of the work is compared.
 * The tests run in order, as filling takes long.
 */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
@SuppressWarnings("NullAway.Init")
public abstract class CostSuite extends SqlSuite {
    private static final int STEP = 5000;
    private static final List<String> QUIET = numbered("quiet", 10);
    private static final List<String> NEW = numbered("new", 10);
    private static final Topics BUSY = Topics.of("busy.huge");

    private Log small;
    private Log large;

    /** How many database pages have been read so far, on behalf of any of this JVM's nodes on that place. */
    protected abstract long pagesRead(TestDatabase database);

    /** One message in a hundred goes to one of 50 small topics, and the rest to a huge one. */
    private final class Log {
        final TestDatabase database = newDatabase();
        final int size;
        final List<Receipt> landmarks = new ArrayList<>();

        Log(int size) {
            this.size = size;
        }

        void fill() {
            try (TopicCache cache = open(database)) {
                landmarks.add(cache.publish("first", "first"));
                for (int done = 0; done < size; done += STEP) {
                    cache.publishAll(IntStream.range(0, STEP)
                            .mapToObj(i -> Draft.of(i % 100 == 0 ? "small." + i / 100 : "busy.huge", "m"))
                            .toList());
                    // The quiet topic's messages are spread over the whole log.
                    for (int i = 10 * done / size; i < 10 * (done + STEP) / size; i++) {
                        cache.publish("quiet.room.a", QUIET.get(i));
                    }
                }
                landmarks.add(cache.publish("last", "last"));
                cache.publishAll(drafts("busy.huge", NEW));
            }
        }

        Receipt oldest() {
            return landmarks.get(0);
        }

        Receipt recent() {
            return landmarks.get(1);
        }
    }

    private static TopicCache open(TestDatabase database) {
        return TopicCache.builder(database.open())
                .manualDueWork()
                .pollingInterval(NEVER)
                .maintenanceInterval(NEVER)
                .open();
    }

    @BeforeAll
    final void fill() {
        small = new Log(10_000);
        large = new Log(Integer.getInteger("topiccache.largeLog", 250_000));
        small.fill();
        large.fill();
    }

    /** Opens a new node each time, so that nothing comes from a cache, and counts the opening too. */
    private long cost(TestDatabase database, Consumer<TopicCache> operation) {
        long before = pagesRead(database);
        try (TopicCache cache = open(database)) {
            operation.accept(cache);
        }
        return pagesRead(database) - before;
    }

    private DynamicTest sameCost(String name, BiConsumer<TopicCache, Log> operation) {
        return dynamicTest(name, () -> {
            // Loads classes and the database's own catalog.
            cost(small.database, cache -> operation.accept(cache, small));
            long little = cost(small.database, cache -> operation.accept(cache, small));
            long much = cost(large.database, cache -> operation.accept(cache, large));
            System.out.println(name + ": " + little + " and " + much + " pages");
            assertThat(little).as("the meter's reading").isPositive();
            // Deeper trees cost a little more. The smallest index of the large log has over a thousand pages.
            assertThat(much).as(name).isLessThanOrEqualTo(little + 400);
        });
    }

    private DynamicTest replays(String name, Topics topics, Function<Log, Since> since, List<String> expected) {
        return sameCost(
                name,
                (cache, log) -> assertThat(texts(cache.replay(topics, since.apply(log))))
                        .isEqualTo(expected));
    }

    private List<DynamicTest> reads() {
        Function<Log, Since> recent = log -> log.recent().marker();
        Function<Log, Since> oldest = log -> log.oldest().marker();
        return List.of(
                replays("ten new messages of all topics", Topics.all(), recent, NEW),
                replays("ten new messages of a huge topic", BUSY, recent, NEW),
                replays("ten new messages by pattern", Topics.matching("busy.*"), recent, NEW),
                replays("ten new messages by a leading wildcard", Topics.matching("*.huge"), recent, NEW),
                replays(
                        "ten new messages after an id",
                        BUSY,
                        log -> Since.id(log.recent().id()),
                        NEW),
                replays("a quiet topic from an old marker", Topics.of("quiet.room.a"), oldest, QUIET),
                replays("quiet topics from an old marker", Topics.of("quiet.room.a", "x", "y"), oldest, QUIET),
                replays("a quiet pattern from an old marker", Topics.matching("quiet.>"), oldest, QUIET),
                replays("the latest of a huge topic", BUSY, log -> Since.lastPerTopic(), List.of("new9")),
                sameCost(
                        "the first ten of two topics, one huge",
                        (cache, log) -> assertThat(texts(cache.replay(
                                                Topics.of("busy.huge", "quiet.room.a"),
                                                log.oldest().marker())
                                        .limit(10)))
                                .hasSize(10)),
                sameCost(
                        "the first ten of a huge pattern",
                        (cache, log) -> assertThat(texts(cache.replay(
                                                Topics.matching("busy.>"),
                                                log.oldest().marker())
                                        .limit(10)))
                                .hasSize(10)),
                sameCost("the values of an old topic and of none", (cache, log) -> {
                    assertThat(cache.latest("quiet.room.a")).isPresent();
                    assertThat(cache.latest("first")).isEmpty();
                    assertThat(cache.latest("unused")).isEmpty();
                }),
                sameCost("conflicts on an old topic and on none", (cache, log) -> {
                    for (String topic : List.of("quiet.room.a", "first", "unused")) {
                        assertThatThrownBy(
                                        () -> cache.publish(Draft.of(topic, "m").withExpectedSequence(2)))
                                .hasMessageContaining("was expected");
                    }
                }),
                sameCost("since a time", (cache, log) -> {
                    Instant time = last(cache.history(BUSY, 1).messages()).publishedAt();
                    assertThat(texts(cache.replay(BUSY, Since.time(time)))).isEqualTo(NEW);
                }),
                sameCost(
                        "a page of history",
                        (cache, log) -> assertThat(cache.history(Topics.of("quiet.room.a"), 20)
                                        .messages())
                                .hasSize(10)),
                sameCost(
                        "a bounded count",
                        (cache, log) -> assertThat(
                                        cache.count(BUSY, log.oldest().marker(), 10))
                                .isEqualTo(10)));
    }

    @TestFactory
    @Order(1)
    List<DynamicTest> beforeAnyMaintenance() {
        return List.of(
                sameCost("opening and publishing", (cache, log) -> cache.publish("first", "again")),
                replays("ten new messages", BUSY, log -> log.recent().marker(), NEW));
    }

    @TestFactory
    @Order(2)
    List<DynamicTest> afterMaintenance() {
        for (Log log : List.of(small, large)) {
            try (TopicCache cache = open(log.database)) {
                cache.admin()
                        .deleteThrough(
                                Topics.of("first"),
                                cache.publish("first", "last").marker());
                cache.admin().runDueWork();
            }
        }
        List<DynamicTest> tests = new ArrayList<>(reads());
        tests.add(dynamicTest("several quiet topics against one", () -> {
            Since since = small.oldest().marker();
            long one = cost(small.database, cache -> texts(cache.replay(Topics.of("quiet.room.a"), since)));
            long several = cost(small.database, cache -> texts(cache.replay(Topics.of("quiet.room.a", "x"), since)));
            System.out.println("several quiet topics against one: " + several + " and " + one + " pages");
            assertThat(several).isLessThanOrEqualTo(one + 250);
        }));
        tests.add(sameCost(
                "stats",
                (cache, log) -> assertThat(cache.admin().stats().messages()).isEqualTo(log.size + 21)));
        tests.add(sameCost(
                "topics",
                (cache, log) ->
                        assertThat(cache.admin().topics("", 10, null).total()).isEqualTo(53)));
        tests.add(sameCost(
                "health",
                (cache, log) -> assertThat(cache.admin().health().reachable()).isTrue()));
        tests.add(sameCost("an idle pass", (cache, log) -> cache.admin().runDueWork()));
        return tests;
    }

    /** Far faster than the API. */
    private static void copyWaitingMessage(TestDatabase database, int copies) {
        database.sql().execute("""
                INSERT INTO topiccache_waiting (due_at, available_at, ttl, dispatch, unsettled, topic, id, payload)
                WITH RECURSIVE copies (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM copies WHERE n < %d)
                SELECT due_at + n, available_at + n, ttl, n %% 2, unsettled, topic,
                       concat(substr(id, 1, 19), 1000000 + n), payload
                FROM copies, topiccache_waiting
                """.formatted(copies));
    }

    @TestFactory
    @Order(3)
    List<DynamicTest> afterTheDatabasesOwnHousekeeping() {
        small.database.catchUpOnHousekeeping();
        large.database.catchUpOnHousekeeping();
        return reads();
    }

    @TestFactory
    @Order(4)
    List<DynamicTest> withManyWaitingMessagesAgainstTen() {
        for (Log log : List.of(small, large)) {
            try (TopicCache cache = open(log.database)) {
                cache.schedules().add(Draft.of("later", "m"), Duration.ofDays(1));
            }
            copyWaitingMessage(log.database, log == small ? 9 : large.size - 1);
        }
        return List.of(
                sameCost("an idle pass", (cache, log) -> cache.admin().runDueWork()),
                sameCost("cancelling one", (cache, log) -> {
                    cache.schedules().add(Draft.of("later", "m").withScheduleKey("k"), Duration.ofHours(1));
                    assertThat(cache.schedules().cancel("later", "k")).isEqualTo(CancelResult.CANCELLED);
                }),
                sameCost("an idle pass with a dispatcher, and dispatching one", (cache, log) -> {
                    try (TopicCache dispatching = TopicCache.builder(log.database.open())
                            .manualDueWork()
                            .dispatcher(message -> {})
                            .open()) {
                        dispatching.admin().runDueWork();
                        Draft draft = Draft.of("due", "dispatched");
                        dispatching.schedules().add(draft, Duration.ZERO);
                        dispatching.admin().runDueWork();
                        assertThat(cache.get(draft.id())).isPresent();
                    }
                }),
                sameCost("replacing and firing one", (cache, log) -> {
                    cache.schedules().add(Draft.of("due", "old").withScheduleKey("k"), Duration.ofHours(1));
                    Draft draft = Draft.of("due", "new").withScheduleKey("k");
                    cache.schedules().add(draft, Duration.ZERO);
                    cache.admin().runDueWork();
                    assertThat(cache.get(draft.id())).isPresent();
                }));
    }

    /** A clock two days ahead makes all of them due. */
    @Test
    @Order(5)
    void aStepOfDrainingOrPurgingManyWaitingMessagesReadsOnlyItsOwnRows() {
        long before = pagesRead(large.database);
        try (MessageStore store = large.database.open(Clock.offset(Clock.systemUTC(), Duration.ofDays(2)))) {
            assertThat(store.waiting().due(100, 1 << 20)).hasSize(100);
            assertThat(store.claims().claim(1, 100, 1)).hasSize(100);
            long drain = pagesRead(large.database) - before;
            assertThat(store.waiting().purge(Topics.all(), 0)).isPresent();
            long inOrder = pagesRead(large.database) - before - drain;
            assertThat(store.waiting().purge(Topics.of("later"), 0)).isPresent();
            long byName = pagesRead(large.database) - before - drain - inOrder;

            System.out.println("many due: reading and claiming 100 rows " + drain + " pages, a purge's step " + inOrder
                    + ", by name " + byName);
            // PostgreSQL counts each visit to a page, which makes about twenty to change a row.
            assertThat(drain).isLessThan(4000);
            assertThat(byName).isLessThan(inOrder + 1000);
        }
    }

    @Test
    @Order(6)
    void withAllButOnePercentDeletedReadingCostsAboutWhatIsLeft() {
        for (Log log : List.of(small, large)) {
            try (TopicCache cache = open(log.database)) {
                assertThat(cache.admin().purge(BUSY)).isEqualTo(log.size / 100 * 99 + 10);
                cache.admin().runDueWork();
            }
            log.database.catchUpOnHousekeeping();
        }
        BiConsumer<TopicCache, Log> ten = (cache, log) -> {
            Replay replay = cache.replay(Topics.all(), log.oldest().marker()).limit(10);
            assertThat(texts(replay)).hasSize(10);
            assertThat(replay.continuity()).isEqualTo(Continuity.GAP);
        };
        BiConsumer<TopicCache, Log> none = (cache, log) ->
                assertThat(texts(cache.replay(BUSY, log.oldest().marker()))).isEmpty();

        for (BiConsumer<TopicCache, Log> read : List.of(ten, none)) {
            long little = cost(small.database, cache -> read.accept(cache, small));
            long much = cost(large.database, cache -> read.accept(cache, large));
            System.out.println("99% deleted: " + little + " and " + much + " pages");
            assertThat(much).isLessThanOrEqualTo(little + 400);
        }
        long all = cost(
                large.database,
                cache -> assertThat(log(cache).size()).isBetween(large.size / 100, large.size / 100 + 100));
        // At worst each message that is left has a page to itself, and an index leads to it.
        assertThat(all).isLessThan(large.size / 50);
    }
}
