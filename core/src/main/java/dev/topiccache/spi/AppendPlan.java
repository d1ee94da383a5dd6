package dev.topiccache.spi;

import dev.topiccache.spi.Appender.NewMessage;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Which messages of a batch enter the log, and with what sequences and times. A store makes the plan under its append
 * lock and writes what it says, which gives it the rules of {@link Appender#append(Appender.Batch)}. Immutable.
 */
public final class AppendPlan {
    /**
     * What a plan needs to know of the store, as it was before the batch.
     *
     * @param <X> how reading can fail
     */
    public interface Lookups<X extends Exception> {
        /**
         * {@return a mirror's stored position, or empty text if it has none}
         *
         * @param name the mirror's name
         * @throws X if the store fails
         */
        String mirrorPosition(String name) throws X;

        /**
         * Tells whether the waiting row that a message comes from is still there, with the message's claim and not set
         * aside. The store must delete such a row, and may do so here: this is asked once, and only after the batch has
         * passed the checks that could refuse it.
         *
         * @param message a message that has a waiting position
         * @return whether the row was there
         * @throws X if the store fails
         */
        boolean takeWaitingRow(NewMessage message) throws X;

        /**
         * {@return the stored message that has a message's id, or else the one that used its idempotency key, unless
         * that key has lapsed}
         *
         * @param message the new message
         * @throws X if the store fails
         */
        Optional<Appender.Duplicate> original(NewMessage message) throws X;

        /**
         * {@return a topic's newest stored message of those that expire after a time} It is asked only for a batch with
         * conditions.
         *
         * @param topic the topic
         * @param expiringAfter the time
         * @throws X if the store fails
         */
        default Optional<LogReader.Row> newest(String topic, long expiringAfter) throws X {
            throw new StoreException(
                    StoreException.Kind.REFUSED, "this store does not implement AppendPlan.Lookups.newest", null);
        }
    }

    private final Appender.Batch batch;
    private final LogReader.State state;
    private final Map<Integer, Appender.Skipped> skipped;
    private final List<NewMessage> messages;
    private final long time;
    private final LogReader.@Nullable Epoch newEpoch;

    private AppendPlan(
            Appender.Batch batch,
            LogReader.State state,
            Map<Integer, Appender.Skipped> skipped,
            boolean mayHaveLostData) {
        this.batch = batch;
        this.state = state;
        this.skipped = skipped;
        this.messages = withoutSkipped(batch.messages());
        this.time = LogTime.next(state.now(), state.headTime());
        boolean timeFalls = time < state.headTime();
        this.newEpoch = (timeFalls || mayHaveLostData) && !messages.isEmpty()
                ? new LogReader.Epoch(LogTime.newEpochId(timeFalls), sequence(0))
                : null;
    }

    /**
     * Judges and numbers a batch. But for a new epoch's random id, the plan follows from the arguments alone.
     *
     * @param <X> how the lookups can fail
     * @param batch the batch
     * @param state the log's state, read under the append lock
     * @param mayHaveLostData whether the store may have lost or replaced data since its newest epoch was opened
     * @param store what else the store holds
     * @return the plan
     * @throws StoreException as {@code STALE}, if the settings or the mirror's position are not what the batch expects
     * @throws X if a lookup fails
     */
    public static <X extends Exception> AppendPlan of(
            Appender.Batch batch, LogReader.State state, boolean mayHaveLostData, Lookups<X> store) throws X {
        return of(batch, Conditions.NONE, state, mayHaveLostData, store);
    }

    /**
     * Judges and numbers a batch with conditions, by the rules of {@link Appender#append(Appender.Batch, Conditions)}.
     *
     * @param <X> how the lookups can fail
     * @param batch the batch
     * @param conditions its conditions
     * @param state the log's state, read under the append lock
     * @param mayHaveLostData whether the store may have lost or replaced data since its newest epoch was opened
     * @param store what else the store holds
     * @return the plan
     * @throws StoreException as {@code STALE}, if the settings or the mirror's position are not what the batch expects
     * @throws X if a lookup fails
     */
    public static <X extends Exception> AppendPlan of(
            Appender.Batch batch,
            Conditions conditions,
            LogReader.State state,
            boolean mayHaveLostData,
            Lookups<X> store)
            throws X {
        Appender.MirrorAdvance mirror = batch.mirror();
        if (batch.settingsVersion() != state.settingsVersion()
                || (mirror != null && !mirror.expected().equals(store.mirrorPosition(mirror.name())))) {
            throw StoreException.stale();
        }
        boolean inDoubt = state.removedThrough() > batch.doubtAfter();
        Map<Integer, Appender.Skipped> skipped = new HashMap<>();
        for (int i = 0; i < batch.messages().size(); i++) {
            NewMessage message = batch.messages().get(i);
            if (message.waitingPosition() != 0 && !store.takeWaitingRow(message)) {
                skipped.put(i, Appender.Dropped.TAKEN);
                continue;
            }
            Optional<Appender.Duplicate> original = store.original(message);
            if (original.isPresent()) {
                skipped.put(i, original.get());
            } else if (inDoubt) {
                skipped.put(i, Appender.Dropped.IN_DOUBT);
            }
        }
        conditions.skipConflicts(batch.messages(), state, store, skipped);
        return new AppendPlan(batch, state, Map.copyOf(skipped), mayHaveLostData);
    }

    /** {@return the messages to append, in order} */
    public List<NewMessage> messages() {
        return messages;
    }

    /**
     * {@return the values that belong to {@link #messages()}}
     *
     * @param <T> what they are, such as routes
     * @param values one for each message of the batch, or none at all
     */
    public <T> List<T> withoutSkipped(List<T> values) {
        return skipped.isEmpty()
                ? values
                : IntStream.range(0, values.size())
                        .filter(index -> !skipped.containsKey(index))
                        .mapToObj(values::get)
                        .toList();
    }

    /**
     * {@return a message's sequence}
     *
     * @param index its index in {@link #messages()}
     */
    public long sequence(int index) {
        return state.head() + 1 + index;
    }

    /** {@return when all of the messages enter the log} */
    public long time() {
        return time;
    }

    /**
     * {@return when a message expires}
     *
     * @param message one of {@link #messages()}
     */
    public long expiresAt(NewMessage message) {
        return message.expiresAt(state.now());
    }

    /** {@return when the messages' idempotency keys lapse} */
    public long keysLapseAt() {
        return state.now() + batch.idempotencyWindow();
    }

    /** {@return the epoch to open with the messages, if they need one} */
    public Optional<LogReader.Epoch> newEpoch() {
        return Optional.ofNullable(newEpoch);
    }

    /** {@return the answer to give once the plan is committed} */
    public Appender.Appended result() {
        return new Appender.Appended(state.head(), time, newEpoch == null ? state.epoch() : newEpoch.id(), skipped);
    }
}
