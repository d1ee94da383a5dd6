package dev.topiccache.testkit;

import static dev.topiccache.Continuity.GAP;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.topiccache.Continuity;
import dev.topiccache.Topics;
import dev.topiccache.testkit.ExpectedLog.Entry;
import dev.topiccache.testkit.ExpectedLog.Fate;
import java.util.List;
import java.util.function.Predicate;

/**
 * The rule for every reader that follows the log in order. It races with removals, so it may or may not get a message
 * that is gone by now; but it gets all others, once, and a gap has a reason.
 */
record ExpectedReader(String name, ExpectedLog log, Topics topics, ExpectedStart start) {
    /** Checks what it has got so far, and returns those of the due messages for which it must have been told of a gap. */
    List<Entry> missed(List<Entry> got, Predicate<Entry> isDue) {
        assertEquals(
                log.where(topics, entry -> got.contains(entry) && start.allows(entry)),
                got,
                () -> this + " got too much, or out of order");
        List<Entry> missed = log.where(
                topics,
                entry -> isDue.test(entry)
                        && start.owes(entry)
                        && entry.fate != Fate.RETRACTED
                        && !got.contains(entry)
                        && !start.isReplaced(entry, got));
        assertEquals(
                List.of(),
                missed.stream().filter(entry -> !ExpectedLog.wasGone(entry)).toList(),
                () -> this + " lacks these");
        return missed;
    }

    /** Checks a gap. A message that was retracted from a page in hand can still be seen to expire there. */
    void told(Continuity continuity, long after) {
        assertEquals(GAP, continuity, () -> "the gap of " + this);
        assertTrue(explains(after), () -> this + " was told of a false gap after " + after);
    }

    boolean explains(long after) {
        List<Entry> reasons = log.where(
                topics,
                entry -> start.explainsGap(entry, after)
                        || (entry.expiredAfterRetraction && entry.sequence > after && start.allows(entry)));
        return !reasons.isEmpty();
    }

    @Override
    public String toString() {
        return name + " of " + topics + " since " + start;
    }
}
