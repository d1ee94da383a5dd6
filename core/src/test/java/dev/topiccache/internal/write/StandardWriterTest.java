package dev.topiccache.internal.write;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.topiccache.Draft;
import dev.topiccache.Marker;
import dev.topiccache.PublishException;
import dev.topiccache.Receipt;
import dev.topiccache.TopicCacheException;
import dev.topiccache.internal.run.Meters;
import dev.topiccache.internal.run.NodeOptions;
import dev.topiccache.spi.Appender;
import dev.topiccache.spi.BatchingWriter;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Faults at each place where the writer calls out, and while it handles an earlier failure. */
class StandardWriterTest {
    private final Map<String, Runnable> faults = new ConcurrentHashMap<>();
    private final NodeOptions options = new NodeOptions();
    private final StandardWriter writer = StandardWriter.start(new FaultySink(), options, new Meters());

    @AfterEach
    void close() {
        writer.close(Duration.ZERO);
    }

    @ParameterizedTest
    @ValueSource(strings = {"knownHead", "succeeded"})
    void anErrorAroundTheAppendLosesNoAnswer(String place) throws Exception {
        faults.put(place, StandardWriterTest::runOutOfMemory);

        assertThat(List.of(publish(), publish())).containsExactly("stored", "stored");
        assertThat(faults).isEmpty();
    }

    @Test
    void aFailureThatCannotBeToldIsToldLater() throws Exception {
        faults.put("append", StandardWriterTest::runOutOfMemory);
        faults.put("failed", StandardWriterTest::runOutOfMemory);

        assertThat(List.of(publish(), publish())).containsExactly("UNKNOWN", "stored");
        assertThat(faults).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(strings = {"connect", "append"})
    void anErrorWhileAFailureIsHandledDoesNotEndTheWriter(String place) throws Exception {
        faults.put(place, () -> {
            throw new Indescribable();
        });

        assertThat(publish()).isIn("stored", "NOT_STORED");
        assertThat(publish()).isEqualTo("stored");
        assertThat(faults).isEmpty();
    }

    @Test
    void anAttemptAtALargeGroupIsAbortedInTheEnd() throws Exception {
        options.publishTimeout = Duration.ofMillis(500);
        CompletableFuture<Boolean> aborted = new CompletableFuture<>();
        faults.put("append", aborted::join);
        faults.put("abort", () -> aborted.complete(true));

        assertThat(publish(Collections.nCopies(200_000, Draft.of("t", "m")))).isEqualTo("UNKNOWN");
        assertThat(aborted.get(10, SECONDS)).isTrue();
    }

    private String publish() throws Exception {
        return publish(List.of(Draft.of("t", "m")));
    }

    private String publish(List<Draft> drafts) throws Exception {
        CompletableFuture<String> outcome = new CompletableFuture<>();
        writer.submit(drafts, false, new BatchingWriter.Completion() {
            @Override
            public void succeeded(List<Receipt> receipts) {
                reach("succeeded");
                outcome.complete("stored");
            }

            @Override
            public void failed(PublishException failure) {
                reach("failed");
                outcome.complete(failure.outcome().name());
            }
        });
        return outcome.get(10, SECONDS);
    }

    private void reach(String place) {
        Optional.ofNullable(faults.remove(place)).ifPresent(Runnable::run);
    }

    private static void runOutOfMemory() {
        throw new OutOfMemoryError("made by the test");
    }

    private static final class Indescribable extends TopicCacheException {
        private static final long serialVersionUID = 1L;

        Indescribable() {
            super("unused");
        }

        @Override
        public String getMessage() {
            throw new OutOfMemoryError("made by the test");
        }
    }

    private final class FaultySink implements BatchingWriter.Sink, Appender {
        @Override
        public Appender appender() {
            return this;
        }

        @Override
        public void connect() {
            reach("connect");
        }

        @Override
        public void abort() {
            reach("abort");
        }

        @Override
        public long knownHead() {
            reach("knownHead");
            return 0;
        }

        @Override
        public List<Optional<Receipt>> append(List<Draft> drafts, long doubtAfter) {
            reach("append");
            return drafts.stream()
                    .map(draft -> Optional.of(new Receipt(draft.id(), new Marker(1, 1, 1), false)))
                    .toList();
        }

        @Override
        public Appended append(Batch batch) {
            throw new UnsupportedOperationException();
        }
    }
}
