package dev.topiccache.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.topiccache.Admin;
import dev.topiccache.Draft;
import dev.topiccache.Health;
import dev.topiccache.Page;
import dev.topiccache.Receipt;
import dev.topiccache.Since;
import dev.topiccache.TopicCache;
import dev.topiccache.TopicInfo;
import dev.topiccache.Topics;
import java.net.URLEncoder;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Random;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;

/** What a store says about itself. */
abstract class AdminContract extends Concern {

    AdminContract(Supplier<Storage> newStorage) {
        super(newStorage);
    }

    @Test
    void topicsShowTheirCountBytesAndEndsThroughRemovalsAndMaintenance() {
        TopicCache cache = node();
        List<Receipt> t = cache.publishAll(drafts("t", List.of("1", "22", "333", "4444")));
        Receipt u = cache.publish(Draft.of("u", "é").withHeader("h", "vv"));
        assertEquals(List.of(info("t", 4, 10, t.get(0), t.get(3)), info("u", 1, 5, u, u)), infos(cache));

        cache.admin().delete(t.get(3).id());
        cache.admin().runDueWork();
        cache.admin().deleteThrough(T, t.get(0).marker());
        assertEquals(List.of(info("t", 2, 5, t.get(1), t.get(2)), info("u", 1, 5, u, u)), infos(cache));

        cache.admin().delete(t.get(2).id());
        cache.admin().purge(Topics.of("u"));
        assertEquals(List.of(info("t", 1, 2, t.get(1), t.get(1))), infos(cache));

        Receipt again = cache.publish("u", "x");
        assertEquals(List.of(info("t", 1, 2, t.get(1), t.get(1)), info("u", 1, 1, again, again)), infos(node()));
    }

    @Test
    void topicsAreListedByTheirBytesAndAPrefixIsPlainText() {
        TopicCache cache = node();
        List<String> ordered = List.of(
                "B", "a", "a%", "a%b", "a.b", "a\\", "a_", "ab", "b", "é", "\uFFFD", "😀", "😀😀", "\uDBFF\uDFFF");
        List<String> shuffled = new ArrayList<>(ordered);
        Collections.shuffle(shuffled, new Random(1));
        cache.publishAll(shuffled.stream().map(topic -> Draft.of(topic, "")).toList());

        for (String prefix :
                List.of("", "a", "a%", "a_", "a\\", "a.", "b", "😀", "\uFFFD", "\uDBFF\uDFFF", "*", "none")) {
            List<String> expected =
                    ordered.stream().filter(topic -> topic.startsWith(prefix)).toList();
            List<String> listed = new ArrayList<>();
            String token = null;
            do {
                Page<TopicInfo> page = cache.admin().topics(prefix, 2, token);
                assertEquals(expected.size(), page.total(), prefix);
                listed.addAll(names(page));
                token = page.nextToken().orElse(null);
            } while (token != null);
            assertEquals(expected, listed);
        }
    }

    @Test
    void pagingStaysRightWhileTopicsComeAndGo() {
        TopicCache cache = node();
        List.of("b", "c", "d", "e", "f").forEach(topic -> cache.publish(topic, ""));
        Page<TopicInfo> first = cache.admin().topics("", 2, null);

        cache.admin().purge(Topics.of("b", "c", "e"));
        List.of("a", "g").forEach(topic -> cache.publish(topic, ""));
        Page<TopicInfo> second = node().admin().topics("", 3, first.nextToken().orElseThrow());

        assertEquals(List.of("b", "c"), names(first));
        assertEquals(List.of("d", "f", "g"), names(second));
        assertEquals(List.of(5L, 4L), List.of(first.total(), second.total()));
        assertEquals(Optional.empty(), second.nextToken());
    }

    @Test
    void aBadPageSizeOrADamagedTokenIsRefused() {
        TopicCache cache = node();
        Admin admin = cache.admin();
        List.of("first topic", "second topic").forEach(topic -> cache.publish(topic, ""));
        cache.schedules().addAll(drafts("t", List.of("a", "b")), clock.instant());
        String token = admin.topics("", 1, null).nextToken().orElseThrow();
        String ofAnotherList = cache.schedules().list(ALL, 1, null).nextToken().orElseThrow();

        assertEquals(URLEncoder.encode(token, UTF_8), token);
        assertRefused("page size", () -> admin.topics("", 0, null));
        assertRefused("page size", () -> admin.topics("", 1001, null));
        assertRefused("prefix", () -> admin.topics("\0", 1, null));
        String altered = token.substring(0, 4) + (token.charAt(4) == 'A' ? 'B' : 'A') + token.substring(5);
        for (String damaged : List.of(token.substring(0, token.length() - 2), altered, "?", ofAnotherList)) {
            assertRefused("token", () -> admin.topics("", 1, damaged));
        }
    }

    @Test
    void theTotalPublishedCountsEachMessageOnceAcrossNodesRestartsAndDeletions() {
        TopicCache first = node();
        TopicCache second = node();
        assertStats(first, 0, 0, 0, 0);
        Draft draft = Draft.of("t", "12");
        first.publish(draft);
        second.publish(draft);
        second.publish("u", "345");
        second.schedules().add(Draft.of("v", "6"), HOUR);
        assertStats(first, 2, 5, 2, 2);

        first.admin().purge(T);
        first.close();
        second.close();
        TopicCache third = node();
        clock.advance(HOUR);
        third.admin().runDueWork();
        assertStats(third, 2, 4, 2, 3);

        clock.advance(DAY.multipliedBy(8));
        third.admin().runDueWork();
        clock.advance(DAY.multipliedBy(40));
        third.admin().runDueWork();
        assertStats(third, 0, 0, 0, 3);
    }

    @Test
    void healthShowsTheStoreTheQueuesAndTheJobs() {
        Gate gate = gate();
        TopicCache cache = runningNode(options -> options.dispatcher(message -> gate.pass()));
        cache.subscribe(T, Since.all(), message -> gate.pass());
        cache.publish("t", "blocks the subscriber");
        cache.schedules().add(Draft.of("t", "blocks the dispatcher"), Duration.ZERO);
        gate.awaitArrivals(2);

        Await.asserted(() -> {
            Health health = cache.admin().health();
            assertEquals(List.of(true, true, true), List.of(health.healthy(), health.reachable(), health.writable()));
            assertEquals(Optional.empty(), health.problem());
            assertEquals(
                    Map.of("writer", 0L, "callbacks", 0L, "subscribers", 1L, "dispatcher", 1L),
                    health.queues().stream().collect(Collectors.toMap(Health.Queue::name, Health.Queue::inProgress)));
            assertEquals(0, health.tailLag());
            assertEquals(OptionalLong.empty(), health.replicaLag());
            List<String> working = health.jobs().stream()
                    .filter(job ->
                            job.lastSuccess().isPresent() && job.lastError().isEmpty())
                    .map(Health.Job::name)
                    .toList();
            assertTrue(working.containsAll(List.of("tail", "schedules", "retention")), working::toString);
        });

        gate.open();
        cache.close();
        assertFalse(cache.admin().health().healthy());
    }

    @Test
    void healthShowsAHeadThatLiesMoreThanAMinuteAheadAndStaysHealthy() {
        TopicCache cache = node();
        Instant present = clock.instant();
        clock.advance(DAY);
        cache.publish("t", "from the future");

        clock.set(present.plus(DAY).minus(MINUTE));
        assertEquals(Duration.ZERO, cache.admin().health().headAhead());

        clock.set(present);
        Health health = cache.admin().health();
        assertEquals(List.of(DAY, true), List.of(health.headAhead(), health.healthy()));
    }

    private static List<String> names(Page<TopicInfo> page) {
        return page.items().stream().map(TopicInfo::name).toList();
    }

    private static List<Object> info(String name, long messages, long bytes, Receipt first, Receipt last) {
        return List.of(name, messages, bytes, first.sequence(), last.sequence());
    }

    private static List<List<Object>> infos(TopicCache cache) {
        return cache.admin().topics("", 100, null).items().stream()
                .map(topic -> List.<Object>of(
                        topic.name(), topic.messages(), topic.bytes(), topic.firstSequence(), topic.lastSequence()))
                .toList();
    }
}
