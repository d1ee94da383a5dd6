package dev.topiccache.testkit;

import static dev.topiccache.Continuity.COMPLETE;
import static dev.topiccache.Continuity.GAP;
import static dev.topiccache.Continuity.UNCERTAIN;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.topiccache.Continuity;
import dev.topiccache.Draft;
import dev.topiccache.DurableConsumer;
import dev.topiccache.Marker;
import dev.topiccache.Receipt;
import dev.topiccache.Since;
import dev.topiccache.TopicCache;
import dev.topiccache.Topics;
import dev.topiccache.spi.Erasure;
import dev.topiccache.spi.MessageStore;
import dev.topiccache.spi.StandIns;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CountDownLatch;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;

/** Erasing topics, and what readers are told of topics that the store has erased or forgotten. */
@NeedsEveryRole
abstract class ErasingContract extends ConsumerConcern {
    private static final Duration MONTH = Duration.ofDays(30);
    private static final Topics ANN = Topics.matching("user.ann.>");

    ErasingContract(Supplier<Storage> newStorage) {
        super(newStorage);
    }

    @Test
    void aSlowSubscriberIsToldOfAPurgeThatItsNodeSawBeforeTheErasure() {
        TopicCache cache = node();
        TopicCache other = node();
        publish(cache, "user.ann.inbox", "first", "second");
        CountDownLatch hold = new CountDownLatch(1);
        CountDownLatch held = new CountDownLatch(1);
        RecordingSubscriber slow = new RecordingSubscriber(message -> {
            held.countDown();
            hold.await();
        });
        RecordingSubscriber witness = new RecordingSubscriber();
        cache.subscribe(ANN, Since.all(), slow);
        cache.subscribe(Topics.of("later"), Since.all(), witness);
        try {
            Await.asserted(() -> assertEquals(0, held.getCount()));
            other.admin().purge(ANN);
            other.publish(Draft.of("later", "seen"));
            witness.awaitTexts(1);
            other.admin().erase(ANN);
        } finally {
            hold.countDown();
        }

        assertEquals(GAP, slow.awaitGap().continuity());
        assertEquals(List.of("first"), slow.texts());
    }

    @Test
    void anErasedTopicsKeySwallowsNoLaterPublish() {
        TopicCache cache = node();
        cache.publish(keyed("user.ann.inbox", "old"));
        cache.publish(keyed("user.bob.inbox", "kept"));

        assertEquals(1, node().admin().erase(ANN));

        assertFalse(cache.publish(keyed("user.ann.inbox", "new")).duplicate());
        assertTrue(cache.publish(keyed("user.bob.inbox", "repeated")).duplicate());
        assertLog(cache, "kept", "new");
        assertStats(cache, 2, 7, 2, 3);
        assertRefused("topics", () -> cache.admin().erase(nothing()));
    }

    @SuppressWarnings("NullAway") // As a host without null checks could.
    private static Topics nothing() {
        return null;
    }

    @Test
    void readersOfAnErasedTopicAreToldOfAGapAndOthersOfNothing() {
        TopicCache cache = node();
        Marker before = head(cache);
        Marker erased = cache.publish("user.ann.inbox", "erased").marker();
        cache.publish("user.bob.inbox", "kept");

        cache.admin().erase(Topics.of("user.ann.inbox"));

        assertReplay(cache.replay(Topics.of("user.ann.inbox"), before), GAP);
        assertReplay(cache.replay(ANN, before), GAP);
        assertReplay(cache.replay(ANN, Since.ago(MINUTE)), GAP);
        assertReplay(cache.replay(Topics.matching("*.*.inbox"), before), GAP, "kept");
        assertReplay(cache.replay(ALL, before), GAP, "kept");
        assertReplay(cache.replay(ANN, erased), COMPLETE);
        assertReplay(cache.replay(ANN, Since.all()), COMPLETE);
        assertReplay(cache.replay(Topics.of("user.bob.inbox", "user.new.inbox"), before), COMPLETE, "kept");
        assertReplay(cache.replay(Topics.matching("user.bob.>", "*.ann", "*.*"), before), COMPLETE, "kept");
    }

    @Test
    void theGapOutlastsASecondErasureAndIsThenForgottenLikeAnyOther() {
        TopicCache cache = node();
        Marker before = head(cache);
        Marker first = cache.publish("t", "first").marker();
        cache.admin().erase(ALL);
        clock.advance(DAY);
        cache.publish("t", "second");
        cache.admin().erase(ALL);
        cache.admin().erase(ALL);

        clock.advance(MONTH.minus(MICROSECOND));
        cache.admin().runDueWork();
        assertReplay(cache.replay(T, first), GAP);

        clock.advance(MICROSECOND);
        cache.admin().runDueWork();
        assertReplay(cache.replay(T, before), UNCERTAIN);
        assertStats(cache, 0, 0, 0, 2);
    }

    @Test
    void theDeepestTopicsAndTheLargestSelectionsAreToldToo() {
        TopicCache cache = node();
        Marker before = head(cache);
        String deep = "a.".repeat(127) + "z";
        cache.publish(deep, "erased");
        cache.publish("n9999", "erased");
        Topics most = Topics.of(numbered("n", 10_000));

        assertEquals(1, cache.admin().erase(Topics.of(deep)));
        assertEquals(1, cache.admin().erase(most));

        assertReplay(cache.replay(Topics.of(deep), before), GAP);
        assertReplay(cache.replay(Topics.matching("a.".repeat(100) + ">"), before), GAP);
        assertReplay(cache.replay(most, before), GAP);
    }

    @Test
    void aPatternErasesMoreTopicsAndKeysThanOneStepTakes() {
        List<MessageStore> stores = new ArrayList<>();
        TopicCache cache = nodes().open(
                        opened -> {
                            stores.add(opened);
                            return opened;
                        },
                        TopicCache.Builder::manualDueWork);
        List<Draft> drafts = new ArrayList<>(List.of(keyed("user.7.kept", "kept")));
        numbered("user.", 1100).forEach(user -> drafts.add(keyed(user + ".inbox", "")));
        numbered("key", 2100)
                .forEach(key -> drafts.add(Draft.of("user.7.inbox", "").withIdempotencyKey(key)));
        cache.publishAll(drafts);

        assertEquals(3200, cache.admin().erase(Topics.matching("user.*.inbox")));

        Erasure left = stores.get(0).erasure().orElseThrow();
        assertEquals(List.of("user.7.kept"), left.topicsWithKeys("", "", 5000));
        assertEquals(
                List.of("user.7.kept"),
                left.topics("", "", 5000).stream()
                        .filter(name -> !StandIns.isStandIn(name))
                        .toList());
    }

    @Test
    void aSubscriberWhoseNodeNeverSawTheErasedMessageIsTold() {
        TopicCache cache = unpollingNode();
        RecordingSubscriber told = caughtUp(cache, T, Since.now());
        RecordingSubscriber other = caughtUp(cache, Topics.of("other"), Since.now());
        Gate tail = gate();
        for (String read : List.of("LogReader.state", "LogReader.rowsAndState")) {
            faults.always(read, step -> {
                tail.pass();
                return step.call();
            });
        }
        TopicCache eraser = node();
        eraser.publish("t", "erased");
        eraser.admin().erase(T);

        tail.open();
        cache.publish("other", "next");

        Await.equal(
                List.of(GAP),
                () -> told.gaps().stream().map(gap -> gap.continuity()).toList());
        Await.equal(List.of("next"), () -> texts(other.messages()));
        assertEquals(List.of(), other.gaps());
    }

    @Test
    void aConsumerIsToldOfAnErasedMessageThatItWasRetrying() {
        TopicCache cache = node();
        List<Continuity> gaps = new ArrayList<>();
        DurableConsumer consumer = open(cache).onGap(gap -> gaps.add(gap.continuity()));
        cache.publish("t", "erased");
        assertFetch(consumer, "erased#1").get(0).retry(MINUTE);

        cache.admin().erase(T);
        clock.advance(MINUTE);

        assertFetch(consumer);
        assertEquals(List.of(GAP), gaps);
    }

    @Test
    void aConsumerForgetsAnErasedTopicThatItHadDroppedAndStillReportsItsGap() {
        TopicCache cache = node();
        List<Continuity> gaps = new ArrayList<>();
        DurableConsumer consumer = cache.consumers()
                .open("c", Topics.matching("t", "user.ann.>", "user.bob"))
                .onGap(gap -> gaps.add(gap.continuity()));
        cache.publish("user.ann.mail", "erased");
        assertFetch(consumer, "erased#1").get(0).retry(MINUTE);
        cache.consumers().update("c", T, DEFAULTS);

        cache.admin().erase(ANN);
        cache.admin().erase(Topics.matching("user.*"));

        String definition =
                nodes().store().consumers().find("c").orElseThrow().row().definition();
        String options = definition.lines().findFirst().orElseThrow();
        String dropped = new String(Base64.getDecoder().decode(options.substring(options.lastIndexOf(' ') + 1)), UTF_8);
        assertEquals(Set.of(StandIns.of("user.ann.>"), StandIns.of("user.bob")), Set.of(dropped.split("\n", -1)));
        clock.advance(MINUTE);
        assertFetch(consumer);
        assertEquals(List.of(GAP), gaps);
    }

    @Test
    void whatIsPublishedDuringAnErasureKeepsItsKey() {
        TopicCache cache = unpollingNode();
        TopicCache other = node();
        cache.publish("t", "erased");
        faults.once("Removals.remove", step -> {
            other.publish(keyed("t", "later"));
            other.admin().runDueWork();
            return step.call();
        });

        assertEquals(1, cache.admin().erase(T));

        assertTrue(cache.publish(keyed("t", "repeated")).duplicate());
        assertLog(cache, "later");
        assertStats(cache, 1, 5, 1, 2);
    }

    @Test
    void forgettingATopicLeavesThoseCertainThatWereThereBeforeTheMarker() {
        TopicCache cache = node();
        Marker retracted = retracted(cache, "emptied");
        Marker marker = publish(cache, "inbox", "read", MONTH.multipliedBy(2));
        cache.publish("t", "forgotten");
        cache.admin().purge(T);
        publish(cache, "inbox", "unread", MONTH.multipliedBy(2));
        publish(cache, "emptied", "back", MONTH.multipliedBy(2));

        clock.advance(MONTH);
        cache.admin().runDueWork();
        cache.publish("t", "again");
        cache.admin().runDueWork();

        assertReplay(cache.replay(Topics.of("inbox"), marker), COMPLETE, "unread");
        assertReplay(cache.replay(Topics.of("emptied"), retracted), COMPLETE, "back");
        assertReplay(cache.replay(Topics.of("inbox", "t"), marker), UNCERTAIN, "unread", "again");
        assertReplay(cache.replay(Topics.of("inbox", "unknown"), marker), UNCERTAIN, "unread");
        assertReplay(cache.replay(Topics.matching("*"), marker), UNCERTAIN, "unread", "back", "again");
    }

    private static Marker retracted(TopicCache cache, String topic) {
        Receipt receipt = cache.publish(topic, "retracted");
        cache.admin().delete(receipt.id());
        return receipt.marker();
    }

    private static Draft keyed(String topic, String text) {
        return Draft.of(topic, text).withIdempotencyKey("key");
    }
}
