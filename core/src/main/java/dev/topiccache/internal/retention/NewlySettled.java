package dev.topiccache.internal.retention;

import dev.topiccache.Topics;
import dev.topiccache.spi.LogReader;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;

/**
 * Where to look for the messages that were unsettled at one reading of the consumers, and may not be at the next. So a
 * sweep reads what was settled meanwhile, and not what still waits. Immutable.
 */
final class NewlySettled {
    // Topics that were held back share a read if their ranges are this close.
    private static final int NEAR = 4096;
    private static final int MAX_TOPICS_PER_RANGE = 1000;
    private static final int MAX_READS = 100;

    /** Some messages to judge, and where to look after them. */
    record Page(List<LogReader.Key> messages, NewlySettled rest) {}

    private record Range(Topics topics, long after, long through) {}

    private final long[] sequences;
    private final List<Range> ranges;

    private NewlySettled(long[] sequences, List<Range> ranges) {
        this.sequences = sequences;
        this.ranges = ranges;
    }

    static NewlySettled between(QueueConsumers earlier, QueueConsumers later) {
        Map<String, QueueConsumers.Member> known = earlier.rules == later.rules ? earlier.byName : Map.of();
        LongStream.Builder sequences = LongStream.builder();
        List<Range> ranges = new ArrayList<>();
        long furthest = later.byName.values().stream()
                .mapToLong(member -> member.unsettled().readThrough)
                .reduce(0, Math::max);
        known.forEach((name, was) -> {
            Unsettled before = was.unsettled();
            QueueConsumers.Member now = later.byName.get(name);
            if (now == null || !now.unsettled().scope.equals(before.scope)) {
                // It may have been the last to hold what the others have settled.
                ranges.add(new Range(was.queues(), before.floor(), furthest));
                before.items().forEach(sequences::add);
            } else {
                Unsettled after = now.unsettled();
                ranges.add(new Range(now.queues(), before.readThrough, after.readThrough));
                before.items().filter(item -> !after.hasItem(item)).forEach(sequences::add);
                ranges.addAll(letGo(before, after));
            }
        });
        later.byName.forEach((name, now) -> {
            Unsettled after = now.unsettled();
            QueueConsumers.Member was = known.get(name);
            if (was == null || !was.unsettled().scope.equals(after.scope)) {
                ranges.add(new Range(now.queues(), after.scope.startedAfter(), after.readThrough));
            }
        });
        ranges.removeIf(range -> range.after >= range.through);
        return new NewlySettled(sequences.build().sorted().distinct().toArray(), ranges);
    }

    /** Returns ranges that cover what an ordered consumer no longer holds back. */
    private static List<Range> letGo(Unsettled before, Unsettled after) {
        record Part(String topic, long after, long through) {}
        List<Part> parts = new ArrayList<>();
        before.heldBack.forEach((topic, was) -> {
            Unsettled.HeldBack now = after.heldBack.get(topic);
            long through = now == null ? was.through() : Math.min(was.through(), now.from() - 1);
            if (through >= was.from()) {
                parts.add(new Part(topic, was.from() - 1, through));
            }
        });
        parts.sort(Comparator.comparingLong(Part::after));
        List<Range> ranges = new ArrayList<>();
        for (int next = 0; next < parts.size(); ) {
            List<String> topics = new ArrayList<>();
            long start = parts.get(next).after;
            long end = start;
            for (;
                    next < parts.size() && parts.get(next).after - end <= NEAR && topics.size() < MAX_TOPICS_PER_RANGE;
                    next++) {
                topics.add(parts.get(next).topic);
                end = Math.max(end, parts.get(next).through);
            }
            ranges.add(new Range(Topics.of(topics), start, end));
        }
        return ranges;
    }

    boolean isEmpty() {
        return sequences.length == 0 && ranges.isEmpty();
    }

    /** Reads a step's worth of messages, from as many places as that takes. None is above the head. */
    Page read(LogReader log, long head) {
        int taken = Math.min(sequences.length, RemovalSteps.MAX_MESSAGES);
        List<LogReader.Key> messages = new ArrayList<>();
        if (taken > 0) {
            messages.addAll(log.keysAt(Arrays.copyOf(sequences, taken)));
        }
        List<Range> left = new ArrayList<>(ranges);
        for (int reads = 0;
                reads < MAX_READS && !left.isEmpty() && messages.size() < RemovalSteps.MAX_MESSAGES;
                reads++) {
            Range range = left.remove(left.size() - 1);
            long through = Math.min(range.through, head);
            if (range.after < through) {
                int rows = RemovalSteps.MAX_MESSAGES - messages.size();
                LogReader.Slice<LogReader.Key> slice =
                        log.keys(new LogReader.Scan(range.topics, range.after, through, false, rows, Long.MAX_VALUE));
                messages.addAll(slice.items());
                if (slice.reached() < through) {
                    left.add(new Range(range.topics, slice.reached(), through));
                }
            }
        }
        return new Page(messages, new NewlySettled(Arrays.copyOfRange(sequences, taken, sequences.length), left));
    }
}
