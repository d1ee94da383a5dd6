package dev.topiccache.mysql;

import static org.assertj.core.api.Assertions.assertThat;

import dev.topiccache.spi.ConsumerTable;
import dev.topiccache.spi.ConsumerTable.Change;
import dev.topiccache.spi.ConsumerTable.Pending;
import dev.topiccache.spi.ConsumerTable.Step;
import dev.topiccache.spi.MessageStore;
import java.util.List;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

/** A union with a query for each of 10,000 items would overrun MySQL's stack. */
class LongListsTest {
    private static final long LEASE = 7;

    @Test
    void tenThousandItemsAreAcknowledgedAmongOthers() {
        try (MessageStore store = MySqlTestDatabase.create().open()) {
            ConsumerTable consumers = store.consumers();
            consumers.create(new ConsumerTable.Row("c", 1, "d", "p"));
            // Items with different times get a row each.
            List<Step> leases = LongStream.rangeClosed(1, 21_000)
                    .mapToObj(item -> new Pending(item, 1, item, Long.MAX_VALUE, LEASE, ""))
                    .map(leased -> new Step(leased.item(), ConsumerTable.ABSENT, false, leased, null))
                    .toList();
            consumers.apply(new Change("c", 0, new ConsumerTable.Row("c", 2, "d", "p"), leases));
            List<Step> acks = LongStream.concat(LongStream.of(21_000), LongStream.range(1, 10_000))
                    .mapToObj(item -> new Step(item, LEASE, false, null, null))
                    .toList();

            assertThat(consumers.apply(new Change("c", 0, null, acks))).hasSize(10_000);

            assertThat(consumers.pending("c", Long.MAX_VALUE, 21_000).stream()
                            .map(Pending::item)
                            .toList())
                    .isEqualTo(LongStream.range(10_000, 21_000).boxed().toList());
        }
    }
}
