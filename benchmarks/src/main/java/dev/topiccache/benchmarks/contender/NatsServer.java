package dev.topiccache.benchmarks.contender;

import dev.topiccache.testing.Programs;
import dev.topiccache.testing.TemporaryFolder;
import io.nats.client.Connection;
import io.nats.client.Nats;
import io.nats.client.Options;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;

/** A {@code nats-server} with JetStream. */
final class NatsServer implements AutoCloseable {
    private final int port = Programs.freePort();
    private final boolean flushes;
    private final TemporaryFolder process;

    /** One that {@code flushes} has each message on disk before it acknowledges it, as TopicCache does. */
    NatsServer(boolean flushes) throws IOException, InterruptedException {
        this.flushes = flushes;
        String durability = flushes ? "jetstream { sync_interval: always }\n" : "";
        // By default the server drops a connection that is 64 MB behind, as one with 10,000 subscribers can be.
        Path settings = Files.createTempFile("topiccache-nats", ".conf");
        try {
            Files.writeString(settings, "max_pending: 1GB\nwrite_deadline: \"60s\"\n" + durability);
            process = Program.NATS.start(
                    port, "--config", settings.toString(), "--addr", "127.0.0.1", "--jetstream", "--store_dir", ".");
        } finally {
            Files.delete(settings);
        }
    }

    boolean flushes() {
        return flushes;
    }

    Connection connect() throws IOException, InterruptedException {
        return Nats.connect(Options.builder()
                .server("nats://127.0.0.1:" + port)
                .noReconnect()
                .connectionTimeout(Duration.ofSeconds(30))
                .requestCleanupInterval(Duration.ofSeconds(30))
                .bufferSize(1 << 20)
                .maxMessagesInOutgoingQueue(100_000)
                .dontForceFlushOnRequest()
                .build());
    }

    @Override
    public void close() {
        process.close();
    }
}
