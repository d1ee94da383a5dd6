package dev.topiccache.postgres;

import static org.assertj.core.api.Assertions.assertThat;

import dev.topiccache.sql.internal.server.CallerIsolation;
import dev.topiccache.sql.internal.server.StoreThreads;
import dev.topiccache.testkit.Await;
import dev.topiccache.testkit.Gate;
import org.junit.jupiter.api.Test;

class CallerIsolationTest {
    @Test
    void anInterruptOfTheCallerReachesItsStepAndStaysSet() {
        CallerIsolation isolation = new CallerIsolation(new StoreThreads("postgres"));
        Thread caller = Thread.currentThread();

        String outcome = isolation.onOwnThread(() -> {
            try {
                Await.until("the caller to wait", () -> caller.getState() == Thread.State.WAITING);
                caller.interrupt();
                new Gate().pass();
                return "passed";
            } catch (InterruptedException e) {
                return "interrupted";
            }
        });

        assertThat(Thread.interrupted()).isTrue();
        assertThat(outcome).isEqualTo("interrupted");
        isolation.close();
    }
}
