package dev.topiccache.internal.live;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;

/**
 * The subscriptions that are waiting for the {@link Tail} to bring its buffer up to date, and the rate limit on the
 * polls of the store that they cause. Thread-safe.
 *
 * <p>A subscription that resumes from a marker or an id does not ask the store itself. It waits for a poll that begins
 * after its call, so that it catches up with all that was stored by then, and one poll serves everyone who waits. Such
 * polls are limited by a token bucket: 40 at once, and then one every 200 ms. Thousands of clients that reconnect
 * together thus cost a few statements.
 *
 * <p>The limit would be slow for a host that makes each resume only when the one before has caught up: each would wait
 * 200 ms for a poll of its own. Such a host shows itself in that no further resume arrives during the wait. After three
 * such waits in a row, resumes stop waiting and use the buffer as it is, until the host pauses and the bucket has
 * tokens to spare again.
 */
final class TailWaiters {
    static final long INTERVAL_NANOS = TimeUnit.MILLISECONDS.toNanos(200);

    private static final int BURST = 40;
    private static final int MAX_FUTILE_WAITS = 3;

    /** A subscription as the tail sees it. */
    interface Waiter {
        /** Ends its wait, and says whether the store was polled after the wait began. It must not block. */
        void waitEnded(boolean polled);
    }

    /** What ends a wait. */
    enum Until {
        /** The tail's next pass, whether or not that polls the store. */
        NEXT_PASS,
        /** A poll. After {@link #MAX_FUTILE_WAITS} futile waits in a row, the next pass is enough. */
        POLL_FOR_RESUME,
        /** A poll, always. */
        POLL
    }

    // Each waiter has a ticket. Tickets rise, and the maps are in their order.
    private final Map<Waiter, Long> untilPass = new LinkedHashMap<>();
    private final Map<Waiter, Long> resumes = new LinkedHashMap<>();
    private final Map<Waiter, Long> untilPoll = new LinkedHashMap<>();
    private long tickets;
    // The bucket: the moment at which it is full again. Each poll moves that on by one interval.
    private long refilledAt;
    private long lastResumeAt;
    private int futileWaits;

    TailWaiters(long now) {
        refilledAt = now;
        lastResumeAt = now;
    }

    synchronized void add(Waiter waiter, Until until, long now) {
        remove(waiter);
        Map<Waiter, Long> waiting = switch (until) {
            case NEXT_PASS -> untilPass;
            case POLL_FOR_RESUME -> resumes;
            case POLL -> untilPoll;
        };
        waiting.put(waiter, ++tickets);
        lastResumeAt = until == Until.POLL_FOR_RESUME ? now : lastResumeAt;
    }

    synchronized void remove(Waiter waiter) {
        untilPass.remove(waiter);
        resumes.remove(waiter);
        untilPoll.remove(waiter);
    }

    /** Returns the newest ticket. A pass notes it first, and releases only those who were waiting by then. */
    synchronized long lastTicket() {
        return tickets;
    }

    synchronized boolean pollIsWanted() {
        return !resumes.isEmpty() || !untilPoll.isEmpty();
    }

    /** Returns whether somebody waits for a poll and the bucket has a token for it, and takes the token if so. */
    synchronized boolean takePoll(long now) {
        long untilRefilled = Math.max(0, refilledAt - now);
        if (!pollIsWanted() || untilRefilled > (BURST - 1) * INTERVAL_NANOS) {
            return false;
        }
        if (untilRefilled <= (BURST - 2) * INTERVAL_NANOS) {
            futileWaits = 0;
        } else if (futileWaits < MAX_FUTILE_WAITS) {
            // This poll takes the last token. If resumes waited for it and none has arrived lately, the wait gathered
            // nothing: the host is waiting for them before it makes more.
            futileWaits = !resumes.isEmpty() && now - lastResumeAt > INTERVAL_NANOS / 2 ? futileWaits + 1 : 0;
        }
        refilledAt = now + untilRefilled + INTERVAL_NANOS;
        return true;
    }

    /** Removes and returns the waiters whose wait a pass has ended. If it runs out of memory, it removes none. */
    synchronized List<Waiter> release(long throughTicket, boolean polled) {
        List<Waiter> released = new ArrayList<>();
        take(untilPass, throughTicket, released);
        if (polled || futileWaits == MAX_FUTILE_WAITS) {
            take(resumes, throughTicket, released);
        }
        if (polled) {
            take(untilPoll, throughTicket, released);
        }
        for (int i = 0; i < released.size(); i++) {
            remove(released.get(i));
        }
        return released;
    }

    private static void take(Map<Waiter, Long> waiting, long throughTicket, List<Waiter> taken) {
        for (Map.Entry<Waiter, Long> wait : waiting.entrySet()) {
            if (wait.getValue() > throughTicket) {
                return;
            }
            taken.add(wait.getKey());
        }
    }
}
