package dev.topiccache.mysql;

import static org.assertj.core.api.Assertions.assertThat;

import dev.topiccache.Continuity;
import dev.topiccache.Marker;
import dev.topiccache.Message;
import dev.topiccache.Receipt;
import dev.topiccache.Replay;
import dev.topiccache.TopicCache;
import dev.topiccache.Topics;
import dev.topiccache.testing.MySqlProcess;
import dev.topiccache.testing.TestMySql;
import dev.topiccache.testkit.Await;
import dev.topiccache.testkit.FaultProxy;
import dev.topiccache.testkit.RecordingSubscriber;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

/** A real replica takes over from the primary. Nodes know both by one URL. */
class PromotionTest extends ServerFixture {
    private final MySqlProcess primary = closing(newServer());
    private final TestMySql database = login(withStore(primary.database()), TO_RUN);
    private final MySqlProcess replica = closing(primary.replica());

    /** The replica comes first, so that a node has to look for the primary. */
    private TopicCache node(boolean otherDriver) {
        return node(
                MySqlStore.open(through(database, otherDriver).urlAt(replica.address() + "," + primary.address())),
                builder -> builder.batchLimit(5, 1 << 20).publishTimeout(Duration.ofMinutes(2)));
    }

    @Test
    void aPlannedSwitchLosesNothingThoughTheFormerPrimaryStillAnswers() {
        losesNothing(() -> {
            primary.sql().execute("SET GLOBAL read_only = ON");
            replica.awaitReplayOf(primary);
        });
    }

    @Test
    void withSemiSynchronousReplicationACrashLosesNothing() {
        replica.confirmCommitsOf(primary);

        losesNothing(() -> {
            primary.crash();
            replica.awaitReplayOfReceived();
        });
    }

    @Test
    void anAddressThatTurnsToAReplicaWhileThatLagsGivesNoGapAndNoRepeat() {
        FaultProxy address = closing(FaultProxy.to(primary.port()));
        TopicCache cache = node(MySqlStore.open(database.urlThrough(address.port())), builder -> builder);
        RecordingSubscriber subscriber = follow(cache);
        cache.publish("t", "applied");
        replica.awaitReplayOf(primary);
        replica.confirmCommitsOf(primary);
        replica.sql().execute("STOP REPLICA SQL_THREAD");
        cache.publish("t", "received");
        subscriber.awaitTexts(2);

        primary.crash();
        address.retarget(replica.port());
        Await.asserted(
                () -> assertThat(cache.admin().health().problem().orElse("")).contains("1290"));
        assertThat(cache.admin().health().reachable()).isFalse();
        replica.sql().execute("START REPLICA SQL_THREAD");
        replica.awaitReplayOfReceived();
        replica.promote();
        Await.until("health", () -> cache.admin().health().healthy());
        cache.publish("t", "promoted");

        assertThat(subscriber.awaitTexts(3)).containsExactly("applied", "received", "promoted");
        assertThat(subscriber.gaps()).isEmpty();
    }

    private void losesNothing(Runnable endOfPrimary) {
        TopicCache publisher = node(false);
        TopicCache reader = node(true);
        RecordingSubscriber subscriber = follow(reader);
        List<String> texts = numbered("m", 2000);
        List<CompletableFuture<Receipt>> receipts = new ArrayList<>();
        drafts("t", texts.subList(0, 1900)).forEach(draft -> receipts.add(publisher.publishAsync(draft)));
        Marker early = Await.result(receipts.get(99)).marker();

        endOfPrimary.run();
        drafts("t", texts.subList(1900, 2000)).forEach(draft -> receipts.add(publisher.publishAsync(draft)));
        replica.promote();

        receipts.forEach(Await::result);
        assertThat(subscriber.awaitTexts(texts.size())).isEqualTo(texts);
        assertThat(subscriber.gaps()).isEmpty();
        assertThat(receipts.stream().map(Await::result).map(Receipt::marker).toList())
                .isEqualTo(log(reader).stream().map(Message::marker).toList());
        Replay replay = reader.replay(Topics.all(), early);
        assertThat(texts(replay)).isEqualTo(texts.subList(100, texts.size()));
        assertThat(replay.continuity()).isEqualTo(Continuity.COMPLETE);
    }

    @Test
    void commitsThatAnAsynchronousReplicaLackedMakeTheirMarkersUncertain() {
        TopicCache publisher = node(false);
        TopicCache reader = node(true);
        RecordingSubscriber remote = follow(reader);
        RecordingSubscriber local = follow(publisher);
        Marker kept = publisher.publish("t", "kept").marker();
        replica.awaitReplayOf(primary);
        replica.pauseReplay();
        Marker lost =
                last(publisher.publishAll(drafts("t", numbered("lost", 2)))).marker();
        remote.awaitTexts(3);
        local.awaitTexts(3);

        primary.crash();
        replica.promote();
        publisher.publishAll(drafts("t", numbered("new", 4)));

        Replay doubtful = reader.replay(Topics.all(), lost);
        assertThat(texts(doubtful)).containsExactly("kept", "new0", "new1", "new2", "new3");
        assertThat(doubtful.continuity()).isEqualTo(Continuity.UNCERTAIN);
        Replay exact = reader.replay(Topics.all(), kept);
        assertThat(texts(exact)).isEqualTo(numbered("new", 4));
        assertThat(exact.continuity()).isEqualTo(Continuity.COMPLETE);
        for (RecordingSubscriber subscriber : List.of(remote, local)) {
            Await.until("delivery to go on", () -> subscriber.texts().contains("new3"));
            assertThat(subscriber.events())
                    .startsWith("<caught up>", "kept", "lost0", "lost1", "<UNCERTAIN>")
                    .endsWith("new0", "new1", "new2", "new3");
        }
    }
}
