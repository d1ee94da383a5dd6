package dev.topiccache.internal.consume;

import dev.topiccache.internal.read.Bookmark;
import dev.topiccache.spi.ConsumerTable;

/**
 * How far a consumer has read, and how many gaps it has reported. Stored as the count, a space and the bookmark. Once
 * the topics have changed, a bar and the other two numbers follow.
 *
 * @param topicChange the number of the last {@link TopicChange} that was taken over
 * @param formerThrough where the consumer stood then, so the last sequence that can be an item of a former topic
 */
record ConsumerPosition(long gaps, Bookmark bookmark, long topicChange, long formerThrough) {
    static ConsumerPosition parse(String text) {
        String[] halves = text.split(" \\| ", 2);
        String[] parts = halves[0].split(" ", 2);
        String[] change = (halves.length == 1 ? "0 0" : halves[1]).split(" ", 2);
        return new ConsumerPosition(
                Long.parseLong(parts[0]),
                Bookmark.parse(parts[1]),
                Long.parseLong(change[0]),
                Long.parseLong(change[1]));
    }

    static long floor(ConsumerTable.Status status) {
        return Math.min(
                status.lowestSequence() - 1,
                parse(status.row().progress()).bookmark.position().sequence());
    }

    /** Returns this place once a change is taken over. Only rounds move it, so it is still where the update left it. */
    ConsumerPosition after(TopicChange change) {
        return change.number() == topicChange
                ? this
                : new ConsumerPosition(
                        gaps, bookmark, change.number(), bookmark.position().sequence());
    }

    ConsumerPosition movedTo(Bookmark next, boolean overGap) {
        return new ConsumerPosition(gaps + (overGap ? 1 : 0), next, topicChange, formerThrough);
    }

    String format() {
        return gaps + " " + bookmark.format() + (topicChange == 0 ? "" : " | " + topicChange + " " + formerThrough);
    }
}
