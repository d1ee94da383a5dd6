package dev.topiccache.memory;

import dev.topiccache.spi.StoreException;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.function.Function;

/**
 * The transaction of one of the memory store's connections: steps that wait for its commit. All of its state is guarded
 * by the store's lock.
 */
final class MemoryTransaction {
    private record Step(Consumer<Data> atCommit, Consumer<Data> atRollback) {}

    /** The waiting rows that it has added. */
    final List<WaitingRows.Waiting> added = new ArrayList<>();
    /** The positions of the waiting rows that it has cancelled. */
    final Set<Long> cancelled = new HashSet<>();

    private final Data data;
    // Is never closed: as with a database, a transaction can end after the cache has.
    private final Access access;
    private final String name = UUID.randomUUID().toString();
    private final List<Step> steps = new ArrayList<>();
    private volatile boolean autoCommit = true;

    MemoryTransaction(Data data) {
        this.data = data;
        this.access = new Access(data);
    }

    /** Returns the transaction of a connection to the store, which a pool or a framework may have wrapped. */
    static MemoryTransaction of(Connection connection, Access store) {
        try {
            if (connection.isWrapperFor(MemoryTransaction.class)) {
                MemoryTransaction transaction = connection.unwrap(MemoryTransaction.class);
                if (store.read(data -> data.equals(transaction.data))) {
                    return transaction;
                }
            }
        } catch (SQLException e) {
            throw new StoreException(StoreException.Kind.PERMANENT, "the connection is closed", e);
        }
        throw new IllegalArgumentException(
                "the connection is not to this cache's database: take it from this MemoryStore's dataSource()");
    }

    /** Runs work under the store's lock, and commits it in auto-commit mode. */
    <T> T run(Function<Data, T> work) {
        return access.read(locked -> {
            T result = work.apply(locked);
            if (autoCommit) {
                commit();
            }
            return result;
        });
    }

    /** Adds a step from within {@link #run}. One of the two parts runs later, and must not throw. */
    void add(Consumer<Data> atCommit, Consumer<Data> atRollback) {
        steps.add(new Step(atCommit, atRollback));
        data.waiting.openTransactions.add(name);
    }

    boolean autoCommit() {
        return autoCommit;
    }

    void setAutoCommit(boolean on) {
        if (on) {
            commit();
        }
        autoCommit = on;
    }

    void commit() {
        access.read(locked -> {
            steps.forEach(step -> step.atCommit.accept(locked));
            steps.clear();
            added.clear();
            cancelled.clear();
            return locked.waiting.openTransactions.remove(name);
        });
    }

    /** Returns how many steps it has, which is a place to roll back to. */
    int size() {
        return access.read(locked -> steps.size());
    }

    void rollBackTo(int size) {
        access.read(locked -> {
            while (steps.size() > size) {
                steps.remove(steps.size() - 1).atRollback.accept(locked);
            }
            return steps.isEmpty() && locked.waiting.openTransactions.remove(name);
        });
    }
}
