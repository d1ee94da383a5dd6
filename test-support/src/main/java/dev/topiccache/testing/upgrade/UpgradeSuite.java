package dev.topiccache.testing.upgrade;

import static java.util.stream.Collectors.groupingBy;
import static org.assertj.core.api.Assertions.assertThat;

import dev.topiccache.ConsumerOptions;
import dev.topiccache.Continuity;
import dev.topiccache.Delivery;
import dev.topiccache.Draft;
import dev.topiccache.Marker;
import dev.topiccache.Message;
import dev.topiccache.Recurrence;
import dev.topiccache.Replay;
import dev.topiccache.RetentionRule;
import dev.topiccache.Since;
import dev.topiccache.TopicCache;
import dev.topiccache.Topics;
import dev.topiccache.sql.Outbox;
import dev.topiccache.testing.ChildJvm;
import dev.topiccache.testing.suite.SqlSuite;
import dev.topiccache.testing.suite.TestDatabase;
import dev.topiccache.testkit.Await;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Nodes of the last release go on using a store while this code migrates it. It needs Maven and the git history. */
@Tag("external")
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
public abstract class UpgradeSuite extends SqlSuite {
    private static final String MUST_UPGRADE = "this node must be upgraded to read format 2";
    private static final Topics LOAD = Topics.matching(HostProgram.LOAD);

    private Release release;

    /** The URL with which a host connects to a place. */
    protected abstract String url(TestDatabase place);

    /** The name of the database's type for bytes. */
    protected abstract String bytesType();

    @BeforeAll
    final void buildTheRelease(@TempDir Path classes) {
        release = new Release(classes);
    }

    @Test
    final void oldNodesWorkThroughTheMigrationAndStopAtTheFirstNewCapability() {
        TestDatabase place = newDatabase();
        List<Host> old = List.of(oldHost("a", place), oldHost("b", place));
        old.get(0).run("backlog");
        old.forEach(UpgradeSuite::startTraffic);
        old.forEach(UpgradeSuite::awaitTraffic);
        assertThat(format(place)).isEqualTo(1);
        Marker early = Marker.parse(old.get(0).printed("marker").get(0));

        Host upgraded = closing(new Host(ChildJvm.of(HostProgram.class), "c", url(place)));
        assertThat(format(place)).isEqualTo(2);
        startTraffic(upgraded);
        List<Host> all = List.of(old.get(0), old.get(1), upgraded);
        all.forEach(UpgradeSuite::awaitTraffic);
        all.forEach(host -> host.run("rest"));

        TopicCache cache = manualNode(place.open());
        assertEverythingArrivedOnce(cache, all);
        assertResumes(cache, early, all);
        assertResumes(cache, Marker.parse(upgraded.printed("marker").get(0)), all);
        assertThat(old.get(0).ask("open")).startsWith("refused").contains("format 2");

        old.forEach(host -> host.run("produce"));
        old.forEach(host -> host.awaitMore("marker", 2));
        compactFlags(cache);
        for (Host host : old) {
            Await.until(
                    "its producer to fail",
                    () -> !host.printed("failed producer:").isEmpty());
            assertThat(host.printed("failed producer:").get(0)).contains(MUST_UPGRADE);
        }
        upgraded.run("publish");
        List<String> log = awaitLogOf(cache, all);
        Await.equal(log, () -> upgraded.printed("seen"));
        for (Host host : old) {
            List<String> seen = host.printed("seen");
            assertThat(seen).isEqualTo(log.subList(0, seen.size()));
            assertThat(host.printed("gap")).isEmpty();
        }
        assertThat(upgraded.printed("failed")).isEmpty();
    }

    /** If it removed the expired value, the one before would be the newest again. */
    @Test
    final void anOldNodeSweepsAMigratedStoreButNoCompactedTopic() {
        TestDatabase place = newDatabase();
        Host old = oldHost("a", place);
        TopicCache cache = manualNode(place.open());
        cache.publish(Draft.of("brief", "gone").withTtl(Duration.ofMillis(1)).withExpectedSequence(0));
        Await.equal(0L, () -> {
            old.run("sweep");
            return place.sql().number("SELECT count(*) FROM topiccache_messages");
        });

        compactFlags(cache);
        cache.publishAll(List.of(
                Draft.of("flags.a", "replaced"),
                Draft.of("flags.a", "expired").withTtl(Duration.ofMillis(1)),
                Draft.of("flags.b", "kept")));
        Await.until("the value to expire", () -> cache.latest("flags.a").isEmpty());

        for (String command : List.of("sweep", "purge flags.*", "replay flags.* all", "publish", "schedule", "fetch")) {
            assertThat(old.ask(command)).as(command).startsWith("refused").contains(MUST_UPGRADE);
        }
        assertThat(place.sql().rows("SELECT topic FROM topiccache_messages ORDER BY sequence"))
                .containsExactly("flags.a", "flags.a", "flags.b");
        cache.admin().runDueWork();
        assertThat(texts(cache)).containsExactly("kept");
    }

    @Test
    final void aWorkQueueStopsOldNodes() {
        assertStopsOldNodes(cache -> cache.admin()
                .updateRetention(
                        rules -> rules.withRule(RetentionRule.matching("jobs.*").untilAcknowledged())));
    }

    @Test
    final void anErasureStopsOldNodes() {
        assertStopsOldNodes(cache -> cache.admin().erase(Topics.of("other")));
    }

    @Test
    final void aRecurringScheduleStopsOldNodes() {
        assertStopsOldNodes(cache ->
                cache.schedules().repeat("digest", Draft.of("digests", "due"), Recurrence.every(Duration.ofDays(1))));
    }

    @Test
    final void anOrderedConsumerStopsOldNodes() {
        assertStopsOldNodes(cache -> cache.consumers()
                .open("ordered", LOAD, ConsumerOptions.defaults().withOrderPerTopic()));
    }

    @Test
    final void aConsumerWithAnInactivityLimitStopsOldNodes() {
        assertStopsOldNodes(cache -> cache.consumers()
                .open("brief", LOAD, ConsumerOptions.defaults().withInactivityLimit(Duration.ofDays(1))));
    }

    @Test
    final void aConsumerWithAHandlerTimeoutStopsOldNodes() {
        assertStopsOldNodes(cache -> cache.consumers()
                .open("timed", LOAD, ConsumerOptions.defaults().withHandlerTimeout(Duration.ofMinutes(1))));
    }

    @Test
    final void aMirroredTombstoneStopsOldNodes() {
        TopicCache source = closing(TopicCache.open(newDatabase().open()));
        compactFlags(source);
        source.publish(Draft.tombstone("flags.a"));

        assertStopsOldNodes(cache -> {
            closing(cache.mirrors().start("flags", source, Topics.matching("flags.*")));
            Await.until("the copy", () -> cache.count(Topics.of("flags.a"), Since.all(), 1) == 1);
        });
    }

    @Test
    final void anAcknowledgementInATransactionStopsOldNodes() throws SQLException {
        TestDatabase place = newDatabase();
        Host old = oldHost("a", place);
        TopicCache cache = closing(TopicCache.open(place.open()));
        cache.publish("job", "once");
        Delivery delivery = cache.consumers()
                .open("worker", Topics.of("job"))
                .fetch(1, Duration.ZERO)
                .get(0);
        old.run("publish");

        try (Connection transaction = DriverManager.getConnection(url(place))) {
            transaction.setAutoCommit(false);
            assertThat(Outbox.of(cache).ack(transaction, delivery)).isTrue();
            transaction.commit();
        }

        Await.until("the old node to stop", () -> old.ask("publish").contains(MUST_UPGRADE));
    }

    /** It also prints the pause, for docs/format.md. The property topiccache.upgradeLog sets the number of messages. */
    @Test
    @Timeout(value = 1, unit = TimeUnit.HOURS)
    final void aLongLogMigratesBesideAPublisher() {
        long messages = Long.getLong("topiccache.upgradeLog", 20_000);
        TestDatabase place = newDatabase();
        oldHost("creator", place).close();
        BulkLog.fill(place.sql(), messages, bytesType());
        // This loads the classes, which is no part of a pause.
        newDatabase().open().close();
        Host old = oldHost("a", place);
        old.run("time");
        longestPublish(old, () -> {});

        long before = longestPublish(old, () -> {});
        long[] opening = new long[1];
        long during = longestPublish(old, () -> {
            long start = System.nanoTime();
            TopicCache migrating = closing(TopicCache.open(place.open()));
            opening[0] = Duration.ofNanos(System.nanoTime() - start).toMillis();
            migrating.admin().runDueWork();
        });
        old.run("rest");

        System.out.printf(
                "Migrating %,d messages: opening took %d ms. The longest publish took %d ms, and %d ms before.%n",
                messages, opening[0], during, before);
        assertThat(old.printed("failed")).isEmpty();
        TopicCache cache = manualNode(place.open());
        assertThat(format(place)).isEqualTo(2);
        assertThat(cache.admin().stats().messages())
                .isEqualTo(messages + cache.count(Topics.of("timed"), Since.all(), Long.MAX_VALUE));
        assertThat(cache.count(Topics.of("bulk.7"), Since.all(), Long.MAX_VALUE))
                .isEqualTo(messages / BulkLog.TOPICS);
    }

    /** Returns the milliseconds of a host's longest publish during some work and its next 200 publishes. */
    private static long longestPublish(Host host, Runnable work) {
        host.run("forget-timings");
        work.run();
        long enough = timing(host, 0) + 200;
        Await.until(
                "more publishes",
                () -> timing(host, 0) >= enough || !host.printed("failed").isEmpty());
        return Duration.ofNanos(timing(host, 1)).toMillis();
    }

    private static long timing(Host host, int field) {
        return Long.parseLong(host.run("timings").split(" ", -1)[field]);
    }

    private void assertStopsOldNodes(Consumer<TopicCache> capability) {
        TestDatabase place = newDatabase();
        Host old = oldHost("a", place);
        TopicCache cache = manualNode(place.open());
        old.run("publish");

        capability.accept(cache);

        assertThat(old.ask("publish")).startsWith("refused").contains(MUST_UPGRADE);
        assertThat(old.ask("sweep")).startsWith("refused").contains(MUST_UPGRADE);
    }

    private static void startTraffic(Host host) {
        host.run("listen");
        host.run("produce");
    }

    private static void awaitTraffic(Host host) {
        host.awaitMore("marker", 10);
        host.awaitMore("seen", 50);
        host.awaitMore("handled", 10);
    }

    private static void assertEverythingArrivedOnce(TopicCache cache, List<Host> hosts) {
        List<String> log = awaitLogOf(cache, hosts);
        assertThat(log).hasSameSizeAs(printed(hosts, "sent"));
        hosts.forEach(host -> Await.equal(log, () -> host.printed("seen")));

        Await.until(
                "the consumer to settle everything",
                () -> printed(hosts, "handled", "buried").size() >= log.size()
                        || !printed(hosts, "failed").isEmpty());
        assertThat(printed(hosts, "failed", "gap")).isEmpty();
        assertThat(printed(hosts, "handled", "buried").stream().sorted().toList())
                .isEqualTo(log.stream().sorted().toList());
        assertThat(cache.consumers().deadLetters().read(HostProgram.CONSUMER, 1000, null))
                .extracting(letter -> letter.message().text())
                .isNotEmpty()
                .containsExactlyInAnyOrderElementsOf(printed(hosts, "buried"));
        assertThat(cache.consumers().info(HostProgram.CONSUMER))
                .satisfies(info -> assertThat(List.of(info.waiting(), info.unacknowledged()))
                        .containsOnly(0L));
        assertThat(cache.admin().stats().messages()).isEqualTo(log.size());
    }

    /** Returns the log's texts once only the backlog waits. All that was sent is there once, in its sender's order. */
    private static List<String> awaitLogOf(TopicCache cache, List<Host> hosts) {
        Await.equal((long) HostProgram.BACKLOG, () -> cache.admin().stats().waiting());
        List<String> log = texts(cache.replay(LOAD, Since.all()));
        assertThat(log).doesNotHaveDuplicates().containsAll(printed(hosts, "sent"));
        log.stream()
                .collect(groupingBy(text -> text.substring(0, text.indexOf(' '))))
                .forEach((sender, texts) -> assertThat(texts)
                        .as(sender)
                        .map(text -> Integer.parseInt(text.substring(sender.length() + 1)))
                        .isSorted());
        return log;
    }

    private static void assertResumes(TopicCache cache, Marker marker, List<Host> hosts) {
        List<String> later = log(cache).stream()
                .filter(message -> message.sequence() > marker.sequence())
                .map(Message::text)
                .toList();
        Replay replay = cache.replay(LOAD, marker);
        assertThat(texts(replay)).isNotEmpty().isEqualTo(later);
        assertThat(replay.continuity()).isEqualTo(Continuity.COMPLETE);
        for (Host host : hosts) {
            assertThat(host.run("replay " + HostProgram.LOAD + " " + marker)).isEqualTo(later.size() + " COMPLETE");
        }
    }

    private static List<String> printed(List<Host> hosts, String... words) {
        return hosts.stream()
                .flatMap(host -> List.of(words).stream().flatMap(word -> host.printed(word).stream()))
                .toList();
    }

    private static void compactFlags(TopicCache cache) {
        cache.admin()
                .updateRetention(rules ->
                        rules.withRule(RetentionRule.matching("flags.*").compacted()));
    }

    private Host oldHost(String name, TestDatabase place) {
        return closing(new Host(release.program(), name, url(place)));
    }

    private static long format(TestDatabase place) {
        return place.sql().number("SELECT max(version) FROM topiccache_format");
    }
}
