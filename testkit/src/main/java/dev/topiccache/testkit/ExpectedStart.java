package dev.topiccache.testkit;

import dev.topiccache.Marker;
import dev.topiccache.Since;
import dev.topiccache.Topics;
import dev.topiccache.testkit.ExpectedLog.Entry;
import dev.topiccache.testkit.ExpectedLog.Fate;
import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;

/**
 * What a starting point promises to a reader that takes its time, while messages come and go and the clock moves. It
 * knows nothing of the reader's topics. Make it at the moment at which the reader starts.
 */
final class ExpectedStart {
    /** The forms of {@link Since} that a run uses. */
    enum Kind {
        MARKER,
        AGO,
        ALL,
        LATEST
    }

    final Since since;

    private final Kind kind;
    private final ExpectedLog log;
    private final long head;
    private final int clockMoves;
    private final Set<Entry> owed;
    private final Set<Entry> readable;
    private final Set<Entry> excused;
    private final Set<Entry> stored;
    private final Instant time;

    private ExpectedStart(Kind kind, Since since, ExpectedLog log, Predicate<Entry> isOwed) {
        this.kind = kind;
        this.since = since;
        this.log = log;
        head = log.head();
        clockMoves = log.clockMoves;
        owed = Set.copyOf(log.where(Topics.all(), isOwed));
        readable = Set.copyOf(log.where(Topics.all(), log::alive));
        excused = Set.copyOf(log.where(Topics.all(), entry -> kind == Kind.AGO && log.isLostUnderWrongClock(entry)));
        stored = Set.copyOf(log.stored(Topics.all()));
        time = log.now();
    }

    static ExpectedStart after(ExpectedLog log, Marker marker) {
        return new ExpectedStart(Kind.MARKER, marker, log, entry -> entry.sequence > marker.sequence());
    }

    static ExpectedStart ago(ExpectedLog log, Duration ago) {
        Instant time = log.now().minus(ago);
        return new ExpectedStart(Kind.AGO, Since.ago(ago), log, entry -> !entry.publishedAt.isBefore(time));
    }

    static ExpectedStart all(ExpectedLog log) {
        return new ExpectedStart(Kind.ALL, Since.all(), log, log::alive);
    }

    static ExpectedStart latest(ExpectedLog log) {
        return new ExpectedStart(Kind.LATEST, Since.lastPerTopic(), log, log.newest(Topics.all())::contains);
    }

    /** Tells whether the reader must get a message or be told of a gap, unless it is retracted. */
    boolean owes(Entry entry) {
        return entry.sequence > head || (owed.contains(entry) && !excused.contains(entry));
    }

    /** Tells whether a {@code latest} reader has got a newer message of the same topic in this one's place. */
    boolean isReplaced(Entry entry, Collection<Entry> got) {
        return kind == Kind.LATEST && newerAtStart(entry).stream().anyMatch(got::contains);
    }

    /** Tells whether the reader may get a message. */
    boolean allows(Entry entry) {
        return entry.sequence > head
                || owed.contains(entry)
                || switch (kind) {
                    case MARKER, AGO -> false;
                    case ALL -> wasReadable(entry);
                    case LATEST ->
                        wasReadable(entry) && newerAtStart(entry).stream().allMatch(ExpectedLog::wasUnreadable);
                };
    }

    /**
     * Tells whether a message is a reason to report a gap after a sequence. A {@code latest} reader may be told of any loss in its topics,
     * and of a retraction that leaves it without a topic's newest message.
     */
    boolean explainsGap(Entry entry, long after) {
        if (looksLikeLoss(entry)) {
            return true;
        }
        // Where times fall, a reader by time can start beyond a message that it has lost.
        if (entry.sequence <= after && !(kind == Kind.AGO && entry.sequence <= head)) {
            return false;
        }
        if (picksAmong(entry)) {
            return wasReadable(entry)
                    && (ExpectedLog.wasGone(entry) || (entry.fate == Fate.RETRACTED && allows(entry)));
        }
        return allows(entry) && ExpectedLog.wasGone(entry);
    }

    /** Tells whether a message is among those from which a {@code latest} reader gets only the newest. */
    boolean picksAmong(Entry entry) {
        return kind == Kind.LATEST && entry.sequence <= head;
    }

    /**
     * A store keeps one summary of a topic's losses. If that holds a lifetime which outlasts the reader's start, then
     * sweeping a message that had expired by then looks like the loss of a readable one.
     */
    private boolean looksLikeLoss(Entry entry) {
        return (kind == Kind.ALL || kind == Kind.LATEST)
                && stored.contains(entry)
                && !readable.contains(entry)
                && entry.fate == Fate.REMOVED
                && log.removed(Topics.of(entry.topic())).stream().anyMatch(lost -> lost.expiresAt.isAfter(time));
    }

    private boolean wasReadable(Entry entry) {
        return readable.contains(entry) || (stored.contains(entry) && entry.revivedBy > clockMoves);
    }

    private List<Entry> newerAtStart(Entry entry) {
        return log.where(Topics.of(entry.topic()), other -> other.sequence > entry.sequence && other.sequence <= head);
    }

    @Override
    public String toString() {
        return (since instanceof Marker marker ? "sequence " + marker.sequence() : since) + " (head " + head + ")";
    }
}
