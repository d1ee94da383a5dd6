package dev.topiccache.internal.consume;

import dev.topiccache.Continuity;
import dev.topiccache.Topics;
import dev.topiccache.internal.read.Bookmark;
import dev.topiccache.internal.read.Cursor;
import dev.topiccache.internal.read.CursorFactory;
import dev.topiccache.internal.read.LogView;
import dev.topiccache.spi.ConsumerTable;
import java.util.Set;

/**
 * How far a consumer has read, and how many gaps it has reported. Stored as the count, a space and the bookmark. Once
 * the topics have changed, a bar and the other two numbers follow. Any further lines are its lanes.
 *
 * @param topicChange the number of the last {@link TopicChange} that was taken over
 * @param formerThrough where the consumer stood then, so the last sequence that can be an item of a former topic
 * @param lanes the stored form of its {@link Lanes}
 */
record ConsumerPosition(long gaps, Bookmark bookmark, long topicChange, long formerThrough, String lanes) {
    /** Makes a position without lanes. */
    ConsumerPosition(long gaps, Bookmark bookmark, long topicChange, long formerThrough) {
        this(gaps, bookmark, topicChange, formerThrough, "");
    }

    static ConsumerPosition parse(String text) {
        String[] lines = text.split("\n", 2);
        String[] halves = lines[0].split(" \\| ", 2);
        String[] parts = halves[0].split(" ", 2);
        String[] change = (halves.length == 1 ? "0 0" : halves[1]).split(" ", 2);
        return new ConsumerPosition(
                Long.parseLong(parts[0]),
                Bookmark.parse(parts[1]),
                Long.parseLong(change[0]),
                Long.parseLong(change[1]),
                lines.length == 1 ? "" : lines[1]);
    }

    static long floor(ConsumerTable.Status status) {
        ConsumerPosition position = parse(status.row().progress());
        return Math.min(
                Math.min(status.lowestSequence(), Lanes.lowestHeld(position.lanes)) - 1,
                position.bookmark.position().sequence());
    }

    /** Returns this place once a change is taken over. Only rounds move it, so it is still where the update left it. */
    ConsumerPosition after(TopicChange change) {
        return change.number() == topicChange
                ? this
                : new ConsumerPosition(
                        gaps, bookmark, change.number(), bookmark.position().sequence(), lanes);
    }

    ConsumerPosition with(Lanes next) {
        return new ConsumerPosition(gaps, bookmark, topicChange, formerThrough, next.format());
    }

    ConsumerPosition movedTo(Bookmark next, boolean overGap) {
        return new ConsumerPosition(gaps + (overGap ? 1 : 0), next, topicChange, formerThrough, lanes);
    }

    /** Opens a cursor here. If topics were added since the last round, it reports what those have lost past here. */
    Cursor openCursor(ConsumerDefinition definition, CursorFactory cursors, LogView view) {
        Continuity ofAdded = topicChange == definition.change().number()
                ? Continuity.COMPLETE
                : continuityOf(definition.change().added(), cursors, view);
        if (ofAdded == Continuity.COMPLETE || bookmark.untold() != Continuity.COMPLETE) {
            return cursors.resume(definition.topics(), bookmark, view);
        }
        Cursor cursor = cursors.resume(definition.topics(), bookmark.with(bookmark.checkedRemovals(), ofAdded), view);
        // The newest of those removals would otherwise be found again, as a second gap.
        cursor.checkRemovals(cursors.log(), view);
        return cursor;
    }

    /** Checks all removals again for the added topics, as the bookmark has checked them only for the others. */
    private Continuity continuityOf(Set<String> added, CursorFactory cursors, LogView view) {
        if (added.isEmpty()) {
            return Continuity.COMPLETE;
        }
        Cursor unchecked = cursors.resume(Topics.matching(added), bookmark.with(0, Continuity.COMPLETE), view);
        unchecked.checkRemovals(cursors.log(), view);
        return unchecked.takeContinuity();
    }

    String format() {
        return gaps + " " + bookmark.format() + (topicChange == 0 ? "" : " | " + topicChange + " " + formerThrough)
                + (lanes.isEmpty() ? "" : "\n" + lanes);
    }
}
