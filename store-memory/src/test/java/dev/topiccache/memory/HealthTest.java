package dev.topiccache.memory;

import static org.assertj.core.api.Assertions.assertThat;

import dev.topiccache.Health;
import dev.topiccache.Since;
import dev.topiccache.TopicCache;
import dev.topiccache.Topics;
import dev.topiccache.spi.StoreException;
import dev.topiccache.testkit.Await;
import dev.topiccache.testkit.FaultInjector;
import dev.topiccache.testkit.RecordingSubscriber;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Nothing stands still in silence. */
class HealthTest extends FaultyNode {
    private static final String READ = "LogReader.rowsAndState";

    @Test
    void aCatchUpReadThatKeepsFailingIsLoggedAndShownUntilItSucceeds() {
        TopicCache cache = open(options -> options.liveBuffer(1, 1 << 20));
        Stream.of("a", "b", "c").forEach(text -> cache.publish("t", text));
        FaultInjector.Fault failure = FaultInjector.failure(StoreException.Kind.TRANSIENT);
        faults.always(READ, step -> isOn("subscribers") ? failure.around(step) : step.call());
        RecordingSubscriber behind = new RecordingSubscriber();

        try (CapturedLog log = new CapturedLog()) {
            cache.subscribe(T, Since.all(), behind);
            Await.equal(List.of("subscriptions"), () -> failingJobs(cache));
            assertThat(log.linesWith("A subscription's read failed")).isNotEmpty();
        }
        assertThat(cache.admin().health().healthy()).isFalse();

        faults.heal();
        assertThat(behind.awaitTexts(3)).containsExactly("a", "b", "c");
        assertThat(cache.admin().health().healthy()).isTrue();
    }

    @Test
    void aPassOrAReadThatHangsMakesItsNodeUnhealthyAndABlockedCallbackIsOnlyCounted() {
        Stream.of("a", "b", "c").forEach(text -> sound.publish("t", text));
        TopicCache blocked = impatient(1000);
        blocked.subscribe(T, Since.all(), message -> gate.pass());
        blocked.subscribe(Topics.of("idle"), Since.all(), message -> {});
        gate.awaitArrivals(1);
        hangReadsOn("subscribers");
        TopicCache reading = impatient(1);
        reading.subscribe(T, Since.all(), message -> {});
        gate.awaitArrivals(2);
        hangReadsOn("tail");
        TopicCache following = impatient(1000);
        following.subscribe(T, Since.all(), message -> {});
        gate.awaitArrivals(3);

        Await.equal(List.of("tail", "subscriptions"), () -> failingJobs(following));

        assertThat(failingJobs(reading)).contains("subscriptions");
        assertThat(failingJobs(blocked)).doesNotContain("subscriptions");
        assertThat(Stream.of(blocked, reading, following)
                        .map(cache -> cache.admin().health().stalledSubscriptions()))
                .containsExactly(1L, 1L, 1L);
        gate.open();
        for (TopicCache cache : List.of(blocked, reading, following)) {
            Await.equal(true, () -> cache.admin().health().healthy());
            Await.equal(0L, () -> cache.admin().health().stalledSubscriptions());
        }
    }

    private TopicCache impatient(int buffered) {
        return open(options -> options.operationTimeout(BRIEFLY).liveBuffer(buffered, 1 << 20));
    }

    private void hangReadsOn(String thread) {
        faults.always(READ, step -> {
            if (isOn(thread)) {
                gate.pass();
            }
            return step.call();
        });
    }

    private static boolean isOn(String thread) {
        return Thread.currentThread().getName().startsWith("topiccache-" + thread);
    }

    private static List<String> failingJobs(TopicCache cache) {
        return cache.admin().health().jobs().stream()
                .filter(Health.Job::failing)
                .map(Health.Job::name)
                .toList();
    }
}
