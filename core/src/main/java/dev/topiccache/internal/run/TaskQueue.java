package dev.topiccache.internal.run;

import org.jspecify.annotations.Nullable;

/**
 * A pool's waiting tasks, oldest first. Unlike the JDK's queues it allocates nothing while it changes, so a full heap
 * cannot damage it. Not thread-safe.
 */
final class TaskQueue {
    /** A task, with its place in the order of arrival. */
    static final class QueuedTask {
        final Runnable task;
        long number;
        private @Nullable QueuedTask next;

        QueuedTask(Runnable task) {
            this.task = task;
        }
    }

    private @Nullable QueuedTask first;
    private @Nullable QueuedTask last;

    void add(QueuedTask item) {
        if (last == null) {
            first = item;
        } else {
            last.next = item;
        }
        last = item;
    }

    @Nullable
    QueuedTask poll() {
        QueuedTask item = first;
        if (item != null) {
            first = item.next;
            last = first == null ? null : last;
            item.next = null;
        }
        return item;
    }

    boolean hasAnyThrough(long number) {
        return first != null && first.number <= number;
    }
}
