package dev.topiccache.memory;

import dev.topiccache.spi.ConsumerTable;
import dev.topiccache.spi.HostAckRule;
import dev.topiccache.spi.HostAcks;
import java.sql.Connection;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/** Acknowledges in a {@link MemoryTransaction}. The commit itself deletes the item, so no note is left. */
final class MemoryAcks implements HostAcks {
    /** An acknowledgement whose transaction has not ended. */
    record Open(long item, long lease) {}

    private final Access access;

    MemoryAcks(Access access) {
        this.access = access;
    }

    static HostAckRule ruleFor(ConsumerRows.StoredConsumer consumer, List<ConsumerTable.Step> effects) {
        return new HostAckRule(
                Set.of(),
                HostAckRule.contested(effects).stream()
                        .filter(step -> consumer.openAcks.contains(new Open(step.item(), step.lease())))
                        .map(ConsumerTable.Step::item)
                        .collect(Collectors.toSet()));
    }

    @Override
    public boolean add(Connection connection, long storeId, String name, long item, long lease) {
        MemoryTransaction transaction = MemoryTransaction.of(connection, access);
        Open ack = new Open(item, lease);
        return transaction.run(data -> {
            data.settings.mode().check(false);
            ConsumerRows.StoredConsumer consumer = data.consuming.consumers.get(name);
            if (consumer == null || !holds(consumer, ack) || !consumer.openAcks.add(ack)) {
                return false;
            }
            transaction.add(committed -> commit(committed, consumer, ack), undone -> consumer.openAcks.remove(ack));
            return true;
        });
    }

    private static void commit(Data data, ConsumerRows.StoredConsumer consumer, Open ack) {
        consumer.openAcks.remove(ack);
        if (holds(consumer, ack) && consumer.equals(data.consuming.consumers.get(consumer.row.name()))) {
            consumer.remove(ack.item);
            data.consuming.removeLetter(-ack.item);
            consumer.newlyAcknowledged = true;
        }
    }

    private static boolean holds(ConsumerRows.StoredConsumer consumer, Open ack) {
        ConsumerTable.Pending stored = consumer.items.get(ack.item);
        return stored != null && stored.lease() == ack.lease;
    }

    @Override
    public boolean settle(String name) {
        return access.read(data -> {
            ConsumerRows.StoredConsumer consumer = data.consuming.consumers.get(name);
            if (consumer == null || !consumer.newlyAcknowledged) {
                return false;
            }
            consumer.newlyAcknowledged = false;
            return true;
        });
    }

    @Override
    public void settleAll() {}
}
