package dev.topiccache.memory;

import dev.topiccache.spi.EpochTable;
import dev.topiccache.spi.LogReader;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Merges a memory store's epochs. */
final class MemoryEpochs implements EpochTable {
    private final Access access;

    MemoryEpochs(Access access) {
        this.access = access;
    }

    @Override
    public Set<Long> emptyEpochs(long before) {
        return access.read(data -> IntStream.range(1, data.epochs.size())
                .filter(i -> data.epochs.get(i).firstSequence() <= before
                        && isEmptyBetween(data, data.epochs.get(i - 1), data.epochs.get(i)))
                .mapToObj(i -> data.epochs.get(i - 1).firstSequence())
                .collect(Collectors.toSet()));
    }

    @Override
    public void merge(LogReader.Epoch replacement, LogReader.Epoch next) {
        access.remove(data -> {
            int from = data.epochs.stream()
                    .map(LogReader.Epoch::firstSequence)
                    .toList()
                    .indexOf(replacement.firstSequence());
            int to = data.epochs.indexOf(next);
            if (from >= 0 && to > from && isEmptyBetween(data, replacement, next)) {
                List<LogReader.Epoch> run = data.epochs.subList(from, to);
                run.clear();
                run.add(replacement);
            }
            return true;
        });
    }

    private static boolean isEmptyBetween(Data data, LogReader.Epoch first, LogReader.Epoch next) {
        return data.log.subMap(first.firstSequence(), next.firstSequence()).isEmpty();
    }
}
