package dev.topiccache.testkit;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.topiccache.Continuity;
import dev.topiccache.Marker;
import dev.topiccache.Replay;
import dev.topiccache.TopicCache;
import dev.topiccache.Topics;
import dev.topiccache.testkit.ExpectedLog.Entry;
import dev.topiccache.testkit.ExpectedLog.Fate;
import java.time.Duration;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;

/** The end of a run: months pass, the store forgets its empty and its erased topics, and readers come back. */
final class ModelForgetting {
    // Longer than topics are remembered, however far ahead the clock has been.
    private static final Duration LONG_ENOUGH = Duration.ofDays(90);

    private final ExpectedLog log;
    private final Set<String> remembered;
    private final long forgottenThrough;

    /** Lets the time pass, by a step that moves the clock and runs the due work. */
    ModelForgetting(ExpectedLog log, Consumer<Duration> wait) {
        this.log = log;
        wait.accept(Duration.ZERO);
        remembered = new HashSet<>(log.byTopic().keySet());
        long head = log.head();
        wait.accept(LONG_ENOUGH);
        log.where(Topics.all(), entry -> entry.sequence > head).forEach(fired -> remembered.add(fired.topic()));
        forgottenThrough = log.removed(Topics.all()).stream()
                .filter(entry -> !isRemembered(entry))
                .mapToLong(entry -> entry.sequence)
                .max()
                .orElse(0);
    }

    private boolean isRemembered(Entry entry) {
        return !entry.erased && remembered.contains(entry.topic());
    }

    /** Resumes from each marker, with the selections in turn and with one topic alone. */
    void check(TopicCache cache, Collection<Marker> markers, List<Topics> selections) {
        int turn = 0;
        for (Marker marker : markers) {
            check(cache, selections.get(turn++ % selections.size()), marker);
            if (marker.sequence() > 0) {
                check(
                        cache,
                        Topics.of(log.entries.get((int) marker.sequence() - 1).topic()),
                        marker);
            }
        }
    }

    private void check(TopicCache cache, Topics topics, Marker marker) {
        long after = marker.sequence();
        Replay replay = cache.replay(topics, marker);
        assertEquals(
                ExpectedLog.describeEntries(log.where(topics, entry -> entry.sequence > after && log.alive(entry)))
                        + " " + expected(topics, after),
                ExpectedLog.describe(replay) + " " + replay.continuity(),
                () -> topics + " since " + after + ", with " + remembered + " remembered");
    }

    private Continuity expected(Topics topics, long after) {
        if (!log.where(topics, entry -> entry.sequence > after && entry.fate == Fate.REMOVED && isRemembered(entry))
                .isEmpty()) {
            return Continuity.GAP;
        }
        boolean thereAllAlong = topics.patterns().isEmpty()
                && topics.names().stream()
                        .noneMatch(name -> log.where(
                                        Topics.of(name), entry -> entry.sequence <= after + 1 && isRemembered(entry))
                                .isEmpty());
        return forgottenThrough <= after || thereAllAlong ? Continuity.COMPLETE : Continuity.UNCERTAIN;
    }
}
