package dev.topiccache.mysql;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import com.zaxxer.hikari.HikariDataSource;
import dev.topiccache.Draft;
import dev.topiccache.Health;
import dev.topiccache.Message;
import dev.topiccache.PublishException;
import dev.topiccache.Receipt;
import dev.topiccache.Recurrence;
import dev.topiccache.Since;
import dev.topiccache.TopicCache;
import dev.topiccache.TopicCacheException;
import dev.topiccache.TopicInfo;
import dev.topiccache.Topics;
import dev.topiccache.sql.Outbox;
import dev.topiccache.testing.MySqlProcess;
import dev.topiccache.testing.Sql;
import dev.topiccache.testing.TestMySql;
import dev.topiccache.testkit.Await;
import dev.topiccache.testkit.TestClock;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The store works under any of the server's settings, or says which one is in its way. */
class ServerSettingsTest extends ServerFixture {
    private static final List<String> NAMES = List.of("a", "A", "a ", "á", "a\u0301", "😀", "😁", "a'\\", "?");

    private final TestMySql database = server().database().newDatabase();

    @ParameterizedTest
    @CsvSource({
        "innodb_flush_log_at_trx_commit, 0",
        "innodb_flush_log_at_trx_commit, 2",
        "sync_binlog, 0",
        "sync_binlog, 100"
    })
    void aServerThatDoesNotFlushIsRefusedUnlessTheHostAcceptsIt(String setting, String value) throws Exception {
        TopicCache early = manualNode(MySqlStore.open(database.url()));
        early.publish("t", "before");
        AutoCloseable change = set(setting, value);

        assertThatThrownBy(() -> MySqlStore.open(database.url()))
                .hasMessageContainingAll(setting, "allowUnflushedCommits()");
        PublishException refusal = catchThrowableOfType(PublishException.class, () -> early.publish("t", "refused"));
        assertThat(refusal).hasMessageContaining(setting);
        assertThat(refusal.outcome()).isEqualTo(PublishException.Outcome.NOT_STORED);
        assertThatThrownBy(() -> early.schedules().add(Draft.of("t", "refused"), NEVER))
                .hasMessageContaining(setting);
        assertThat(early.admin().health().problem().orElseThrow()).contains(setting);
        assertThat(texts(
                        manualNode(MySqlStore.builder(database.url()).readOnly().open())))
                .containsExactly("before");
        useEverything(manualNode(
                MySqlStore.builder(database.url()).allowUnflushedCommits().open()));

        change.close();
        early.publish("t", "after");
        assertThat(texts(early)).containsExactly("before", "after");
    }

    @Test
    void aBinaryLogOfStatementsIsRefusedAtOpeningUnlessTheStoreOnlyReads() {
        manualNode(MySqlStore.open(database.url())).publish("t", "before");
        set("binlog_format", "'STATEMENT'");

        assertThatThrownBy(() -> MySqlStore.builder(database.url())
                        .allowUnflushedCommits()
                        .open())
                .hasMessageContaining("set it to ROW or MIXED");
        assertThat(texts(
                        manualNode(MySqlStore.builder(database.url()).readOnly().open())))
                .containsExactly("before");

        set("binlog_format", "'MIXED'");
        useEverything(manualNode(MySqlStore.open(database.url())));
    }

    private TopicCache withSmallPackets(boolean otherDriver) {
        set("max_allowed_packet", Integer.toString(256 << 10));
        return manualNode(MySqlStore.open(through(database, otherDriver).url()));
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aBatchOverThePacketSizeIsSplitAndKeepsItsKeys(boolean otherDriver) {
        TopicCache cache = withSmallPackets(otherDriver);
        Receipt known = cache.publish(Draft.of("t", "known").withIdempotencyKey("k25"));
        List<Draft> batch = keyed(noise("t", 30, 50_000));

        List<Receipt> receipts = cache.publishAll(batch);

        assertThat(receipts)
                .filteredOn(Receipt::duplicate)
                .extracting(Receipt::marker)
                .containsExactly(known.marker());
        assertThat(log(cache).stream().skip(1).map(Message::payload))
                .containsExactlyElementsOf(batch.stream()
                        .filter(draft -> !draft.id().equals(batch.get(25).id()))
                        .map(Draft::payload)
                        .toList());
        assertThat(cache.publishAll(keyed(noise("t", 30, 50_000)))).allMatch(Receipt::duplicate);
        assertThat(database.sql().number("SELECT count(*) FROM topiccache_uploads"))
                .isZero();
    }

    private static List<Draft> keyed(List<Draft> drafts) {
        return IntStream.range(0, drafts.size())
                .mapToObj(i -> drafts.get(i).withIdempotencyKey("k" + i))
                .toList();
    }

    @Test
    void aSplitBatchIsStoredWholeOrNotAtAll() {
        TopicCache cache = withSmallPackets(false);
        long state = cache.publish("state", "first").sequence();
        database.sql().execute("ALTER TABLE topiccache_messages ADD CHECK (topic <> 'forbidden')");
        Function<Draft, List<Draft>> endingIn =
                draft -> Stream.concat(keyed(noise("t", 30, 50_000)).stream(), Stream.of(draft))
                        .toList();

        assertThat(catchThrowableOfType(
                                PublishException.class,
                                () -> cache.publishAll(endingIn.apply(
                                        Draft.of("state", "stale").withExpectedSequence(0))))
                        .conflict())
                .isTrue();
        assertThatThrownBy(() -> cache.publishAll(endingIn.apply(Draft.of("forbidden", "refused"))))
                .isInstanceOf(PublishException.class);
        assertThat(texts(cache)).containsExactly("first");

        assertThat(cache.publishAll(endingIn.apply(Draft.of("state", "second").withExpectedSequence(state))))
                .noneMatch(Receipt::duplicate);
        assertThat(last(log(cache)).sequence()).isEqualTo(32);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aMessageOverThePacketSizeIsRefusedAlone(boolean otherDriver) {
        TopicCache cache = withSmallPackets(otherDriver);
        Draft large = Draft.of("t", new byte[140_000]);

        List<CompletableFuture<Receipt>> receipts = Stream.of(
                        Draft.of("t", "a"), Draft.of("t", "b"), large, Draft.of("t", "c"))
                .map(cache::publishAsync)
                .toList();

        PublishException refusal = Await.failure(PublishException.class, receipts.get(2));
        assertThat(refusal).hasMessageContaining("max_allowed_packet");
        assertThat(refusal.outcome()).isEqualTo(PublishException.Outcome.NOT_STORED);
        Await.result(last(receipts));
        assertThat(texts(cache)).containsExactly("a", "b", "c");
        assertThatThrownBy(() -> cache.schedules().add(large, Duration.ZERO))
                .hasMessageContaining("max_allowed_packet");
    }

    @Test
    void whatCouldBeScheduledCanAlsoBeAppended() {
        TopicCache cache = withSmallPackets(false);
        int accepted = 0;
        for (int size = 131_000; accepted == 0; size -= 100) {
            try {
                cache.schedules().add(Draft.of("t", new byte[size]), Duration.ZERO);
                accepted = size;
            } catch (TopicCacheException e) {
                assertThat(e).hasMessageContaining("max_allowed_packet");
            }
        }

        cache.admin().runDueWork();

        assertThat(log(cache)).extracting(message -> message.payload().length).containsExactly(accepted);
    }

    @Test
    void anOccurrenceThatIsRefusedHoldsUpNoOtherSchedule() {
        TestClock clock = new TestClock();
        Supplier<TopicCache> node =
                () -> manualNode(MySqlStore.builder(database.url()).clock(clock).open());
        TopicCache early = node.get();
        Duration minute = Duration.ofMinutes(1);
        early.schedules().repeat("first", Draft.of("t", "first"), Recurrence.every(minute));
        early.schedules().repeat("large", Draft.of("t", new byte[140_000]), Recurrence.every(minute));
        early.schedules().repeat("last", Draft.of("t", "last"), Recurrence.every(minute));
        early.schedules().add(Draft.of("t", "once"), minute);
        set("max_allowed_packet", Integer.toString(256 << 10));
        TopicCache cache = node.get();

        clock.advance(minute);
        cache.admin().runDueWork();

        assertThat(texts(cache)).containsExactlyInAnyOrder("first", "last", "once");
        assertThat(failureOfJobs(cache)).contains("\"large\" has lost a run", "max_allowed_packet");
    }

    @Test
    void aScheduleIsHealthyAgainOnceItsOccurrencesAreTaken() {
        TestClock clock = new TestClock();
        TopicCache cache =
                manualNode(MySqlStore.builder(database.url()).clock(clock).open());
        cache.schedules().repeat("job", Draft.of("t", "run"), Recurrence.every(NEVER));
        database.sql().execute("ALTER TABLE topiccache_waiting ADD CONSTRAINT trap CHECK (schedule_key <> 'job')");
        clock.advance(NEVER);
        cache.admin().runDueWork();
        assertThat(failureOfJobs(cache)).contains("has lost a run");

        database.sql().execute("ALTER TABLE topiccache_waiting DROP CONSTRAINT trap");
        clock.advance(NEVER);
        cache.admin().runDueWork();

        assertThat(texts(cache)).containsExactly("run");
        assertThat(failureOfJobs(cache)).isEmpty();
    }

    private static String failureOfJobs(TopicCache cache) {
        return cache.admin().health().jobs().stream()
                .filter(Health.Job::failing)
                .flatMap(job -> job.lastError().stream())
                .collect(Collectors.joining());
    }

    @Test
    void aHostInSafeUpdateModeLearnsThatItsDeliveryIsOver() throws SQLException {
        TopicCache cache = manualNode(MySqlStore.open(database.url()));
        cache.publish("t", "once");
        var delivery = cache.consumers()
                .open("workers", Topics.all())
                .fetch(1, Await.PATIENCE)
                .get(0);
        cache.consumers().seek("workers", Since.now());

        try (Connection host = database.sql().connect()) {
            Sql.execute(host, "SET sql_safe_updates = 1");
            host.setAutoCommit(false);

            assertThat(Outbox.of(cache).ack(host, delivery)).isFalse();
            assertThat(Sql.rows(host, "SELECT @@sql_safe_updates + 0")).containsExactly("1");
        }
    }

    static Stream<String> modes() {
        return Stream.concat(
                Stream.of("", "ANSI", "NO_BACKSLASH_ESCAPES,ONLY_FULL_GROUP_BY,PAD_CHAR_TO_FULL_LENGTH,TRADITIONAL"),
                MySqlProcess.isMariaDb()
                        ? Stream.of("ORACLE", "EMPTY_STRING_IS_NULL,SIMULTANEOUS_ASSIGNMENT")
                        : Stream.of());
    }

    @ParameterizedTest
    @MethodSource("modes")
    void namesCompareByteForByteInLatin1AndInEveryMode(String mode) throws SQLException {
        database.sql().execute("ALTER DATABASE " + database.database() + " CHARACTER SET latin1");
        HikariDataSource pool = closing(new HikariDataSource());
        // MariaDB's driver allows no connection in latin1.
        pool.setJdbcUrl(through(database, MySqlProcess.isMariaDb())
                .with("characterEncoding=ISO-8859-1")
                .url());
        pool.setMinimumIdle(0);
        pool.setConnectionInitSql("SET NAMES latin1, sql_mode = '" + mode + "'");
        // MariaDB's driver cannot connect to a server where that one is the default.
        set("sql_mode", "'" + mode.replace("EMPTY_STRING_IS_NULL,", "") + "'");
        TopicCache hosted = manualNode(MySqlStore.open(pool));
        TopicCache own = manualNode(MySqlStore.open(database.url()));

        useEverything(hosted);
        for (String name : NAMES) {
            assertThat(hosted.publish(Draft.of("keys", name).withIdempotencyKey(name))
                            .duplicate())
                    .as(name)
                    .isFalse();
            own.schedules().add(Draft.of(name, "own " + name).withScheduleKey(name), Duration.ZERO);
        }
        own.admin().runDueWork();
        try (Connection connection = pool.getConnection()) {
            connection.setAutoCommit(false);
            for (String name : NAMES) {
                Outbox.of(hosted).publish(connection, Draft.of(name, "host's " + name));
            }
            connection.commit();
        }
        hosted.admin().runDueWork();

        for (TopicCache cache : List.of(hosted, own)) {
            for (String name : NAMES) {
                assertThat(cache.replay(Topics.of(name), Since.all()).stream()
                                .map(message -> message.topic() + message.text()))
                        .containsExactly(name + "own " + name, name + "host's " + name);
            }
            assertThat(cache.admin().topics("", 100, null).items())
                    .extracting(TopicInfo::name)
                    .containsAll(NAMES);
        }
    }
}
