package dev.topiccache.memory;

import dev.topiccache.memory.WaitingRows.TimedPosition;
import dev.topiccache.memory.WaitingRows.Waiting;
import dev.topiccache.spi.Limits;
import dev.topiccache.spi.RecurringTable;
import dev.topiccache.spi.Transfer;
import dev.topiccache.spi.WaitingTable;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A memory store's recurring schedules. */
final class MemoryRecurring implements RecurringTable {
    private final Access access;

    MemoryRecurring(Access access) {
        this.access = access;
    }

    @Override
    public Optional<Entry> find(String name) {
        return access.read(data -> named(data, name).map(MemoryRecurring::entry));
    }

    @Override
    public List<Entry> list(String afterName, int maxRows, long maxBytes) {
        return access.read(data -> page(
                data.waiting
                        .recurringByKey
                        .tailMap(Entry.keyOf(afterName), false)
                        .values(),
                maxRows,
                maxBytes));
    }

    @Override
    public long count() {
        return access.read(data -> data.waiting.recurring.size());
    }

    @Override
    public List<Entry> due(int maxRows, long maxBytes) {
        return access.read(data -> page(
                data.waiting
                        .recurring
                        .headMap(new TimedPosition(data.now(), Long.MAX_VALUE))
                        .values(),
                maxRows,
                maxBytes));
    }

    @Override
    public boolean put(long settingsVersion, @Nullable Entry expected, Entry entry) {
        return access.write(data -> {
            data.checkVersion(settingsVersion);
            Optional<Waiting> stored = named(data, entry.name());
            if (!stored.map(row -> entry(row).isSameAs(expected)).orElse(expected == null)) {
                return false;
            }
            if (stored.isEmpty()) {
                Limits.read(data.settings.values()).checkRoom(Limits.Kind.WAITING, data.waiting.byPosition.size(), 1);
            }
            stored.ifPresent(data.waiting::remove);
            WaitingTable.Row row = entry.asItem().row();
            WaitingTable.Row placed = new WaitingTable.Row(
                    ++data.waiting.lastPosition,
                    row.content(),
                    row.dueAt(),
                    row.state(),
                    row.attempts(),
                    row.lastError());
            data.waiting.put(new Waiting(placed, true, entry.nextAt(), CLAIM, false));
            return true;
        });
    }

    @Override
    public int advance(long settingsVersion, List<Step> steps) {
        return access.write(data -> {
            data.checkVersion(settingsVersion);
            int taken = 0;
            for (Step step : steps) {
                Waiting stored = data.waiting.byPosition.get(step.entry().position());
                if (stored != null && entry(stored).isSameAs(step.entry())) {
                    data.waiting.remove(stored);
                    data.waiting.put(new Waiting(stored.row(), true, step.nextAt(), CLAIM, false));
                    step.occurrence().ifPresent(message -> addOccurrence(data, message));
                    taken++;
                }
            }
            return taken;
        });
    }

    private static void addOccurrence(Data data, WaitingTable.NewRow message) {
        WaitingTable.Content content = message.content();
        long turn = data.waiting.replace(content.topic(), content.scheduleKey()).stream()
                .mapToLong(Waiting::availableAt)
                .reduce(message.due(), Math::min);
        MemoryWaiting.append(data, message, message.due(), turn);
    }

    @Override
    public boolean delete(String name) {
        return access.write(data -> {
            Optional<Waiting> stored = named(data, name);
            stored.ifPresent(data.waiting::remove);
            return stored.isPresent();
        });
    }

    private static Optional<Waiting> named(Data data, String name) {
        return Optional.ofNullable(data.waiting.recurringByKey.get(Entry.keyOf(name)));
    }

    private static List<Entry> page(Collection<Waiting> rows, int maxRows, long maxBytes) {
        return MemoryWaiting.first(rows, any -> true, maxRows, maxBytes).stream()
                .map(MemoryRecurring::entry)
                .toList();
    }

    private static Entry entry(Waiting waiting) {
        return Entry.of(new Transfer.WaitingItem(waiting.row(), true, waiting.availableAt(), waiting.claim(), false));
    }
}
