package dev.topiccache.internal.write;

import org.jspecify.annotations.Nullable;

/**
 * Requests in a row, with their totals. The links are in the requests, so moving one from list to list allocates
 * nothing and cannot fail halfway. A request is in at most one list. Guarded by the queue's lock.
 */
@SuppressWarnings("NonAtomicVolatileUpdate") // Writes hold the lock; the field is volatile for gauges.
final class RequestList {
    private @Nullable WriteRequest first;
    private @Nullable WriteRequest last;
    private volatile int messages;
    private long bytes;

    @Nullable
    WriteRequest first() {
        return first;
    }

    @Nullable
    WriteRequest last() {
        return last;
    }

    boolean isEmpty() {
        return first == null;
    }

    int messages() {
        return messages;
    }

    long bytes() {
        return bytes;
    }

    void addFirst(WriteRequest request) {
        insert(null, request, first);
    }

    void addLast(WriteRequest request) {
        insert(last, request, null);
    }

    void remove(WriteRequest request) {
        link(request.previous, request.next);
        request.previous = null;
        request.next = null;
        messages -= request.messages;
        bytes -= request.bytes;
    }

    private void insert(@Nullable WriteRequest before, WriteRequest request, @Nullable WriteRequest after) {
        link(before, request);
        link(request, after);
        messages += request.messages;
        bytes += request.bytes;
    }

    private void link(@Nullable WriteRequest before, @Nullable WriteRequest after) {
        if (before == null) {
            first = after;
        } else {
            before.next = after;
        }
        if (after == null) {
            last = before;
        } else {
            after.previous = before;
        }
    }
}
