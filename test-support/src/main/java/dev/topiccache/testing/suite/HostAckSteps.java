package dev.topiccache.testing.suite;

import static dev.topiccache.testing.suite.SampleRows.LARGE;
import static org.assertj.core.api.Assertions.assertThat;

import dev.topiccache.spi.ConsumerTable;
import dev.topiccache.spi.HostAcks;
import dev.topiccache.spi.MessageStore;
import dev.topiccache.testing.Sql;
import dev.topiccache.testing.suite.EveryStep.Step;
import java.sql.Connection;
import java.util.List;
import java.util.stream.LongStream;

/** The part of {@link EveryStep} that concerns acknowledgements in hosts' transactions. */
final class HostAckSteps {
    private static final long FEW = LARGE / 10;

    private HostAckSteps() {}

    static List<Step> of(MessageStore store, Sql host) {
        HostAcks acks = store.hostAcks().orElseThrow();
        long storeId = store.settings().read().storeId();
        ConsumerTable.Pending released = new ConsumerTable.Pending(5013, 1, 0, SampleRows.FUTURE, 0, "");
        ConsumerTable.Step release = new ConsumerTable.Step(5013, 7, false, released, null);
        List<ConsumerTable.Step> leases = LongStream.of(5013, 6013, 7013)
                .mapToObj(item -> new ConsumerTable.Pending(item, 1, 1000, SampleRows.FUTURE, 7, ""))
                .map(leased -> new ConsumerTable.Step(leased.item(), ConsumerTable.ABSENT, false, leased, null))
                .toList();
        return List.of(
                new Step("lease items to acknowledge", FEW, () -> {
                    store.consumers().create(new ConsumerTable.Row("projector", 1, "d", "p"));
                    ConsumerTable.Row next = new ConsumerTable.Row("projector", 2, "d", "p");
                    store.consumers().apply(new ConsumerTable.Change("projector", 0, next, leases));
                }),
                new Step("acknowledge in a host's transaction", FEW, () -> {
                    try (Connection connection = host.connect()) {
                        connection.setAutoCommit(false);
                        assertThat(List.of(
                                        acks.add(connection, storeId, "projector", 5013, 7),
                                        acks.add(connection, storeId, "projector", 6013, 7),
                                        acks.add(connection, storeId, "projector", 7013, 8)))
                                .containsExactly(true, true, false);
                        connection.commit();
                    }
                }),
                new Step(
                        "release what a host has acknowledged",
                        FEW,
                        () -> store.consumers()
                                .apply(new ConsumerTable.Change("projector", 0, null, List.of(release)))),
                new Step("settle a host's acknowledgement", FEW, () -> acks.settle("projector")),
                new Step("settle all acknowledgements", 7L * LARGE, acks::settleAll));
    }
}
