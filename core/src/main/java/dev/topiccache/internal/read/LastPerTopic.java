package dev.topiccache.internal.read;

import dev.topiccache.Topics;
import dev.topiccache.internal.settings.Policy;
import dev.topiccache.spi.Catalog;
import dev.topiccache.spi.LogReader;
import dev.topiccache.spi.TopicPrefixes;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * Finds each topic's newest unexpired message up to a head, at a cost that follows the topics and not the log. A
 * compacted topic whose newest message has expired has none.
 */
final class LastPerTopic {
    private static final int FEW_NAMES = 8;
    private static final int TOPICS_PER_READ = 1000;
    private static final int MAX_WATERMARKS = 10_000;

    private final StoredLog log;
    private final Catalog catalog;
    private final Policy policy;
    private final Topics topics;
    private final long head;
    private final long now;
    private final Picks.Builder found = new Picks.Builder();

    private LastPerTopic(StoredLog log, Catalog catalog, Topics topics, long head, long now) {
        this.log = log;
        this.catalog = catalog;
        this.policy = log.policy();
        this.topics = topics;
        this.head = head;
        this.now = now;
    }

    static Picks find(StoredLog log, Catalog catalog, long head, long now, Topics topics) {
        LastPerTopic search = new LastPerTopic(log, catalog, topics, head, now);
        if (topics.patterns().isEmpty() && topics.names().size() <= FEW_NAMES) {
            topics.names().forEach(search::searchBackward);
        } else {
            Folding.totals(catalog);
            search.byCatalog();
        }
        return search.found.build(head);
    }

    /**
     * Tells whether a topic whose watermark passes a filter has lost its newest message up to a head. Losing older
     * ones, as a topic with a limit does all the time, takes nothing from the reader, and neither does losing a
     * {@linkplain Picks value}. With too many to check, it says yes.
     */
    static boolean anyLost(StoredLog log, Catalog catalog, long head, LogReader.WatermarkFilter filter) {
        List<LogReader.Watermark> marks = log.primary().watermarks(filter, MAX_WATERMARKS);
        Policy policy = log.policy();
        Map<String, Long> gone = marks.stream()
                .filter(mark -> mark.sequence() > head || !policy.isCompacted(mark.topic()))
                .collect(Collectors.toMap(LogReader.Watermark::topic, LogReader.Watermark::sequence));
        if (gone.isEmpty() || marks.size() == MAX_WATERMARKS) {
            return marks.size() == MAX_WATERMARKS;
        }
        Picks newest = find(log, catalog, head, filter.minAliveAt(), Topics.of(gone.keySet()));
        for (LogReader.Key summary : log.primary().keysAt(newest.within(0, head, MAX_WATERMARKS))) {
            gone.computeIfPresent(
                    summary.topic(), (topic, sequence) -> sequence < summary.sequence() ? null : sequence);
        }
        return !gone.isEmpty();
    }

    private void byCatalog() {
        List<String> prefixes = TopicPrefixes.of(topics);
        Topics patterns = prefixes.isEmpty() ? null : Topics.matching(topics.patterns());
        List<String> names = topics.names().stream()
                .filter(name -> patterns == null || !patterns.matches(name))
                .toList();
        if (!names.isEmpty()) {
            take(catalog.topicsNamed(names));
        }
        if (patterns != null) {
            under(prefixes, patterns);
        }
    }

    /** Reads the topics of many prefixes at once, and halves the prefixes for as long as that gives too many. */
    private void under(List<String> prefixes, Topics patterns) {
        if (prefixes.size() == 1) {
            List<Catalog.TopicRow> page = catalog.topicsMatching(patterns, prefixes.get(0), "", TOPICS_PER_READ);
            while (!page.isEmpty()) {
                takeMatching(page, patterns);
                String last = page.get(page.size() - 1).name();
                page = catalog.topicsMatching(patterns, prefixes.get(0), last, TOPICS_PER_READ);
            }
            return;
        }
        int limit = TOPICS_PER_READ + prefixes.size();
        List<Catalog.TopicRow> rows = catalog.topicsUnder(prefixes, limit);
        if (rows.size() < limit) {
            takeMatching(rows, patterns);
        } else {
            under(prefixes.subList(0, prefixes.size() / 2), patterns);
            under(prefixes.subList(prefixes.size() / 2, prefixes.size()), patterns);
        }
    }

    private void takeMatching(List<Catalog.TopicRow> rows, Topics patterns) {
        take(rows.stream().filter(row -> patterns.matches(row.name())).toList());
    }

    private void take(List<Catalog.TopicRow> rows) {
        long[] newest = rows.stream()
                .mapToLong(Catalog.TopicRow::lastSequence)
                .filter(sequence -> sequence <= head)
                .sorted()
                .toArray();
        Set<String> remaining = new HashSet<>();
        for (Catalog.TopicRow row : rows) {
            if (row.firstSequence() <= head) {
                remaining.add(row.name());
            } else {
                foundNothing(row.name());
            }
        }
        if (newest.length > 0) {
            log.primary().keysAt(newest).stream()
                    .filter(this::settles)
                    .forEach(summary -> remaining.remove(summary.topic()));
        }
        remaining.forEach(this::searchBackward);
    }

    private void searchBackward(String topic) {
        boolean[] settled = {false};
        log.forEachSummary(Topics.of(topic), 0, head, true, 1, summary -> {
            settled[0] = settles(summary);
            return !settled[0];
        });
        if (!settled[0]) {
            foundNothing(topic);
        }
    }

    private void foundNothing(String topic) {
        if (policy.isCompacted(topic)) {
            found.lackValue();
        }
    }

    /** Picks a topic's newest message unless it has expired. Returns false if the one before it must be tried. */
    private boolean settles(LogReader.Key newest) {
        boolean isValue = policy.isCompacted(newest.topic());
        boolean alive = log.readableUntil(newest.topic(), newest.expiresAt()) > now;
        if (alive) {
            found.add(newest.sequence(), isValue);
        }
        return alive || isValue;
    }
}
