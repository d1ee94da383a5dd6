package dev.topiccache.testkit;

import static dev.topiccache.Continuity.COMPLETE;
import static dev.topiccache.PublishException.Outcome.NOT_STORED;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.topiccache.Continuity;
import dev.topiccache.Draft;
import dev.topiccache.Marker;
import dev.topiccache.Message;
import dev.topiccache.PublishException;
import dev.topiccache.Receipt;
import dev.topiccache.Replay;
import dev.topiccache.ScheduledMessage;
import dev.topiccache.Since;
import dev.topiccache.Stats;
import dev.topiccache.TopicCache;
import dev.topiccache.TopicCacheException;
import dev.topiccache.Topics;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.StreamSupport;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.function.Executable;

/** What the parts of the contract share. To add a part, extend this class and mount it in {@link StoreContract}. */
abstract class Concern {
    /** The tag of tests that concern only core's threads, and so go alike on every store. */
    static final String CORE_THREADS = "core-threads";

    static final Topics ALL = Topics.all();
    static final Topics T = Topics.of("t");
    static final Duration MICROSECOND = Duration.ofNanos(1000);
    static final Duration SECOND = Duration.ofSeconds(1);
    static final Duration MINUTE = Duration.ofMinutes(1);
    static final Duration HOUR = Duration.ofHours(1);
    static final Duration DAY = Duration.ofDays(1);

    final TestClock clock = new TestClock();

    private final Supplier<Storage> newStorage;
    private final Set<Thread> threadsBefore = libraryThreads();
    private final List<Nodes> storages = new ArrayList<>();
    private final List<Gate> gates = new ArrayList<>();
    private final ExecutorService background = Executors.newCachedThreadPool();

    Concern(Supplier<Storage> newStorage) {
        this.newStorage = newStorage;
    }

    @AfterEach
    final void leavesNoThread() {
        gates.forEach(Gate::open);
        background.shutdownNow();
        storages.forEach(Nodes::close);
        Await.equal(
                List.of(),
                () -> libraryThreads().stream()
                        .filter(thread -> !threadsBefore.contains(thread))
                        .map(Thread::getName)
                        .toList());
    }

    private static Set<Thread> libraryThreads() {
        return Thread.getAllStackTraces().keySet().stream()
                .filter(thread -> thread.getName().startsWith("topiccache-"))
                .collect(Collectors.toSet());
    }

    /** Opens a node that fires and sweeps only in {@code runDueWork}. */
    final TopicCache node() {
        return node(options -> options);
    }

    final TopicCache node(UnaryOperator<TopicCache.Builder> options) {
        return runningNode(builder -> options.apply(builder.manualDueWork()));
    }

    /** Opens a node that does its periodic work by itself. */
    final TopicCache runningNode(UnaryOperator<TopicCache.Builder> options) {
        return nodes().open(store -> store, options);
    }

    final Nodes nodes() {
        if (storages.isEmpty()) {
            recreateStorage();
        }
        return storages.get(storages.size() - 1);
    }

    /** Later nodes open on new, empty storage. */
    final void recreateStorage() {
        nodesOn(newStorage.get());
    }

    /** Takes storage into this test's care. Later nodes open on it. */
    final Nodes nodesOn(Storage storage) {
        Nodes nodes = new Nodes(storage, clock);
        storages.add(nodes);
        return nodes;
    }

    /** Makes a gate that is opened when the test ends, however it ends. */
    final Gate gate() {
        Gate gate = new Gate();
        gates.add(gate);
        return gate;
    }

    final Future<?> inBackground(Runnable work) {
        return background.submit(work);
    }

    /** Does some work for each item, all starting at the same moment, and returns the results in the items' order. */
    final <I, R> List<R> concurrently(List<I> items, Function<I, R> work) {
        CyclicBarrier start = new CyclicBarrier(items.size());
        List<Future<R>> results = items.stream()
                .map(item -> background.submit(() -> {
                    start.await();
                    return work.apply(item);
                }))
                .toList();
        return results.stream().map(Await::result).toList();
    }

    final void runDueWorkConcurrently(List<TopicCache> caches) {
        concurrently(caches, cache -> {
            cache.admin().runDueWork();
            return cache;
        });
    }

    /** Publishes texts to a topic and returns their markers. */
    static List<Marker> publish(TopicCache cache, String topic, String... texts) {
        return publish(cache, topic, List.of(texts));
    }

    static List<Marker> publish(TopicCache cache, String topic, List<String> texts) {
        return cache.publishAll(drafts(topic, texts)).stream()
                .map(Receipt::marker)
                .toList();
    }

    static Marker publish(TopicCache cache, String topic, String text, Duration ttl) {
        return cache.publish(Draft.of(topic, text).withTtl(ttl)).marker();
    }

    static List<Draft> drafts(String topic, List<String> texts) {
        return texts.stream().map(text -> Draft.of(topic, text)).toList();
    }

    static List<String> numbered(String prefix, int count) {
        return IntStream.range(0, count).mapToObj(i -> prefix + i).toList();
    }

    static Marker head(TopicCache cache) {
        return cache.replay(ALL, Since.now()).next();
    }

    static List<Message> log(TopicCache cache) {
        return cache.replay(ALL, Since.all()).stream().toList();
    }

    static List<String> texts(Iterable<Message> messages) {
        return StreamSupport.stream(messages.spliterator(), false)
                .map(Message::text)
                .toList();
    }

    /** Subscribes, and waits until what is stored has been delivered. */
    static RecordingSubscriber caughtUp(TopicCache cache, Topics topics, Since since) {
        RecordingSubscriber subscriber = new RecordingSubscriber();
        cache.subscribe(topics, since, subscriber);
        subscriber.awaitCaughtUp();
        return subscriber;
    }

    static List<String> waiting(TopicCache cache) {
        return cache.schedules().list(ALL, 1000, null).items().stream()
                .map(ScheduledMessage::text)
                .toList();
    }

    static void assertLog(TopicCache cache, String... texts) {
        assertReplay(cache.replay(ALL, Since.all()), COMPLETE, texts);
    }

    static void assertReplay(Replay replay, Continuity continuity, String... texts) {
        assertEquals(List.of(texts) + " " + continuity, texts(replay) + " " + replay.continuity());
    }

    static void assertStats(TopicCache cache, long messages, long bytes, long topics, long published) {
        Stats stats = cache.admin().stats();
        assertEquals(
                List.of(messages, bytes, topics, published),
                List.of(stats.messages(), stats.bytes(), stats.topics(), stats.published()),
                "messages, bytes, topics, published");
    }

    /** Asserts an {@code IllegalArgumentException} whose message names the cause. */
    static void assertRefused(String cause, Executable call) {
        String message = String.valueOf(
                assertThrows(IllegalArgumentException.class, call).getMessage());
        assertTrue(message.contains(cause), () -> "\"" + message + "\" does not name \"" + cause + "\"");
    }

    /** Asserts a {@code TopicCacheException} whose message has all of some parts, and returns the message. */
    static String assertFails(Executable call, String... parts) {
        String message =
                String.valueOf(assertThrows(TopicCacheException.class, call).getMessage());
        for (String part : parts) {
            assertTrue(message.contains(part), () -> "\"" + message + "\" does not name \"" + part + "\"");
        }
        return message;
    }

    static void assertNotStored(Executable call) {
        assertEquals(NOT_STORED, assertThrows(PublishException.class, call).outcome());
    }
}
