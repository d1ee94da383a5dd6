package dev.topiccache.memory;

import static org.assertj.core.api.Assertions.assertThat;

import dev.topiccache.TopicCache;
import dev.topiccache.spi.StoreException;
import dev.topiccache.testkit.FaultInjector;
import dev.topiccache.testkit.Gate;
import org.junit.jupiter.api.Test;

class SlowHealthTest {
    @Test
    void aCheckThatGetsNoAnswerGivesTheReasonOfTheOneBefore() {
        FaultInjector faults = new FaultInjector();
        Gate answer = new Gate();
        try (TopicCache cache = TopicCache.builder(faults.wrap(MemoryStore.create()))
                .manualDueWork()
                .open()) {
            faults.always("LogReader.state", FaultInjector.failure(StoreException.Kind.TRANSIENT));
            String reason = cache.admin().health().problem().orElseThrow();
            faults.heal();
            faults.always("LogReader.state", step -> {
                answer.pass();
                return step.call();
            });

            try {
                assertThat(cache.admin().health().problem())
                        .contains("the store did not answer within 2 s; the check before failed with: " + reason);
            } finally {
                answer.open();
            }
        }
    }
}
