package dev.topiccache.internal.consume;

import dev.topiccache.Topics;
import dev.topiccache.internal.read.StoredLog;
import dev.topiccache.spi.LogReader;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.function.ToLongFunction;

/**
 * Finds the messages that lanes hold back. It reads a few summaries for many lanes at once and remembers them, so that a
 * turn costs no search of its own. Within one history a range of the log can only lose messages, so what it remembers is
 * good whichever node serves the lane. Not thread-safe.
 */
final class HeldMessages {
    private static final int FIRST_PER_LANE = 32;
    private static final int KEPT_PER_LANE = 128;
    private static final int MAX_PER_READ = 16_384;
    private static final int MAX_LANES_PER_READ = 1000;
    /** Lanes share a read if they start this close, which bounds what it reads behind the later ones. */
    private static final int NEAR = 4096;

    /** The messages of one topic that were stored in a range. */
    static final class Known {
        final Deque<LogReader.Key> summaries = new ArrayDeque<>();
        long through;
        private long from;

        private Known(long from) {
            this.from = from;
            this.through = from - 1;
        }
    }

    private final StoredLog log;
    private final Map<String, Known> byTopic = new HashMap<>();
    private long epoch;

    HeldMessages(StoredLog log) {
        this.log = log;
    }

    /** Forgets what is of no use to some lanes in an epoch. */
    void keepFor(Lanes lanes, long presentEpoch) {
        byTopic.keySet().removeIf(topic -> presentEpoch != epoch || lanes.find(topic) == null);
        epoch = presentEpoch;
    }

    void forget(Lane lane) {
        byTopic.remove(lane.topic);
    }

    /** Returns what it knows from the start of a lane's range. */
    Known of(Lane lane) {
        Known known = byTopic.get(lane.topic);
        if (known == null || known.from > lane.next() || known.through < lane.next()) {
            known = new Known(lane.next());
            byTopic.put(lane.topic, known);
        }
        while (!known.summaries.isEmpty() && known.summaries.getFirst().sequence() < lane.next()) {
            known.summaries.removeFirst();
        }
        known.from = lane.next();
        return known;
    }

    /**
     * Reads on for those of the lanes of which it knows no message. It may find none for some.
     *
     * @param effort how often this round has done so before. Each time it reads more
     */
    void readOn(List<Lane> lanes, int effort) {
        Map<Lane, Known> wanting = new HashMap<>();
        for (Lane lane : lanes) {
            Known known = of(lane);
            if (known.summaries.isEmpty() && known.through < lane.last()) {
                wanting.put(lane, known);
            }
        }
        long perLane = (long) FIRST_PER_LANE << (2 * effort);
        for (List<Lane> group : groups(List.copyOf(wanting.keySet()), lane -> of(lane).through)) {
            int rows = (int) Math.min(MAX_PER_READ, perLane * group.size());
            LogReader.Slice<LogReader.Key> found = log.primary()
                    .keys(new LogReader.Scan(
                            topicsOf(group), of(group.get(0)).through, lastOf(group), false, rows, Long.MAX_VALUE));
            Map<String, List<LogReader.Key>> ofTopics = new HashMap<>();
            found.items()
                    .forEach(summary -> ofTopics.computeIfAbsent(summary.topic(), unused -> new ArrayList<>())
                            .add(summary));
            int most = Math.max(KEPT_PER_LANE, rows / group.size());
            group.forEach(lane -> add(of(lane), ofTopics.getOrDefault(lane.topic, List.of()), found.reached(), most));
        }
    }

    private static void add(Known known, List<LogReader.Key> summaries, long reached, int most) {
        for (LogReader.Key summary : summaries) {
            if (known.summaries.size() == most) {
                return;
            }
            if (summary.sequence() > known.through) {
                known.summaries.add(summary);
                known.through = summary.sequence();
            }
        }
        known.through = Math.max(known.through, reached);
    }

    /**
     * Passes the summaries of all that some lanes hold back to {@code more}, roughly oldest first, until that returns false.
     *
     * @param expected about how many it will take
     */
    static void forEach(StoredLog log, Lanes lanes, int expected, Predicate<LogReader.Key> more) {
        boolean[] goesOn = {true};
        for (List<Lane> group : groups(lanes.holding(), Lane::next)) {
            if (goesOn[0]) {
                log.forEachSummary(
                        topicsOf(group), group.get(0).next() - 1, lastOf(group), false, expected, summary -> {
                            Lane lane = lanes.of(summary.topic());
                            boolean held = summary.sequence() >= lane.next() && summary.sequence() <= lane.last();
                            goesOn[0] = !held || more.test(summary);
                            return goesOn[0];
                        });
            }
        }
    }

    /** Sorts lanes by where they start, and groups those that can share a read. */
    private static List<List<Lane>> groups(List<Lane> lanes, ToLongFunction<Lane> start) {
        List<List<Lane>> groups = new ArrayList<>();
        List<Lane> group = new ArrayList<>();
        for (Lane lane : lanes.stream().sorted(Comparator.comparingLong(start)).toList()) {
            if (group.isEmpty()
                    || group.size() == MAX_LANES_PER_READ
                    || start.applyAsLong(lane) - start.applyAsLong(group.get(0)) > NEAR) {
                group = new ArrayList<>();
                groups.add(group);
            }
            group.add(lane);
        }
        return groups;
    }

    private static Topics topicsOf(List<Lane> lanes) {
        return Topics.of(lanes.stream().map(lane -> lane.topic).toList());
    }

    private static long lastOf(List<Lane> lanes) {
        return lanes.stream().mapToLong(Lane::last).max().orElseThrow();
    }
}
