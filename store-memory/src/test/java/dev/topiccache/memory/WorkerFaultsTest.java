package dev.topiccache.memory;

import static org.assertj.core.api.Assertions.assertThat;

import dev.topiccache.ConsumerInfo;
import dev.topiccache.ConsumerOptions;
import dev.topiccache.DeadLetter;
import dev.topiccache.Delivery;
import dev.topiccache.DurableConsumer;
import dev.topiccache.TopicCache;
import dev.topiccache.testkit.Await;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Gap listeners and handlers that misbehave, and workers that are short of memory. */
class WorkerFaultsTest extends FaultyNode {
    private static final String APPLY = "ConsumerTable.apply";
    private static final Duration HOUR = Duration.ofHours(1);

    /** With these, a delivery that is lost on the way makes a dead letter of its message. */
    private static final ConsumerOptions ONE_TRY =
            ConsumerOptions.defaults().withMaxDeliveries(1).withAckWait(Duration.ofSeconds(1));

    private final List<String> events = new CopyOnWriteArrayList<>();

    @Test
    void aGapListenersErrorCostsAWorkerNoMessage() {
        behindAGap(open(options -> options))
                .onGap(gap -> {
                    events.add("gap");
                    Thread.currentThread().interrupt();
                    throw new AssertionError();
                })
                .handle(1, this::note);
        Await.equal(List.of("gap", "good#1"), () -> events);
    }

    @Test
    void aGapListenersErrorCostsAFetchNoMessage() {
        DurableConsumer consumer = behindAGap(open(options -> options)).onGap(gap -> {
            throw new AssertionError();
        });
        consumer.fetch(1, Duration.ZERO).forEach(this::note);
        assertThat(events).containsExactly("good#1");
    }

    @Test
    void aSlowGapListenerUsesUpNoLeaseOfItsFetch() {
        DurableConsumer consumer = behindAGap(open(options -> options)).onGap(gap -> clock.advance(HOUR));
        List<Delivery> fetched = consumer.fetch(1, Duration.ZERO);

        assertThat(rival().fetch(1, Duration.ZERO)).isEmpty();
        assertThat(consumer.ack(fetched)).isEqualTo(1);
    }

    @Test
    void aConsumerThatFindsAGapInEveryRoundStillGetsMessages() {
        DurableConsumer consumer = behindAGap(open(options -> options)).onGap(gap -> {
            events.add("gap");
            sound.admin().purge(T);
            sound.publish("t", "next");
        });
        consumer.fetch(2, Duration.ZERO).forEach(this::note);
        assertThat(events).containsExactly("gap", "gap", "next#1");
    }

    @Test
    void aGapListenerThatClosesTheCacheCostsNoMessage() {
        TopicCache cache = open(options -> options.closeTimeout(HOUR));
        CountDownLatch closed = new CountDownLatch(1);
        behindAGap(cache)
                .onGap(gap -> {
                    cache.close();
                    closed.countDown();
                })
                .handle(1, this::note);
        Await.latch("the listener to close the cache", closed);

        rival().fetch(1, Duration.ZERO).forEach(this::note);
        assertThat(events).containsExactly("good#1");
    }

    @Test
    void aBlockedGapListenerStopsNeitherDeliveriesNorRenewals() {
        AtomicInteger commits = countCommits();
        behindAGap(open(options -> options)).onGap(gap -> passGate()).handle(1, delivery -> gate.pass());
        gate.awaitArrivals(2);

        stepClockAndAwaitRenewal(Duration.ofMillis(750), commits);
        stepClockAndAwaitRenewal(Duration.ofMillis(750), commits);
        assertThat(rival().fetch(1, Duration.ZERO)).isEmpty();
        assertThat(letters()).isEmpty();
    }

    @Test
    void aLeaseThatWasTakenWhileTheClockWasAheadIsRenewedForThePresent() {
        AtomicInteger commits = countCommits();
        sound.publish("t", "a");
        clock.advance(HOUR);
        TopicCache cache = open(options -> options.closeTimeout(BRIEFLY));
        cache.consumers().open("c", T, ONE_TRY.withMaxDeliveries(2)).handle(1, delivery -> gate.pass());
        gate.awaitArrivals(1);

        stepClockAndAwaitRenewal(HOUR.negated(), commits);
        faults.outage();
        clock.advance(ONE_TRY.ackWait());
        rival().fetch(1, Duration.ZERO).forEach(this::note);
        assertThat(events).containsExactly("a#2");
    }

    @Test
    void aHandlersInterruptFlagReachesNeitherItsAcknowledgementNorTheNextHandler() {
        List.of("a", "b").forEach(text -> sound.publish("t", text));
        open(options -> options).consumers().open("c", T, ONE_TRY).handle(1, delivery -> {
            events.add(delivery.message().text() + " " + Thread.currentThread().isInterrupted());
            Thread.currentThread().interrupt();
        });
        Await.equal(2L, () -> info().floor());
        assertThat(events).containsExactly("a false", "b false");
        assertThat(letters()).isEmpty();
    }

    @Test
    void aFailureWhoseTextOverflowsTheStackMakesALetter() {
        sound.publish("t", "a");
        open(options -> options).consumers().open("c", T, ONE_TRY).handle(1, delivery -> {
            throw new Unprintable();
        });
        Await.equal(List.of(Unprintable.class.getName()), this::letters);
    }

    @Test
    void aWorkerWhoseHandlersDoNotReturnSaysSo() {
        sound.publish("t", "a");
        try (CapturedLog log = new CapturedLog()) {
            open(options -> options.operationTimeout(Duration.ofMillis(500)))
                    .consumers()
                    .open("c", T)
                    .handle(1, delivery -> gate.pass());

            Await.equal(
                    1,
                    () -> log.linesWith("A worker of consumer \"c\" has taken no message")
                            .size());
            gate.open();
        }
    }

    @Test
    void aFailureIsLoggedWithItsMessagesIdAndItsLetterKeepsTheRootCause() {
        String id = sound.publish("t", "a").id();
        try (CapturedLog log = new CapturedLog()) {
            open(options -> options).consumers().open("c", T, ONE_TRY).handle(1, delivery -> {
                throw new IllegalStateException("s3cret", new IOException("disk s3cret"));
            });
            Await.equal(1, () -> letters().size());

            assertThat(log.linesWith("The handler of consumer \"c\" failed on message " + id))
                    .hasSize(1);
            assertThat(log.linesWith("s3cret")).isEmpty();
        }
        assertThat(letters().get(0))
                .startsWith("java.lang.IllegalStateException: s3cret")
                .endsWith("java.io.IOException: disk s3cret");
    }

    @Test
    void leasesThatWereCommittedAsTheHeapRanOutAreGivenBack() {
        sound.publish("t", "a");
        faults.once(APPLY, step -> {
            step.call();
            throw new OutOfMemoryError();
        });
        open(options -> options).consumers().open("c", T, ONE_TRY).handle(1, this::note);
        Await.equal(List.of("a#1"), () -> events);
    }

    @Test
    void workersHoldEightPagesBetweenThemAndEachMayHaveOne() {
        IntStream.range(0, 40).forEach(i -> sound.publish("t", "x".repeat(1000)));
        TopicCache cache = open(options -> options.pageLimit(1000, 2000));
        AtomicInteger commits = countCommits();
        cache.consumers().open("c", T, ONE_TRY).handle(40, delivery -> gate.pass());
        gate.awaitArrivals(16);
        cache.consumers().open("d", T).handle(40, delivery -> gate.pass());
        gate.awaitArrivals(18);
        stepClockAndAwaitRenewal(Duration.ofMillis(750), commits);

        assertThat(info().unacknowledged()).isEqualTo(16);
        assertThat(sound.consumers().info("d").unacknowledged()).isEqualTo(2);
        gate.open();
        Await.equal(40L, () -> info().floor());
        Await.equal(40L, () -> sound.consumers().info("d").floor());
    }

    private DurableConsumer behindAGap(TopicCache cache) {
        DurableConsumer consumer = cache.consumers().open("c", T, ONE_TRY);
        sound.publish("t", "purged");
        sound.admin().purge(T);
        sound.publish("t", "good");
        return consumer;
    }

    private DurableConsumer rival() {
        return sound.consumers().open("c", T);
    }

    private ConsumerInfo info() {
        return sound.consumers().info("c");
    }

    private List<String> letters() {
        return sound.consumers().deadLetters().read("c", 10, null).items().stream()
                .map(DeadLetter::lastError)
                .toList();
    }

    private void note(Delivery delivery) {
        events.add(delivery.message().text() + "#" + delivery.attempt());
    }

    private void passGate() {
        try {
            gate.pass();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private AtomicInteger countCommits() {
        AtomicInteger commits = new AtomicInteger();
        faults.always(APPLY, step -> {
            Object applied = step.call();
            commits.incrementAndGet();
            return applied;
        });
        return commits;
    }

    private void stepClockAndAwaitRenewal(Duration step, AtomicInteger commits) {
        int before = commits.get();
        clock.set(clock.instant().plus(step));
        Await.until("the lease to be renewed", () -> commits.get() > before);
    }

    private static final class Unprintable extends Exception {
        private static final long serialVersionUID = 1L;

        @Override
        public String getMessage() {
            throw new StackOverflowError();
        }
    }
}
