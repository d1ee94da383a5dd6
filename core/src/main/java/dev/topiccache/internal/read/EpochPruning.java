package dev.topiccache.internal.read;

import dev.topiccache.Topics;
import dev.topiccache.spi.EpochTable;
import dev.topiccache.spi.LogReader;
import dev.topiccache.spi.LogReader.Epoch;
import dev.topiccache.spi.LogTime;
import dev.topiccache.spi.MessageStore;
import dev.topiccache.spi.Micros;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Keeps the list of epochs short. An epoch's id is the only proof that a marker is of this history, so an epoch stays
 * while it holds a message, while it is among the newest, and while nothing after it has been lost.
 *
 * <p>The others are not simply deleted. The epoch before them would then seem to reach further than it did, and vouch
 * for the markers of commits that a restore has lost. Each run of them becomes one epoch with a new id, which no marker
 * from before has. Thread-safe.
 */
public final class EpochPruning {
    /** The newest epochs all stay, so that a reader of quiet topics can be away for this many openings. */
    private static final int KEPT = 256;
    /** Replaced and retracted messages are no loss, so a log can stay intact over any number of empty epochs. */
    private static final int KEPT_WHILE_INTACT = 10_000;

    private static final int MAX_MERGES_PER_STEP = 16;
    private static final long PAUSE = Micros.of(Duration.ofHours(1));

    private final StoredLog log;
    private final Optional<EpochTable> table;
    private volatile LogReader.@Nullable State finishedAt;

    public EpochPruning(MessageStore store, StoredLog log) {
        this.log = log;
        this.table = store.epochTable();
    }

    /** Merges a few runs, and returns whether there may be more. While the list is short it asks the store nothing. */
    public boolean step(LogReader.State state) {
        if (table.isEmpty() || !isDue(state) || log.viewOf(state).epochs().size() <= KEPT + 2) {
            return false;
        }
        List<Epoch> epochs = log.reloadEpochs();
        int end = firstToKeep(epochs);
        Set<Long> empty = end > 2 ? table.get().emptyEpochs(epochs.get(end).firstSequence()) : Set.of();
        int merges = 0;
        // The first epoch stays too: every reader from the log's beginning has a marker of it.
        for (int from = 1, to = 1; from < end && merges < MAX_MERGES_PER_STEP; from = ++to) {
            while (to < end && empty.contains(epochs.get(to).firstSequence())) {
                to++;
            }
            if (to - from > 1) {
                table.get().merge(LogTime.merged(epochs.subList(from, to)), epochs.get(to));
                merges++;
            }
        }
        boolean shortened = merges > 0 && log.reloadEpochs().size() < epochs.size();
        if (shortened && merges == MAX_MERGES_PER_STEP) {
            return true;
        }
        finishedAt = state;
        return false;
    }

    /** A check costs a seek for each epoch, so removals alone cause one an hour at most. */
    private boolean isDue(LogReader.State state) {
        LogReader.State last = finishedAt;
        return last == null
                || last.epoch() != state.epoch()
                || (last.removals() != state.removals() && Math.abs(state.now() - last.now()) >= PAUSE);
    }

    /** Returns the index from which all epochs stay. */
    private int firstToKeep(List<Epoch> epochs) {
        long forgottenThrough = log.primary().state().forgottenThrough();
        int low = Math.max(0, epochs.size() - KEPT_WHILE_INTACT);
        int high = epochs.size() - KEPT;
        // A binary search for the last epoch in or after which something is lost. Mostly that is the first one tried.
        for (int middle = high; low < high; middle = (low + high + 1) >>> 1) {
            long before = epochs.get(middle).firstSequence() - 1;
            if (forgottenThrough > before
                    || log.anyGone(
                            new LogReader.WatermarkFilter(Topics.all(), before, Long.MIN_VALUE, 0, Long.MIN_VALUE))) {
                low = middle;
            } else {
                high = middle - 1;
            }
        }
        return low;
    }
}
