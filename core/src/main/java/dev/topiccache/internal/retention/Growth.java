package dev.topiccache.internal.retention;

import dev.topiccache.Topics;
import dev.topiccache.internal.read.StoredLog;
import dev.topiccache.internal.settings.Policy;
import dev.topiccache.spi.Appender;
import dev.topiccache.spi.Catalog;
import dev.topiccache.spi.LogReader;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** How much a batch adds to the log once the values that it replaces are gone. It only reads. */
final class Growth {
    private static final int FEW_TOPICS = 4;

    private Growth() {}

    /** Returns the bytes, which are negative if the log shrinks. */
    static long of(List<Appender.NewMessage> batch, Policy policy, StoredLog log, Catalog catalog) {
        long bytes = 0;
        Map<String, Integer> values = new HashMap<>();
        for (Appender.NewMessage message : batch) {
            Integer replaced = policy.isCompacted(message.topic()) ? values.put(message.topic(), message.size()) : null;
            bytes += message.size() - (replaced == null ? 0 : replaced);
        }
        return values.isEmpty() ? bytes : bytes - storedBytes(values.keySet(), log, catalog);
    }

    /** Adds up the sizes of the topics' newest messages. */
    private static long storedBytes(Set<String> topics, StoredLog log, Catalog catalog) {
        Map<String, LogReader.Key> newest = new HashMap<>();
        Catalog.Totals totals = catalog.totals();
        long head = totals.state().head();
        if (topics.size() <= FEW_TOPICS) {
            for (String topic : topics) {
                log.forEachSummary(Topics.of(topic), 0, head, true, 1, summary -> {
                    newest.put(topic, summary);
                    return false;
                });
            }
        } else {
            long[] counted = catalog.topicsNamed(topics).stream()
                    .mapToLong(Catalog.TopicRow::lastSequence)
                    .sorted()
                    .toArray();
            log.primary().keysAt(counted).forEach(summary -> newest.put(summary.topic(), summary));
            log.forEachSummary(Topics.all(), totals.folded(), head, false, Long.MAX_VALUE, summary -> {
                if (topics.contains(summary.topic())) {
                    newest.put(summary.topic(), summary);
                }
                return true;
            });
        }
        return newest.values().stream().mapToLong(LogReader.Key::size).sum();
    }
}
