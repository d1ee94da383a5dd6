package dev.topiccache.internal.consume;

import dev.topiccache.Topics;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The {@link Lane}s of a consumer, the one that was served longest ago first. They are part of its stored position, so
 * they change atomically with it, and go with it through a seek, a restore or a move. Not thread-safe.
 *
 * <p>The stored form is empty, or a line with {@link #lowestHeld} and the three fields, and then a line for each lane.
 */
final class Lanes {
    static final long NONE = Long.MAX_VALUE;

    /** The removal version up to which the held-back messages have been checked for gaps. */
    long checkedRemovals;

    /** The sequence up to which forgotten watermarks have been reported. */
    long toldForgotten;

    /** The lowest sequence that may have been held back in an erased topic, until a round reports that gap. */
    long erasedFrom = NONE;

    private final Map<String, Lane> byTopic = new LinkedHashMap<>();

    static Lanes parse(String text) {
        Lanes lanes = new Lanes();
        if (!text.isEmpty()) {
            String[] lines = text.split("\n", -1);
            String[] head = lines[0].split(" ", -1);
            lanes.checkedRemovals = Long.parseLong(head[1]);
            lanes.toldForgotten = Long.parseLong(head[2]);
            lanes.erasedFrom = Long.parseLong(head[3]);
            for (int i = 1; i < lines.length; i++) {
                Lane lane = Lane.parse(lines[i]);
                lanes.byTopic.put(lane.topic, lane);
            }
        }
        return lanes;
    }

    /** Returns the lowest sequence that is held back, or {@link #NONE}, without reading the whole text. */
    static long lowestHeld(String text) {
        return text.isEmpty() ? NONE : Long.parseLong(text.substring(0, text.indexOf(' ')));
    }

    String format() {
        if (isEmpty()) {
            return "";
        }
        long lowest = holding().stream().mapToLong(Lane::next).reduce(erasedFrom, Math::min);
        StringBuilder text = new StringBuilder(lowest + " " + checkedRemovals + " " + toldForgotten + " " + erasedFrom);
        byTopic.values().forEach(lane -> lane.format(text.append('\n')));
        return text.toString();
    }

    boolean isEmpty() {
        return byTopic.isEmpty() && erasedFrom == NONE;
    }

    /** Returns a view, through which lanes can be removed. */
    Collection<Lane> all() {
        return byTopic.values();
    }

    List<Lane> holding() {
        return byTopic.values().stream().filter(Lane::holdsBack).toList();
    }

    @Nullable
    Lane find(String topic) {
        return byTopic.get(topic);
    }

    /** Returns a topic's lane, which it makes if there is none. */
    Lane of(String topic) {
        return byTopic.computeIfAbsent(topic, Lane::new);
    }

    void remove(Lane lane) {
        byTopic.remove(lane.topic);
    }

    /** Sends a lane to the end of the line. */
    void served(Lane lane) {
        byTopic.remove(lane.topic);
        byTopic.put(lane.topic, lane);
    }

    /**
     * Drops the names of topics that were purged through a sequence, unless they hold back a later message.
     *
     * @param mayHaveLost tells whether a lane has a gap to report. It has none if what it held back was retracted
     */
    void erase(Topics topics, long through, Predicate<Lane> mayHaveLost) {
        for (Lane lane : List.copyOf(byTopic.values())) {
            if (topics.matches(lane.topic) && lane.last() <= through) {
                if (lane.holdsBack() && lane.next() < erasedFrom && mayHaveLost.test(lane)) {
                    erasedFrom = lane.next();
                }
                byTopic.remove(lane.topic);
            }
        }
    }
}
