package dev.topiccache.testing.suite;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.DynamicTest.dynamicTest;

import dev.topiccache.Draft;
import dev.topiccache.DurableConsumer;
import dev.topiccache.Since;
import dev.topiccache.TopicCache;
import dev.topiccache.Topics;
import dev.topiccache.spi.MessageStore;
import dev.topiccache.spi.Removals;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.function.ToLongFunction;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;

/** A read by pattern costs about what it returns, in a log of 15,000 messages and in one of ten times as many. */
public abstract class PatternCostSuite extends SqlSuite {
    private static final int SMALL = 15_000;
    private static final int STEP = 5000;
    private static final int QUIET_ROOMS = 500;
    private static final Topics DENSE = Topics.matching("room.>");

    /**
     * The database's own account of some work. A figure that it does not keep is 0.
     *
     * @param read the rows or pages that it looked at
     */
    public record Cost(long statements, long rowsSent, long read) {}

    protected abstract Cost measure(MessageStore store, Runnable work);

    private record Log(MessageStore store, TopicCache cache) {}

    /** Each quiet room has one message. Their names sort among those of the busy rooms, which fill the log. */
    private Log log(int messages) {
        MessageStore store = newDatabase().open();
        TopicCache cache = manualNode(store);
        cache.publishAll(IntStream.range(0, QUIET_ROOMS)
                .mapToObj(room -> Draft.of("room." + room + (room == 77 ? ".alerts" : ".chat"), "quiet"))
                .toList());
        for (int done = 0; done < messages; done += STEP) {
            cache.publishAll(IntStream.range(done, done + STEP)
                    .mapToObj(i -> Draft.of("room." + i % (messages / 50) + "x.chat", "busy"))
                    .toList());
        }
        cache.admin().runDueWork();
        return new Log(store, cache);
    }

    private static Topics rooms(int count, String ending) {
        return Topics.matching(
                IntStream.range(0, count).mapToObj(i -> "room." + i + ending).toList());
    }

    @TestFactory
    List<DynamicTest> reads() {
        List<Log> logs = List.of(log(SMALL), log(10 * SMALL));
        return List.of(
                seeks(logs, "8 patterns", 8, cache -> all(cache, rooms(8, ".*"), Since.all())),
                seeks(logs, "9 patterns", 9, cache -> all(cache, rooms(9, ".*"), Since.all())),
                seeks(logs, "500 patterns", 500, cache -> all(cache, rooms(500, ".>"), Since.all())),
                seeks(
                        logs,
                        "the latest of 500 patterns",
                        500,
                        cache -> all(cache, rooms(500, ".>"), Since.lastPerTopic())),
                seeks(logs, "a count up to 1", 1, cache -> cache.count(DENSE, Since.all(), 1)),
                seeks(
                        logs,
                        "a limit of 10",
                        10,
                        cache -> cache.replay(DENSE, Since.all()).limit(10).stream()
                                .count()),
                seeks(
                        logs,
                        "a history of 10",
                        10,
                        cache -> cache.history(DENSE, 10).messages().size()),
                seeks(
                        logs,
                        "a history of 10 by 3,000 busy patterns",
                        10,
                        cache ->
                                cache.history(rooms(3000, "x.*"), 10).messages().size()),
                seeks(logs, "a consumer's fetch(1)", 1, cache -> {
                    DurableConsumer consumer = cache.consumers().open("c", DENSE);
                    return consumer.fetch(1, Duration.ZERO).size();
                }),
                scans(logs, "a wildcard in the middle", Topics.matching("room.*.alerts"), Since.all()),
                scans(logs, "a wildcard first", Topics.matching("*.77.*"), Since.all()),
                scans(
                        logs,
                        "the latest by a wildcard in the middle",
                        Topics.matching("room.*.alerts"),
                        Since.lastPerTopic()));
    }

    /** Each busy room has lost a message, so a reader from a marker has their watermarks ahead of it. */
    @TestFactory
    List<DynamicTest> readsAfterLossesInOtherTopics() {
        List<Log> logs = List.of(log(SMALL), log(10 * SMALL));
        for (Log log : logs) {
            long rooms = log.cache.admin().stats().topics() - QUIET_ROOMS;
            long[] firsts =
                    LongStream.rangeClosed(QUIET_ROOMS + 1, QUIET_ROOMS + rooms).toArray();
            log.store.removals().remove(firsts, false, Removals.ANY_VERSION);
        }
        Since start = Since.time(Instant.EPOCH);
        return List.of(
                dynamicTest(
                        "9 patterns", () -> checked(logs, "9 patterns", 9, cache -> all(cache, rooms(9, ".*"), start))),
                dynamicTest(
                        "200 patterns",
                        () -> checked(logs, "200 patterns", 200, cache -> all(cache, rooms(200, ".*"), start))));
    }

    private static long all(TopicCache cache, Topics topics, Since since) {
        return cache.replay(topics, since).stream().count();
    }

    private DynamicTest seeks(List<Log> logs, String name, long returns, ToLongFunction<TopicCache> read) {
        return dynamicTest(name, () -> {
            List<Cost> costs = checked(logs, name, returns, read);
            // The large log has deeper trees, and each prefix is also sought in the directory and in the newest
            // segment.
            assertThat(costs.get(1).read()).isLessThanOrEqualTo(3 * costs.get(0).read() + 500);
        });
    }

    /** The database looks at more of a longer log, but it still sends only what matches. */
    private DynamicTest scans(List<Log> logs, String name, Topics topics, Since since) {
        return dynamicTest(name, () -> checked(logs, name, 1, cache -> all(cache, topics, since)));
    }

    private List<Cost> checked(List<Log> logs, String name, long returns, ToLongFunction<TopicCache> read) {
        List<Cost> costs = logs.stream()
                .map(log -> {
                    Runnable work =
                            () -> assertThat(read.applyAsLong(log.cache)).isEqualTo(returns);
                    work.run();
                    return measure(log.store, work);
                })
                .toList();
        System.out.println(name + ": " + costs);
        assertThat(costs).allSatisfy(cost -> {
            assertThat(cost.read()).as("the meter's reading").isPositive();
            assertThat(cost.statements()).isLessThanOrEqualTo(20);
            // A summary and then the message, and perhaps a topic's row, sampled rows or a watermark.
            assertThat(cost.rowsSent()).isLessThanOrEqualTo(5 * returns + 30);
        });
        return costs;
    }
}
