package dev.topiccache.testing.suite;

import static dev.topiccache.Continuity.COMPLETE;
import static dev.topiccache.Continuity.GAP;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.topiccache.ConsumerOptions;
import dev.topiccache.Continuity;
import dev.topiccache.Draft;
import dev.topiccache.DurableConsumer;
import dev.topiccache.Marker;
import dev.topiccache.Recurrence;
import dev.topiccache.Replay;
import dev.topiccache.Since;
import dev.topiccache.StoreMove;
import dev.topiccache.TopicCache;
import dev.topiccache.Topics;
import dev.topiccache.sql.Outbox;
import dev.topiccache.testkit.Await;
import dev.topiccache.testkit.TestClock;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.Set;
import java.util.TreeSet;
import org.junit.jupiter.api.Test;

/** What the tables of a SQL store hold after an erasure, and rows that do not say when their topic began. */
public abstract class ErasureSuite extends SqlSuite {
    private static final Topics USERS = Topics.matching("user.>");
    private static final Topics SECRET = Topics.matching("user.secret.>");

    private final TestDatabase database = newDatabase();
    private final TestClock clock = new TestClock();

    @Test
    void noTableHoldsAnErasedNameKeyOrPayload() throws SQLException {
        TopicCache cache = manualNode(database.open(clock));
        fill(cache, "kept");
        fill(cache, "secret");
        assertThat(tablesWith("secret"))
                .contains("keys", "letters", "messages", "pending", "segments", "topics", "waiting");
        Set<String> kept = tablesWith("kept");

        cache.admin().erase(SECRET);

        assertThat(tablesWith("secret")).isEmpty();
        assertThat(tablesWith("kept")).isEqualTo(kept);
    }

    /** Puts a word into every place that a topic's messages can reach. */
    private void fill(TopicCache cache, String word) throws SQLException {
        String topic = "user." + word + ".inbox";
        Draft draft = Draft.of(topic, word).withHeader(word, word);
        cache.publish(draft.withIdempotencyKey(word));
        cache.publish(Draft.of("user." + word + ".emptied", word));
        cache.admin().purge(Topics.of("user." + word + ".emptied"));
        cache.schedules().add(draft.withScheduleKey(word).withIdempotencyKey(word + 2), Duration.ofDays(1));

        cache.schedules().repeat("digest of " + word, Draft.of(topic, word), Recurrence.every(Duration.ofDays(1)));
        cache.consumers()
                .open("ordered", USERS, ConsumerOptions.defaults().withOrderPerTopic())
                .fetch(10, Duration.ZERO);

        ConsumerOptions options = ConsumerOptions.defaults().withBackoff(Duration.ofHours(1), Duration.ofHours(1));
        DurableConsumer failing = cache.consumers().open("failing", USERS, options);
        DurableConsumer.Worker worker = failing.handle(1, delivery -> {
            throw new IllegalStateException("cannot send " + delivery.message().text());
        });
        Await.until(
                "the handler's error to be stored",
                () -> !database.sql()
                        .rows("SELECT item FROM topiccache_pending WHERE last_error LIKE '%" + word + "%'")
                        .isEmpty());
        worker.close();
        cache.consumers().open("dead", USERS).fetch(10, Duration.ZERO).forEach(delivery -> delivery.deadLetter(word));
        cache.admin().runDueWork();
        try (Connection host = database.sql().connect()) {
            Outbox.of(cache).publish(host, Draft.of(topic, word));
        }
    }

    /** Searches every value of every table. */
    private Set<String> tablesWith(String word) throws SQLException {
        Set<String> found = new TreeSet<>();
        try (Connection host = database.sql().connect();
                Statement statement = host.createStatement()) {
            for (String table : database.tables()) {
                try (ResultSet rows = statement.executeQuery("SELECT * FROM " + table)) {
                    while (rows.next()) {
                        for (int column = 1; column <= rows.getMetaData().getColumnCount(); column++) {
                            Object value = rows.getObject(column);
                            String text = value instanceof byte[] bytes
                                    ? new String(bytes, ISO_8859_1)
                                    : String.valueOf(value);
                            if (text.contains(word)) {
                                found.add(table.substring("topiccache_".length()));
                            }
                        }
                    }
                }
            }
        }
        return found;
    }

    @Test
    void aMoveCarriesTheGapOfAnErasedTopicAndKeepsAnIntactOneCertain() {
        TopicCache cache = manualNode(database.open(clock));
        Marker marker = cache.publish(Draft.of("inbox", "read").withTtl(Duration.ofDays(90)))
                .marker();
        cache.publish("forgotten", "gone");
        cache.admin().purge(Topics.of("forgotten"));
        clock.advance(Duration.ofDays(30));
        cache.publish("user.secret.inbox", "erased");
        cache.admin().erase(SECRET);
        cache.admin().runDueWork();
        cache.close();
        TestDatabase destination = newDatabase();

        StoreMove.between(closing(database.open(clock)), closing(destination.open(clock)))
                .run();

        TopicCache moved = manualNode(destination.open(clock));
        assertThat(continuity(moved, SECRET, marker)).isEqualTo(GAP);
        assertThat(continuity(moved, Topics.of("inbox"), marker)).isEqualTo(COMPLETE);
    }

    private static Continuity continuity(TopicCache cache, Topics topics, Since since) {
        Replay replay = cache.replay(topics, since);
        assertThat(texts(replay)).isEmpty();
        return replay.continuity();
    }
}
