package dev.topiccache.testkit;

import static dev.topiccache.CancelResult.CANCELLED;
import static dev.topiccache.CancelResult.NOT_FOUND;
import static dev.topiccache.Continuity.COMPLETE;
import static dev.topiccache.ScheduledMessage.State.DISPATCHING;
import static dev.topiccache.ScheduledMessage.State.WAITING;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertIterableEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.topiccache.Draft;
import dev.topiccache.Marker;
import dev.topiccache.Message;
import dev.topiccache.Page;
import dev.topiccache.Retention;
import dev.topiccache.ScheduledMessage;
import dev.topiccache.Schedules;
import dev.topiccache.Since;
import dev.topiccache.TopicCache;
import dev.topiccache.Topics;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Future;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** A waiting message enters the log exactly once. */
abstract class SchedulingContract extends Concern {

    SchedulingContract(Supplier<Storage> newStorage) {
        super(newStorage);
    }

    @Test
    void aWaitingMessageIsInvisibleAndGetsItsPlaceAndRetentionWhenItFires() {
        TopicCache cache =
                node(options -> options.retention(Retention.defaults().withDefaultAge(HOUR)));
        RecordingSubscriber subscriber = caughtUp(cache, T, Since.now());
        Instant due = clock.instant().plus(HOUR.multipliedBy(2));
        Draft draft = Draft.of("t", "s").withHeader("h", "v");
        ScheduledMessage added = cache.schedules().add(draft, HOUR.multipliedBy(2));
        Marker m = cache.publish("t", "m").marker();
        subscriber.awaitTexts(1);
        assertEquals(
                List.of(draft.id(), due, WAITING, 0),
                List.of(added.id(), added.dueAt(), added.state(), added.attempts()));

        clock.set(due.minus(MICROSECOND));
        cache.admin().runDueWork();
        assertLog(cache);
        assertEquals(Optional.empty(), cache.get(draft.id()));
        assertEquals(1, cache.admin().stats().waiting());

        clock.set(due);
        cache.admin().runDueWork();
        assertReplay(cache.replay(T, m), COMPLETE, "s");
        Message fired = cache.get(draft.id()).orElseThrow();
        assertEquals(
                List.of(due, due.plus(HOUR), Map.of("h", "v")),
                List.of(fired.publishedAt(), fired.expiresAt(), fired.headers()));
        assertEquals(List.of("m", "s"), subscriber.awaitTexts(2));
        assertEquals(0, cache.admin().stats().waiting());
        assertEquals(2, cache.admin().stats().published());
    }

    @Test
    void waitingMessagesOutliveARestartAndTheirTtlStartsWhenTheyFire() {
        TopicCache first = node();
        first.schedules().add(Draft.of("t", "s").withTtl(MINUTE), HOUR);
        first.close();
        clock.advance(DAY.multipliedBy(30));

        TopicCache second = node();
        second.admin().runDueWork();

        assertEquals(
                List.of(clock.instant().plus(MINUTE)),
                log(second).stream().map(Message::expiresAt).toList());
    }

    @Test
    void aBacklogFiresInDueOrderAndThenInTheOrderOfAdding() {
        TopicCache cache = node(options -> options.claim(3, MINUTE));
        Instant now = clock.instant();
        List<Draft> madeFirst = drafts("t", List.of("g", "f", "e"));
        cache.schedules().add(Draft.of("t", "h"), HOUR);
        cache.schedules().addAll(drafts("u", List.of("c", "d")), now.plus(MINUTE));
        cache.schedules().addAll(List.of(madeFirst.get(2), madeFirst.get(1), madeFirst.get(0)), now.plus(MINUTE));
        cache.schedules().add(Draft.of("t", "b"), Duration.ZERO);
        cache.schedules().add(Draft.of("t", "a"), now.minus(DAY));
        assertEquals(List.of("a", "b", "c", "d", "e", "f", "g", "h"), waiting(cache));

        cache.admin().runDueWork();
        assertLog(cache, "a", "b");
        clock.advance(HOUR);
        cache.admin().runDueWork();
        assertLog(cache, "a", "b", "c", "d", "e", "f", "g", "h");
    }

    @Test
    void nodesThatShareABacklogFireEachMessageOnceInOrder() {
        List<TopicCache> nodes = Stream.generate(() -> node(options -> options.claim(50, MINUTE)))
                .limit(3)
                .toList();
        List<String> texts = numbered("s", 1200);
        nodes.get(0).schedules().addAll(drafts("t", texts), clock.instant());

        runDueWorkConcurrently(nodes);

        assertIterableEquals(texts, texts(log(nodes.get(0))));
        assertEquals(List.of(), waiting(nodes.get(0)));
    }

    @Test
    void addingADraftAgainChangesNothingBeforeOrAfterItFired() {
        TopicCache cache = node();
        Draft draft = Draft.of("t", "once").withScheduleKey("k");
        Instant due = cache.schedules().add(draft, MINUTE).dueAt();
        assertEquals(due, cache.schedules().add(draft, HOUR).dueAt());
        assertEquals(List.of("once"), waiting(cache));

        clock.advance(MINUTE);
        cache.admin().runDueWork();
        cache.schedules().add(draft, Duration.ZERO);
        cache.admin().runDueWork();

        assertLog(cache, "once");
        assertEquals(List.of(), waiting(cache));
    }

    @Test
    void anIdempotencyKeyHoldsBetweenPublishedAndScheduledMessages() {
        TopicCache cache = node();
        cache.schedules().add(Draft.of("t", "scheduled second").withIdempotencyKey("a"), MINUTE);
        cache.schedules().add(Draft.of("t", "scheduled first").withIdempotencyKey("b"), MINUTE);
        cache.publish(Draft.of("t", "published first").withIdempotencyKey("a"));
        clock.advance(MINUTE);
        cache.admin().runDueWork();

        assertTrue(cache.publish(Draft.of("t", "published second").withIdempotencyKey("b"))
                .duplicate());
        assertLog(cache, "published first", "scheduled first");
        assertEquals(List.of(), waiting(cache));
    }

    @Test
    @NeedsEveryRole
    void addAnswersARepeatWithItsOriginal() {
        TopicCache cache = node(options -> options.pageLimit(10, 1));
        Draft waits = keyed("t", "k", "waits").withHeader("h", "v").withIdempotencyKey("a");
        Instant due = cache.schedules().add(waits, HOUR).dueAt();
        Draft fired = Draft.of("t", "fired").withIdempotencyKey("b");
        cache.publish(fired);
        Draft fresh = Draft.of("t", "fresh").withIdempotencyKey("c");

        List<ScheduledMessage> answers = cache.schedules()
                .addAll(
                        Stream.concat(
                                        Stream.of(fresh),
                                        Stream.of("a", "b", "c")
                                                .map(key ->
                                                        Draft.of("t", "repeat").withIdempotencyKey(key)))
                                .toList(),
                        due.plus(HOUR));

        assertEquals(
                List.of(
                        List.of(fresh.id(), "fresh", WAITING, due.plus(HOUR), false, false),
                        List.of(waits.id(), "waits", WAITING, due, true, false),
                        List.of(fired.id(), "fired", DISPATCHING, clock.instant(), true, true),
                        List.of(fresh.id(), "fresh", WAITING, due.plus(HOUR), true, false)),
                answers.stream().map(SchedulingContract::facts).toList());
        assertEquals(Map.of("h", "v"), answers.get(1).headers());
        assertEquals(Optional.of("k"), answers.get(1).scheduleKey());
        assertEquals(facts(answers.get(1)), facts(cache.schedules().add(waits, DAY)));
        assertEquals(facts(answers.get(2)), facts(cache.schedules().add(fired, DAY)));
        assertEquals(List.of("waits", "fresh"), waiting(node()));
    }

    @Test
    void theContentsOfAnOriginalThatHasExpiredAreNotMadeUp() {
        TopicCache cache = node();
        String id = cache.publish(Draft.of("t", "original").withTtl(SECOND).withIdempotencyKey("a"))
                .id();
        clock.advance(SECOND);

        ScheduledMessage answer = cache.schedules().add(Draft.of("t", "repeat").withIdempotencyKey("a"), HOUR);

        assertEquals(List.of(id, true, true), List.of(answer.id(), answer.duplicate(), answer.inLog()));
        assertFails(answer::text, id, "is gone");
    }

    private static List<Object> facts(ScheduledMessage message) {
        return List.of(
                message.id(), message.text(), message.state(), message.dueAt(), message.duplicate(), message.inLog());
    }

    @Test
    void aScheduleKeyReplacesTheWaitingMessageOfItsTopic() {
        TopicCache cache = node();
        cache.schedules().add(keyed("t", "k", "v1"), MINUTE);
        cache.schedules().add(keyed("other", "k", "other topic"), MINUTE);
        cache.schedules().add(keyed("t", "j", "replaced by a publish"), MINUTE);

        node().schedules()
                .addAll(
                        List.of(keyed("t", "k", "v2"), keyed("t", "k", "v3")),
                        clock.instant().plus(HOUR));
        cache.publish(keyed("t", "j", "published"));

        assertEquals(List.of("other topic", "v3"), waiting(cache));
        assertEquals(2, cache.admin().stats().waiting());
        clock.advance(HOUR);
        cache.admin().runDueWork();
        assertLog(cache, "published", "other topic", "v3");
    }

    @Test
    void aDuplicateReplacesNothing() {
        TopicCache cache = node();
        Draft published = keyed("t", "k", "published").withIdempotencyKey("i");
        cache.publish(published);
        cache.schedules().add(keyed("t", "k", "stays"), HOUR);

        cache.publish(published);
        cache.publish(keyed("t", "k", "same key").withIdempotencyKey("i"));

        assertEquals(List.of("stays"), waiting(cache));
    }

    @Test
    void cancellingSaysWhatHappened() {
        TopicCache cache = node();
        Schedules schedules = cache.schedules();
        schedules.add(keyed("t", "k", "cancelled by key"), MINUTE);
        String id = schedules.add(Draft.of("t", "cancelled by id"), MINUTE).id();
        schedules.add(keyed("t", "fires", "fired"), MINUTE);

        assertEquals(NOT_FOUND, schedules.cancel("other", "k"));
        assertEquals(CANCELLED, node().schedules().cancel("t", "k"));
        assertEquals(NOT_FOUND, schedules.cancel("t", "k"));
        assertEquals(CANCELLED, schedules.cancelById(id));
        assertEquals(NOT_FOUND, schedules.cancelById(id));
        clock.advance(MINUTE);
        cache.admin().runDueWork();

        assertEquals(NOT_FOUND, schedules.cancel("t", "fires"));
        assertLog(cache, "fired");
    }

    @Test
    void cancelledMeansNeverDeliveredAndAnythingElseMeansDeliveredOnce() {
        TopicCache canceller = node();
        TopicCache firing = node(options -> options.claim(1, MINUTE));
        List<String> keys = numbered("k", 500);
        canceller
                .schedules()
                .addAll(keys.stream().map(key -> keyed("t", key, key)).toList(), clock.instant());

        Future<?> work = inBackground(firing.admin()::runDueWork);
        List<String> notCancelled = keys.stream()
                .filter(key -> canceller.schedules().cancel("t", key) != CANCELLED)
                .toList();
        Await.result(work);

        assertEquals(notCancelled, texts(log(canceller)));
        assertEquals(0, canceller.admin().stats().waiting());
    }

    @Test
    void theListIsPagedWithATrueTotalWhileMessagesComeAndGo() {
        TopicCache cache = node();
        Schedules schedules = cache.schedules();
        Topics rooms = Topics.matching("room.*");
        schedules.addAll(
                Stream.of("a", "b", "c", "d")
                        .map(key -> keyed("room." + key, key, key))
                        .toList(),
                clock.instant().plus(HOUR));
        schedules.add(Draft.of("room.a.deep", "unlisted"), HOUR);

        Page<ScheduledMessage> first = schedules.list(rooms, 2, null);
        schedules.cancel("room.b", "b");
        schedules.add(Draft.of("room.e", "earlier"), MINUTE);
        schedules.add(Draft.of("room.e", "later"), DAY);
        Page<ScheduledMessage> second =
                schedules.list(rooms, 3, first.nextToken().orElseThrow());

        assertEquals(
                List.of("a", "b"),
                first.items().stream().map(ScheduledMessage::text).toList());
        assertEquals(
                List.of("c", "d", "later"),
                second.items().stream().map(ScheduledMessage::text).toList());
        assertEquals(List.of(4L, 5L), List.of(first.total(), second.total()));
        assertEquals(Optional.empty(), second.nextToken());
        assertEquals(Optional.of("c"), second.items().get(0).scheduleKey());
        assertEquals(2, schedules.list(Topics.of("room.e"), 1, null).total());
    }

    @Test
    void aRunningNodeFiresWhatAnotherAddedForEarlierThanItsOwn() {
        TopicCache running = runningNode(options -> options);
        running.schedules().add(Draft.of("t", "in an hour"), HOUR);
        RecordingSubscriber subscriber = caughtUp(running, T, Since.all());
        TopicCache passing = node();
        passing.schedules().add(Draft.of("t", "in a second"), SECOND);
        passing.close();

        clock.advance(SECOND);

        assertEquals(List.of("in a second"), subscriber.awaitTexts(1));
        assertEquals(List.of("in an hour"), waiting(running));
    }

    @Test
    void aNodeWakesForItsOwnDueMessageWithoutPolling() {
        TopicCache cache = runningNode(options -> options.pollingInterval(HOUR).maintenanceInterval(HOUR));
        RecordingSubscriber subscriber = caughtUp(cache, T, Since.all());
        cache.schedules().add(Draft.of("t", "past"), Instant.EPOCH);
        assertEquals(List.of("past"), subscriber.awaitTexts(1));

        cache.schedules().add(Draft.of("t", "soon"), Duration.ofMillis(50));
        clock.advance(Duration.ofMillis(50));
        assertEquals(List.of("past", "soon"), subscriber.awaitTexts(2));
    }

    @Test
    void badInputIsRefusedWithItsCauseAndAddsNothing() {
        TopicCache cache = node(options -> options.maxPayloadBytes(3));
        Schedules schedules = cache.schedules();
        Draft draft = Draft.of("t", "ok");

        assertRefused("negative", () -> schedules.add(draft, Duration.ofNanos(-1)));
        assertRefused("100 years", () -> schedules.add(draft, DAY.multipliedBy(40_000)));
        assertRefused("100 years", () -> schedules.add(draft, Instant.MAX));
        assertRefused("payload", () -> schedules.addAll(List.of(draft, Draft.of("t", "four")), clock.instant()));
        assertRefused("key", () -> schedules.cancel("t", ""));
        assertRefused("wildcard", () -> schedules.cancel("t.*", "k"));
        assertRefused("not a message id", () -> schedules.cancelById("k"));
        assertRefused("page size", () -> schedules.list(ALL, 0, null));
        assertRefused("token", () -> schedules.list(ALL, 10, "damaged"));
        assertEquals(List.of(), waiting(cache));

        schedules.add(draft, Instant.MIN);
        cache.admin().runDueWork();
        assertLog(cache, "ok");
    }

    static Draft keyed(String topic, String key, String text) {
        return Draft.of(topic, text).withScheduleKey(key);
    }
}
