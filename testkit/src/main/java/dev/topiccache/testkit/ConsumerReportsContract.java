package dev.topiccache.testkit;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.topiccache.ConsumerInfo;
import dev.topiccache.Delivery;
import dev.topiccache.DurableConsumer;
import dev.topiccache.Marker;
import dev.topiccache.Page;
import dev.topiccache.PendingDelivery;
import dev.topiccache.TopicCache;
import dev.topiccache.Topics;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;

/** What an operator sees of a consumer: its pending deliveries, its oldest message and its dead letters. */
abstract class ConsumerReportsContract extends ConsumerConcern {
    private static final Topics BOTH = Topics.of("t", "u");

    ConsumerReportsContract(Supplier<Storage> newStorage) {
        super(newStorage);
    }

    @Test
    void infoReadsNoRetriesBeyondTheLastRemoval() {
        assertEquals(itemsReadByInfo(20), itemsReadByInfo(200));
    }

    private int itemsReadByInfo(int backlog) {
        recreateStorage();
        FaultInjector faults = new FaultInjector();
        TopicCache cache = nodes().open(faults::wrap, TopicCache.Builder::manualDueWork);
        Marker third = publish(cache, "t", numbered("m", backlog)).get(2);
        open(cache).fetch(backlog, Duration.ZERO).forEach(delivery -> delivery.retry(HOUR));
        cache.admin().deleteThrough(T, third);
        List<Object> read = new ArrayList<>();
        faults.always("ConsumerTable.pendingAfter", step -> {
            List<?> page = (List<?>) Objects.requireNonNull(step.call());
            read.addAll(page);
            return page;
        });
        assertEquals(backlog - 3, cache.consumers().info("c").unacknowledged());
        return read.size();
    }

    @Test
    void pendingShowsAttemptsErrorsAndTheNextTry() {
        TopicCache cache = node();
        publish(cache, "t", "lapsed", "retried", "extended", "done", "redriven", "new");
        DurableConsumer consumer = open(cache);
        List<Delivery> out = consumer.fetch(5, Duration.ZERO);
        out.get(1).retry(HOUR);
        out.get(2).extend(MINUTE.multipliedBy(5));
        out.get(3).ack();
        out.get(4).deadLetter("refused");
        cache.consumers().deadLetters().redriveAll("c");
        consumer.fetch(1, Duration.ZERO).get(0).release(DAY);
        clock.advance(MINUTE);

        assertEquals(
                List.of(
                        "redriven#0 false PT23H59M ",
                        "lapsed#1 false PT-30S its lease lapsed",
                        "retried#1 false PT59M its worker asked for a retry",
                        "extended#1 true PT4M "),
                node().consumers().pending("c", 10, null).items().stream()
                        .map(item -> item.message().text() + "#" + item.attempts() + " " + item.leased() + " "
                                + Duration.between(clock.instant(), item.nextTry()) + " " + item.lastError())
                        .toList());
    }

    @Test
    void pagesEndAtTheirSizeOrTheirBytesAndSkipWhatIsGone() {
        TopicCache cache = node();
        DurableConsumer consumer = cache.consumers().open("c", BOTH);
        List<String> texts = numbered("x".repeat(500), 6);
        for (String text : texts) {
            publish(cache, "t", text);
            publish(cache, "u", "purged");
        }
        fetch(consumer);
        cache.admin().purge(Topics.of("u"));

        assertEquals(List.of(texts.subList(0, 3), texts.subList(3, 6)), pages(cache, 3, 6));
        assertEquals(
                List.of(texts.subList(0, 2), texts.subList(2, 4), texts.subList(4, 6)),
                pages(node(options -> options.pageLimit(1000, 900)), 5, 6));
    }

    private static List<List<String>> pages(TopicCache cache, int size, long total) {
        List<List<String>> pages = new ArrayList<>();
        String token = null;
        do {
            Page<PendingDelivery> page = cache.consumers().pending("c", size, token);
            assertEquals(total, page.total());
            pages.add(texts(page.items().stream().map(PendingDelivery::message).toList()));
            token = page.nextToken().orElse(null);
        } while (token != null);
        return pages;
    }

    @Test
    void pendingRefusesBadInput() {
        TopicCache cache = node();
        publish(cache, "t", "a", "b");
        fetch(open(cache));
        cache.consumers().open("d", T);
        String token = cache.consumers().pending("c", 1, null).nextToken().orElseThrow();

        assertEquals(List.of(), cache.consumers().pending("d", 1, null).items());
        assertRefused("token", () -> cache.consumers().pending("d", 1, token));
        assertRefused("page size", () -> cache.consumers().pending("c", 0, null));
        assertRefused("no consumer", () -> cache.consumers().pending("e", 1, null));
    }

    @Test
    void theOldestAgeCoversWhatWaitsIsOutOrWasRedriven() {
        TopicCache cache = node();
        DurableConsumer consumer = open(cache, DEFAULTS.withAckWait(HOUR));
        assertAgeAndLetters(cache, 0, 0);
        publish(cache, "t", "a");
        clock.advance(MINUTE);
        publish(cache, "t", "b");
        clock.advance(MINUTE);
        assertAgeAndLetters(cache, 2, 0);

        List<Delivery> out = fetch(consumer);
        assertAgeAndLetters(cache, 2, 0);
        out.get(0).deadLetter("refused");
        assertAgeAndLetters(cache, 1, 1);
        cache.consumers().deadLetters().redriveAll("c");
        assertAgeAndLetters(cache, 2, 0);
        Delivery redriven = fetch(consumer).get(0);
        assertAgeAndLetters(cache, 2, 0);
        consumer.ack(List.of(redriven, out.get(1)));
        assertAgeAndLetters(cache, 0, 0);
    }

    @Test
    void theCountsAreRightAfterAPurgeOrAnExpiryWithoutAFetch() {
        TopicCache cache = node();
        DurableConsumer consumer = cache.consumers().open("c", BOTH);
        publish(cache, "u", "dead", "redriven", "twice", "out");
        clock.advance(MINUTE);
        publish(cache, "t", "kept", MINUTE.multipliedBy(5));
        List<Delivery> out = fetch(consumer);
        out.get(1).deadLetter("refused");
        cache.consumers().deadLetters().redriveAll("c");
        out.get(0).deadLetter("refused");
        out.get(2).retry(Duration.ZERO);
        assertFetch(consumer, "twice#2", "redriven#1");
        publish(cache, "u", "new");
        clock.advance(MINUTE);
        assertInfo(cache, 2, 4, 1, 1);
        assertAgeAndLetters(cache, 2, 1);

        cache.admin().purge(Topics.of("u"));
        assertInfo(cache, 2, 1, 0, 0);
        assertAgeAndLetters(cache, 1, 0);

        clock.advance(HOUR);
        assertInfo(cache, 2, 0, 0, 0);
        assertAgeAndLetters(cache, 0, 0);
        fetch(consumer);
        assertTrue(cache.consumers().info("c").gaps() > 0);
    }

    @Test
    void theListGivesEachConsumerItsOwnDeadLetters() {
        TopicCache cache = node();
        publish(cache, "t", "a", "b");
        for (String name : List.of("a", "b", "c", "d", "e", "f")) {
            int dead = "bc".contains(name) ? 1 : name.equals("e") ? 2 : 0;
            fetch(cache.consumers().open(name, T)).subList(0, dead).forEach(delivery -> delivery.deadLetter("no"));
        }
        cache.consumers().delete("c");
        assertEquals(
                List.of(0L, 1L, 0L, 2L, 0L),
                cache.consumers().list(10, null).items().stream()
                        .map(ConsumerInfo::deadLetters)
                        .toList());
    }

    private static void assertAgeAndLetters(TopicCache cache, long minutes, long letters) {
        ConsumerInfo info = cache.consumers().info("c");
        assertEquals(
                List.of(Duration.ofMinutes(minutes), letters), List.of(info.oldestUnsettledAge(), info.deadLetters()));
    }
}
