package dev.topiccache.internal.live;

import dev.topiccache.TopicCacheException;
import dev.topiccache.Topics;
import dev.topiccache.internal.read.LogView;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The changes of topics that a subscription has not reached yet, in the log's order. Thread-safe.
 *
 * <p>A change applies from a head that must first be read, and the subscription must not pass that head meanwhile. So a
 * change is announced before the read. The subscription takes its next range first and looks here second. If it finds no
 * announcement, any later change reads a head that is not below the range's end.
 */
final class TopicChanges {
    private static final int MAX_WAITING = 10_000;

    /** The topics of the messages after a view's head. */
    record Change(Topics topics, LogView view) {}

    // Changes take turns, so that their heads rise.
    private final ReentrantLock adding = new ReentrantLock();
    private final Deque<Change> waiting = new ArrayDeque<>(1);
    private volatile boolean announced;

    /** Adds a change as of the present head. The subscription must be woken afterwards, even if this throws. */
    LogView add(Topics topics, Supplier<LogView> present) {
        adding.lock();
        try {
            announced = true;
            LogView view = present.get();
            append(new Change(topics, view));
            return view;
        } finally {
            announced = false;
            adding.unlock();
        }
    }

    private synchronized void append(Change change) {
        Change last = waiting.peekLast();
        // The first may be being applied. Any other that no message follows has no effect.
        if (waiting.size() > 1 && last != null && last.view.headMarker().equals(change.view.headMarker())) {
            waiting.removeLast();
        } else if (waiting.size() == MAX_WAITING) {
            throw new TopicCacheException("the subscriber is so far behind that " + MAX_WAITING
                    + " changes of its topics are waiting; the topics were not changed");
        }
        waiting.add(change);
    }

    /** Tells whether a change is being added. Ask this before {@link #first}. */
    boolean isAnnounced() {
        return announced;
    }

    synchronized @Nullable Change first() {
        return waiting.peek();
    }

    synchronized void removeFirst() {
        waiting.removeFirst();
    }
}
