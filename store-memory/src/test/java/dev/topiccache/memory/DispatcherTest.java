package dev.topiccache.memory;

import static org.assertj.core.api.Assertions.assertThat;

import dev.topiccache.Draft;
import dev.topiccache.Health;
import dev.topiccache.TopicCache;
import dev.topiccache.spi.StoreException;
import dev.topiccache.testkit.Await;
import dev.topiccache.testkit.FaultInjector;
import dev.topiccache.testkit.Gate;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** What a node's dispatches may hold, and what becomes of them when the host's code or the heap fails. */
class DispatcherTest extends FaultyNode {
    @Test
    void runningDispatchesHoldAtMostThirtyTwoOfTheLargestPayloads() {
        MemoryStore store = MemoryStore.builder().clock(clock).open();
        try (TopicCache cache = TopicCache.builder(faults.wrap(store))
                .pollingInterval(Duration.ofMillis(10))
                .dispatcher(message -> gate.pass())
                .open()) {
            byte[] mebibyte = new byte[1 << 20];
            cache.schedules()
                    .addAll(
                            Stream.generate(() -> Draft.of("t", mebibyte))
                                    .limit(34)
                                    .toList(),
                            clock.instant());
            gate.awaitArrivals(32);
            long looks = faults.steps("WaitingTable.outlook");
            Await.until("more passes", () -> faults.steps("WaitingTable.outlook") > looks + 10);

            assertThat(store.claims().claim(1, 34, 0)).hasSize(2);
            gate.open();
            Await.equal(0L, () -> cache.admin().stats().waiting());
        }
    }

    @Test
    void messagesThatWaitBehindAHungDispatchFailTheJob() {
        CompletableFuture<Void> begun = new CompletableFuture<>();
        CompletableFuture<Void> hung = new CompletableFuture<>();
        try (TopicCache cache = TopicCache.builder(
                        MemoryStore.builder().clock(clock).open())
                .pollingInterval(Duration.ofMillis(10))
                .dispatchConcurrency(1)
                .dispatcher(message -> {
                    begun.complete(null);
                    hung.join();
                })
                .open()) {
            cache.schedules().add(Draft.of("t", "hangs"), Duration.ZERO);
            Await.result(begun);
            assertThat(cache.admin().health().healthy()).isTrue();

            clock.advance(Duration.ofHours(1));

            Await.equal(
                    List.of("due messages wait behind 1 dispatches that have outlasted their lease and not returned"),
                    () -> cache.admin().health().jobs().stream()
                            .filter(Health.Job::failing)
                            .map(job -> job.lastError().orElseThrow())
                            .toList());
            hung.complete(null);
            Await.until("health to return", () -> cache.admin().health().healthy());
        }
    }

    @Test
    void aFailureWhoseTextBlocksOrThrowsHoldsUpNoOtherMessage() {
        try (TopicCache cache = TopicCache.builder(
                        MemoryStore.builder().clock(clock).open())
                .dispatcher(message -> {
                    if (message.text().equals("bad")) {
                        throw new Unprintable(gate);
                    }
                })
                .open()) {
            cache.schedules().add(Draft.of("t", "bad"), Duration.ZERO);
            gate.awaitArrivals(1);
            cache.schedules().add(Draft.of("t", "good"), Duration.ZERO);
            Await.equal(1L, () -> cache.admin().stats().published());

            gate.open();
            Await.until(
                    "the failure to be recorded",
                    () -> cache.schedules()
                            .list(T, 1, null)
                            .items()
                            .get(0)
                            .lastError()
                            .isPresent());
        }
    }

    @Test
    void aFailureIsLoggedWithItsMessagesIdAndWithoutItsText() {
        TopicCache cache = open(options -> options.dispatcher(message -> {
            throw new IOException(message.text());
        }));
        String id =
                cache.schedules().add(Draft.of("t", "secret"), Duration.ZERO).id();

        try (CapturedLog log = new CapturedLog()) {
            cache.admin().runDueWork();

            assertThat(log.linesWith("failed on message " + id)).hasSize(1);
            assertThat(log.linesWith("secret")).isEmpty();
        }
    }

    @Test
    void aFailureThatTheStoreRefusesToRecordFreesItsSlot() {
        TopicCache cache = open(options -> options.dispatchConcurrency(1).dispatcher(message -> {
            if (message.text().equals("bad")) {
                throw new OutOfMemoryError();
            }
        }));
        faults.always("ClaimStrategy.release", FaultInjector.failure(StoreException.Kind.REFUSED));
        cache.schedules().addAll(List.of(Draft.of("t", "bad"), Draft.of("t", "good")), clock.instant());

        cache.admin().runDueWork();

        assertThat(stored()).containsExactly("good");
    }

    @Test
    void closeRecordsADispatchThatEndedThoughAnotherUsesUpItsTime() {
        TopicCache cache = open(options -> options.closeTimeout(BRIEFLY)
                .operationTimeout(BRIEFLY)
                .dispatcher(message -> {
                    if (message.text().equals("stuck")) {
                        new Gate().pass();
                    }
                    gate.pass();
                }));
        cache.schedules().addAll(List.of(Draft.of("t", "stuck"), Draft.of("t", "ends")), clock.instant());
        cache.admin().runDueWork();
        gate.awaitArrivals(1);
        gate.open();

        cache.close();

        assertThat(stored()).containsExactly("ends");
    }

    private static final class Unprintable extends RuntimeException {
        private static final long serialVersionUID = 1;
        private final transient Gate gate;

        Unprintable(Gate gate) {
            this.gate = gate;
        }

        @Override
        public String getMessage() {
            try {
                gate.pass();
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
            }
            throw new StackOverflowError();
        }
    }
}
