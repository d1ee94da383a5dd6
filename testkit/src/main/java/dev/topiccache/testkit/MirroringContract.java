package dev.topiccache.testkit;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.topiccache.Continuity;
import dev.topiccache.Draft;
import dev.topiccache.Gap;
import dev.topiccache.Marker;
import dev.topiccache.Message;
import dev.topiccache.Mirror;
import dev.topiccache.MirrorOptions;
import dev.topiccache.Retention;
import dev.topiccache.RetentionRule;
import dev.topiccache.Since;
import dev.topiccache.StoreMove;
import dev.topiccache.TopicCache;
import dev.topiccache.Topics;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;

/** A mirror copies each message once, or says why not. */
abstract class MirroringContract extends MirrorConcern {
    MirroringContract(Supplier<Storage> newSource, Supplier<Storage> newDestination) {
        super(newSource, newDestination);
    }

    @Test
    void copiesKeepTheirContentsAndGetTheDestinationsSequencesAndKey() {
        TopicCache source = open(from, options -> options.keyRing(Keys.ring("theirs")));
        TopicCache second = open(another());
        TopicCache destination = open(to, options -> options.keyRing(Keys.ring("ours")));
        destination.publish("own", "first");
        source.publish("other", "left out");
        Draft draft = Draft.of("orders.42", "paid").withHeader("by", "card").withTtl(DAY.multipliedBy(30));
        source.publish(draft);
        clock.advance(HOUR);

        Mirror mirror = caughtUp(
                destination.mirrors().start("eu", source, Topics.matching("orders.*"), noting.withPrefix("eu")));
        second.publish("orders.7", "from the second");
        caughtUp(destination.mirrors().start("us", second, ALL));
        source.publish("orders.42", "live");
        caughtUp(mirror);

        List<Message> log = log(destination);
        assertEquals(
                List.of("1 own first", "2 eu.orders.42 paid", "3 orders.7 from the second", "4 eu.orders.42 live"),
                log.stream()
                        .map(copy -> copy.sequence() + " " + copy.topic() + " " + copy.text())
                        .toList());
        assertEquals(draft.id(), log.get(1).id());
        assertEquals(Map.of("by", "card"), log.get(1).headers());
        assertEquals(
                source.get(draft.id()).orElseThrow().expiresAt(), log.get(1).expiresAt());
        assertEquals(Set.of("ours"), new StoredRows(to.store()).keyIds());
        assertEquals(List.of(), gaps);
    }

    @Test
    void withItsOwnRetentionADestinationKeepsCopiesForItsOwnAges() {
        TopicCache source = open(from);
        TopicCache archive = open(to);
        archive.admin()
                .setRetention(Retention.defaults()
                        .withDefaultAge(DAY.multipliedBy(100))
                        .withRule(RetentionRule.matching("eu.debug").withMaxAge(HOUR)));
        source.publish("orders", "a week at the source");
        publish(source, "orders", "a day at the source", DAY);
        source.publish("debug", "a week too");
        clock.advance(HOUR);

        caughtUp(archive.mirrors()
                        .start("m", source, ALL, noting.withOwnRetention().withPrefix("eu")))
                .close();

        assertEquals(
                List.of(DAY.multipliedBy(100), DAY.multipliedBy(100), HOUR),
                log(archive).stream()
                        .map(copy -> Duration.between(clock.instant(), copy.expiresAt()))
                        .toList());
        clock.advance(DAY.multipliedBy(99));
        archive.admin().runDueWork();
        assertEquals(List.of(), log(source));
        assertEquals(List.of("a week at the source", "a day at the source"), texts(log(archive)));
    }

    @Test
    void aPurgedDestinationGetsOnlyWhatIsNew() {
        TopicCache source = open(from);
        TopicCache destination = open(to);
        publish(source, "t", numbered("m", 10));
        mirrorOnce(source, destination);
        assertEquals(10, destination.admin().purge(ALL));
        destination.close();

        source.publish("t", "eleventh");
        TopicCache restarted = open(to);
        mirrorOnce(source, restarted);

        assertLog(restarted, "eleventh");
    }

    @Test
    void aPlaceThatAnotherNodeStoresMeanwhileIsNoOtherHistory() {
        TopicCache source = open(from);
        TopicCache quick = open(to);
        FaultInjector faults = new FaultInjector();
        TopicCache slow = to.open(faults::wrap, TopicCache.Builder::manualDueWork);
        source.publish("t", "first");
        faults.once("MirrorTable.position", step -> {
            source.publish("t", "second");
            mirrorOnce(source, quick);
            quick.admin().purge(ALL);
            return step.call();
        });

        mirrorOnce(source, slow);

        assertStats(slow, 0, 0, 0, 2);
        assertEquals(List.of(), gaps);
    }

    @Test
    void whatAnotherNodeHasCopiedIsNoGap() {
        FaultInjector faults = new FaultInjector();
        TopicCache source = open(from);
        TopicCache first = open(to);
        source.publish("t", "a");
        Mirror mirror = caughtUp(
                first.mirrors().start("m", from.open(faults::wrap, TopicCache.Builder::manualDueWork), ALL, noting));
        Gate gate = gate();
        faults.once("LogReader.state", step -> {
            gate.pass();
            return step.call();
        });
        gate.awaitArrivals(1);

        source.publish("t", "b");
        mirrorOnce(source, open(to));
        source.admin().purge(ALL);
        gate.open();
        caughtUp(mirror);

        assertLog(first, "a", "b");
        assertEquals(List.of(), gaps);
    }

    @Test
    @NeedsEveryRole
    void aRingOfMirrorsBringsNothingBackThatAStoreHasRemoved() {
        TopicCache a = open(from);
        TopicCache b = open(to);
        TopicCache c = open(another());
        String retracted = a.publish("t", "of a").id();
        b.publish("t", "of b");
        mirrorOnce(a, b);
        c.publish("t", "of c");
        mirrorOnce(b, c);
        a.admin().delete(retracted);
        b.admin().purge(ALL);

        mirrorOnce(c, a);
        caughtUp(b.mirrors().start("back", c, ALL));

        assertLog(a, "of c", "of b");
        assertLog(b, "of c");
    }

    @Test
    @NeedsEveryRole
    void aCopyKeepsItsRouteThroughAMove() {
        TopicCache origin = open(another());
        origin.publish("t", "purged");
        mirrorOnce(origin, open(from));
        origin.admin().purge(ALL);
        StoreMove.between(from.store(), to.store()).run();
        TopicCache moved = open(to);
        moved.publish("t", "new");

        mirrorOnce(moved, origin);

        assertLog(origin, "new");
    }

    @Test
    void aClosedSourceIsRefusedAndLeavesNothingRunning() {
        TopicCache source = open(from);
        TopicCache destination = open(to);
        source.close();

        assertFails(() -> destination.mirrors().start("m", source, ALL), "source", "is closed");

        assertEquals(Map.of(), destination.admin().health().mirrorLags());
    }

    @Test
    void aGapListenersErrorStopsNoCopy() {
        TopicCache source = open(from);
        TopicCache destination = open(to);
        Marker before = head(source);
        source.publish("t", "purged");
        source.admin().purge(ALL);
        source.publish("t", "kept");

        caughtUp(destination
                .mirrors()
                .start(
                        "m",
                        source,
                        ALL,
                        MirrorOptions.defaults().withStart(before).withGapListener(gap -> {
                            Thread.currentThread().interrupt();
                            throw new AssertionError();
                        })));

        assertLog(destination, "kept");
    }

    @Test
    void aRecreatedSourceIsReportedAndAllOfItIsCopied() {
        TopicCache source = open(from);
        TopicCache destination = open(to);
        publish(source, "t", "a", "b", "c");
        mirrorOnce(source, destination);
        TopicCache recreated = open(another());
        clock.advance(HOUR);
        publish(recreated, "t", "1", "2", "3", "4");

        mirrorOnce(recreated, destination);

        assertLog(destination, "a", "b", "c", "1", "2", "3", "4");
        assertEquals(
                List.of(Continuity.UNCERTAIN),
                gaps.stream().map(Gap::continuity).toList());
    }

    @Test
    void anOldRunnerThatCommitsLateAddsNothingEvenIfTheCopiesAreGone() {
        TopicCache source = open(from);
        publish(source, "t", "a", "b");
        FaultInjector faults = new FaultInjector();
        Gate late = gate();
        faults.once("Appender.append", append -> {
            late.pass();
            return append.call();
        });
        Mirror old = to.open(faults::wrap, TopicCache.Builder::manualDueWork)
                .mirrors()
                .start("m", source, ALL);
        late.awaitArrivals(1);
        TopicCache successor = open(to);
        mirrorOnce(source, successor);
        assertEquals(2, successor.admin().purge(ALL));

        late.open();
        source.publish("t", "c");
        caughtUp(old);

        assertLog(successor, "c");
    }

    @Test
    void idsThatAreThereAreSkippedSoTwoStoresCanMirrorEachOther() {
        TopicCache left = open(from);
        TopicCache right = open(to);
        Draft both = Draft.of("t", "both");
        left.publishAll(List.of(both, Draft.of("t", "left")));
        right.publishAll(List.of(both, Draft.of("t", "right")));

        Mirror rightwards = caughtUp(right.mirrors().start("m", left, ALL));
        caughtUp(left.mirrors().start("m", right, ALL));
        caughtUp(rightwards);

        assertLog(left, "both", "left", "right");
        assertLog(right, "both", "right", "left");
    }

    @Test
    void aStoreIsNotMirroredIntoItselfNorANameRunTwice() {
        TopicCache source = open(from);
        TopicCache destination = open(to);

        assertRefused("into itself", () -> open(from).mirrors().start("m", source, ALL));
        Mirror mirror = destination.mirrors().start("m", source, ALL);
        assertRefused("already", () -> destination.mirrors().start("m", source, ALL));
        assertRefused("mirror name", () -> destination.mirrors().start("", source, ALL));

        mirror.close();
        assertFalse(mirror.awaitCaughtUp(HOUR));
    }

    @Test
    void aStartCountsUntilThePlaceIsForgotten() {
        TopicCache source = open(from);
        TopicCache destination = open(to);
        source.publish("t", "before");
        destination
                .mirrors()
                .start("m", source, ALL, noting.withStart(Since.now()))
                .close();
        source.publish("t", "after");

        mirrorOnce(source, destination);
        assertLog(destination, "after");

        assertTrue(destination.mirrors().forget("m"));
        assertFalse(destination.mirrors().forget("m"));
        mirrorOnce(source, destination);
        assertLog(destination, "after", "before");
    }

    @Test
    void aRemovedRangeIsAGapAndTakesOneRead() {
        FaultInjector reads = new FaultInjector();
        TopicCache source = from.open(reads::wrap, options -> options.manualDueWork());
        TopicCache destination = open(to, options -> options.batchLimit(10, 1 << 20));
        Marker copied = source.publish("t", "copied").marker();
        mirrorOnce(source, destination);
        List<Marker> lost = publish(source, "t", numbered("lost", 3000));
        source.publish("t", "kept");
        source.admin().deleteThrough(ALL, lost.get(2999));
        long before = reads.steps("LogReader.rows");

        mirrorOnce(source, destination);

        assertEquals(1, reads.steps("LogReader.rows") - before);
        assertLog(destination, "copied", "kept");
        assertEquals(
                List.of("GAP after " + copied),
                gaps.stream()
                        .map(gap -> gap.continuity() + " after " + gap.after())
                        .toList());
    }

    @Test
    void outagesOfEitherSideShowInHealthAndLoseNothing() {
        FaultInjector sourceFaults = new FaultInjector();
        FaultInjector destinationFaults = new FaultInjector();
        TopicCache publisher = open(from);
        TopicCache source = from.open(sourceFaults::wrap, TopicCache.Builder::manualDueWork);
        TopicCache destination = to.open(destinationFaults::wrap, TopicCache.Builder::manualDueWork);
        Mirror mirror = caughtUp(destination.mirrors().start("m", source, ALL, noting));

        destinationFaults.outage();
        publisher.publish("t", "a");
        awaitFailure(destination, "injected");
        publish(publisher, "t", "b", "c");
        Await.equal(Map.of("m", 3L), () -> destination.admin().health().mirrorLags());
        destinationFaults.heal();
        caughtUp(mirror);

        sourceFaults.outage();
        awaitFailure(destination, "injected");
        publisher.publish("t", "d");
        destinationFaults.once("Appender.append", FaultInjector.lostAnswer());
        sourceFaults.heal();
        caughtUp(mirror);

        assertLog(destination, "a", "b", "c", "d");
        assertEquals(0, mirror.lag());
        assertEquals(List.of(), gaps);
    }

    @Test
    void aMessageThatCannotBeCopiedStopsItAloudUntilThatIsDeleted() {
        TopicCache source = open(from);
        TopicCache destination = open(to);
        Draft tooLong = Draft.of("x".repeat(255), "no room for a prefix");
        source.publishAll(List.of(Draft.of("t", "a"), tooLong, Draft.of("t", "b")));

        Mirror mirror = destination.mirrors().start("m", source, ALL, noting.withPrefix("eu"));
        awaitFailure(destination, tooLong.id());
        assertLog(destination, "a");
        source.admin().delete(tooLong.id());
        caughtUp(mirror);

        assertLog(destination, "a", "b");
    }

    @Test
    void aSourceThatHasMovedIsReportedAndGoesOnExactlyFromItsNewStore() {
        TopicCache source = open(from);
        TopicCache destination = open(to);
        source.publish("t", "a");
        Mirror mirror = caughtUp(destination.mirrors().start("m", source, ALL, noting));
        destination.admin().purge(ALL);
        Nodes moved = another();

        StoreMove.between(from.store(), moved.store()).run();

        awaitFailure(destination, "has moved");
        mirror.close();
        TopicCache reopened = open(moved);
        reopened.publish("t", "b");
        mirrorOnce(reopened, destination);
        assertLog(destination, "b");
        assertEquals(List.of(), gaps);
    }
}
