package dev.topiccache.memory;

import static org.assertj.core.api.Assertions.assertThat;

import dev.topiccache.Draft;
import dev.topiccache.Marker;
import dev.topiccache.Message;
import dev.topiccache.Since;
import dev.topiccache.Subscriber;
import dev.topiccache.Subscription;
import dev.topiccache.TopicCache;
import dev.topiccache.Topics;
import dev.topiccache.testkit.Await;
import dev.topiccache.testkit.FaultInjector;
import dev.topiccache.testkit.RecordingSubscriber;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Every subscription gets its turn, and gets it on a thread that is fit for it. */
class SubscriberTurnsTest extends FaultyNode {
    @Test
    void aQuickSubscriberDoesNotWaitUntilSlowOnesHaveFinishedTheirPages() {
        TopicCache cache = open(options -> options.subscriberThreads(1));
        List<String> backlog =
                IntStream.range(0, 200).mapToObj(Integer::toString).toList();
        cache.publishAll(backlog.stream().map(text -> Draft.of("t", text)).toList());
        CountDownLatch quickWasServed = new CountDownLatch(1);
        // More than the pool has threads, and each would take minutes for its page.
        List<RecordingSubscriber> slow = Stream.generate(() -> new RecordingSubscriber(message -> {
                    boolean unused = quickWasServed.await(300, TimeUnit.MILLISECONDS);
                }))
                .limit(10)
                .toList();
        slow.forEach(subscriber -> cache.subscribe(T, Since.all(), subscriber));
        cache.subscribe(Topics.of("quick"), Since.now(), message -> quickWasServed.countDown());

        cache.publish("quick", "");

        Await.latch("the quick subscriber to be served", quickWasServed);
        slow.forEach(subscriber -> assertThat(subscriber.awaitTexts(200)).isEqualTo(backlog));
    }

    @Test
    void anExecutorThatCannotStartAThreadIsAskedAgain() {
        AtomicInteger refusals = new AtomicInteger(2);
        TopicCache cache = open(options -> options.subscriberExecutor(task -> {
            if (refusals.getAndDecrement() > 0) {
                throw new OutOfMemoryError("unable to create native thread");
            }
            task.run();
        }));
        cache.publish("t", "a");
        RecordingSubscriber subscriber = new RecordingSubscriber();

        cache.subscribe(T, Since.all(), subscriber);

        subscriber.awaitCaughtUp();
        assertThat(subscriber.events()).containsExactly("a", "<caught up>");
    }

    @Test
    void anErrorInACatchUpReadEndsNothingAndLosesNothing() {
        TopicCache cache = open(options -> options.liveBuffer(1, 1 << 20));
        Stream.of("a", "b", "c").forEach(text -> cache.publish("t", text));
        RecordingSubscriber live = new RecordingSubscriber();
        cache.subscribe(T, Since.now(), live);
        live.awaitCaughtUp();
        faults.always("LogReader.rowsAndState", failingOnceOnASubscribersThread());
        RecordingSubscriber behind = new RecordingSubscriber();

        cache.subscribe(T, Since.all(), behind);

        behind.awaitCaughtUp();
        assertThat(behind.events()).containsExactly("a", "b", "c", "<caught up>");
        assertThat(cache.admin().health().jobs())
                .filteredOn(job -> job.name().equals("subscriptions"))
                .singleElement()
                .satisfies(job -> assertThat(job.lastError().orElseThrow()).startsWith("java.lang.OutOfMemoryError"));
    }

    private static FaultInjector.Fault failingOnceOnASubscribersThread() {
        AtomicInteger reads = new AtomicInteger();
        return step -> {
            if (Thread.currentThread().getName().contains("subscribers") && reads.getAndIncrement() == 0) {
                throw new OutOfMemoryError();
            }
            return step.call();
        };
    }

    @Test
    void callbacksHaveTheClassLoaderOfWhoeverOpenedTheCache() {
        ClassLoader openers = new ClassLoader() {};
        ClassLoader strangers = new ClassLoader() {};
        TopicCache cache = Await.result(with(openers, () -> open(options -> options)));
        Marker seen = cache.publish("t", "a").marker();
        // The subscription then waits without a thread, and whoever closes it causes the pool's first.
        faults.outage();
        CompletableFuture<ClassLoader> loader = new CompletableFuture<>();
        Subscription subscription = cache.subscribe(T, seen, new Subscriber() {
            @Override
            public void onMessage(Message message) {}

            @Override
            public void onClosed() {
                loader.complete(Thread.currentThread().getContextClassLoader());
            }
        });

        Await.result(with(strangers, Executors.callable(subscription::close)));

        assertThat(Await.result(loader)).isSameAs(openers);
    }

    private static <R> Future<R> with(ClassLoader loader, Callable<R> call) {
        return blocked(() -> {
            Thread.currentThread().setContextClassLoader(loader);
            return call.call();
        });
    }
}
