package dev.topiccache.internal.mirror;

import dev.topiccache.Marker;
import dev.topiccache.Topics;
import dev.topiccache.internal.read.Folding;
import dev.topiccache.internal.read.LogView;
import dev.topiccache.internal.read.StoredLog;
import dev.topiccache.spi.Catalog;
import dev.topiccache.spi.LogReader;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * Leaves out the copies that the value of a compacted topic in the destination has replaced already. They come when a
 * source is read again. The value is then skipped for its id, while the ids of those before it may have been swept, so
 * an older value would become the newest.
 */
final class OutdatedCopies {
    /**
     * A topic's newest message in the destination.
     *
     * @param route its markers in the stores that it came through
     * @param hasUnswept whether the destination still holds messages that it has replaced
     */
    private record Value(List<Marker> route, boolean hasUnswept) {}

    private final StoredLog source;
    private final StoredLog destination;
    private final Catalog catalog;
    private final String prefix;

    OutdatedCopies(StoredLog source, StoredLog destination, Catalog catalog, String prefix) {
        this.source = source;
        this.destination = destination;
        this.catalog = catalog;
        this.prefix = prefix;
    }

    /**
     * Returns the other copies. It reads nothing for messages that were published to the source after the mirror's
     * start, as they cannot have been here.
     */
    List<MirrorCopy> without(List<MirrorCopy> copies, LogView sourceView, long startHead) {
        Set<String> topics = copies.stream()
                .filter(copy -> copy.message().sequence() <= startHead || copy.isRelayed())
                .map(this::topicOf)
                .filter(destination.policy()::isCompacted)
                .collect(Collectors.toSet());
        if (topics.isEmpty()) {
            return copies;
        }
        Map<String, Value> values = valuesOf(topics);
        Map<String, Long> heldThrough = new HashMap<>();
        List<MirrorCopy> kept = new ArrayList<>();
        for (MirrorCopy copy : copies) {
            Value value = values.get(topicOf(copy));
            if (value == null || !isOutdated(copy, value, sourceView, heldThrough)) {
                kept.add(copy);
            }
        }
        return kept;
    }

    private String topicOf(MirrorCopy copy) {
        return prefix + copy.message().topic();
    }

    private Map<String, Value> valuesOf(Set<String> topics) {
        Folding.totals(catalog);
        List<Catalog.TopicRow> rows = catalog.topicsNamed(topics);
        Map<String, Value> values = new HashMap<>();
        if (!rows.isEmpty()) {
            Map<Long, String> routes = destination
                    .primary()
                    .routesAt(rows.stream()
                            .mapToLong(Catalog.TopicRow::lastSequence)
                            .sorted()
                            .toArray());
            for (Catalog.TopicRow row : rows) {
                List<Marker> route = MirrorCopy.markers(routes.getOrDefault(row.lastSequence(), ""));
                values.put(row.name(), new Value(route, row.messages() > 1));
            }
        }
        return values;
    }

    /** {@code heldThrough} keeps the results of {@link #newestIfHeld} for one page. */
    private boolean isOutdated(MirrorCopy copy, Value value, LogView sourceView, Map<String, Long> heldThrough) {
        long sequence = copy.message().sequence();
        Optional<Marker> inSource =
                value.route.stream().filter(sourceView::contains).findFirst();
        if (inSource.isPresent()) {
            // The source's order decides, unless it has removed the value and is being filled again by its own mirror.
            long valueSequence = inSource.get().sequence();
            return sequence < valueSequence || (wasOlderInEarlierStore(copy, value) && !sourceHolds(valueSequence));
        }
        // The source has lost the value in a restore, or never had it. Its own newest message should take over, but
        // cannot if it is still here and is skipped for its id. Then no older one may take over either.
        return wasOlderInEarlierStore(copy, value)
                || (value.hasUnswept
                        && !value.route.isEmpty()
                        && sequence
                                < heldThrough.computeIfAbsent(
                                        copy.message().topic(), topic -> newestIfHeld(topic, sequence, sourceView)));
    }

    private static boolean wasOlderInEarlierStore(MirrorCopy copy, Value value) {
        List<Marker> route = MirrorCopy.markers(copy.route());
        return route.subList(0, route.size() - 1).stream()
                .anyMatch(own -> value.route.stream()
                        .anyMatch(marker -> marker.epoch() == own.epoch() && own.sequence() < marker.sequence()));
    }

    private boolean sourceHolds(long sequence) {
        return !source.primary().keysAt(new long[] {sequence}).isEmpty();
    }

    /** Returns the sequence of a topic's newest message in the source, if that is later and the destination has it, or 0. */
    private long newestIfHeld(String topic, long after, LogView sourceView) {
        List<LogReader.Row> newest = List.of();
        for (long through = sourceView.head(); newest.isEmpty() && through > after; ) {
            LogReader.Slice<LogReader.Row> slice =
                    source.primary().rows(new LogReader.Scan(Topics.of(topic), after, through, true, 1, 1));
            newest = slice.items();
            through = slice.reached();
        }
        return newest.stream()
                .filter(row -> destination.primary().find(row.id()).isPresent())
                .mapToLong(LogReader.Row::sequence)
                .findFirst()
                .orElse(0);
    }
}
