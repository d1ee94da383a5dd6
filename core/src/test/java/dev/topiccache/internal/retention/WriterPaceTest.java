package dev.topiccache.internal.retention;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(30)
class WriterPaceTest {
    private static final int SHARE = WriterPace.MESSAGES_PER_STEP;

    private final WriterPace pace = new WriterPace(Duration.ofHours(1));

    @Test
    void aWriterThatHasHadItsShareWaitsForTheNextStep() throws InterruptedException {
        pace.step(true);
        pace.admit(SHARE - 1);
        Thread writer = new Thread(() -> pace.admit(1));

        writer.start();
        while (writer.isAlive() && writer.getState() != Thread.State.TIMED_WAITING) {
            Thread.onSpinWait();
        }
        assertThat(writer.isAlive()).isTrue();
        // A batch for other topics is let through.
        pace.admit(0);

        pace.step(true);
        writer.join();
    }

    @Test
    void nobodyWaitsOnceTrimmingHasCaughtUpOrStopped() {
        pace.step(true);
        pace.step(false);
        WriterPace stopped = new WriterPace(Duration.ZERO);
        stopped.step(true);

        pace.admit(SHARE);
        stopped.admit(SHARE);

        assertThat(pace.holdsBack()).isFalse();
        assertThat(stopped.holdsBack()).isFalse();
    }
}
