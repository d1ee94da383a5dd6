package dev.topiccache.sql.internal.jdbc;

import dev.topiccache.spi.StoreException;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Optional;
import java.util.Set;

/** A SQL store's connections and transactions. It turns every {@link SQLException} into a {@link StoreException}. */
public interface Database {
    /** Work on one connection. */
    @FunctionalInterface
    interface Step<T> {
        T run(Session session) throws SQLException;
    }

    /** What a transaction does, which decides the store's modes that allow it. */
    enum Intent {
        /** Counts, or moves the store: allowed in every mode. */
        MAINTAIN,
        /** Adds or changes something that is not the log. */
        WRITE,
        /** Removes or rewrites. */
        REMOVE,
        /** Changes the settings' values. No other transaction and no append runs beside it. */
        CONFIGURE,
        /** Changes the mode, likewise alone. */
        SWITCH_MODE;

        public boolean isExclusive() {
            return this == CONFIGURE || this == SWITCH_MODE;
        }

        public void checkAllowedIn(String mode) {
            if (this != MAINTAIN && this != SWITCH_MODE) {
                StoredMode.parse(mode).check(this != WRITE);
            }
        }
    }

    Dialect dialect();

    /** Tells whether the store was opened to read only. Then every write fails, and reads do no upkeep on the way. */
    default boolean readOnly() {
        return false;
    }

    /** Fails if the store was opened to read only. */
    default void refuseIfReadOnly() {
        if (readOnly()) {
            throw StoreException.readOnly();
        }
    }

    /** Runs statements that only read. Each sees what was committed before it began. */
    <T> T read(Step<T> step);

    /** Reads, as {@link #read} does, for a caller whose own transaction holds a connection of the host's. */
    default <T> T readBesideHost(Step<T> step) {
        return read(step);
    }

    /** Runs one durable transaction. Each of its statements sees what was committed before that statement began. */
    <T> T write(Intent intent, Step<T> step);

    /** Makes the transactions that settle schedule keys take turns. */
    default void lockScheduleKeys(Session session) throws SQLException {}

    /** Sums up the tally's notes, and raises any {@link Dialect#waitingFloors}, if it can do so at once. */
    default void foldTally() {}

    /** Returns the holds, unless a host's writing transaction excludes all others anyway. */
    default Optional<ScheduleHolds> scheduleHolds() {
        return Optional.empty();
    }

    /** Returns no less than the highest key that one of the store's tables has generated. */
    long lastGenerated(Session session, String table, String column) throws SQLException;

    /** Makes one of the store's tables generate only keys above a value. */
    void setLastGenerated(Session session, String table, String column, long value) throws SQLException;

    /** Fails, naming what is missing, unless the login may do all that a move asks of it. */
    default void checkRightsToMove(boolean asDestination) {}

    /** Names the hosts' transactions that have written to the outbox, where they can be open beside a write of ours. */
    default Set<String> openOutboxTransactions() {
        return Set.of();
    }

    /**
     * Tells whether another transaction has begun to replace the settings row that a session sees. It spares an old
     * snapshot a second connection, which a host's pool may not have while the host's transactions fill it.
     */
    default boolean seesReplacedSettings(Session session) throws SQLException {
        return true;
    }

    /** Learns the store's time from a statement that has just run. */
    default void noteNow(long now) {}

    /**
     * Gives some space back, and returns whether there is more to give.
     *
     * @param removedBytes roughly what this node has removed since it was opened
     */
    boolean reclaimSpace(long removedBytes);

    /**
     * Runs a step on the host's connection, in its transaction.
     *
     * @throws IllegalArgumentException if that connection leads to another database
     */
    <T> T onHost(Connection connection, HostStep<T> step);

    /** Tells whether each statement of a {@link HostStep} on a connection commits by itself. */
    default boolean commitsEachStatement(Connection connection) throws SQLException {
        return connection.getAutoCommit();
    }

    /** Work in the host's transaction. */
    @FunctionalInterface
    interface HostStep<T> {
        /** Runs the work, knowing whether its statements see an old snapshot that nothing keeps from being outdated. */
        T run(Session session, boolean oldSnapshot) throws SQLException;
    }
}
