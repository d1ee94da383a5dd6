package dev.topiccache.internal.mirror;

import dev.topiccache.Marker;
import dev.topiccache.internal.read.Folding;
import dev.topiccache.internal.read.LogView;
import dev.topiccache.internal.read.StoredLog;
import dev.topiccache.spi.Catalog;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * Leaves out the copies that the value of a compacted topic in the destination has replaced already. They come when a
 * source is read again. The value is then skipped for its id, while the ids of those before it may have been swept, so
 * an older value would become the newest.
 */
final class OutdatedCopies {
    private final StoredLog destination;
    private final Catalog catalog;
    private final String prefix;

    OutdatedCopies(StoredLog destination, Catalog catalog, String prefix) {
        this.destination = destination;
        this.catalog = catalog;
        this.prefix = prefix;
    }

    /**
     * Returns the other copies. It reads nothing for messages that were published to the source after the mirror's
     * start, as they cannot have been here.
     */
    List<MirrorCopy> without(List<MirrorCopy> copies, LogView source, long startHead) {
        Set<String> topics = copies.stream()
                .filter(copy -> copy.message().sequence() <= startHead || copy.isRelayed())
                .map(this::topicOf)
                .filter(destination.policy()::isCompacted)
                .collect(Collectors.toSet());
        if (topics.isEmpty()) {
            return copies;
        }
        Map<String, List<Marker>> values = routesOfValues(topics);
        return copies.stream()
                .filter(copy -> !precedes(copy, values.getOrDefault(topicOf(copy), List.of()), source))
                .toList();
    }

    private String topicOf(MirrorCopy copy) {
        return prefix + copy.message().topic();
    }

    private Map<String, List<Marker>> routesOfValues(Set<String> topics) {
        Folding.totals(catalog);
        List<Catalog.TopicRow> rows = catalog.topicsNamed(topics);
        Map<String, List<Marker>> values = new HashMap<>();
        if (!rows.isEmpty()) {
            Map<Long, String> routes = destination
                    .primary()
                    .routesAt(rows.stream()
                            .mapToLong(Catalog.TopicRow::lastSequence)
                            .sorted()
                            .toArray());
            rows.forEach(
                    row -> values.put(row.name(), MirrorCopy.markers(routes.getOrDefault(row.lastSequence(), ""))));
        }
        return values;
    }

    /** The source's order decides. If the source has lost the value, an earlier store that both came through does. */
    private static boolean precedes(MirrorCopy copy, List<Marker> value, LogView source) {
        for (Marker marker : value) {
            if (source.contains(marker)) {
                return copy.message().sequence() < marker.sequence();
            }
        }
        List<Marker> route = MirrorCopy.markers(copy.route());
        return route.subList(0, route.size() - 1).stream()
                .anyMatch(own -> value.stream()
                        .anyMatch(marker -> marker.epoch() == own.epoch() && own.sequence() < marker.sequence()));
    }
}
