package dev.topiccache.postgres;

import static org.assertj.core.api.Assertions.assertThat;

import dev.topiccache.ConsumerOptions;
import dev.topiccache.Continuity;
import dev.topiccache.Delivery;
import dev.topiccache.Draft;
import dev.topiccache.DurableConsumer;
import dev.topiccache.Marker;
import dev.topiccache.Message;
import dev.topiccache.Replay;
import dev.topiccache.Retention;
import dev.topiccache.ScheduledMessage;
import dev.topiccache.Since;
import dev.topiccache.TopicCache;
import dev.topiccache.Topics;
import dev.topiccache.spi.Body;
import dev.topiccache.spi.MessageStore;
import dev.topiccache.spi.Micros;
import dev.topiccache.spi.WaitingTable;
import dev.topiccache.testing.suite.NodeFixture;
import dev.topiccache.testkit.Await;
import dev.topiccache.testkit.RecordingSubscriber;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/**
 * Due times, leases and expiry on the server's own clock, which no test can move. Each test has something that lasts a
 * moment, which it waits for, and something that lasts an hour. Times are compared only with the server's.
 */
class ServerClockTest extends NodeFixture {
    private static final Duration MOMENT = Duration.ofMillis(200);
    private static final Duration HOUR = Duration.ofHours(1);

    private final PostgresSchema schema = PostgresSchema.create();

    private Instant serverTime() {
        return Micros.toInstant(
                schema.sql().number("SELECT (extract(epoch FROM clock_timestamp()) * 1000000)::bigint"));
    }

    @Test
    void aMessageHasTheServersTimeAndLivesFromThere() {
        TopicCache cache = manualNode(schema.open());

        Instant before = serverTime();
        cache.publish(Draft.of("t", "x").withTtl(HOUR));
        Instant after = serverTime();

        Message message = log(cache).get(0);
        assertThat(message.publishedAt()).isBetween(before, after);
        assertThat(message.expiresAt()).isEqualTo(message.publishedAt().plus(HOUR));
        assertThat(texts(cache.replay(Topics.all(), Since.time(before)))).containsExactly("x");
    }

    @Test
    void aScheduledMessageIsPublishedOnceItIsDue() {
        TopicCache cache = node(schema.open());
        RecordingSubscriber subscriber = follow(cache);

        Instant before = serverTime();
        cache.schedules().add(Draft.of("t", "later"), HOUR);
        Instant due = cache.schedules().add(Draft.of("t", "soon"), MOMENT).dueAt();
        Instant after = serverTime();

        assertThat(due).isBetween(before.plus(MOMENT), after.plus(MOMENT));
        assertThat(subscriber.awaitTexts(1)).containsExactly("soon");
        assertThat(subscriber.messages().get(0).publishedAt()).isAfterOrEqualTo(due);
        assertThat(cache.schedules().list(Topics.all(), 10, null).items())
                .extracting(ScheduledMessage::text)
                .containsExactly("later");
    }

    @Test
    void aClaimedRowCanBeClaimedAgainOnceItsLeaseHasLapsed() {
        MessageStore store = closing(schema.open());
        Body body = new Body(null, new byte[0], null);
        store.waiting()
                .add(
                        store.settings().read().version(),
                        Stream.of("held", "lapsing")
                                .map(id -> new WaitingTable.NewRow(
                                        new WaitingTable.Content(id, "t", body, 0, null, null), 0, true, true))
                                .toList());
        assertThat(claimOne(store, 1, HOUR)).containsExactly("held 1");
        Instant before = serverTime();
        assertThat(claimOne(store, 3, MOMENT)).containsExactly("lapsing 1");

        Await.equal(List.of("lapsing 2"), () -> claimOne(store, 5, HOUR));

        assertThat(serverTime()).isAfterOrEqualTo(before.plus(MOMENT));
        assertThat(claimOne(store, 7, HOUR)).isEmpty();
    }

    private static List<String> claimOne(MessageStore store, long claim, Duration lease) {
        return store.claims().claim(claim, 1, Micros.of(lease)).stream()
                .map(row -> row.content().id() + " " + row.attempts())
                .toList();
    }

    @Test
    void aDeliveryComesAgainOnceItsLeaseHasLapsed() {
        TopicCache cache = node(schema.open());
        DurableConsumer consumer = cache.consumers()
                .open(
                        "worker",
                        Topics.all(),
                        ConsumerOptions.defaults().withAckWait(HOUR).withBackoff(MOMENT, MOMENT));
        cache.publishAll(List.of(Draft.of("t", "held"), Draft.of("t", "lapsing")));
        Delivery lapsing = consumer.fetch(2, Await.PATIENCE).get(1);
        Instant before = serverTime();
        assertThat(lapsing.extend(MOMENT)).isTrue();

        List<Delivery> again = consumer.fetch(2, Await.PATIENCE);

        assertThat(serverTime()).isAfterOrEqualTo(before.plus(MOMENT));
        assertThat(again)
                .extracting(delivery -> delivery.message().text() + " " + delivery.attempt())
                .containsExactly("lapsing 2");
        assertThat(lapsing.ack()).isFalse();
    }

    @Test
    void anExpiredMessageIsRemovedAndIsAGap() {
        TopicCache cache = node(schema.open());
        Marker first = cache.publish(Draft.of("t", "lasting").withTtl(HOUR)).marker();
        Marker brief = cache.publish(Draft.of("t", "brief").withTtl(MOMENT)).marker();

        Await.equal(1L, () -> schema.sql().number("SELECT count(*) FROM topiccache_messages"));

        assertThat(serverTime()).isAfterOrEqualTo(brief.time().plus(MOMENT));
        assertThat(texts(cache)).containsExactly("lasting");
        Replay resumed = cache.replay(Topics.all(), first);
        assertThat(texts(resumed)).isEmpty();
        assertThat(resumed.continuity()).isEqualTo(Continuity.GAP);
    }

    @Test
    void anIdempotencyKeyLapsesAtTheEndOfItsWindow() {
        TopicCache cache = manualNode(schema.open());
        cache.publish(Draft.of("t", "lasting").withIdempotencyKey("lasting"));
        cache.admin().setRetention(Retention.defaults().withIdempotencyWindow(MOMENT));
        cache.publish(Draft.of("t", "first").withIdempotencyKey("brief"));

        Await.equal(
                false,
                () -> cache.publish(Draft.of("t", "second").withIdempotencyKey("brief"))
                        .duplicate());

        assertThat(cache.publish(Draft.of("t", "again").withIdempotencyKey("lasting"))
                        .duplicate())
                .isTrue();
        List<Message> log = log(cache);
        assertThat(log).extracting(Message::text).containsExactly("lasting", "first", "second");
        assertThat(log.get(2).publishedAt())
                .isAfterOrEqualTo(log.get(1).publishedAt().plus(MOMENT));
    }
}
