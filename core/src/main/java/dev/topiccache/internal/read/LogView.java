package dev.topiccache.internal.read;

import dev.topiccache.Marker;
import dev.topiccache.spi.LogReader;
import dev.topiccache.spi.LogTime;
import java.util.List;

/**
 * The log's state at one moment, with the epochs that lead up to it. An epoch is a stretch of sequences in which no
 * commit can have been lost, and the list of them is the log's <em>history</em>. A marker names its epoch, so a view
 * can tell whether the marker is of this history or of one that a restore has cut off. Immutable.
 */
public record LogView(LogReader.State state, List<LogReader.Epoch> epochs) {
    public long head() {
        return state.head();
    }

    public Marker headMarker() {
        return markerAt(state.head(), state.headTime());
    }

    /** Makes the marker of a sequence, given a time no later than its message's. */
    public Marker markerAt(long sequence, long time) {
        return new Marker(epochAt(sequence), sequence, sequence == state.head() ? state.headTime() : time);
    }

    /** Tells whether a marker lies in its epoch's range and not above the head. */
    public boolean contains(Marker marker) {
        return marker.sequence() <= state.head() && epochAt(marker.sequence()) == marker.epoch();
    }

    /** Tells whether this view holds all that an earlier one did, so that no commit was lost between them. */
    public boolean continues(LogView earlier) {
        return contains(earlier.headMarker());
    }

    /** Returns the last sequence that this view has in common with another, or 0. */
    public long sharedThrough(LogView other) {
        long sequence = Math.min(head(), other.head());
        while (sequence > 0 && epochAt(sequence) != other.epochAt(sequence)) {
            sequence = Math.max(
                            epochOf(sequence).firstSequence(),
                            other.epochOf(sequence).firstSequence())
                    - 1;
        }
        return Math.max(0, sequence);
    }

    /** Returns this view as it would be with another head, for a reader that knows the log up to there. */
    public LogView withHead(long head, long headTime) {
        return new LogView(
                new LogReader.State(
                        head,
                        headTime,
                        state.now(),
                        state.epoch(),
                        state.removals(),
                        state.removedThrough(),
                        state.forgottenThrough(),
                        state.forgottenTime(),
                        state.settingsVersion()),
                epochs);
    }

    /** Returns the sequences whose messages may be older than those before them, as the clock was set back there. */
    public List<Long> timeFalls() {
        return epochs.stream()
                .skip(1)
                .filter(LogTime::mayFallAt)
                .map(LogReader.Epoch::firstSequence)
                .toList();
    }

    long epochAt(long sequence) {
        return epochOf(sequence).id();
    }

    private LogReader.Epoch epochOf(long sequence) {
        int low = 0;
        int high = epochs.size() - 1;
        while (low < high) {
            int middle = (low + high + 1) >>> 1;
            if (epochs.get(middle).firstSequence() <= sequence) {
                low = middle;
            } else {
                high = middle - 1;
            }
        }
        return epochs.get(low);
    }
}
