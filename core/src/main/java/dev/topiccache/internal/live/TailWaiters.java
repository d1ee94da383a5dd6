package dev.topiccache.internal.live;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;

/**
 * Who waits for the tail, and how many looks at the store they may cause. Thread-safe.
 *
 * <p>A resume waits for a look that begins after its call. After a burst there is one look per interval, which a whole
 * wave shares. That cannot serve a host that makes each resume only when the one before has caught up: holding those
 * back holds back the next ones too. Once that shows, the last look has to do, until the host pauses.
 */
final class TailWaiters {
    static final long INTERVAL_NANOS = TimeUnit.MILLISECONDS.toNanos(200);

    private static final int BURST = 40;
    private static final int STALLS_TOLERATED = 3;

    /** A subscription as the tail sees it. */
    interface Waiter {
        /** Ends its wait, saying whether a look began after the wait did. It does not block. */
        void resume(boolean looked);
    }

    /** What ends a wait. */
    enum Need {
        /** The tail's next pass, whether or not it looks. */
        PASS,
        /** A look, unless waiting for one stalls the host. */
        SHARED_LOOK,
        /** A look. */
        LOOK
    }

    // Each maps its waiters to their tickets, which rise.
    private final Map<Waiter, Long> forPass = new LinkedHashMap<>();
    private final Map<Waiter, Long> forSharedLook = new LinkedHashMap<>();
    private final Map<Waiter, Long> forLook = new LinkedHashMap<>();
    private long tickets;
    private long spentUntil;
    private long lastResumeAt;
    private int stalls;

    TailWaiters(long now) {
        spentUntil = now;
        lastResumeAt = now;
    }

    synchronized void add(Waiter waiter, Need need, long now) {
        remove(waiter);
        Map<Waiter, Long> waiters = switch (need) {
            case PASS -> forPass;
            case SHARED_LOOK -> forSharedLook;
            case LOOK -> forLook;
        };
        waiters.put(waiter, ++tickets);
        lastResumeAt = need == Need.SHARED_LOOK ? now : lastResumeAt;
    }

    synchronized void remove(Waiter waiter) {
        forPass.remove(waiter);
        forSharedLook.remove(waiter);
        forLook.remove(waiter);
    }

    /** Returns the newest wait's ticket. A pass serves the waits from before its beginning. */
    synchronized long lastTicket() {
        return tickets;
    }

    synchronized boolean isWanted() {
        return !forSharedLook.isEmpty() || !forLook.isEmpty();
    }

    /** Tells whether a look is wanted and allowed, and counts it if so. */
    synchronized boolean spend(long now) {
        long owed = Math.max(0, spentUntil - now);
        if (!isWanted() || owed > (BURST - 1) * INTERVAL_NANOS) {
            return false;
        }
        if (owed <= (BURST - 2) * INTERVAL_NANOS) {
            stalls = 0;
        } else if (stalls < STALLS_TOLERATED) {
            // A wave goes on arriving while its first members wait.
            stalls = !forSharedLook.isEmpty() && now - lastResumeAt > INTERVAL_NANOS / 2 ? stalls + 1 : 0;
        }
        spentUntil = now + owed + INTERVAL_NANOS;
        return true;
    }

    /** Removes and returns the waiters that a pass has served. If it runs out of memory, it removes none. */
    synchronized List<Waiter> served(long throughTicket, boolean looked) {
        List<Waiter> served = new ArrayList<>();
        take(forPass, throughTicket, served);
        if (looked || stalls == STALLS_TOLERATED) {
            take(forSharedLook, throughTicket, served);
        }
        if (looked) {
            take(forLook, throughTicket, served);
        }
        for (int i = 0; i < served.size(); i++) {
            remove(served.get(i));
        }
        return served;
    }

    private static void take(Map<Waiter, Long> waiters, long throughTicket, List<Waiter> taken) {
        for (Map.Entry<Waiter, Long> wait : waiters.entrySet()) {
            if (wait.getValue() > throughTicket) {
                return;
            }
            taken.add(wait.getKey());
        }
    }
}
