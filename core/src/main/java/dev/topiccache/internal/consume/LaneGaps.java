package dev.topiccache.internal.consume;

import dev.topiccache.Continuity;
import dev.topiccache.Topics;
import dev.topiccache.internal.read.Bookmark;
import dev.topiccache.internal.read.CursorFactory;
import dev.topiccache.spi.LogReader;
import dev.topiccache.spi.StandIns;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/**
 * Finds, in one round, whether held-back messages were removed. They lie behind the consumer's cursor, which looks only
 * ahead. As there, the proof is a watermark, and the state must be read after the messages.
 */
final class LaneGaps {
    private static final int TOPICS_PER_READ = 1000;

    private final CursorFactory cursors;
    private final Lanes lanes;
    private final FetchPlan plan;
    /** The lowest sequence that each topic has held back at any time in this round. */
    private final Map<String, Long> heldFrom = new HashMap<>();

    /** Starts before the round reads a message, given the state that it began with. */
    LaneGaps(CursorFactory cursors, Lanes lanes, FetchPlan plan, LogReader.State state) {
        this.cursors = cursors;
        this.lanes = lanes;
        this.plan = plan;
        lanes.holding().forEach(this::watch);
        if (heldFrom.isEmpty()) {
            lanes.checkedRemovals = state.removals();
        }
    }

    /** Call it whenever a lane may have begun to hold something back. */
    void watch(Lane lane) {
        heldFrom.putIfAbsent(lane.topic, lane.next());
    }

    /** Tells the plan of any loss, given a state that was read after all that made a lane pass over something. */
    void check(LogReader.State state, Bookmark bookmark) {
        if (lanes.erasedFrom != Lanes.NONE) {
            plan.lost(lanes.erasedFrom, Continuity.GAP);
            lanes.erasedFrom = Lanes.NONE;
        }
        if (state.removals() <= lanes.checkedRemovals) {
            return;
        }
        List<String> topics = heldFrom.keySet().stream()
                .filter(topic -> from(topic) <= state.removedThrough())
                .toList();
        boolean forgotten = false;
        for (int start = 0; start < topics.size(); start += TOPICS_PER_READ) {
            List<String> some = topics.subList(start, Math.min(topics.size(), start + TOPICS_PER_READ));
            checkWatermarks(some, bookmark);
            forgotten |= checkForgotten(some, state.forgottenThrough());
        }
        lanes.toldForgotten = forgotten ? state.forgottenThrough() : lanes.toldForgotten;
        lanes.checkedRemovals = state.removals();
    }

    /**
     * Returns the lowest sequence from which some topics have lost an owed message, or {@link Lanes#NONE}. A lane's range
     * can also span messages that are not owed, such as those that had expired when the consumer started.
     */
    static long lostFrom(LogReader log, Bookmark bookmark, Map<String, Long> heldFrom, long checkedRemovals) {
        Map<String, Long> fromByName = new HashMap<>();
        heldFrom.forEach((topic, from) -> {
            fromByName.merge(topic, from, Math::min);
            fromByName.merge(StandIns.of(topic), from, Math::min);
        });
        long after = Collections.min(heldFrom.values()) - 1;
        long lowest = Lanes.NONE;
        for (LogReader.WatermarkFilter filter :
                bookmark.owedLosses(Topics.of(fromByName.keySet()), after, checkedRemovals)) {
            for (LogReader.Watermark mark : log.watermarks(filter, fromByName.size())) {
                long from = fromByName.getOrDefault(mark.topic(), Lanes.NONE);
                lowest = mark.sequence() >= from ? Math.min(lowest, from) : lowest;
            }
        }
        return lowest;
    }

    private void checkWatermarks(List<String> topics, Bookmark bookmark) {
        Map<String, Long> some = topics.stream().collect(Collectors.toMap(topic -> topic, this::from));
        long from = lostFrom(cursors.log().primary(), bookmark, some, lanes.checkedRemovals);
        if (from != Lanes.NONE) {
            plan.lost(from, Continuity.GAP);
        }
    }

    /** Reports the topics whose watermarks the store may have forgotten, and returns whether there were any. */
    private boolean checkForgotten(List<String> topics, long forgottenThrough) {
        List<String> old = topics.stream()
                .filter(topic -> from(topic) > lanes.toldForgotten && from(topic) <= forgottenThrough)
                .toList();
        if (old.isEmpty()) {
            return false;
        }
        Map<String, Long> remembered =
                cursors.catalog().rememberedFrom(Topics.of(old).names());
        List<String> forgotten = old.stream()
                .filter(topic -> remembered.getOrDefault(topic, Lanes.NONE) > from(topic))
                .toList();
        forgotten.forEach(topic -> plan.lost(from(topic), Continuity.UNCERTAIN));
        return !forgotten.isEmpty();
    }

    private long from(String topic) {
        return heldFrom.getOrDefault(topic, Lanes.NONE);
    }
}
