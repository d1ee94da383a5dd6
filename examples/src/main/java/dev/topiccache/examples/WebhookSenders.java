package dev.topiccache.examples;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.topiccache.TopicCache;
import dev.topiccache.cli.StoreLocation;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Random;

/** The processes that send webhooks. Each runs {@link #main}, and ends with the process that started it. */
final class WebhookSenders implements AutoCloseable {
    static final int PROCESSES = 3;

    private static final int CONCURRENCY = 8;
    // Not an argument, as other users of the machine could read a URL's password there.
    private static final String STORE_VARIABLE = "WEBHOOKS_STORE";
    private static final String READY = "ready";

    private final List<Process> running = new ArrayList<>();
    private final ProcessBuilder command;

    WebhookSenders(StoreLocation store, int port) {
        command = new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "-Xmx128m",
                        "-XX:+UseSerialGC",
                        "-XX:TieredStopAtLevel=1",
                        "--enable-native-access=ALL-UNNAMED",
                        // A customer who is down would fill the terminal with warnings.
                        "-Dorg.slf4j.simpleLogger.defaultLogLevel=error",
                        "-cp",
                        System.getProperty("java.class.path"),
                        WebhookSenders.class.getName(),
                        Integer.toString(port))
                .redirectError(ProcessBuilder.Redirect.INHERIT);
        command.environment().put(STORE_VARIABLE, store.address());
    }

    public static void main(String[] args) throws IOException {
        StoreLocation store =
                new StoreLocation.Converter().convert(Objects.requireNonNull(System.getenv(STORE_VARIABLE)));
        try (TopicCache cache = TopicCache.open(store.open())) {
            WebhookSender.open(cache).handle(CONCURRENCY, new WebhookSender(cache, store, Integer.parseInt(args[0])));
            System.out.println(READY);
            System.in.transferTo(OutputStream.nullOutputStream());
        }
    }

    /** Starts the processes that are missing, and waits until they work. */
    void fill() throws IOException {
        int ready = running.size();
        while (running.size() < PROCESSES) {
            running.add(command.start());
        }
        for (Process process : running.subList(ready, PROCESSES)) {
            if (!READY.equals(process.inputReader(UTF_8).readLine())) {
                throw new IOException("a sender did not start");
            }
        }
    }

    /** Kills one of them, with no chance to clean up. */
    void killOne(Random random) throws InterruptedException {
        running.remove(random.nextInt(running.size())).destroyForcibly().waitFor();
    }

    @Override
    public void close() {
        running.forEach(Process::destroyForcibly);
        running.forEach(process -> process.onExit().join());
    }
}
