package dev.topiccache.examples;

import static org.assertj.core.api.Assertions.assertThat;

import dev.topiccache.ConsumerInfo;
import dev.topiccache.DeadLetter;
import dev.topiccache.DeadLetters;
import dev.topiccache.Page;
import dev.topiccache.TopicCache;
import dev.topiccache.cli.StoreLocation;
import dev.topiccache.testing.ChildJvm;
import dev.topiccache.testing.TestMySql;
import dev.topiccache.testing.TestPostgres;
import dev.topiccache.testkit.Await;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/**
 * Three worker processes share a store while some are killed. The jobs come in waves, with one SIGKILL in each. The
 * system property {@code topiccache.jobs} sets how many there are, a multiple of 1,000.
 */
@Timeout(value = 15, unit = TimeUnit.MINUTES)
@Tag("slow")
class WorkersTest {
    private static final int JOBS = Integer.getInteger("topiccache.jobs", 2000);
    private static final int WAVES = JOBS < 10_000 ? 2 : 10;
    private static final int POISON_EVERY = 100;
    private static final Duration PATIENCE = Await.PATIENCE.plusMillis(5L * JOBS);

    private final List<ChildJvm> started = new ArrayList<>();

    @AfterEach
    void killWorkers() {
        started.forEach(ChildJvm::close);
    }

    @Test
    void noJobIsLostOnSqlite(@TempDir Path folder) {
        noJobIsLost(folder.resolve("jobs.db").toString());
    }

    @Test
    void noJobIsLostOnPostgres() {
        noJobIsLost(TestPostgres.shared().newDatabase().url());
    }

    @Test
    @Tag("external")
    void noJobIsLostOnMySql() {
        noJobIsLost(TestMySql.shared().newDatabase().url());
    }

    private void noJobIsLost(String store) {
        assertThat(JOBS % 1000).as("topiccache.jobs modulo 1,000").isZero();
        List<Long> good = sequences(false);
        List<Long> poisoned = sequences(true);
        StoreLocation location = new StoreLocation.Converter().convert(store);
        try (TopicCache cache = TopicCache.open(location.open())) {
            List<ChildJvm> workers = workWhileKilling(store);
            awaitIdle(cache);
            workers.forEach(ChildJvm::terminate);

            List<Long> done = done(started);
            assertThat(done.stream().distinct().sorted().toList()).isEqualTo(good);
            List<DeadLetter> letters = letters(cache);
            assertThat(letters.stream()
                            .map(letter -> letter.message().sequence())
                            .sorted()
                            .toList())
                    .isEqualTo(poisoned);
            assertThat(letters).extracting(DeadLetter::attempts).containsOnly(5);
            assertThat(jobs(store)).containsExactly(idle(poisoned.size()));

            assertThat(jobs(store, "--redrive")).startsWith("redrove " + poisoned.size());
            ChildJvm fixed = start("worker", "--store", store, "--fixed");
            awaitIdle(cache);
            fixed.terminate();
            assertThat(done(List.of(fixed)).stream().distinct().sorted().toList())
                    .isEqualTo(poisoned);
            assertThat(jobs(store)).containsExactly(idle(0));

            System.out.printf(
                    "%s: %d jobs, %d kills, %d good ones handled (%d in a later attempt, %d repeats), %d redriven%n",
                    location,
                    JOBS,
                    WAVES,
                    good.size(),
                    started.stream()
                            .flatMap(worker -> worker.linesAfter("done ").stream())
                            .filter(line -> !line.endsWith(" attempt 1"))
                            .count(),
                    done.size() - good.size(),
                    letters.size());
        }
    }

    /** Returns the workers that are left. Each but the last of the killed ones is replaced. */
    private List<ChildJvm> workWhileKilling(String store) {
        List<ChildJvm> workers = new ArrayList<>();
        for (int wave = 0; wave < WAVES; wave++) {
            int ready = workers.size();
            while (workers.size() < 3) {
                workers.add(start("worker", "--store", store));
            }
            workers.subList(ready, 3).forEach(worker -> worker.awaitLine("Working on "));

            List<Integer> before = workers.stream().map(WorkersTest::doneCount).toList();
            jobs(store, "--add", Integer.toString(JOBS / WAVES), "--poison-every", Integer.toString(POISON_EVERY));
            Await.until("a worker to be busy", PATIENCE, () -> firstBusy(workers, before) >= 0);
            workers.remove(firstBusy(workers, before)).kill();
        }
        return workers;
    }

    private static int firstBusy(List<ChildJvm> workers, List<Integer> before) {
        return IntStream.range(0, workers.size())
                .filter(i -> doneCount(workers.get(i)) > before.get(i))
                .findFirst()
                .orElse(-1);
    }

    private static int doneCount(ChildJvm worker) {
        return worker.linesAfter("done ").size();
    }

    private ChildJvm start(String... arguments) {
        ChildJvm worker = ChildJvm.start(Examples.class, arguments);
        started.add(worker);
        return worker;
    }

    private static List<String> jobs(String store, String... options) {
        List<String> arguments = new ArrayList<>(List.of("jobs", "--store", store));
        arguments.addAll(List.of(options));
        Run run = Run.of(arguments.toArray(String[]::new));
        assertThat(run.err()).isEmpty();
        return run.out();
    }

    private static String idle(int deadLetters) {
        return "floor " + JOBS + ", unacknowledged 0, waiting 0, dead letters " + deadLetters;
    }

    private static void awaitIdle(TopicCache cache) {
        // Health reads the floor without counting what waits.
        Await.until(
                "the floor to reach the head",
                PATIENCE,
                () -> cache.admin().health().consumerLags().getOrDefault(Jobs.CONSUMER, 1L) == 0);
        Await.until("the redriven jobs to be settled", PATIENCE, () -> {
            ConsumerInfo info = cache.consumers().info(Jobs.CONSUMER);
            return info.unacknowledged() + info.waiting() == 0;
        });
    }

    private static List<Long> sequences(boolean poisoned) {
        return LongStream.rangeClosed(1, JOBS)
                .filter(sequence -> (sequence % POISON_EVERY == 0) == poisoned)
                .boxed()
                .toList();
    }

    private static List<Long> done(List<ChildJvm> workers) {
        return workers.stream()
                .flatMap(worker -> worker.linesAfter("done ").stream())
                .map(line -> Long.parseLong(line.substring(0, line.indexOf(' '))))
                .toList();
    }

    private static List<DeadLetter> letters(TopicCache cache) {
        DeadLetters queues = cache.consumers().deadLetters();
        Page<DeadLetter> page = queues.read(Jobs.CONSUMER, 1000, null);
        List<DeadLetter> letters = new ArrayList<>(page.items());
        while (page.nextToken().isPresent()) {
            page = queues.read(Jobs.CONSUMER, 1000, page.nextToken().get());
            letters.addAll(page.items());
        }
        return letters;
    }
}
