package dev.topiccache.internal.schedule;

import static org.assertj.core.api.Assertions.assertThat;

import dev.topiccache.ScheduledMessage;
import dev.topiccache.spi.Body;
import dev.topiccache.spi.WaitingTable;
import java.util.List;
import org.junit.jupiter.api.Test;

class ExpectedCommitsTest {
    private static final long MILLISECOND = 1_000_000;

    private final ExpectedCommits expected = new ExpectedCommits();

    private static List<WaitingTable.Row> row(String id) {
        WaitingTable.Content content =
                new WaitingTable.Content(id, "t", new Body(null, new byte[0], null), 0, null, null);
        return List.of(new WaitingTable.Row(1, content, 0, ScheduledMessage.State.WAITING, 0, null));
    }

    @Test
    void aTransactionOfUpToTwoSecondsIsNoticedWithinTenMilliseconds() {
        assertThat(expected.add("a", 0)).as("wakes the job").isTrue();

        for (long age = 0; age <= 2000; age++) {
            assertThat(expected.pollWithin(age * MILLISECOND)).isBetween(2000L, 10_000L);
        }
    }

    @Test
    void aRowThatNeverComesIsSoonLeftToTheOrdinaryPolling() {
        expected.add("a", 0);

        assertThat(expected.pollWithin(6000 * MILLISECOND)).isGreaterThan(500_000);
    }

    @Test
    void pollingEndsWithTheLastExpectedRow() {
        expected.add("a", 0);
        assertThat(expected.add("b", MILLISECOND)).as("wakes the job again").isFalse();

        expected.seen(row("b"));
        assertThat(expected.pollWithin(2 * MILLISECOND)).isEqualTo(2000);
        expected.seen(row("a"));
        assertThat(expected.pollWithin(2 * MILLISECOND)).isEqualTo(Long.MAX_VALUE);
    }
}
