package dev.topiccache.memory;

import static org.assertj.core.api.Assertions.assertThat;

import dev.topiccache.FlowEvent;
import dev.topiccache.Since;
import dev.topiccache.TopicCache;
import dev.topiccache.Topics;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.Comparator;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Flow;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;
import org.reactivestreams.tck.TestEnvironment;
import org.reactivestreams.tck.flow.FlowPublisherVerification;

/**
 * Runs the Reactive Streams TCK on {@code cache.flow}. The TCK is written for TestNG, so each of its test methods is
 * called from a JUnit test here. One that the TCK would skip, as it does when an optional rule is broken, fails.
 */
class FlowTckTest {
    private static final long SIGNAL_MILLIS = 10_000;
    private static final long SILENCE_MILLIS = 20;
    private static final long COLLECTION_MILLIS = 300;
    // A test that asks for an endless publisher cancels after a few events.
    private static final int MOST_MESSAGES = 2000;

    @TestFactory
    Stream<DynamicTest> rules() {
        // The methods named "untested" are the TCK's placeholders for rules that it cannot check.
        List<Method> rules = Stream.of(Verification.class.getMethods())
                .filter(method -> method.isAnnotationPresent(org.testng.annotations.Test.class))
                .filter(method -> !method.getName().startsWith("untested_"))
                .sorted(Comparator.comparing(Method::getName))
                .toList();
        assertThat(rules).hasSize(31);
        return rules.stream().map(rule -> DynamicTest.dynamicTest(rule.getName(), () -> check(rule)));
    }

    private static void check(Method rule) throws Throwable {
        Verification verification = new Verification();
        try {
            verification.setUp();
            rule.invoke(verification);
        } catch (InvocationTargetException e) {
            throw new AssertionError(rule.getName(), e.getCause());
        } finally {
            verification.caches.forEach(TopicCache::close);
        }
    }

    static final class Verification extends FlowPublisherVerification<FlowEvent> {
        private final Queue<TopicCache> caches = new ConcurrentLinkedQueue<>();

        Verification() {
            super(new TestEnvironment(SIGNAL_MILLIS, SILENCE_MILLIS, SILENCE_MILLIS), COLLECTION_MILLIS);
        }

        private TopicCache open(MemoryStore store) {
            TopicCache cache = TopicCache.open(store);
            caches.add(cache);
            return cache;
        }

        /** A flow completes when its cache closes. So each subscriber gets a node, which closes after the last message. */
        @Override
        public Flow.Publisher<FlowEvent> createFlowPublisher(long elements) {
            MemoryStore store = MemoryStore.create();
            TopicCache writer = open(store);
            for (int i = 0; i < Math.min(elements, MOST_MESSAGES); i++) {
                writer.publish("t", "m" + i);
            }
            return subscriber -> {
                TopicCache node = open(store.connect());
                node.flow(Topics.all(), Since.all())
                        .subscribe(subscriber == null ? null : new Closing(subscriber, node, elements));
            };
        }

        @Override
        public Flow.Publisher<FlowEvent> createFailedFlowPublisher() {
            try (TopicCache cache = TopicCache.open(MemoryStore.create())) {
                return cache.flow(Topics.all(), Since.all());
            }
        }
    }

    /** Passes every signal on unchanged, and closes a node after so many events. */
    private static final class Closing implements Flow.Subscriber<FlowEvent> {
        private final Flow.Subscriber<? super FlowEvent> subscriber;
        private final TopicCache node;
        private long left;

        Closing(Flow.Subscriber<? super FlowEvent> subscriber, TopicCache node, long events) {
            this.subscriber = subscriber;
            this.node = node;
            this.left = events;
        }

        @Override
        public void onSubscribe(Flow.Subscription subscription) {
            subscriber.onSubscribe(subscription);
            if (left == 0) {
                node.close();
            }
        }

        @Override
        public void onNext(FlowEvent event) {
            subscriber.onNext(event);
            if (--left == 0) {
                node.close();
            }
        }

        @Override
        public void onError(Throwable error) {
            subscriber.onError(error);
        }

        @Override
        public void onComplete() {
            subscriber.onComplete();
        }
    }
}
