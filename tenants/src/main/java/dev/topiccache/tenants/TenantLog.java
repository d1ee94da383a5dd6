package dev.topiccache.tenants;

import dev.topiccache.StoreMove;
import dev.topiccache.spi.MessageStore;
import dev.topiccache.spi.StoreException;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Runs steps on a tenant's log, wherever that is by now. A step that finds the log sealed waits for the move to end, and
 * then runs on the destination, or on the source if the move was undone. Thread-safe.
 */
final class TenantLog {
    private static final Duration LONGEST_WAIT = Duration.ofSeconds(2);
    private static final Duration LOOK_INTERVAL = Duration.ofMillis(20);

    private final Directory directory;
    private final KnownSites sites;
    private final String name;
    private final String id;
    private final Consumer<MessageStore> onOpened;
    // Is held while a store is opened or a move is looked at.
    private final ReentrantLock following = new ReentrantLock();
    private final Set<Place> left = ConcurrentHashMap.newKeySet();
    private volatile @Nullable Target target;
    private volatile boolean closed;
    // A move's destination, which has not taken over yet. Guarded by the lock.
    private @Nullable Target next;

    /** An open store. It is closed when it has been left and its last step has ended. */
    static final class Target {
        final Place place;
        final MessageStore store;
        final long storeId;
        /** A version of its settings at which it was not sealed. */
        volatile long unsealedVersion = -1;

        private final AtomicInteger users = new AtomicInteger(1);

        private Target(Place place, MessageStore store) {
            this.place = place;
            this.store = store;
            try {
                this.storeId = store.settings().read().storeId();
            } catch (RuntimeException | Error e) {
                store.close();
                throw e;
            }
        }

        private boolean enter() {
            return users.getAndUpdate(count -> count == 0 ? 0 : count + 1) > 0;
        }

        private void leave() {
            if (users.decrementAndGet() == 0) {
                store.close();
            }
        }
    }

    TenantLog(Directory directory, KnownSites sites, TenantRecord tenant, Consumer<MessageStore> onOpened) {
        this.directory = directory;
        this.sites = sites;
        this.name = tenant.name();
        this.id = tenant.id();
        this.onOpened = onOpened;
    }

    /** Returns the store that the last step used. */
    Target present() {
        Target known = target;
        return known != null ? known : run(opened -> opened);
    }

    boolean isBeingMoved() {
        return record().destination() != null;
    }

    /** Runs a step, and again if it has failed without an effect because the log has moved. */
    <T extends @Nullable Object> T run(Function<Target, T> step) {
        long end = System.nanoTime() + LONGEST_WAIT.toNanos();
        while (true) {
            Place tried = wanted();
            try {
                return runAt(tried, step);
            } catch (StoreException e) {
                if (!hasMoved(tried, e)) {
                    pauseUnlessAfter(end);
                }
            }
        }
    }

    /** Runs a step in a host's transaction. It does not wait for a move, as the move waits for that transaction. */
    <T> T runOnHost(Function<Target, T> step) {
        while (true) {
            Place tried = wanted();
            try {
                return runAt(tried, step);
            } catch (StoreException e) {
                if (!e.storeMoved()) {
                    throw e;
                }
                if (!hasMoved(tried, e)) {
                    throw beingMoved();
                }
            } catch (IllegalArgumentException wrongDatabase) {
                directory.readIfUp();
                if (wanted().equals(tried)) {
                    throw wrongDatabase;
                }
            }
        }
    }

    /** Tells whether a failure's log has a successor, or is sealed and has none yet. It throws any other failure. */
    private boolean hasMoved(Place tried, StoreException failure) {
        if (closed || failure.kind() != StoreException.Kind.PERMANENT) {
            throw failure;
        }
        // The log may have been sealed or deleted by a move that this node has not heard of.
        boolean heard = (failure.storeMoved() && isBeingMoved()) || directory.refresh();
        if (!failure.storeMoved() && wanted().equals(tried)) {
            // A failure for good would end the tenant's subscriptions, which can go on if the log has only moved.
            throw heard
                    ? failure
                    : new StoreException(
                            StoreException.Kind.TRANSIENT,
                            failure.getMessage() + "; the directory of tenants cannot say whether the log has moved",
                            failure);
        }
        return locked(() -> !wanted().equals(tried) || arrive());
    }

    private void pauseUnlessAfter(long end) {
        LockSupport.parkNanos(LOOK_INTERVAL.toNanos());
        if (end - System.nanoTime() < 0 || Thread.currentThread().isInterrupted()) {
            throw beingMoved();
        }
    }

    private <T extends @Nullable Object> T runAt(Place place, Function<Target, T> step) {
        Target at = target;
        while (at == null || !at.place.equals(place) || !at.enter()) {
            if (left.contains(place)) {
                throw StoreException.moved();
            }
            at = locked(() -> switchTo(place));
        }
        Target entered = at;
        try {
            return sites.of(place).call(() -> step.apply(entered));
        } finally {
            entered.leave();
        }
    }

    /** Returns where the log is, which this node may have found out before the directory says so. */
    private Place wanted() {
        TenantRecord tenant = record();
        Target known = target;
        return known != null && left.contains(tenant.place()) ? known.place : tenant.place();
    }

    private TenantRecord record() {
        TenantRecord tenant = directory.known().tenants.get(name);
        if (tenant == null || !tenant.id().equals(id)) {
            throw new StoreException(StoreException.Kind.PERMANENT, TenantRecord.describe(name) + " was deleted", null);
        }
        return tenant;
    }

    /** Asks the two stores, so that a tenant need not wait for a directory that is down. */
    private boolean arrive() {
        Place destination = record().destination();
        Target source = target;
        if (destination == null || source == null || source.place.equals(destination)) {
            return false;
        }
        try {
            Target candidate = opened(destination);
            if (!sites.of(destination)
                    .call(() -> StoreMove.between(source.store, candidate.store).isFinished())) {
                return false;
            }
        } catch (StoreException e) {
            // Either store may be down or deleted by now. The next look at the directory or the source tells.
            return false;
        }
        switchTo(destination);
        return true;
    }

    private Target opened(Place place) {
        Target known = next;
        if (known == null || !known.place.equals(place)) {
            dropNext();
            known = new Target(place, sites.open(place));
            next = known;
        }
        return known;
    }

    private @Nullable Target switchTo(Place place) {
        Target old = target;
        if (left.contains(place) || (old != null && old.place.equals(place))) {
            return old;
        }
        Target fresh = opened(place);
        onOpened.accept(fresh.store);
        next = null;
        target = fresh;
        if (old != null) {
            left.add(old.place);
            old.leave();
        }
        if (closed) {
            fresh.store.close();
        }
        return fresh;
    }

    private void dropNext() {
        if (next != null) {
            next.store.close();
            next = null;
        }
    }

    /** Runs something on the present store, so that no other is opened meanwhile. */
    void withPresent(Consumer<MessageStore> use) {
        following.lock();
        try {
            use.accept(present().store);
        } finally {
            following.unlock();
        }
    }

    private <T extends @Nullable Object> T locked(Supplier<T> step) {
        try {
            if (!following.tryLock() && !following.tryLock(LONGEST_WAIT.toNanos(), TimeUnit.NANOSECONDS)) {
                throw beingMoved();
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw beingMoved();
        }
        try {
            if (closed) {
                throw StoreException.closed();
            }
            return step.get();
        } finally {
            if (closed) {
                dropNext();
            }
            following.unlock();
        }
    }

    private StoreException beingMoved() {
        return new StoreException(
                StoreException.Kind.TRANSIENT,
                TenantRecord.describe(name) + " is being moved to another site; try again in a moment",
                null);
    }

    void close() {
        closed = true;
        Target known = target;
        if (known != null) {
            known.store.close();
        }
        if (following.tryLock()) {
            try {
                dropNext();
            } finally {
                following.unlock();
            }
        }
    }
}
