package dev.topiccache.mysql;

import static org.assertj.core.api.Assertions.assertThat;

import dev.topiccache.Draft;
import dev.topiccache.Message;
import dev.topiccache.StoreMove;
import dev.topiccache.TopicCache;
import dev.topiccache.memory.MemoryStore;
import dev.topiccache.spi.MessageStore;
import dev.topiccache.testing.suite.NodeFixture;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

/** A move sends its rows as a table of literals, whose columns get their types from the values. */
class LongValuesTest extends NodeFixture {
    @Test
    void emptyAbsentAndLongValuesInOneStatementArriveWhole() {
        MessageStore source = MemoryStore.builder().open();
        TopicCache cache = manualNode(source);
        List<Draft> drafts = new ArrayList<>();
        for (int bytes : new int[] {0, 1, 255, 256, 65_532, 65_535, 65_536, 70_000, 1 << 20, 0}) {
            Draft draft = noise("t", 1, bytes).get(0);
            drafts.add(bytes % 2 == 0 ? draft : draft.withHeader("h", "v"));
        }
        cache.publishAll(drafts);
        List<Message> sent = log(cache);
        MySqlTestDatabase destination = MySqlTestDatabase.create();

        StoreMove.between(source, closing(destination.open())).run();

        assertThat(log(manualNode(destination.open()))).isEqualTo(sent);
    }
}
