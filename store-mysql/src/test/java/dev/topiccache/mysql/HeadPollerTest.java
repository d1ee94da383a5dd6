package dev.topiccache.mysql;

import static org.assertj.core.api.Assertions.assertThat;

import dev.topiccache.TopicCache;
import dev.topiccache.testing.TestMySql;
import dev.topiccache.testkit.Await;
import dev.topiccache.testkit.RecordingSubscriber;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A node finds other nodes' messages by asking, and asks little while nothing happens. */
class HeadPollerTest extends ServerFixture {
    @ParameterizedTest
    @CsvSource({"0, 15", "375, 15", "1000, 40", "5000, 200", "12500, 500", "86400000, 500"})
    void thePauseGrowsWithTheQuietTime(long quietMillis, long pauseMillis) {
        assertThat(Duration.ofNanos(
                        HeadPoller.pauseAfter(Duration.ofMillis(quietMillis).toNanos())))
                .isEqualTo(Duration.ofMillis(pauseMillis));
    }

    @Test
    void itDeliversWithoutCoresPollingAndAfterItsConnectionIsKilled() {
        TestMySql database = server().database().newDatabase();
        RecordingSubscriber subscriber = follow(manualNode(MySqlStore.open(database.url())));
        TopicCache publisher = manualNode(MySqlStore.open(database.url()));

        publisher.publish("t", "first");
        subscriber.awaitTexts(1);
        killSessions(database);
        publisher.publish("t", "second");

        assertThat(subscriber.awaitTexts(2)).containsExactly("first", "second");
    }

    @Test
    void anIdleTurnIsOneStatementEvenOnAHostsConnection() {
        List<String> sent = new CopyOnWriteArrayList<>();
        MySqlStore store =
                closing(MySqlStore.open(TappedSource.of(server().database().newDatabase(), sent::add)));
        List<Long> heads = new CopyOnWriteArrayList<>();
        sent.clear();

        store.watch(heads::add);

        Await.until("some turns", () -> sent.size() > 10);
        assertThat(sent)
                .filteredOn(text -> !text.equals("do 0"))
                .allMatch(text -> text.startsWith("select max(sequence)"));
        assertThat(heads).containsExactly(0L);
    }
}
