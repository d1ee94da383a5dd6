package dev.topiccache.memory;

import static org.assertj.core.api.Assertions.assertThat;

import dev.topiccache.ScheduledMessage;
import dev.topiccache.Topics;
import dev.topiccache.spi.Body;
import dev.topiccache.spi.LogReader;
import dev.topiccache.spi.MessageStore;
import dev.topiccache.spi.Transfer;
import dev.topiccache.spi.WaitingTable;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** A move can bring outbox rows that have yet to replace others. They do so as they would have in a SQL store. */
class MovedOutboxRowsTest {
    private static final long DUE = Long.MAX_VALUE / 2;
    private static final Body BODY = new Body(null, new byte[0], null);

    private final MessageStore store = MemoryStore.create();

    @AfterEach
    void close() {
        store.close();
    }

    private static Transfer.Item row(long position, String id, @Nullable String idempotencyKey, boolean unsettled) {
        WaitingTable.Content content = new WaitingTable.Content(id, "t", BODY, 0, idempotencyKey, "k");
        return new Transfer.WaitingItem(
                new WaitingTable.Row(position, content, DUE, ScheduledMessage.State.WAITING, 0, null),
                false,
                DUE,
                0,
                unsettled);
    }

    private List<Long> positionsLeftOf(Transfer.Item... rows) {
        store.transfer().write(store.settings().read().version(), Transfer.Section.WAITING, List.of(rows));
        store.waiting().settle();
        return store.waiting().list(new WaitingTable.Selection(Topics.all(), 0, false), -1, 0, 10, 100).stream()
                .map(WaitingTable.Row::position)
                .toList();
    }

    @Test
    void theLastOneReplacesTheOthers() {
        assertThat(positionsLeftOf(row(1, "a", null, true), row(2, "b", null, true), row(3, "c", null, false)))
                .containsExactly(2L);
    }

    @Test
    void thoseThatRepeatAWaitingMessageAreDeleted() {
        assertThat(positionsLeftOf(row(1, "a", "i", false), row(2, "b", "i", true), row(3, "a", null, true)))
                .containsExactly(1L);
    }

    @Test
    void oneThatRepeatsAMessageInTheLogReplacesNothing() {
        Transfer.Item published = new Transfer.MessageItem(new LogReader.Row(1, "b", "t", 1, DUE, BODY), 0);
        store.transfer().write(store.settings().read().version(), Transfer.Section.MESSAGES, List.of(published));

        assertThat(positionsLeftOf(row(1, "a", null, false), row(2, "b", null, true)))
                .containsExactly(1L, 2L);
    }
}
