package dev.topiccache.testkit;

import static dev.topiccache.Continuity.COMPLETE;
import static dev.topiccache.Continuity.GAP;
import static dev.topiccache.Continuity.UNCERTAIN;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.topiccache.Draft;
import dev.topiccache.Marker;
import dev.topiccache.Since;
import dev.topiccache.TopicCache;
import dev.topiccache.Topics;
import dev.topiccache.spi.LogReader.Epoch;
import dev.topiccache.spi.LogTime;
import dev.topiccache.spi.MessageStore;
import dev.topiccache.spi.Removals;
import dev.topiccache.spi.Transfer;
import java.time.Instant;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The list of epochs stays short, and no marker is trusted that should not be. */
@NeedsEveryRole
abstract class EpochsContract extends Concern {
    private static final int KEPT = 256;
    private static final Topics QUIET = Topics.of("quiet");

    EpochsContract(Supplier<Storage> newStorage) {
        super(newStorage);
    }

    @Test
    void tenTimesTheOpeningsLeaveAsManyEpochsInAsManySteps() {
        assertEquals(stepsToPrune(300), stepsToPrune(3000));
    }

    private long stepsToPrune(int openings) {
        recreateStorage();
        openings(openings);
        clock.advance(HOUR);
        FaultInjector faults = new FaultInjector();
        TopicCache cache = nodes().open(faults::wrap, TopicCache.Builder::manualDueWork);

        cache.admin().runDueWork();
        assertEquals(KEPT + 2, epochs().size(), "the first, one for all that were pruned, and the newest");
        long steps = faults.steps("LogReader");

        long listings = faults.steps("LogReader.epochs");
        cache.admin().runDueWork();
        assertEquals(listings, faults.steps("LogReader.epochs"), "an idle pass");
        return steps;
    }

    @Test
    void onlyAMarkerOfAPrunedEpochBecomesUncertain() {
        Marker beginning = head(node());
        Marker stays = opening(Draft.of("quiet", "stays"));
        List<Marker> old = openings(20);
        Marker between = opening(Draft.of("quiet", "between"));
        List<Marker> later = openings(KEPT + 20);
        // A restore lost these two, and their sequences were given again.
        Marker lost = new Marker(stays.epoch(), stays.sequence() + 3, 0);
        Marker lostLater = new Marker(between.epoch(), between.sequence() + 3, 0);
        clock.advance(HOUR);
        int before = epochs().size();

        node().admin().runDueWork();

        assertEquals(before - 19 - 19, epochs().size());
        TopicCache cache = node();
        assertReplay(cache.replay(QUIET, beginning), COMPLETE, "stays", "between");
        assertReplay(cache.replay(QUIET, stays), COMPLETE, "between");
        assertReplay(cache.replay(ALL, between), GAP);
        assertReplay(cache.replay(QUIET, later.get(20)), COMPLETE);
        assertReplay(cache.replay(ALL, later.get(20)), GAP);
        assertReplay(cache.replay(ALL, later.get(later.size() - 1)), COMPLETE);
        for (Marker unknown : List.of(old.get(0), old.get(19), later.get(0), later.get(19), lost, lostLater)) {
            assertReplay(cache.replay(ALL, unknown), UNCERTAIN, "stays", "between");
        }
        assertLog(cache, "stays", "between");
    }

    @Test
    void anEpochStaysWhileAllThatFollowsItIsIntact() {
        List<Marker> lost = openings(20);
        clock.advance(HOUR);
        List<Marker> retracted = openings(KEPT + 20);
        retract(retracted);
        node().publish("t", "stays");

        node().admin().runDueWork();

        TopicCache cache = node();
        assertReplay(cache.replay(ALL, lost.get(18)), UNCERTAIN, "stays");
        assertReplay(cache.replay(ALL, lost.get(19)), COMPLETE, "stays");
        assertReplay(cache.replay(ALL, retracted.get(0)), COMPLETE, "stays");
    }

    @Test
    @Tag("slow")
    void evenAnIntactLogKeepsOnlySoManyEmptyEpochs() {
        List<Marker> markers = openings(10_100);
        retract(markers);

        node().admin().runDueWork();

        assertEquals(10_002, epochs().size());
        assertReplay(node().replay(ALL, markers.get(100)), COMPLETE);
    }

    @Test
    void aReaderByTimeStillFindsWhereTheClockWasSetBack() {
        Instant early = clock.instant();
        clock.advance(DAY);
        opening(Draft.of("quiet", "ahead"));
        openings(5);
        clock.set(early);
        opening(Draft.of("t", "falls").withTtl(MINUTE));
        openings(5);
        opening(Draft.of("quiet", "behind"));
        openings(KEPT);
        clock.advance(DAY.plus(HOUR));
        int before = epochs().size();

        node().admin().runDueWork();

        assertEquals(before - 10, epochs().size());
        assertEquals(1, epochs().stream().skip(1).filter(LogTime::mayFallAt).count());
        assertEquals(List.of("ahead", "behind"), texts(node().replay(QUIET, Since.time(early))));
        assertTrue(texts(node().replay(QUIET, Since.time(early.plus(HOUR)))).contains("ahead"));
    }

    @Test
    void aSubscriberThatStandsInAPrunedEpochGoesOn() {
        Marker start = openings(KEPT + 20).get(3);
        TopicCache cache = node();
        Gate gate = gate();
        RecordingSubscriber subscriber = new RecordingSubscriber(message -> gate.pass());
        cache.subscribe(T, start, subscriber);
        gate.awaitArrivals(1);

        clock.advance(HOUR);
        cache.admin().runDueWork();
        assertEquals(KEPT + 2, epochs().size());
        cache.publish("t", "later");
        caughtUp(cache, T, Since.all()).awaitTexts(1);
        gate.open();

        assertEquals(List.of("4", "later"), subscriber.awaitTexts(2));
        assertEquals(GAP, subscriber.awaitGap().continuity());
        assertTrue(subscriber.gaps().stream().noneMatch(gap -> gap.continuity() == UNCERTAIN));
    }

    private Marker opening(Draft draft) {
        return openings(List.of(draft)).get(0);
    }

    /** Adds messages that live for a minute. */
    private List<Marker> openings(int count) {
        return openings(IntStream.range(0, count)
                .mapToObj(i -> Draft.of("t", Integer.toString(i)).withTtl(MINUTE))
                .toList());
    }

    /** Puts each message into an epoch of its own, as if a new process had published each. */
    private List<Marker> openings(List<Draft> drafts) {
        int count = drafts.size();
        try (TopicCache cache = node();
                MessageStore store = nodes().store()) {
            long first = cache.publish(drafts.get(0)).sequence();
            for (int from = 1; from < count; from += 2000) {
                cache.publishAll(drafts.subList(from, Math.min(count, from + 2000)));
            }
            List<Epoch> known = store.log().epochs();
            Epoch newest = known.get(known.size() - 1);
            List<Marker> markers = LongStream.range(first, first + count)
                    .mapToObj(at -> new Marker(at == newest.firstSequence() ? newest.id() : -at, at, 0))
                    .toList();
            store.transfer()
                    .write(
                            store.settings().read().version(),
                            Transfer.Section.EPOCHS,
                            markers.stream()
                                    .filter(marker -> marker.sequence() > newest.firstSequence())
                                    .<Transfer.Item>map(marker ->
                                            new Transfer.EpochItem(new Epoch(marker.epoch(), marker.sequence())))
                                    .toList());
            return markers;
        }
    }

    private void retract(List<Marker> markers) {
        node().admin().stats();
        nodes().store()
                .removals()
                .remove(markers.stream().mapToLong(Marker::sequence).toArray(), true, Removals.ANY_VERSION);
    }

    private List<Epoch> epochs() {
        try (MessageStore store = nodes().store()) {
            return store.log().epochs();
        }
    }
}
