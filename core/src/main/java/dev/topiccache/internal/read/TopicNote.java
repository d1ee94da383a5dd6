package dev.topiccache.internal.read;

import dev.topiccache.spi.ConsumerTable;
import dev.topiccache.spi.StandIns;

/**
 * Says which compacted topic a consumer's item is of, so that once its message is gone, the losses of other topics are
 * not taken for its own. The note is the topic's stand-in between two tabs, in front of the item's last error. No error
 * starts with a tab.
 */
public final class TopicNote {
    private static final String TAB = "\t";

    private TopicNote() {}

    /** Returns the note for a topic. An erased topic's watermark, which is under its stand-in, has the same. */
    public static String of(String topic) {
        return TAB + (StandIns.isStandIn(topic) ? topic : StandIns.of(topic)) + TAB;
    }

    /** Returns an item's note, or empty text. */
    public static String on(ConsumerTable.Pending item) {
        String text = item.lastError();
        return text.startsWith(TAB) ? text.substring(0, text.indexOf(TAB, 1) + 1) : "";
    }

    /** Returns an item's last error without its note. */
    public static String errorOf(ConsumerTable.Pending item) {
        return item.lastError().substring(on(item).length());
    }
}
