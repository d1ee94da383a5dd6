package dev.topiccache.internal.retention;

import dev.topiccache.Topics;
import dev.topiccache.internal.read.StoredLog;
import dev.topiccache.internal.settings.Policy;
import dev.topiccache.spi.Appender;
import dev.topiccache.spi.Catalog;
import dev.topiccache.spi.LogReader;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** How much a batch adds to the log once the values that it replaces are gone. It only reads. */
final class Growth {
    private static final int FEW_TOPICS = 4;

    private Growth() {}

    /**
     * Returns the most bytes that it can add. Any of its messages may turn out to be a repeat or a conflict, so the room
     * that a smaller value would make pays for no other message.
     */
    static long of(List<Appender.NewMessage> batch, Policy policy, StoredLog log, Catalog catalog) {
        long bytes = 0;
        Map<String, Integer> values = new HashMap<>();
        for (Appender.NewMessage message : batch) {
            if (policy.isCompacted(message.topic())) {
                values.merge(message.topic(), message.size(), Math::max);
            } else {
                bytes += message.size();
            }
        }
        if (!values.isEmpty()) {
            for (LogReader.Key stored : newest(values.keySet(), log, catalog)) {
                values.computeIfPresent(stored.topic(), (topic, size) -> Math.max(0, size - stored.size()));
            }
        }
        return bytes + values.values().stream().mapToLong(Integer::longValue).sum();
    }

    /** Returns the summaries of the topics' newest messages. */
    private static Collection<LogReader.Key> newest(Set<String> topics, StoredLog log, Catalog catalog) {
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
        return newest.values();
    }
}
