package dev.topiccache.sqlite;

import static org.assertj.core.api.Assertions.assertThat;

import dev.topiccache.Continuity;
import dev.topiccache.Marker;
import dev.topiccache.Since;
import dev.topiccache.Subscription;
import dev.topiccache.TopicCache;
import dev.topiccache.Topics;
import dev.topiccache.testing.suite.NodeFixture;
import dev.topiccache.testkit.Await;
import dev.topiccache.testkit.Gate;
import dev.topiccache.testkit.RecordingSubscriber;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A store that loses commits gives a subscriber nothing of a topic from before it was added, and all that follows. */
class UpdateAndRestoreTest extends NodeFixture {
    private static final Topics BOTH = Topics.of("stays", "joined");

    @TempDir
    Path folder;

    @Test
    void aSubscriberThatIsSetBackStopsAtTheChange() {
        StoreFile file = StoreFile.in(folder);
        TopicCache cache = manualNode(file.open());
        RecordingSubscriber subscriber = new RecordingSubscriber();
        Subscription subscription = cache.subscribe(Topics.of("stays"), Since.now(), subscriber);
        cache.publish("joined", "secret");
        subscription.update(BOTH);
        Marker kept = cache.publish("joined", "kept").marker();
        cache.publish("joined", "lost");
        subscriber.awaitTexts(2);

        loseAllAfter(file, kept).publishAll(drafts("joined", numbered("new", 2)));

        Await.until("the new messages", () -> subscriber.texts().contains("new1"));
        assertThat(subscriber.awaitGap().continuity()).isEqualTo(Continuity.UNCERTAIN);
        assertThat(subscriber.texts()).containsExactly("kept", "lost", "kept", "new0", "new1");
    }

    @Test
    void aChangeWhoseHeadIsLostAppliesFromWhereTheHistoriesPart() {
        StoreFile file = StoreFile.in(folder);
        TopicCache cache = manualNode(file.open());
        Gate gate = new Gate();
        closing(gate::open);
        RecordingSubscriber subscriber = new RecordingSubscriber(message -> gate.pass());
        Subscription subscription = cache.subscribe(Topics.of("stays"), Since.now(), subscriber);
        cache.publish("stays", "blocks");
        gate.awaitArrivals(1);
        Marker kept = cache.publish("joined", "secret").marker();
        cache.publishAll(drafts("joined", numbered("lost", 2)));
        subscription.update(BOTH);

        loseAllAfter(file, kept).publishAll(drafts("joined", numbered("new", 3)));
        follow(cache).awaitTexts(5);
        gate.open();

        assertThat(subscriber.awaitTexts(4)).containsExactly("blocks", "new0", "new1", "new2");
    }

    /** Returns a new node, whose first publish opens an epoch. */
    private TopicCache loseAllAfter(StoreFile file, Marker kept) {
        file.sql().execute("DELETE FROM topiccache_messages WHERE sequence > " + kept.sequence());
        return manualNode(file.open());
    }
}
