package dev.topiccache.testing.suite;

import static org.assertj.core.api.Assertions.assertThat;

import dev.topiccache.ConsumerOptions;
import dev.topiccache.Delivery;
import dev.topiccache.Draft;
import dev.topiccache.KeyRing;
import dev.topiccache.Mirror;
import dev.topiccache.Receipt;
import dev.topiccache.Recurrence;
import dev.topiccache.Retention;
import dev.topiccache.RetentionRule;
import dev.topiccache.TopicCache;
import dev.topiccache.Topics;
import dev.topiccache.spi.ConsumerTable;
import dev.topiccache.spi.MessageStore;
import dev.topiccache.sql.Outbox;
import dev.topiccache.testkit.Await;
import dev.topiccache.testkit.TestClock;
import java.nio.charset.StandardCharsets;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** Fills a store with what a fixture holds: a row in every table, in every state that a row can be left in. */
final class FixtureContents {
    static final Instant START = Instant.parse("2026-01-01T00:00:00Z");
    static final Instant END = START.plus(Duration.ofHours(2));
    static final Instant DUE = START.plus(Duration.ofDays(1));
    /** Its first time is long after all others in the fixture. */
    static final Recurrence RECURRENCE = Recurrence.every(Duration.ofDays(1000));

    static final byte[] BINARY = {0, 1, 127, -128, -1, '\\', '\''};
    static final Map<String, byte[]> KEYS = Map.of(
            "old", "an old key, for the fixture only".getBytes(StandardCharsets.UTF_8),
            "new", "the new key, for fixtures, alone".getBytes(StandardCharsets.UTF_8));
    static final Retention RETENTION = Retention.defaults()
            .withDefaultAge(Duration.ofDays(30))
            .withIdempotencyWindow(Duration.ofDays(2))
            .withMaxBytes(1 << 30, Retention.WhenFull.REFUSE_NEW)
            .withRule(RetentionRule.matching("metrics.>")
                    .withMaxAge(Duration.ofDays(3))
                    .withMaxMessages(1)
                    .withMaxBytes(4096));
    static final RetentionRule QUEUE = RetentionRule.matching("queue.>").untilAcknowledged();
    static final RetentionRule COMPACTED = RetentionRule.matching("flags.*").compacted();
    static final ConsumerOptions CEILINGS =
            ConsumerOptions.defaults().withAckWait(Duration.ofHours(1)).withMaxDeliveries(50);
    static final ConsumerOptions AUDITOR =
            CEILINGS.withHandlerTimeout(Duration.ofMinutes(2)).withInactivityLimit(Duration.ofDays(3650));
    static final ConsumerOptions MAILER = ConsumerOptions.defaults()
            .withAckWait(Duration.ofMinutes(5))
            .withMaxUnacknowledged(20)
            .withMaxDeliveries(3)
            .withBackoff(Duration.ofSeconds(2), Duration.ofMinutes(1));

    private final TestClock clock = new TestClock(START);
    private final List<String> saved = new ArrayList<>();

    private FixtureContents() {}

    /** Fills the first place, and returns "name id marker" for each publish. The second is the mirror's source. */
    static List<String> write(TestDatabase place, TestDatabase source) throws SQLException {
        FixtureContents contents = new FixtureContents();
        contents.writePlain(place, source);
        contents.writeUnderTheOldKey(place);
        contents.writeUnderTheNewKey(place);
        contents.acknowledgeAsHost(place);
        return contents.saved;
    }

    /** Acknowledges the mailer's first job while no node runs, so that the note stays. */
    private void acknowledgeAsHost(TestDatabase place) throws SQLException {
        try (MessageStore store = place.open(clock);
                Connection host = place.sql().connect()) {
            ConsumerTable.Pending done =
                    store.consumers().pending("mailer", Long.MAX_VALUE, 1).get(0);
            long storeId = store.settings().read().storeId();
            assertThat(store.hostAcks().orElseThrow().add(host, storeId, "mailer", done.item(), done.lease()))
                    .isTrue();
        }
    }

    private void writePlain(TestDatabase place, TestDatabase source) {
        try (TopicCache cache = builder(place).retention(RETENTION).open();
                TopicCache upstream = builder(source).open()) {
            publish(
                    cache,
                    "created",
                    Draft.of("orders.1", "created").withHeader("type", "order").withHeader("note", "naïve ✓"));
            publish(cache, "empty", Draft.of("orders.1", "").withTtl(Duration.ofDays(2)));
            publish(cache, "binary", Draft.of("files.größe", BINARY));

            upstream.publish("news", "mirrored");
            try (Mirror mirror = cache.mirrors().start("news", upstream, Topics.all())) {
                assertThat(mirror.awaitCaughtUp(Await.PATIENCE)).isTrue();
            }
        }
    }

    private void writeUnderTheOldKey(TestDatabase place) {
        try (TopicCache cache = builder(place).keyRing(KeyRing.of("old", KEYS)).open()) {
            publish(
                    cache,
                    "paid",
                    Draft.of("orders.1", "paid").withHeader("card", "4242").withIdempotencyKey("pay-1"));
            cache.schedules()
                    .add(
                            Draft.of("reminders", "plain timer")
                                    .withHeader("to", "ada")
                                    .withScheduleKey("timer"),
                            DUE);
        }
    }

    private void writeUnderTheNewKey(TestDatabase place) throws SQLException {
        try (TopicCache cache = builder(place)
                .keyRing(KeyRing.of("new", KEYS))
                .dispatcher(message -> {
                    throw new IllegalStateException();
                })
                .open()) {
            cache.schedules().add(Draft.of("reminders", "dispatched timer"), DUE.plusSeconds(1));
            cache.schedules().add(Draft.of("reminders", "set aside"), START);
            cache.schedules().repeat("digest", Draft.of("digests", "recurring"), RECURRENCE);
            cache.admin().updateRetention(rules -> rules.withRule(COMPACTED));
            cache.schedules().add(Draft.tombstone("flags.old").withHeader("by", "ada"), RECURRENCE.next(END));
            for (int attempt = 0; attempt < 10; attempt++) {
                cache.admin().runDueWork();
                clock.advance(Duration.ofMinutes(10));
            }
            // It expires before the others of its chunk, so the sweep lists them.
            clock.set(END.minusSeconds(1));
            publish(cache, "trimmed", Draft.of("metrics.cpu", "trimmed").withTtl(Duration.ofSeconds(1)));
            clock.set(END);
            cache.admin().updateRetention(retention -> retention.withRule(QUEUE));
            publish(cache, "kept", Draft.of("metrics.cpu", "kept"));
            cache.admin().runDueWork();
            // What follows is not yet counted in the topics' rows.
            writeConsumers(cache);
            try (Connection connection = place.sql().connect()) {
                Outbox.of(cache).publish(connection, Draft.of("orders.2", "from the outbox"));
            }
        }
    }

    private void writeConsumers(TopicCache cache) {
        for (String job : List.of("done", "retried", "dead", "redriven", "unread")) {
            publish(cache, job, Draft.of("jobs.mail", job).withHeader("job", job));
        }
        cache.consumers().setCeilings(CEILINGS);
        cache.consumers()
                .open("auditor", Topics.matching("orders.*", "news"), AUDITOR)
                .close();
        cache.consumers().pause("auditor");

        List<Delivery> jobs =
                cache.consumers().open("mailer", Topics.of("jobs.mail"), MAILER).fetch(4, Await.PATIENCE);
        jobs.get(1).retry(Duration.ofMinutes(1));
        jobs.get(2).deadLetter("no such address");
        jobs.get(3).deadLetter("mailbox full");
        long letter = cache.consumers()
                .deadLetters()
                .read("mailer", 10, null)
                .items()
                .get(1)
                .id();
        cache.consumers().deadLetters().redrive("mailer", letter);

        cache.consumers()
                .open("ordered", Topics.of("jobs.mail"), CEILINGS.withWaitAtDeadLetters())
                .fetch(10, Await.PATIENCE)
                .forEach(Delivery::ack);
    }

    private TopicCache.Builder builder(TestDatabase place) {
        return TopicCache.builder(place.open(clock)).manualDueWork();
    }

    private void publish(TopicCache cache, String name, Draft draft) {
        Receipt receipt = cache.publish(draft);
        saved.add(name + " " + receipt.id() + " " + receipt.marker());
    }
}
