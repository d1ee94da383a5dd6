package dev.topiccache.internal.read;

import dev.topiccache.RetentionRule;
import dev.topiccache.Topics;
import dev.topiccache.internal.settings.Policy;
import dev.topiccache.spi.Catalog;
import dev.topiccache.spi.LogReader;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The replaced messages of compacted topics that a reader must pass over although no sweep has removed them yet. These
 * are the ones behind a newer message that has expired, which would show again, and those that have expired themselves,
 * which are no gap. Without a compacted rule for the reader's topics it reads nothing. Not thread-safe.
 */
public final class ReplacedValues {
    private static final int MAX_TOPICS = 10_000;

    private final StoredLog log;
    private final Catalog catalog;
    private final Topics topics;
    private final long after;
    private final long through;
    // For each compacted topic, its newest message that had expired when the reader began.
    private @Nullable Map<String, Long> expired;
    private boolean foundLoss;

    /** Serves a reader of some topics that begins between two sequences. What comes later expires before its eyes. */
    public ReplacedValues(CursorFactory cursors, Topics topics, long after, long through) {
        this.log = cursors.log();
        this.catalog = cursors.catalog();
        this.topics = topics;
        this.after = after;
        this.through = through;
    }

    /** Tells whether a message that was read by itself is such a message. */
    static boolean hide(CursorFactory cursors, LogEntry entry, long head) {
        StoredLog log = cursors.log();
        // A sweep may have removed it and its successor since it was read.
        return log.policy().isCompacted(entry.topic())
                && (new ReplacedValues(cursors, Topics.of(entry.topic()), entry.sequence(), head)
                                .isBehindExpired(entry.topic(), entry.sequence())
                        || log.primary().keysAt(new long[] {entry.sequence()}).isEmpty());
    }

    /** Looks for expired values, once. It must precede the reads, as a sweep takes those away last. */
    public void lookAhead() {
        if (expired != null) {
            return;
        }
        Map<String, Long> found = new HashMap<>();
        Policy policy = log.policy();
        if (after < through
                && policy.compacts()
                && !policy.under(RetentionRule::isCompacted, topics).isEmpty()) {
            // No message up to the trimmed mark has an older one left.
            long from = Math.max(after, catalog.totals().trimmed());
            long now = log.now();
            from = from < through ? log.primary().unexpiredThrough(from, now) : from;
            log.forEachSummary(topics, from, through, false, Long.MAX_VALUE, summary -> {
                if (summary.expiresAt() <= now && policy.isCompacted(summary.topic())) {
                    found.put(summary.topic(), summary.sequence());
                }
                return true;
            });
        }
        expired = found;
    }

    /** Returns a page without such messages. */
    public List<LogEntry> without(List<LogEntry> page, long head) {
        Policy policy = log.policy();
        if (!policy.compacts()) {
            return page;
        }
        long now = log.now();
        List<LogEntry> left = page.stream()
                .filter(entry -> !isBehindExpired(entry.topic(), entry.sequence()))
                .toList();
        List<LogEntry> lapsed = left.stream()
                .filter(entry -> entry.expiresAt() <= now && policy.isCompacted(entry.topic()))
                .toList();
        if (lapsed.isEmpty()) {
            return left;
        }
        Set<String> names = lapsed.stream().map(LogEntry::topic).collect(Collectors.toSet());
        Map<String, Long> newest = new HashMap<>();
        log.forEachSummary(
                names.size() > MAX_TOPICS ? topics : Topics.of(names),
                lapsed.stream().mapToLong(LogEntry::sequence).min().orElseThrow(),
                head,
                false,
                names.size(),
                summary -> {
                    if (names.contains(summary.topic())) {
                        newest.put(summary.topic(), summary.sequence());
                    }
                    return true;
                });
        return left.stream()
                .filter(entry -> entry.expiresAt() > now || entry.sequence() >= newest.getOrDefault(entry.topic(), 0L))
                .toList();
    }

    /** Tells whether a summary is of such a message. After one real loss, it spares itself the look at expired ones. */
    public boolean hides(LogReader.Key summary, long head) {
        if (!log.policy().isCompacted(summary.topic())) {
            return false;
        }
        if (isBehindExpired(summary.topic(), summary.sequence())) {
            return true;
        }
        if (foundLoss || summary.expiresAt() > log.now()) {
            return false;
        }
        foundLoss = true;
        log.forEachSummary(Topics.of(summary.topic()), summary.sequence(), head, false, 1, newer -> {
            foundLoss = false;
            return false;
        });
        return !foundLoss;
    }

    private boolean isBehindExpired(String topic, long sequence) {
        lookAhead();
        return expired != null && sequence < expired.getOrDefault(topic, 0L);
    }
}
