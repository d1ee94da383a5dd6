package dev.topiccache.testkit;

import static dev.topiccache.Continuity.COMPLETE;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.topiccache.Message;
import dev.topiccache.Replay;
import dev.topiccache.TopicCache;
import dev.topiccache.Topics;
import dev.topiccache.testkit.ExpectedLog.Entry;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;

/** A replay under the model's eye, read in pieces with other steps in between. */
final class ModelReplay {
    final int node;

    private final ExpectedLog log;
    private final ExpectedReader expected;
    private final long through;
    private final Replay replay;
    private final Iterator<Message> messages;
    private final List<Entry> got = new ArrayList<>();

    ModelReplay(TopicCache cache, int node, ExpectedLog log, Topics topics, ExpectedStart start) {
        this.node = node;
        this.log = log;
        expected = new ExpectedReader("the replay", log, topics, start);
        through = log.head();
        replay = cache.replay(topics, start.since);
        messages = replay.iterator();
    }

    /** Reads some more, and returns whether it has ended. */
    boolean read(int count) {
        for (int i = 0; i < count; i++) {
            if (!messages.hasNext()) {
                checkEnd();
                return true;
            }
            Entry entry = log.entryOf(messages.next());
            assertTrue(entry.expiresAt.isAfter(log.now()), () -> expected + " got the expired " + entry);
            assertTrue(entry.sequence <= through, () -> expected + " got the later " + entry);
            got.add(entry);
        }
        return false;
    }

    void finish() {
        read(Integer.MAX_VALUE);
    }

    private void checkEnd() {
        List<Entry> missed = expected.missed(got, entry -> entry.sequence <= through);
        if (replay.continuity() == COMPLETE) {
            assertEquals(List.of(), missed, () -> expected + " lost these in silence");
        } else {
            expected.told(replay.continuity(), 0);
        }
        assertEquals(through, replay.next().sequence(), () -> "the end of " + expected);
    }
}
