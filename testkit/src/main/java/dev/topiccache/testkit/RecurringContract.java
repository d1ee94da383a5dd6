package dev.topiccache.testkit;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.topiccache.Draft;
import dev.topiccache.Health;
import dev.topiccache.Message;
import dev.topiccache.Page;
import dev.topiccache.Recurrence;
import dev.topiccache.RecurringSchedule;
import dev.topiccache.Schedules;
import dev.topiccache.StoreMove;
import dev.topiccache.TopicCache;
import dev.topiccache.Topics;
import dev.topiccache.spi.MessageStore;
import dev.topiccache.spi.StoreException;
import dev.topiccache.spi.Transfer.Section;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;

/** A recurring schedule fires each occurrence once, whichever nodes run and whatever they are told at their start. */
@NeedsEveryRole
abstract class RecurringContract extends KeysConcern {
    private static final Recurrence HOURLY = Recurrence.every(HOUR);
    private static final Draft DIGEST = Draft.of("t", "digest");

    private final Instant start = clock.instant();

    RecurringContract(Supplier<Storage> newStorage) {
        super(newStorage);
    }

    private void runAfter(TopicCache cache, Duration time) {
        clock.advance(time);
        cache.admin().runDueWork();
    }

    private static Instant dueOf(Message message) {
        return Instant.parse(message.headers().getOrDefault(Recurrence.DUE_HEADER, ""));
    }

    /** Returns each message's text, and the minutes from the start to its due time. */
    private List<String> runs(TopicCache cache) {
        return log(cache).stream()
                .map(message -> message.text() + "@"
                        + Duration.between(start, dueOf(message)).toMinutes())
                .toList();
    }

    private static List<String> names(TopicCache cache) {
        return cache.schedules().listRecurring(100, null).items().stream()
                .map(RecurringSchedule::name)
                .toList();
    }

    @Test
    void dueWorkFailsIfTheStoreRefusesEveryStepOfASchedule() {
        FaultInjector faults = new FaultInjector();
        TopicCache cache = nodes().open(faults::wrap, TopicCache.Builder::manualDueWork);
        cache.schedules().repeat("digest", DIGEST, HOURLY);
        faults.always("RecurringTable.advance", FaultInjector.failure(StoreException.Kind.REFUSED));

        assertThrows(StoreException.class, () -> runAfter(cache, HOUR));

        faults.heal();
        cache.admin().runDueWork();
        assertEquals(List.of("digest@60"), runs(cache));
    }

    @Test
    void eachOccurrenceHasANewIdItsDueTimeAndTheDraftsContents() {
        TopicCache cache = node();
        Draft draft = DIGEST.withHeader("kind", "daily").withTtl(DAY);
        assertEquals(
                start.plus(HOUR),
                cache.schedules().repeat("digest", draft, HOURLY).nextAt());

        runAfter(cache, HOUR.minus(MICROSECOND));
        assertLog(cache);
        runAfter(cache, MICROSECOND);
        runAfter(cache, HOUR);

        assertEquals(List.of("digest@60", "digest@120"), runs(cache));
        Message last = log(cache).get(1);
        assertNotEquals(log(cache).get(0).id(), last.id());
        assertEquals(
                Map.of("kind", "daily", Recurrence.DUE_HEADER, clock.instant().toString()), last.headers());
        assertEquals(clock.instant().plus(DAY), last.expiresAt());
        assertFalse(cache.publish(draft).duplicate(), "the draft's own id is still free");
    }

    @Test
    void nodesThatStartAndFireTogetherGiveOneScheduleAndOneMessageEachTime() {
        List<TopicCache> caches = List.of(node(), node(), node());
        concurrently(caches, cache -> cache.schedules().repeat("digest", Draft.of("t", "digest"), HOURLY));

        for (int hour = 0; hour < 3; hour++) {
            clock.advance(HOUR);
            runDueWorkConcurrently(caches);
        }

        assertEquals(List.of("digest"), names(caches.get(0)));
        assertEquals(List.of("digest@60", "digest@120", "digest@180"), runs(caches.get(0)));
    }

    @Test
    void aRunningNodeFiresByItself() {
        TopicCache cache = runningNode(options -> options);
        cache.schedules().repeat("digest", DIGEST, HOURLY);

        clock.advance(HOUR);

        Await.equal(List.of("digest@60"), () -> runs(cache));
    }

    @Test
    void aStartKeepsTheNextTimeUnlessTheRecurrenceHasChanged() {
        node().schedules().repeat("digest", DIGEST, HOURLY);
        clock.advance(MINUTE);
        Schedules later = node().schedules();

        assertEquals(
                start.plus(HOUR),
                later.repeat("digest", Draft.of("t", "digest"), Recurrence.every(HOUR))
                        .nextAt());
        assertEquals(
                start.plus(HOUR),
                later.repeat("digest", Draft.of("t", "new text"), HOURLY).nextAt());
        assertEquals("new text", later.listRecurring(1, null).items().get(0).text());
        assertEquals(
                clock.instant().plus(DAY),
                later.repeat("digest", DIGEST, Recurrence.every(DAY)).nextAt());
    }

    @Test
    void missedRunsCollapseIntoOneThatNoStartLoses() {
        node().schedules().repeat("digest", DIGEST, HOURLY);
        clock.advance(Duration.ofMinutes(330));
        TopicCache cache = node();
        cache.schedules().repeat("digest", DIGEST, HOURLY);

        runAfter(cache, Duration.ZERO);
        runAfter(cache, Duration.ofMinutes(30));
        clock.advance(HOUR);
        cache.schedules().repeat("digest", Draft.of("t", "changed"), Recurrence.every(DAY));
        runAfter(cache, Duration.ZERO);

        assertEquals(List.of("digest@60", "digest@360", "changed@420"), runs(cache));
    }

    @Test
    void halfPastTwoFiresOnceOnBothDaysOnWhichTheClocksChange() {
        TopicCache cache = node();
        for (String midnight : List.of("2031-03-29T23:00:00Z", "2031-10-25T22:00:00Z")) {
            clock.set(Instant.parse(midnight));
            cache.schedules().repeat("nightly", DIGEST, Recurrence.cron("30 2 * * *", ZoneId.of("Europe/Berlin")));
            for (int step = 0; step < 10; step++) {
                runAfter(cache, Duration.ofMinutes(30));
            }
            assertEquals(1, log(cache).size(), midnight);
            assertTrue(cache.schedules().stop("nightly"));
        }
    }

    @Test
    void schedulesAreListedByNameAndStopped() {
        TopicCache cache = node();
        Recurrence cron = Recurrence.cron("@daily", ZoneOffset.UTC);
        for (String name : List.of("é", "b", " a")) {
            cache.schedules().repeat(name, DIGEST, cron);
        }
        cache.schedules().add(Draft.of("t", "once").withIdempotencyKey("b"), DAY.multipliedBy(2));

        Page<RecurringSchedule> first = cache.schedules().listRecurring(2, null);
        Page<RecurringSchedule> second =
                cache.schedules().listRecurring(2, first.nextToken().orElseThrow());
        RecurringSchedule last = second.items().get(0);

        assertEquals(List.of(" a", "b", "é"), names(cache));
        assertEquals(
                List.of(2, 3L, Optional.empty()), List.of(first.items().size(), first.total(), second.nextToken()));
        assertEquals(
                List.of("é", "t", cron, cron.next(start)),
                List.of(last.name(), last.topic(), last.recurrence(), last.nextAt()));
        assertEquals(List.of("once"), waiting(cache));
        assertEquals(4, cache.admin().stats().waiting());

        assertTrue(cache.schedules().stop("b"));
        assertFalse(cache.schedules().stop("b"));
        runAfter(cache, DAY);
        assertEquals(2, log(cache).size());
    }

    @Test
    void manySchedulesThatAreDueTogetherAllFire() {
        TopicCache cache = node(options -> options.batchLimit(1000, 1000));
        for (String name : numbered("s", 12)) {
            cache.schedules().repeat(name, Draft.of("t", new byte[400]), HOURLY);
        }

        runAfter(cache, HOUR);

        assertEquals(12, log(cache).size());
    }

    @Test
    void occurrencesGoThroughTheDispatcherAndDoNotPileUpWithoutOne() {
        List<String> dispatched = new CopyOnWriteArrayList<>();
        TopicCache dispatching = node(options -> options.dispatcher(
                message -> dispatched.add(message.scheduleKey().orElseThrow() + " " + message.dueAt())));
        TopicCache plain = node();
        dispatching.schedules().repeat("digest", DIGEST, HOURLY);

        runAfter(plain, HOUR);
        runAfter(plain, HOUR);
        assertLog(plain);
        runAfter(dispatching, Duration.ZERO);

        assertEquals(List.of("digest " + clock.instant()), dispatched);
        assertEquals(List.of("digest@120"), runs(plain));
    }

    @Test
    void anOccurrenceKeepsTheTurnOfTheOneThatItReplaces() {
        List<String> dispatched = new CopyOnWriteArrayList<>();
        TopicCache dispatching = node(options -> options.dispatchConcurrency(1)
                .dispatcher(message -> dispatched.add(message.text() + "@"
                        + Duration.between(start, message.dueAt()).toMinutes())));
        TopicCache plain = node();
        dispatching.schedules().repeat("digest", DIGEST, HOURLY);
        for (int minutes : List.of(30, 90, 150)) {
            dispatching.schedules().add(Draft.of("t", "once"), Duration.ofMinutes(minutes));
        }

        for (int hour = 0; hour < 3; hour++) {
            runAfter(plain, HOUR);
        }
        runAfter(dispatching, Duration.ZERO);

        assertEquals(List.of("once@30", "digest@180", "once@90", "once@150"), dispatched);
    }

    @Test
    void aLostAnswerRepeatsNothing() {
        FaultInjector faults = new FaultInjector();
        TopicCache cache = nodes().open(faults::wrap, TopicCache.Builder::manualDueWork);
        faults.once("RecurringTable.put", FaultInjector.lostAnswer());
        faults.once("RecurringTable.advance", FaultInjector.lostAnswer());

        cache.schedules().repeat("digest", DIGEST, HOURLY);
        runAfter(cache, HOUR);

        assertEquals(List.of("digest@60"), runs(cache));
    }

    @Test
    void aScheduleThatIsPurgedWhileANodeFiresItStaysGone() {
        FaultInjector faults = new FaultInjector();
        TopicCache cache = nodes().open(faults::wrap, TopicCache.Builder::manualDueWork);
        TopicCache other = node();
        cache.schedules().repeat("digest", DIGEST, HOURLY);

        Interleaving.beforeStep(
                faults, "RecurringTable.advance", () -> other.admin().purge(T), () -> {
                    runAfter(cache, HOUR);
                    return true;
                });

        assertLog(cache);
        assertEquals(0, cache.admin().stats().waiting());
    }

    @Test
    void aStartThatRacesWithAnOccurrenceDoesNotBringItsTimeBack() {
        FaultInjector faults = new FaultInjector();
        TopicCache starting = nodes().open(faults::wrap, TopicCache.Builder::manualDueWork);
        TopicCache firing = node();
        firing.schedules().repeat("digest", DIGEST, HOURLY);
        clock.advance(HOUR);

        Interleaving.beforeStep(
                faults,
                "RecurringTable.put",
                firing.admin()::runDueWork,
                () -> starting.schedules().repeat("digest", Draft.of("t", "changed"), HOURLY));
        runAfter(firing, HOUR);

        assertEquals(List.of("digest@60", "changed@120"), runs(firing));
    }

    @Test
    void purgingAndErasingATopicStopItsSchedules() {
        TopicCache cache = node();
        for (String topic : List.of("a.1", "b.1", "c.1")) {
            cache.schedules().repeat(topic, Draft.of(topic, topic), HOURLY);
        }

        cache.admin().purge(Topics.matching("a.*"));
        cache.admin().erase(Topics.of("b.1"));
        runAfter(cache, HOUR);

        assertEquals(List.of("c.1"), names(cache));
        assertEquals(List.of("c.1@60"), runs(cache));
    }

    @Test
    void aSmallStepBackRepeatsNoRunAndALeapAheadSilencesNone() {
        TopicCache cache = node();
        cache.schedules().repeat("digest", DIGEST, HOURLY);
        runAfter(cache, HOUR);
        runAfter(cache, MINUTE.negated());
        cache.schedules().repeat("digest", DIGEST, HOURLY);
        runAfter(cache, MINUTE);
        assertEquals(List.of("digest@60"), runs(cache));

        runAfter(cache, DAY);
        runAfter(cache, DAY.negated());
        assertEquals(
                clock.instant().plus(HOUR),
                cache.schedules().listRecurring(1, null).items().get(0).nextAt());

        runAfter(cache, DAY);
        clock.advance(DAY.negated());
        assertEquals(
                clock.instant().plus(HOUR),
                node().schedules().repeat("digest", DIGEST, HOURLY).nextAt());
    }

    @Test
    void aNodeThatStartsAfterTheClockWasPutRightBringsNextTimesBack() {
        TopicCache misled = node();
        misled.schedules().repeat("digest", DIGEST, HOURLY);
        runAfter(misled, DAY);
        misled.close();
        clock.advance(DAY.negated());

        TopicCache cache = node();
        runAfter(cache, Duration.ZERO);
        runAfter(cache, HOUR);

        assertEquals(2, runs(cache).size());
    }

    @Test
    void aLeapThatNoRunningNodeHasSeenSilencesAScheduleForAnHourAtMost() {
        TopicCache cache = node();
        runAfter(cache, Duration.ZERO);
        clock.advance(DAY);
        cache.schedules().repeat("digest", DIGEST, HOURLY);
        clock.advance(DAY.negated());

        runAfter(cache, HOUR);
        runAfter(cache, HOUR);

        assertEquals(List.of("digest@120"), runs(cache));
    }

    @Test
    void aNodeThatHasStoodStillSinceItReadTheClockRepeatsNoRun() {
        FaultInjector faults = new FaultInjector();
        TopicCache stalled = nodes().open(faults::wrap, TopicCache.Builder::manualDueWork);
        TopicCache firing = node();
        firing.schedules().repeat("digest", DIGEST, HOURLY);
        Runnable twoRuns = () -> {
            runAfter(firing, HOUR);
            runAfter(firing, HOUR);
        };

        Interleaving.beforeStep(faults, "RecurringTable.list", twoRuns, () -> {
            runAfter(stalled, Duration.ZERO);
            return true;
        });
        runAfter(firing, MINUTE);

        assertEquals(List.of("digest@60", "digest@120"), runs(firing));
    }

    @Test
    void aScheduleIsEncryptedRotatedAndMoved() {
        MessageStore source = nodes().store();
        nodeWith("k1").schedules().repeat("digest", Draft.of("t", "secret"), HOURLY);
        assertEquals(Set.of("k1"), rows().keyIds());
        nodeWith("k2", "k1").admin().rotateKeys(progress -> {});
        assertEquals(Set.of("k2"), rows().keyIds());

        recreateStorage();
        StoreMove.between(source, nodes().store()).run();
        TopicCache moved = nodeWith("k2");
        runAfter(moved, HOUR);
        runAfter(moved, HOUR);

        assertEquals(List.of("secret@60", "secret@120"), runs(moved));
        assertEquals(Set.of("k2"), rows().keyIds());
    }

    @Test
    void aDamagedScheduleShowsInHealthHoldsUpNoOtherAndIsMendedByTheNextStart() {
        TopicCache cache = nodeWith("k1");
        cache.schedules().repeat("damaged", Draft.of("t", "damaged"), HOURLY);
        String id = rows().withBodies().get(0).messageId();
        rows().tamper(Section.WAITING, id, body -> StoredRows.withBitFlipped(body, -1));
        cache.schedules().repeat("digest", DIGEST, HOURLY);

        runAfter(cache, HOUR);

        assertEquals(List.of("digest@60"), runs(cache));
        assertEquals(List.of("damaged", "digest"), names(cache));
        assertEquals(
                List.of("recurring schedules"),
                cache.admin().health().jobs().stream()
                        .filter(Health.Job::failing)
                        .map(Health.Job::name)
                        .toList());

        cache.schedules().stop("digest");
        cache.schedules().repeat("damaged", Draft.of("t", "damaged"), HOURLY);
        runAfter(cache, HOUR);
        assertEquals(List.of("digest@60", "damaged@120"), runs(cache));
        assertTrue(cache.admin().health().healthy());
    }

    @Test
    void healthFailsUntilTheLastDamagedScheduleIsStopped() {
        TopicCache cache = nodeWith("k1");
        List.of("a", "b", "c").forEach(name -> cache.schedules().repeat(name, DIGEST, HOURLY));
        rows().withBodies()
                .forEach(row ->
                        rows().tamper(Section.WAITING, row.messageId(), body -> StoredRows.withBitFlipped(body, -1)));
        runAfter(cache, HOUR);

        for (String name : List.of("c", "a", "b")) {
            assertFalse(cache.admin().health().healthy(), name);
            cache.schedules().stop(name);
            runAfter(cache, Duration.ZERO);
        }

        assertTrue(cache.admin().health().healthy());
    }

    @Test
    void badArgumentsAreRefused() {
        Schedules schedules = node().schedules();

        assertRefused("name", () -> schedules.repeat("", DIGEST, HOURLY));
        assertRefused("idempotency key", () -> schedules.repeat("n", DIGEST.withIdempotencyKey("k"), HOURLY));
        assertRefused("schedule key", () -> schedules.repeat("n", DIGEST.withScheduleKey("k"), HOURLY));
        assertRefused("expected", () -> schedules.repeat("n", DIGEST.withExpectedSequence(0), HOURLY));
        assertRefused("payload", () -> schedules.repeat("n", Draft.of("t", new byte[(1 << 20) + 1]), HOURLY));
        assertRefused("page token", () -> schedules.listRecurring(1, "nonsense"));
        assertRefused("name", () -> schedules.stop("a\nb"));
        assertEquals(0, schedules.listRecurring(1, null).total());
    }
}
