package dev.topiccache.internal.retention;

import dev.topiccache.internal.run.Deadline;
import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * Holds this node's writers to the pace of its trimming while that is far behind. Removing a message can cost more than
 * appending it, so the topics would otherwise outgrow their limits without bound. Thread-safe.
 */
final class WriterPace {
    /** Half of what a step can remove, so that trimming gains. */
    static final int MESSAGES_PER_STEP = RemovalSteps.MAX_MESSAGES / 2;

    private record Turn(AtomicLong written, CountDownLatch over, Deadline end) {}

    private final Duration longestWait;
    private final AtomicReference<@Nullable Turn> turn = new AtomicReference<>();

    /** Takes how long after one step a writer may wait for the next. None may come. */
    WriterPace(Duration longestWait) {
        this.longestWait = longestWait;
    }

    /** Learns that a step of trimming begins, or that none is needed. */
    void step(boolean farBehind) {
        Turn last = turn.getAndSet(
                farBehind ? new Turn(new AtomicLong(), new CountDownLatch(1), Deadline.after(longestWait)) : null);
        if (last != null) {
            last.over.countDown();
        }
    }

    boolean holdsBack() {
        Turn present = turn.get();
        return present != null && !present.end.passed();
    }

    /** Takes a batch's messages that will need trimming, and waits for the next step if this one has had its share. */
    void admit(long messages) {
        Turn present = turn.get();
        if (present != null && messages > 0 && present.written.addAndGet(messages) >= MESSAGES_PER_STEP) {
            boolean unused = present.end.await(present.over);
        }
    }
}
