package dev.topiccache.testkit;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.topiccache.Gap;
import dev.topiccache.Marker;
import dev.topiccache.Message;
import dev.topiccache.Mirror;
import dev.topiccache.MirrorOptions;
import dev.topiccache.TopicCache;
import dev.topiccache.Topics;
import dev.topiccache.testkit.ExpectedLog.Entry;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;

/**
 * One direction between two stores that mirror each other. Each message is copied once, in order, or reported as gone,
 * and none goes back to where it came from. It runs only within a step, so that the copies have one place in the log.
 */
final class ModelMirror {
    private static final Topics TOPICS = Topics.matching("a.*", "b");

    private final ExpectedLog source;
    private final ExpectedLog destination;
    private final ExpectedReader expected;
    private final List<Gap> gaps = new CopyOnWriteArrayList<>();
    private final List<Entry> copied = new ArrayList<>();
    private long checkedThrough;

    /** Make it in the step that first runs it, as it starts at what the source holds then. */
    ModelMirror(ExpectedLog source, ExpectedLog destination) {
        this.source = source;
        this.destination = destination;
        expected = new ExpectedReader("the mirror", source, TOPICS, ExpectedStart.all(source));
    }

    Mirror start(TopicCache from, TopicCache to) {
        return to.mirrors().start("m", from, TOPICS, MirrorOptions.defaults().withGapListener(gaps::add));
    }

    /** Lets some nodes of the destination run it side by side until they have caught up, and checks the copies. */
    void run(TopicCache from, List<TopicCache> nodes) {
        Marker before = Concern.head(nodes.get(0));
        catchUp(nodes.stream().map(node -> start(from, node)).toList());
        check(nodes.get(0), before);
    }

    static void catchUp(List<Mirror> runners) {
        runners.forEach(runner -> assertTrue(runner.awaitCaughtUp(Await.PATIENCE), "the mirror is stuck"));
        runners.forEach(Mirror::close);
    }

    /** Checks what the destination has gained since a marker, and takes it into the model. */
    void check(TopicCache node, Marker before) {
        for (Message copy : node.replay(Topics.all(), before)) {
            assertFalse(destination.storedWithId(copy.id()).isPresent(), () -> copy.id() + " is there twice");
            // An id that was published again after a removal is in the source's log twice, and stored once.
            Entry original = source.storedWithId(copy.id()).orElseThrow();
            assertFalse(original.copy, () -> original + " came back through the mirrors");
            assertFalse(copied.contains(original), () -> original + " was copied again");
            copied.add(original);
            assertEquals(destination.copy(original), destination.entryOf(copy));
        }
        assertEquals(destination.head(), Concern.head(node).sequence());

        List<Entry> missed =
                expected.missed(copied, entry -> entry.sequence > checkedThrough && !hasBeenAtDestination(entry));
        assertTrue(missed.isEmpty() || !gaps.isEmpty(), () -> expected + " lost these in silence: " + missed);
        gaps.forEach(gap -> expected.told(gap.continuity(), gap.after().sequence()));
        gaps.clear();
        checkedThrough = source.head();
    }

    private boolean hasBeenAtDestination(Entry entry) {
        return destination.entries.stream().anyMatch(other -> other.id.equals(entry.id));
    }
}
