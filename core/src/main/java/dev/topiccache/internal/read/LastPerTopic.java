package dev.topiccache.internal.read;

import dev.topiccache.Topics;
import dev.topiccache.spi.Catalog;
import dev.topiccache.spi.LogReader;
import dev.topiccache.spi.TopicPrefixes;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.LongStream;

/** Finds each topic's newest unexpired message up to a head, at a cost that follows the topics and not the log. */
final class LastPerTopic {
    private static final int FEW_NAMES = 8;
    private static final int TOPICS_PER_READ = 1000;
    private static final int MAX_WATERMARKS = 10_000;

    private final StoredLog log;
    private final Catalog catalog;
    private final long head;
    private final long now;
    private final LongStream.Builder found = LongStream.builder();

    private LastPerTopic(StoredLog log, Catalog catalog, long head, long now) {
        this.log = log;
        this.catalog = catalog;
        this.head = head;
        this.now = now;
    }

    /** Returns their sequences, rising. */
    static long[] find(StoredLog log, Catalog catalog, long head, long now, Topics topics) {
        LastPerTopic search = new LastPerTopic(log, catalog, head, now);
        if (topics.patterns().isEmpty() && topics.names().size() <= FEW_NAMES) {
            topics.names().forEach(search::searchBackward);
        } else {
            Folding.totals(catalog);
            search.byCatalog(topics);
        }
        return search.found.build().sorted().toArray();
    }

    /**
     * Tells whether a topic whose watermark passes a filter has lost its newest message up to a head. Losing older
     * ones, as a topic with a limit does all the time, takes nothing from the reader. With too many to check, it says
     * yes.
     */
    static boolean anyLost(StoredLog log, Catalog catalog, long head, LogReader.WatermarkFilter filter) {
        List<LogReader.Watermark> marks = log.primary().watermarks(filter, MAX_WATERMARKS);
        if (marks.isEmpty() || marks.size() == MAX_WATERMARKS) {
            return !marks.isEmpty();
        }
        Map<String, Long> gone =
                marks.stream().collect(Collectors.toMap(LogReader.Watermark::topic, LogReader.Watermark::sequence));
        long[] newest = find(log, catalog, head, filter.minAliveAt(), Topics.of(gone.keySet()));
        for (LogReader.Key summary : log.primary().keysAt(newest)) {
            gone.computeIfPresent(
                    summary.topic(), (topic, sequence) -> sequence < summary.sequence() ? null : sequence);
        }
        return !gone.isEmpty();
    }

    private void byCatalog(Topics topics) {
        List<String> prefixes = TopicPrefixes.of(topics);
        List<String> names = TopicPrefixes.namesOutside(topics, prefixes);
        if (!names.isEmpty()) {
            take(catalog.topicsNamed(names));
        }
        for (String prefix : prefixes) {
            List<Catalog.TopicRow> page = catalog.topics(prefix, "", TOPICS_PER_READ);
            while (!page.isEmpty()) {
                take(page.stream().filter(row -> topics.matches(row.name())).toList());
                page = catalog.topics(prefix, page.get(page.size() - 1).name(), TOPICS_PER_READ);
            }
        }
    }

    private void take(List<Catalog.TopicRow> rows) {
        long[] newest = rows.stream()
                .mapToLong(Catalog.TopicRow::lastSequence)
                .filter(sequence -> sequence <= head)
                .sorted()
                .toArray();
        Set<String> remaining = rows.stream().map(Catalog.TopicRow::name).collect(Collectors.toSet());
        for (LogReader.Key summary : log.primary().keysAt(newest)) {
            if (summary.expiresAt() > now) {
                found.add(summary.sequence());
                remaining.remove(summary.topic());
            }
        }
        remaining.forEach(this::searchBackward);
    }

    private void searchBackward(String topic) {
        log.forEachSummary(Topics.of(topic), 0, head, true, 1, summary -> {
            boolean expired = summary.expiresAt() <= now;
            if (!expired) {
                found.add(summary.sequence());
            }
            return expired;
        });
    }
}
