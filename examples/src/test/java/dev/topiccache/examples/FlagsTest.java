package dev.topiccache.examples;

import static org.assertj.core.api.Assertions.assertThat;

import dev.topiccache.Message;
import dev.topiccache.TopicCache;
import dev.topiccache.cli.StoreLocation;
import dev.topiccache.testing.ChildJvm;
import dev.topiccache.testing.TestMySql;
import dev.topiccache.testing.TestPostgres;
import dev.topiccache.testkit.Await;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/**
 * Three processes change the same flags by compare-and-set, and are killed at random and replaced. The system property
 * {@code topiccache.flagKills} sets how often.
 */
@Timeout(value = 15, unit = TimeUnit.MINUTES)
@Tag("slow")
class FlagsTest {
    private static final int KILLS = Integer.getInteger("topiccache.flagKills", 4);

    private final List<ChildJvm> started = new ArrayList<>();

    @AfterEach
    void killProcesses() {
        started.forEach(ChildJvm::close);
    }

    @Test
    void noUpdateIsLostOnSqlite(@TempDir Path folder) {
        noUpdateIsLost(folder.resolve("flags.db").toString());
    }

    @Test
    void noUpdateIsLostOnPostgres() {
        noUpdateIsLost(TestPostgres.shared().newDatabase().url());
    }

    @Test
    @Tag("external")
    void noUpdateIsLostOnMySql() {
        noUpdateIsLost(TestMySql.shared().newDatabase().url());
    }

    private void noUpdateIsLost(String store) {
        StoreLocation location = new StoreLocation.Converter().convert(store);
        try (TopicCache cache = TopicCache.open(location.open())) {
            List<ChildJvm> running = churnWhileKilling(store);
            assertThat(Run.of("flags", "--store", store, "--set", "frozen=yes").err())
                    .isEmpty();
            running.forEach(process -> process.awaitLine("stopped changing"));

            Map<String, String> stored = new TreeMap<>();
            for (String name : List.of("beta", "checkout", "frozen", "search")) {
                cache.latest("flags." + name).map(Message::text).ifPresent(value -> stored.put(name, value));
            }
            for (ChildJvm process : running) {
                Await.equal(stored.toString(), () -> {
                    List<String> maps = process.linesAfter("flags ");
                    return maps.get(maps.size() - 1);
                });
            }

            // A process that is killed may have committed one change that it had no time to print.
            long unprinted = 0;
            for (String counter : FlagsCommand.COUNTERS) {
                List<Long> acknowledged = lines("set " + counter + " ").stream()
                        .map(Long::valueOf)
                        .toList();
                long count = Long.parseLong(stored.get(counter));
                assertThat(acknowledged).doesNotHaveDuplicates().allMatch(value -> value <= count);
                unprinted += count - acknowledged.size();
            }
            unprinted += Math.abs(
                    lines("created beta").size() - lines("deleted beta").size() - (stored.containsKey("beta") ? 1 : 0));
            assertThat(unprinted).isBetween(0L, (long) KILLS);
            System.out.printf(
                    "%s: %d kills, %d changes, ending as %s%n",
                    location, KILLS, cache.admin().stats().published(), stored);
        }
    }

    /** Returns the three processes that are left, once each has made changes beside the other two. */
    private List<ChildJvm> churnWhileKilling(String store) {
        Random random = new Random(KILLS);
        List<ChildJvm> running = new ArrayList<>();
        for (int kills = 0; ; kills++) {
            while (running.size() < 3) {
                ChildJvm process = ChildJvm.start(Examples.class, "flags", "--store", store, "--churn");
                started.add(process);
                running.add(process);
            }
            running.forEach(process -> process.awaitLine("set "));
            int target = lines("set ").size() + 50 + random.nextInt(100);
            Await.until(target + " changes", () -> lines("set ").size() >= target);
            if (kills == KILLS) {
                return running;
            }
            running.remove(random.nextInt(3)).kill();
        }
    }

    private List<String> lines(String prefix) {
        return started.stream()
                .flatMap(process -> process.linesAfter(prefix).stream())
                .toList();
    }
}
