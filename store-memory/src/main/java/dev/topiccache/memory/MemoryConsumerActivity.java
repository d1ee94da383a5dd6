package dev.topiccache.memory;

import dev.topiccache.spi.ConsumerActivity;
import java.util.List;
import java.util.Map;

/** When the consumers of a memory store were last used. */
final class MemoryConsumerActivity implements ConsumerActivity {
    private final Access access;

    MemoryConsumerActivity(Access access) {
        this.access = access;
    }

    @Override
    public void markUsed(Map<String, Long> times, boolean recheck) {
        access.write(data -> {
            times.forEach((name, time) -> {
                ConsumerRows.StoredConsumer consumer = data.consuming.consumers.get(name);
                if (consumer != null) {
                    consumer.usedAt = time;
                    consumer.checkAt = recheck ? 0 : consumer.checkAt;
                }
            });
            return true;
        });
    }

    @Override
    public List<Entry> toCheck(long time, int limit) {
        return access.read(data -> data.consuming.consumers.values().stream()
                .filter(consumer -> consumer.checkAt <= time)
                .limit(limit)
                .map(consumer -> new Entry(consumer.row.name(), consumer.row.definition(), consumer.usedAt))
                .toList());
    }

    @Override
    public void postpone(Map<Entry, Long> times) {
        access.write(data -> {
            times.forEach((entry, time) -> {
                ConsumerRows.StoredConsumer consumer = data.consuming.consumers.get(entry.name());
                if (consumer != null && consumer.usedAt == entry.usedAt()) {
                    consumer.checkAt = time;
                }
            });
            return true;
        });
    }

    @Override
    public boolean deleteIfUnchanged(Entry entry) {
        return access.write(data -> {
            ConsumerRows.StoredConsumer consumer = data.consuming.consumers.get(entry.name());
            return consumer != null
                    && consumer.usedAt == entry.usedAt()
                    && consumer.row.definition().equals(entry.definition())
                    && MemoryConsumers.delete(data, entry.name());
        });
    }
}
