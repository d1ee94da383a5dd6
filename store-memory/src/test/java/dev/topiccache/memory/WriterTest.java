package dev.topiccache.memory;

import static dev.topiccache.PublishException.Outcome.NOT_STORED;
import static dev.topiccache.PublishException.Outcome.UNKNOWN;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.topiccache.Draft;
import dev.topiccache.Health;
import dev.topiccache.PublishException;
import dev.topiccache.Receipt;
import dev.topiccache.TopicCache;
import dev.topiccache.spi.StoreException;
import dev.topiccache.testkit.Await;
import dev.topiccache.testkit.FaultInjector;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class WriterTest extends FaultyNode {
    @Test
    void whatQueuesBehindACommitFormsBatchesWithinBothLimits() {
        TopicCache cache = open(options -> options.batchLimit(4, 10));
        Future<Receipt> held = holdWriter(cache);
        List<String> texts = List.of("1", "2", "3", "4", "55555", "66666", "larger than a batch", "8");
        List<CompletableFuture<Receipt>> queued =
                texts.stream().map(text -> publishAsync(cache, text)).toList();
        assertThat(cache.admin().health().queues())
                .filteredOn(queue -> queue.name().equals("writer"))
                .flatExtracting(Health.Queue::depth, Health.Queue::inProgress)
                .containsExactly(8L, 1L);

        gate.open();

        Await.result(held);
        queued.forEach(Await::result);
        assertThat(faults.steps(APPEND)).isEqualTo(1 + 4);
        assertThat(stored().subList(1, 9)).isEqualTo(texts);
    }

    @Test
    void aFullQueueMakesAPublisherWaitForRoom() {
        TopicCache cache = open(options -> options.queueLimit(1, 1 << 20));
        Future<Receipt> held = holdWriter(cache);
        Future<List<CompletableFuture<Receipt>>> waiting =
                blocked(() -> List.of(publishAsync(cache, "a"), publishAsync(cache, "b")));
        assertThat(waiting).isNotDone();

        gate.open();

        Await.result(held);
        Await.result(waiting).forEach(Await::result);
        assertThat(stored()).containsExactly("held", "a", "b");
    }

    @ParameterizedTest
    @CsvSource({"3,1000", "1000,12"})
    void aFullQueueCanFailAtOnce(int messages, long bytes) {
        TopicCache cache = open(options -> options.queueLimit(messages, bytes).failWhenQueueFull());
        Future<Receipt> held = holdWriter(cache);
        List<CompletableFuture<Receipt>> futures =
                Stream.generate(() -> publishAsync(cache, "four")).limit(4).toList();
        assertThat(Await.failure(PublishException.class, futures.get(3)))
                .hasMessageContainingAll("Not stored", "queue");

        gate.open();

        Await.result(held);
        cache.flush();
        assertThat(stored()).containsExactly("held", "four", "four", "four");
    }

    @Test
    void aGroupLargerThanTheQueueStillGetsThrough() {
        TopicCache cache = open(options -> options.queueLimit(2, 4));
        cache.publishAll(
                Stream.of("aaa", "bbb", "ccc").map(text -> Draft.of("t", text)).toList());
        assertThat(stored()).containsExactly("aaa", "bbb", "ccc");
    }

    @Test
    void aGroupThatWaitsForRoomIsNotOvertaken() {
        TopicCache cache = open(options -> options.queueLimit(3, 1 << 20));
        Future<Receipt> held = holdWriter(cache);
        Future<Receipt> first = publishAsync(cache, "first");
        List<Draft> drafts =
                Stream.of("a", "b", "c").map(text -> Draft.of("t", text)).toList();
        Future<List<Receipt>> group = blocked(() -> cache.publishAll(drafts));
        Future<Receipt> last = blocked(() -> cache.publish("t", "last"));

        gate.open();

        List.of(held, first, group, last).forEach(Await::result);
        assertThat(stored()).containsExactly("held", "first", "a", "b", "c", "last");
    }

    @Test
    void aLargeGroupOutlastsTheTimeoutsOfThoseBehindIt() {
        TopicCache cache = open(options -> options.maxPayloadBytes(8 << 20).publishTimeout(Duration.ofMillis(500)));
        faults.once(APPEND, step -> {
            gate.pass();
            return step.call();
        });
        // One draft many times over makes the largest group without filling the heap.
        List<Draft> drafts = Collections.nCopies(32, Draft.of("t", new byte[8 << 20]));
        Future<List<Receipt>> group = CompletableFuture.supplyAsync(() -> cache.publishAll(drafts));
        gate.awaitArrivals(1);

        for (int i = 0; i < 3; i++) {
            assertThat(outcome(publishAsync(cache, "behind"))).isEqualTo(NOT_STORED);
        }
        gate.open();

        assertThat(Await.result(group)).hasSize(32);
    }

    @Test
    void aBlockingPublisherGetsTheReasonWithItsOwnStack() {
        TopicCache cache = open(options -> options);
        Future<Receipt> held = holdWriter(cache);
        faults.refuseTopic("bad");
        Future<Receipt> refused = blocked(() -> cache.publish("bad", "m"));

        gate.open();

        Await.result(held);
        PublishException failure = Await.failure(PublishException.class, refused);
        assertThat(failure).hasMessage("Not stored: " + failure.getCause().getMessage());
        assertThat(failure.getStackTrace())
                .anyMatch(frame -> frame.getClassName().equals(WriterTest.class.getName()));
    }

    @Test
    void aPublishDuringAnOutageTimesOutAsNotStoredAndNeverIs() {
        TopicCache cache = open(options -> options.publishTimeout(Duration.ofMillis(500)));
        faults.outage();
        assertThat(Await.failure(PublishException.class, publishAsync(cache, "lost")))
                .hasMessageContainingAll("Not stored", "injected fault");

        faults.heal();
        publishPatiently(cache, "later");
        assertThat(stored()).containsExactly("later");
    }

    @Test
    void aSilentStoreEndsAPublishAsUnknownAndLaterOnesSucceed() {
        TopicCache cache = open(options -> options.publishTimeout(Duration.ofMillis(500)));
        publishPatiently(cache, "before");
        faults.silence();
        assertThat(outcome(publishAsync(cache, "in doubt"))).isEqualTo(UNKNOWN);

        faults.heal();
        publishPatiently(cache, "later");
        assertThat(stored()).startsWith("before").endsWith("later").doesNotHaveDuplicates();
    }

    @Test
    void aSilentStoreDoesNotHoldABlockingPublisherPastItsTimeout() {
        TopicCache cache = open(options -> options.publishTimeout(BRIEFLY));
        faults.silence();
        Await.failure(PublishException.class, CompletableFuture.supplyAsync(() -> cache.publish("t", "a")));
    }

    @Test
    void whatTimesOutInTheQueueIsNotStored() {
        TopicCache cache = open(options -> options.publishTimeout(Duration.ofMillis(500)));
        Future<Receipt> held = holdWriter(cache);

        assertThat(outcome(publishAsync(cache, "queued"))).isEqualTo(NOT_STORED);
        assertThat(outcome(held)).isEqualTo(UNKNOWN);
        gate.open();
        publishPatiently(cache, "later");
        assertThat(stored()).containsExactly("held", "later");
    }

    @Test
    void aPermanentFailureIsNotRetried() {
        TopicCache cache = open(options -> options);
        faults.once(APPEND, FaultInjector.failure(StoreException.Kind.PERMANENT));
        assertThat(outcome(publishAsync(cache, "refused"))).isEqualTo(NOT_STORED);
        cache.publish("t", "later");
        assertThat(stored()).containsExactly("later");
    }

    @Test
    void aMessageThatTheStoreRefusesFailsAlone() {
        TopicCache cache = open(options -> options);
        Future<Receipt> held = holdWriter(cache);
        faults.refuseTopic("bad");
        List<CompletableFuture<Receipt>> futures = Stream.of("a", "bad", "c")
                .map(topic -> cache.publishAsync(Draft.of(topic, topic)))
                .toList();

        gate.open();

        List.of(held, futures.get(0), futures.get(2)).forEach(Await::result);
        assertThat(outcome(futures.get(1))).isEqualTo(NOT_STORED);
        assertThat(stored()).containsExactly("held", "a", "c");
    }

    @Test
    void refusalsAfterAnOutageAreAnsweredWithoutItsBackoff() {
        TopicCache cache = open(options -> options.publishTimeout(Duration.ofHours(1)));
        faults.always(APPEND, FaultInjector.failure(StoreException.Kind.TRANSIENT));
        List<CompletableFuture<Receipt>> futures =
                Stream.generate(() -> publishAsync(cache, "m")).limit(5000).toList();
        Await.until("the backoff to grow", () -> faults.steps(APPEND) >= 5);

        faults.always(APPEND, FaultInjector.failure(StoreException.Kind.REFUSED));

        // A pause before each would add up to many minutes.
        assertThat(outcome(futures.get(futures.size() - 1))).isEqualTo(NOT_STORED);
    }

    @Test
    void aStoreWithABugDoesNotEndTheWriter() {
        TopicCache cache = open(options -> options);
        faults.once(APPEND, step -> {
            step.call();
            throw new AssertionError("a bug");
        });
        assertThat(outcome(publishAsync(cache, "first"))).isEqualTo(UNKNOWN);
        cache.publish("t", "later");
        assertThat(stored()).containsExactly("first", "later");
    }

    @Test
    void anInterruptedPublisherIsToldTheTruthAndKeepsItsFlag() {
        TopicCache cache = open(options -> options);
        Future<Receipt> held = holdWriter(cache);
        Thread.currentThread().interrupt();

        assertThatThrownBy(() -> cache.publish("t", "a"))
                .isInstanceOf(PublishException.class)
                .hasMessageStartingWith("Outcome unknown");
        assertThat(Thread.interrupted()).isTrue();
        assertThat(held).isNotDone();
    }

    @Test
    void closeGivesUpOnASilentStoreLogsThatAndCompletesEveryFuture() {
        TopicCache cache = open(options -> options.closeTimeout(BRIEFLY).publishTimeout(Duration.ofHours(1)));
        cache.publish("t", "before");
        faults.silence();
        Future<Receipt> inFlight = publishAsync(cache, "in flight");
        Await.equal(2L, () -> faults.steps(APPEND));
        Future<Receipt> queued = publishAsync(cache, "queued");

        try (CapturedLog log = new CapturedLog()) {
            Await.result(CompletableFuture.runAsync(cache::close));
            assertThat(log.linesWith("WARN"))
                    .anyMatch(line -> line.toLowerCase(Locale.ROOT).contains("clos"));
        }

        assertThat(outcome(inFlight)).isEqualTo(UNKNOWN);
        assertThat(outcome(queued)).isEqualTo(NOT_STORED);
    }

    @Test
    void healthAnswersWhileTheStoreIsSilent() {
        TopicCache cache = open(options -> options);
        faults.silence();
        Health health = Await.result(CompletableFuture.supplyAsync(cache.admin()::health));
        assertThat(List.of(health.healthy(), health.reachable(), health.writable()))
                .containsOnly(false);
        assertThat(health.problem()).isPresent();
    }

    @Test
    void healthTellsAReadOnlyStoreFromAnUnreachableOne() {
        TopicCache cache = open(options -> options);
        faults.always("MessageStore.checkWritable", FaultInjector.failure(StoreException.Kind.TRANSIENT));
        Health health = cache.admin().health();
        assertThat(List.of(health.healthy(), health.reachable(), health.writable()))
                .containsExactly(false, true, false);
    }

    @Test
    void aSlowOrFailingCallbackStallsNeitherTheWriterNorOtherCallbacks() {
        TopicCache cache = open(options -> options);
        Future<Receipt> held = holdWriter(cache);
        CompletableFuture<Void> release = new CompletableFuture<>();
        List<CompletableFuture<Void>> slow = Stream.generate(
                        () -> publishAsync(cache, "slow").thenRun(release::join))
                .limit(8)
                .toList();
        Future<Void> failing = publishAsync(cache, "failing").thenRun(() -> {
            throw new AssertionError("from the host");
        });
        Future<Long> quick = publishAsync(cache, "quick").thenApply(Receipt::sequence);
        gate.open();

        try {
            Await.result(held);
            Await.failure(AssertionError.class, failing);
            assertThat(Await.result(quick)).isEqualTo(11);
            assertThat(cache.publish("t", "later").sequence()).isEqualTo(12);
        } finally {
            release.complete(null);
        }
        slow.forEach(Await::result);
    }

    @Test
    void aCallbackMayPublishFlushAndClose() {
        TopicCache cache =
                open(options -> options.closeTimeout(Duration.ofHours(1)).publishTimeout(Duration.ofHours(1)));
        Future<Receipt> held = holdWriter(cache);
        Future<Void> callback = publishAsync(cache, "first").thenRun(() -> {
            cache.publish("t", "second");
            publishAsync(cache, "third").join();
            cache.flush();
            cache.close();
        });

        gate.open();

        List.of(held, callback).forEach(Await::result);
        assertThat(stored()).containsExactly("held", "first", "second", "third");
    }

    @Test
    void aRepeatedWarningIsLoggedAboutOnceASecondWithACountAndNoContents() {
        TopicCache cache = open(options -> options);
        faults.always(APPEND, FaultInjector.failure(StoreException.Kind.TRANSIENT));
        try (CapturedLog log = new CapturedLog()) {
            long start = System.nanoTime();
            Future<Receipt> future = cache.publishAsync(
                    Draft.of("t", "secret").withHeader("h", "secret").withIdempotencyKey("secret"));
            Await.until("a count of warnings", () -> !log.linesWith("held back").isEmpty());
            faults.heal();
            Await.result(future);

            long seconds = Duration.ofNanos(System.nanoTime() - start).toSeconds();
            assertThat(log.linesWith("injected fault")).hasSizeBetween(2, (int) seconds + 1);
            assertThat(log.linesWith("secret")).isEmpty();
        }
    }
}
