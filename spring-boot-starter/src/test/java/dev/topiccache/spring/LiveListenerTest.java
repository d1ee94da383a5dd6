package dev.topiccache.spring;

import static org.assertj.core.api.Assertions.assertThat;

import dev.topiccache.TopicCache;
import dev.topiccache.memory.MemoryStore;
import dev.topiccache.spi.MessageStore;
import dev.topiccache.spi.StoreException;
import dev.topiccache.testkit.Await;
import dev.topiccache.testkit.FaultInjector;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;

class LiveListenerTest {
    static class Receiver {
        final List<Integer> seen = new CopyOnWriteArrayList<>();

        @TopicListener(topics = "a")
        void on(int number) {
            seen.add(number);
        }
    }

    @Test
    void aListenerWhoseSubscriptionHasFailedIsReportedAndResumesInItsPlace() {
        FaultInjector faults = new FaultInjector();
        new ApplicationContextRunner()
                .withConfiguration(AutoConfigurations.of(TopicCacheAutoConfiguration.class))
                .withBean(MessageStore.class, () -> faults.wrap(MemoryStore.create()))
                .withBean("receiver", Receiver.class)
                .withPropertyValues("topiccache.operation-timeout=200ms", "topiccache.polling-interval=20ms")
                .run(context -> {
                    TopicCache cache = context.getBean(TopicCache.class);
                    Listeners listeners = context.getBean(Listeners.class);
                    List<Integer> seen = context.getBean(Receiver.class).seen;
                    cache.publish("a", "1");
                    Await.equal(List.of(1), () -> seen);

                    faults.always("LogReader.state", FaultInjector.failure(StoreException.Kind.PERMANENT));
                    Await.equal(List.of("receiver.on"), listeners::failing);
                    assertThat(HealthReport.of(cache, listeners, null).details())
                            .containsEntry("failingListeners", List.of("receiver.on"));

                    faults.heal();
                    cache.publish("a", "2");
                    Await.equal(List.of(1, 2), () -> seen);
                    Await.equal(
                            "UP", () -> HealthReport.of(cache, listeners, null).status());
                });
    }
}
