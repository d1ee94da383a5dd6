package dev.topiccache.benchmarks.soak.node;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.topiccache.Marker;
import dev.topiccache.TopicCache;
import dev.topiccache.TopicCacheException;
import dev.topiccache.benchmarks.soak.history.Reader;
import dev.topiccache.mysql.MySqlStore;
import dev.topiccache.postgres.PostgresStore;
import dev.topiccache.spi.MessageStore;
import dev.topiccache.sqlite.SqliteStore;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Random;
import java.util.function.Supplier;
import org.slf4j.LoggerFactory;

/**
 * One life of a node. Its arguments are its number, its life, a seed, the driver's port, and a marker for each
 * {@link Reader}. A line on its input ends its publishing. It reads on until it is killed.
 */
public final class Node {
    /** The environment variable with the store's JDBC URL, which can hold a password. */
    public static final String STORE = "SOAK_STORE";

    /** What the node prints when its last publish has ended. */
    public static final String QUIET = "The node publishes no more";

    /** Timeouts are short, so that a fault which lasts this long outlasts each of them. */
    public static final Duration BEYOND_TIMEOUTS = Duration.ofMillis(2500);

    private static final int ORPHANED = 70;
    private static final String SQLITE = "jdbc:sqlite:";

    private Node() {}

    public static void main(String[] arguments) throws IOException, InterruptedException {
        int number = Integer.parseInt(arguments[0]);
        int life = Integer.parseInt(arguments[1]);
        Random seeds = new Random(Long.parseLong(arguments[2]));
        Recorder recorder = new Recorder(Integer.parseInt(arguments[3]));
        Thread.setDefaultUncaughtExceptionHandler((thread, error) -> recorder.error(thread.getName(), error));
        Sampler sampler = new Sampler(recorder);
        Loops writing = new Loops(recorder, seeds.nextLong());
        Loops reading = new Loops(recorder, seeds.nextLong());
        BufferedReader driver = new BufferedReader(new InputStreamReader(System.in, UTF_8));
        ProcessHandle.current().parent().ifPresent(Node::endWith);

        TopicCache cache = persistently(() -> open(number));
        new Publishers(cache, recorder, number + "." + life).start(writing);
        int argument = 4;
        for (Reader reader : Reader.values()) {
            new ResumingReader(cache, recorder, reader, Marker.parse(arguments[argument++])).start(reading);
        }
        persistently(() -> new Workers(cache, recorder)).start(reading, seeds.nextLong());
        if (number == 0 && life == 1) {
            writing.start("sampler", 300, random -> sampler.sample());
        }

        driver.readLine();
        writing.stop();
        cache.flush();
        System.out.println(QUIET);
        driver.readLine();
    }

    /** Opens the store at a JDBC URL. */
    public static MessageStore store(String url, Duration networkTimeout) {
        if (url.startsWith(SQLITE)) {
            return SqliteStore.open(Path.of(url.substring(SQLITE.length())));
        }
        return url.startsWith("jdbc:postgresql:")
                ? PostgresStore.builder(url).networkTimeout(networkTimeout).open()
                : MySqlStore.builder(url).networkTimeout(networkTimeout).open();
    }

    private static TopicCache open(int number) {
        TopicCache.Builder builder = TopicCache.builder(store(System.getenv(STORE), Duration.ofSeconds(2)))
                .publishTimeout(Duration.ofSeconds(1))
                .operationTimeout(Duration.ofSeconds(1))
                .claim(100, Duration.ofSeconds(2))
                // A small buffer is full early in the run, and readers often have to go to the store.
                .liveBuffer(1000, 1 << 20);
        // Schedules enter the log in one step without a dispatcher, and under a lease with one.
        return (number < 2 ? builder.dispatcher(message -> {}) : builder).open();
    }

    /** A node often starts in the middle of the next fault. */
    private static <T> T persistently(Supplier<T> opening) throws InterruptedException {
        while (true) {
            try {
                return opening.get();
            } catch (TopicCacheException e) {
                LoggerFactory.getLogger(Node.class).info("Cannot open yet: {}", e.getMessage());
                Thread.sleep(100);
            }
        }
    }

    private static void endWith(ProcessHandle driver) {
        var unused = driver.onExit().thenRun(() -> Runtime.getRuntime().halt(ORPHANED));
    }
}
