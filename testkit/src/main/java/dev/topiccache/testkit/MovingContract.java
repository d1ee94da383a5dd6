package dev.topiccache.testkit;

import static dev.topiccache.Continuity.COMPLETE;
import static dev.topiccache.Continuity.GAP;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.topiccache.CancelResult;
import dev.topiccache.DeadLetter;
import dev.topiccache.Delivery;
import dev.topiccache.Draft;
import dev.topiccache.DurableConsumer;
import dev.topiccache.Marker;
import dev.topiccache.Mirror;
import dev.topiccache.Receipt;
import dev.topiccache.Retention;
import dev.topiccache.RetentionRule;
import dev.topiccache.Stats;
import dev.topiccache.StoreMove;
import dev.topiccache.TopicCache;
import dev.topiccache.TopicCacheException;
import dev.topiccache.Topics;
import dev.topiccache.spi.MessageStore;
import dev.topiccache.spi.Transfer.Item;
import dev.topiccache.spi.Transfer.Section;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;

/** A live store moves with all that it holds, and only into an empty one. */
abstract class MovingContract extends PairConcern {
    private final MessageStore source = from.store();
    private final MessageStore destination = to.store();

    MovingContract(Supplier<Storage> newSource, Supplier<Storage> newDestination) {
        super(newSource, newDestination);
    }

    private static TopicCache.Builder keyed(TopicCache.Builder options) {
        return options.keyRing(Keys.ring("k1"));
    }

    private StoreMove move() {
        return StoreMove.between(source, destination);
    }

    /** Moves, and does something at the first step of a phase. */
    private void moveAnd(String phase, Runnable work) {
        List<Runnable> left = new ArrayList<>(List.of(work));
        move().onProgress(step -> {
                    if (step.phase().equals(phase) && !left.isEmpty()) {
                        left.remove(0).run();
                    }
                })
                .run();
        assertEquals(List.of(), left);
    }

    private static List<String> delivered(List<Delivery> deliveries) {
        return deliveries.stream()
                .map(delivery -> delivery.message().text() + "#" + delivery.attempt())
                .toList();
    }

    @Test
    void theLogItsHistoryAndItsRulesCarryOver() {
        Retention retention =
                Retention.defaults().withRule(RetentionRule.matching("last.*").withMaxMessages(1));
        TopicCache first = open(from, options -> keyed(options).retention(retention));
        Marker early = first.publish("t", "a").marker();
        first.close();
        TopicCache cache = open(from, MovingContract::keyed);
        Receipt keyed = cache.publish(Draft.of("t", "b").withIdempotencyKey("once"));
        publish(cache, "last.1", "trimmed", "kept");
        cache.admin().delete(cache.publish("retracted", "x").id());
        Marker head = cache.publish("purged", "x").marker();
        cache.admin().purge(Topics.of("purged"));
        cache.admin().runDueWork();
        Stats stats = cache.admin().stats();

        move().run();

        assertEquals(new StoredRows(source).all(), new StoredRows(destination).all());
        assertFails(() -> open(to), "\"k1\"");
        TopicCache moved = open(to, MovingContract::keyed);
        assertStats(moved, 3, stats.bytes(), 2, 6);
        assertEquals(retention, moved.admin().retention());
        assertEquals(head, head(moved));
        assertEquals(
                new Receipt(keyed.id(), keyed.marker(), true),
                moved.publish(Draft.of("t", "again").withIdempotencyKey("once")));
        assertEquals(7, moved.publish("t", "c").sequence());
        assertReplay(moved.replay(T, early), COMPLETE, "b", "c");
        assertReplay(moved.replay(ALL, head), COMPLETE, "c");
        assertReplay(moved.replay(Topics.of("last.1"), early), GAP, "kept");
        assertReplay(moved.replay(Topics.of("purged"), early), GAP);
        assertReplay(moved.replay(Topics.of("retracted"), early), COMPLETE);
        clock.advance(DAY.multipliedBy(8));
        moved.admin().runDueWork();
        assertStats(moved, 0, 0, 0, 7);
    }

    @Test
    void schedulesConsumersDeadLettersAndMirrorsCarryOver() {
        TopicCache cache = open(from);
        TopicCache remote = open(another());
        remote.publish("remote", "copied before");
        try (Mirror mirror = cache.mirrors().start("m", remote, ALL)) {
            assertTrue(mirror.awaitCaughtUp(Await.PATIENCE));
        }
        cache.admin().purge(ALL);
        cache.schedules().add(Draft.of("later", "due"), HOUR);
        cache.schedules().add(Draft.of("later", "cancelled").withScheduleKey("key"), HOUR);
        publish(cache, "t", "acked", "dead", "deleted", "held", "new");
        List<Delivery> out = cache.consumers().open("c", T).fetch(4, SECOND);
        out.get(0).ack();
        out.get(1).deadLetter("no good");
        out.get(2).deadLetter("no good");
        long lastLetter = letters(cache).get(1).id();
        cache.consumers().deadLetters().delete("c", lastLetter);

        move().run();

        TopicCache moved = open(to);
        DurableConsumer consumer = moved.consumers().open("c", T);
        List<Delivery> fresh = consumer.fetch(10, SECOND);
        assertEquals(List.of("new#1"), delivered(fresh));
        fresh.get(0).deadLetter("no good either");
        assertEquals(
                List.of("dead", "new"),
                letters(moved).stream().map(letter -> letter.message().text()).toList());
        assertTrue(letters(moved).get(1).id() > lastLetter);
        assertEquals(CancelResult.CANCELLED, moved.schedules().cancel("later", "key"));
        moved.schedules().add(Draft.of("later", "added"), HOUR);
        clock.advance(HOUR);
        moved.admin().runDueWork();
        assertEquals(List.of("held#2"), delivered(consumer.fetch(10, SECOND)));
        remote.publish("remote", "copied after");
        assertTrue(moved.mirrors().start("m", remote, ALL).awaitCaughtUp(Await.PATIENCE));
        assertLog(moved, "acked", "dead", "deleted", "held", "new", "due", "added", "copied after");
    }

    private static List<DeadLetter> letters(TopicCache cache) {
        return cache.consumers().deadLetters().read("c", 10, null).items();
    }

    @Test
    void theSourceServesWhileItIsCopiedButRemovesNothing() {
        TopicCache cache = open(from, MovingContract::keyed);
        Marker brief = publish(cache, "t", "brief", MINUTE);
        cache.publish("t", "a");

        moveAnd("copying", () -> {
            cache.publish("t", "b");
            cache.schedules().add(Draft.of("t", "c"), MINUTE);
            clock.advance(HOUR);
            cache.admin().runDueWork();
            assertEquals(4, cache.admin().stats().messages());
            assertFails(() -> cache.admin().deleteThrough(ALL, brief), "paused");
            assertFails(
                    () -> open(from, options -> options.keyRing(Keys.ring("k2", "k1")))
                            .admin()
                            .rotateKeys(step -> {}),
                    "paused");
            assertFails(
                    () -> open(to, options -> keyed(options).operationTimeout(Duration.ofMillis(20))),
                    "has not finished");
        });

        assertLog(open(to, MovingContract::keyed), "a", "b", "c");
    }

    @Test
    void aNodeThatBringsAKeyDuringAMoveWritesNoPlainRow() {
        open(from).publish("t", "plain");

        moveAnd(
                "copying",
                () -> assertFails(
                        () -> open(from, MovingContract::keyed).publish("t", "secret"), "writes no plain rows"));

        assertLog(open(to), "plain");
    }

    @Test
    void aKeyThatIsUsedAfterTheClockSteppedBackIsMovedToo() {
        TopicCache cache = open(from);
        cache.publish("t", "a");

        moveAnd("verifying", () -> {
            clock.advance(MINUTE.negated());
            cache.publish(Draft.of("t", "b").withIdempotencyKey("k"));
        });

        assertTrue(
                open(to).publish(Draft.of("t", "again").withIdempotencyKey("k")).duplicate());
    }

    @Test
    void aSealedStoreIsStillReadButSaysThatItHasMoved() {
        TopicCache cache = open(from);
        cache.publish("t", "a");
        Delivery delivery = cache.consumers().open("c", T).fetch(1, SECOND).get(0);

        move().run();

        assertNotStored(() -> cache.publish("t", "late"));
        for (Executable write : List.<Executable>of(
                () -> cache.publish("t", "late"),
                () -> open(from).publish("t", "late"),
                () -> cache.schedules().add(Draft.of("t", "late"), HOUR),
                () -> cache.admin().purge(ALL),
                () -> cache.admin().setRetention(Retention.defaults().withDefaultAge(DAY)),
                () -> cache.consumers().open("other", T),
                delivery::ack)) {
            assertFails(write, "has moved");
            assertTrue(assertThrows(TopicCacheException.class, write).storeMoved());
        }
        assertLog(cache, "a");
        assertFalse(cache.admin().health().writable());
        assertEquals(Duration.ZERO, move().run());
        assertFails(move()::abandon, "has finished");
        StoreMove elsewhere = StoreMove.between(source, another().store());
        assertFails(elsewhere::run, "another destination");
        assertFails(elsewhere::abandon, "another destination");
    }

    @Test
    void aHostThatOpensTheDestinationDuringThePauseWaitsForItsEnd() {
        open(from).publish("t", "a");
        FaultInjector steps = new FaultInjector();
        List<Future<?>> host = new ArrayList<>();

        moveAnd("finishing", () -> {
            host.add(inBackground(() -> to.open(steps::wrap, options -> options).publish("t", "b")));
            Await.until("the host to look again", () -> steps.steps("SettingsTable.read") > 1);
        });

        Await.result(host.get(0));
        assertLog(open(to), "a", "b");
    }

    @Test
    void aDestinationThatIsNotEmptyIsRefusedUntouched() {
        TopicCache cache = open(from);
        cache.publish("t", "a");
        TopicCache other = open(to);
        assertFails(StoreMove.between(source, from.store())::run, "the source itself");

        for (Consumer<TopicCache> fill : List.<Consumer<TopicCache>>of(
                node -> node.schedules().add(Draft.of("t", "x").withScheduleKey("key"), HOUR),
                node -> {
                    node.schedules().cancel("t", "key");
                    node.consumers().open("c", T);
                },
                node -> {
                    node.consumers().delete("c");
                    node.publish("t", "x");
                },
                node -> node.admin().purge(ALL))) {
            fill.accept(other);
            List<Object> before = bothStores();

            assertFails(move()::run, "not empty");
            move().abandon();

            assertEquals(before, bothStores());
        }
    }

    private List<Object> bothStores() {
        Map<Section, List<Item>> rows = new StoredRows(destination).all();
        return List.of(source.settings().read(), destination.settings().read(), rows);
    }

    @Test
    void whatIsLeftForThePauseIsWhatCameLast() {
        TopicCache cache = open(from);
        AtomicInteger keys = new AtomicInteger();
        Consumer<Integer> publish = count -> {
            clock.advance(SECOND);
            cache.publishAll(IntStream.range(0, count)
                    .mapToObj(i -> Draft.of("t", "m").withIdempotencyKey("key" + keys.incrementAndGet()))
                    .toList());
        };
        publish.accept(4100);
        List<Long> duringPause = new ArrayList<>();

        move().onProgress(step -> {
                    if (step.phase().equals("finishing")) {
                        duringPause.add(step.done());
                    } else if (!step.phase().equals("done")) {
                        publish.accept(step.phase().equals("verifying") ? 200 : 1);
                    }
                })
                .run();

        assertTrue(duringPause.stream().allMatch(rows -> rows < 10), duringPause::toString);
        assertEquals(keys.get(), new StoredRows(destination).of(Section.KEYS).size());
        assertEquals(new StoredRows(source).all(), new StoredRows(destination).all());
    }

    @Test
    void largeMessagesMoveInStepsThatAreBoundedInBytes() {
        TopicCache cache = open(from);
        for (int i = 0; i < 5; i++) {
            cache.publish(Draft.of("t", new byte[1 << 20]));
        }
        List<Long> steps = new ArrayList<>();

        move().onProgress(step -> steps.addAll(step.phase().equals("copying") ? List.of(step.done()) : List.of()))
                .run();

        assertEquals(List.of(4L, 5L), steps);
        assertStats(open(to), 5, cache.admin().stats().bytes(), 1, 5);
    }

    @Test
    void aCopyThatDiffersIsFoundBeforeTheSourceIsSealed() {
        TopicCache cache = open(from);
        publish(cache, "t", "a", "b");
        FaultInjector faults = new FaultInjector();
        StoreMove move = StoreMove.between(source, faults.wrap(destination));
        move.onProgress(step -> faults.always("Transfer.read", read -> {
            List<?> rows = (List<?>) Objects.requireNonNull(read.call());
            return rows.size() == 2 ? rows.subList(1, 2) : rows;
        }));

        assertFails(move::run, "messages differ");

        cache.publish("t", "still served");
    }
}
