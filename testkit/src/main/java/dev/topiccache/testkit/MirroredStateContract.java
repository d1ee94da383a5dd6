package dev.topiccache.testkit;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;

import dev.topiccache.Draft;
import dev.topiccache.Message;
import dev.topiccache.Mirror;
import dev.topiccache.Retention;
import dev.topiccache.RetentionRule;
import dev.topiccache.TopicCache;
import dev.topiccache.Topics;
import dev.topiccache.spi.StoreException;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;

/** A mirror of compacted topics leaves its destination with each key's newest value. */
abstract class MirroredStateContract extends MirrorConcern {
    private static final Retention COMPACTED =
            Retention.defaults().withRule(RetentionRule.matching(">").compacted());

    MirroredStateContract(Supplier<Storage> newSource, Supplier<Storage> newDestination) {
        super(newSource, newDestination);
    }

    @Test
    @NeedsEveryRole
    void withItsOwnRetentionATombstoneLeavesACompactedTopicAndElsewhereOutlastsItsValues() {
        TopicCache source = open(from);
        TopicCache destination = open(to);
        source.admin()
                .setRetention(Retention.defaults()
                        .withRule(RetentionRule.matching(">").compacted()));
        destination
                .admin()
                .setRetention(Retention.defaults()
                        .withDefaultAge(DAY)
                        .withRule(RetentionRule.matching("state.*").compacted())
                        .withRule(RetentionRule.matching("archive").withMaxAge(DAY.multipliedBy(100))));
        Mirror mirror = destination.mirrors().start("m", source, ALL, noting.withOwnRetention());
        List.of("state.kept", "state.gone", "archive").forEach(topic -> source.publish(topic, "value"));
        caughtUp(mirror);
        source.publishAll(List.of(Draft.tombstone("state.gone"), Draft.tombstone("archive")));
        caughtUp(mirror).close();

        clock.advance(DAY.multipliedBy(99));
        destination.admin().runDueWork();

        assertEquals(
                List.of("state.kept false", "archive false", "archive true"),
                log(destination).stream()
                        .map(copy -> copy.topic() + " " + copy.isTombstone())
                        .toList());
    }

    @Test
    @NeedsEveryRole
    void aSourceThatIsReadAgainBringsNoReplacedValueBack() {
        TopicCache source = open(from, options -> options.retention(COMPACTED));
        TopicCache destination =
                open(to, options -> options.retention(COMPACTED).batchLimit(2, 1 << 20));
        List.of("set", "deleted", "purged").forEach(topic -> source.publish(topic, "old"));
        source.publishAll(List.of(Draft.of("set", "new"), Draft.tombstone("deleted")));
        mirrorOnce(source, destination);
        destination.admin().runDueWork();
        destination.admin().purge(Topics.of("purged"));

        destination.mirrors().forget("m");
        mirrorOnce(source, destination);

        assertEquals(Optional.of("new"), value(destination, "set"));
        assertEquals(Optional.empty(), value(destination, "deleted"));
        assertEquals(Optional.of("old"), value(destination, "purged"));
    }

    @Test
    @NeedsEveryRole
    void norDoesAStoreOnTheWayThatIsFilledAgain() {
        TopicCache origin = open(another());
        TopicCache middle = open(from);
        TopicCache destination = open(to, options -> options.retention(COMPACTED));
        publish(origin, "t", "old", "new");
        mirrorOnce(origin, middle);
        mirrorOnce(middle, destination);
        destination.admin().runDueWork();

        TopicCache recreated = open(another());
        mirrorOnce(recreated, destination);
        mirrorOnce(origin, recreated);
        mirrorOnce(recreated, destination);

        assertLog(destination, "new");
    }

    @Test
    @NeedsEveryRole
    void itIsNotCaughtUpWithoutAKeyWhoseValueWasReplacedBeforeItGotThere() {
        TopicCache source = open(from, options -> options.retention(COMPACTED));
        FaultInjector faults = new FaultInjector();
        TopicCache destination =
                to.open(faults::wrap, options -> options.manualDueWork().batchLimit(1, 1 << 20));
        List.of("a", "b", "c", "d").forEach(topic -> source.publish(topic, "old"));
        Gate firstCopy = gate();
        AtomicInteger appends = new AtomicInteger();
        faults.always("Appender.append", append -> {
            int count = appends.incrementAndGet();
            if (count == 1) {
                firstCopy.pass();
            } else if (count == 2) {
                source.publish("c", "new");
                source.admin().runDueWork();
            }
            return count <= 3
                    ? append.call()
                    : FaultInjector.failure(StoreException.Kind.TRANSIENT).around(append);
        });
        Mirror mirror = destination.mirrors().start("m", source, ALL, noting);
        FutureTask<Mirror> wait = new FutureTask<>(() -> caughtUp(mirror));
        Thread waiter = new Thread(wait);
        waiter.start();
        Await.equal(Thread.State.TIMED_WAITING, waiter::getState);
        firstCopy.open();

        awaitFailure(destination, "injected");
        assertFalse(wait.isDone());
        faults.heal();
        Await.result(wait);
        assertEquals(Optional.of("new"), value(destination, "c"));
    }

    private static Optional<String> value(TopicCache cache, String topic) {
        return cache.latest(topic).map(Message::text);
    }
}
