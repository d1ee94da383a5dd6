package dev.topiccache.memory;

import static org.assertj.core.api.Assertions.assertThat;

import dev.topiccache.Marker;
import dev.topiccache.MirrorOptions;
import dev.topiccache.PublishException;
import dev.topiccache.Receipt;
import dev.topiccache.Since;
import dev.topiccache.TopicCache;
import dev.topiccache.spi.BatchingWriter;
import dev.topiccache.testkit.Await;
import dev.topiccache.testkit.Gate;
import dev.topiccache.testkit.RecordingSubscriber;
import java.lang.reflect.Proxy;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;

/** Closing lets the host's running code publish, and never waits for the code that called it. */
class ClosingTest extends FaultyNode {
    private static final Duration FOR_EVER = Duration.ofHours(1);

    @Test
    void theCallbackOfAQueuedPublishCanPublishItsFollowUp() {
        TopicCache cache = open(options -> options.closeTimeout(FOR_EVER));
        Future<Receipt> held = holdWriter(cache);
        Future<Receipt> followUp = publishAsync(cache, "queued").thenApply(receipt -> cache.publish("t", "follow-up"));

        Future<?> closing = blocked(Executors.callable(cache::close));
        gate.open();

        Await.result(held);
        Await.result(followUp);
        Await.result(closing);
        assertThat(stored()).containsExactly("held", "queued", "follow-up");
    }

    @Test
    void aSubscriberThatUsesUpTheTimeoutLeavesTheWriterItsShare() {
        CompletableFuture<Duration> share = new CompletableFuture<>();
        Gate stuck = new Gate();
        TopicCache cache = open(options -> options.closeTimeout(Duration.ofSeconds(2))
                .batchingWriter(sink -> (BatchingWriter) Proxy.newProxyInstance(
                        getClass().getClassLoader(),
                        new Class<?>[] {BatchingWriter.class},
                        (writer, method, arguments) -> {
                            if (method.getName().equals("close")) {
                                share.complete((Duration) arguments[0]);
                            }
                            return method.getReturnType() == int.class ? 0 : null;
                        })));
        sound.publish("t", "a");
        cache.subscribe(T, Since.all(), message -> stuck.pass());
        stuck.awaitArrivals(1);

        cache.close();

        assertThat(Await.result(share)).isBetween(Duration.ofMillis(301), Duration.ofSeconds(1));
    }

    @Test
    void noLongQueueBuildsUpWhileClosingWaits() {
        TopicCache cache = open(options -> options.closeTimeout(FOR_EVER).batchLimit(1, 1 << 20));
        Future<Receipt> held = holdWriter(cache);
        Future<?> closing = blocked(Executors.callable(cache::close));

        Future<Receipt> queued = publishAsync(cache, "queued");
        Future<Receipt> refused = publishAsync(cache, "one too many");
        gate.open();

        assertThat(Await.failure(PublishException.class, refused)).hasMessageContaining("closing");
        Await.result(held);
        Await.result(queued);
        Await.result(closing);
        assertThat(stored()).containsExactly("held", "queued");
    }

    @Test
    void aMirrorsGapListenerCanPublish() {
        TopicCache cache = open(options -> options.closeTimeout(FOR_EVER));
        CompletableFuture<Void> told = new CompletableFuture<>();
        CompletableFuture<Void> mayGoOn = new CompletableFuture<>();
        try (TopicCache source = TopicCache.open(MemoryStore.create())) {
            Marker seen = source.publish("t", "seen").marker();
            source.publish("t", "missed");
            source.admin().purge(T);
            cache.mirrors()
                    .start(
                            "m",
                            source,
                            T,
                            MirrorOptions.defaults().withStart(seen).withGapListener(gap -> {
                                told.complete(null);
                                mayGoOn.join();
                                cache.publish("t", "told of a gap");
                            }));
            Await.result(told);

            Future<?> closing = blocked(Executors.callable(cache::close));
            mayGoOn.complete(null);
            Await.result(closing);
        }

        assertThat(stored()).containsExactly("told of a gap");
    }

    @Test
    void aFuturesCallbackMayCloseTheCache() {
        TopicCache cache = open(options -> options.closeTimeout(FOR_EVER));
        Future<Receipt> held = holdWriter(cache);
        Future<Void> closed = publishAsync(cache, "queued").thenRun(cache::close);

        gate.open();

        Await.result(held);
        Await.result(closed);
        assertThat(stored()).containsExactly("held", "queued");
    }

    @Test
    void aSubscriberOnTheHostsOnlyThreadMayCloseTheCache() {
        ExecutorService hosts = Executors.newSingleThreadExecutor();
        try {
            TopicCache cache = open(options -> options.closeTimeout(FOR_EVER).subscriberExecutor(hosts));
            RecordingSubscriber other = new RecordingSubscriber();
            cache.subscribe(T, Since.now(), other);
            other.awaitCaughtUp();
            sound.publish("t", "a");
            RecordingSubscriber closer = new RecordingSubscriber(message -> cache.close());

            cache.subscribe(T, Since.all(), closer);

            closer.awaitClosed();
            other.awaitClosed();
            assertThat(closer.events()).containsExactly("a", "<closed>");
        } finally {
            hosts.shutdownNow();
        }
    }
}
