package dev.topiccache.internal.consume;

import java.util.ArrayList;
import java.util.List;

/**
 * One topic of an ordered consumer, for as long as it has an item or messages that are <em>held back</em>: those that
 * the consumer's cursor has passed because it was not their turn. They stay in the log, and the lane keeps only the
 * range in which they lie. Not thread-safe.
 */
final class Lane {
    final String topic;

    /** In the order of their turns. There are several only if they were delivered before the consumer was ordered. */
    final List<Long> items = new ArrayList<>(1);

    // Each message of the topic from next through last is held back. Both are 0 if there is none.
    private long next;
    private long last;

    Lane(String topic) {
        this.topic = topic;
    }

    static Lane parse(String line) {
        String[] words = line.split(" ", 4);
        Lane lane = new Lane(words[3]);
        if (!words[0].isEmpty()) {
            for (String item : words[0].split(",", -1)) {
                lane.items.add(Long.parseLong(item));
            }
        }
        lane.next = Long.parseLong(words[1]);
        lane.last = Long.parseLong(words[2]);
        return lane;
    }

    /** Writes the items with commas between them, the range and the topic. */
    void format(StringBuilder text) {
        for (int i = 0; i < items.size(); i++) {
            text.append(i == 0 ? "" : ",").append((long) items.get(i));
        }
        text.append(' ').append(next).append(' ').append(last).append(' ').append(topic);
    }

    boolean holdsBack() {
        return next > 0;
    }

    boolean isIdle() {
        return items.isEmpty() && !holdsBack();
    }

    /** Returns the lowest sequence that may be held back. */
    long next() {
        return next;
    }

    long last() {
        return last;
    }

    /** Holds back a message that is later than all that it has held. */
    void hold(long sequence) {
        next = holdsBack() ? next : sequence;
        last = sequence;
    }

    /** Lets go of the messages up to a sequence. */
    void pass(long through) {
        if (holdsBack()) {
            keep(Math.max(next, through + 1), last);
        }
    }

    /** Lets go of the messages after a sequence. */
    void cutAfter(long sequence) {
        keep(next, Math.min(last, sequence));
    }

    private void keep(long from, long through) {
        next = from <= through ? from : 0;
        last = from <= through ? through : 0;
    }
}
