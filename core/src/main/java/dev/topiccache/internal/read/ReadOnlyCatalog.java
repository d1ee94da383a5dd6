package dev.topiccache.internal.read;

import dev.topiccache.Topics;
import dev.topiccache.spi.Catalog;
import dev.topiccache.spi.LogReader;
import dev.topiccache.spi.StoreException;
import dev.topiccache.spi.TopicPrefixes;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The catalog of a node that may not fold. {@link #totals} counts the messages that no node has folded yet, in memory,
 * and the lists that follow include them.
 */
public final class ReadOnlyCatalog implements Catalog {
    private static final int SUMMARIES_PER_STEP = 1000;

    private final Catalog stored;
    private final StoredLog log;
    private volatile @Nullable Unfolded unfolded;

    public ReadOnlyCatalog(Catalog stored, StoredLog log) {
        this.stored = stored;
        this.log = log;
    }

    @Override
    public Totals totals() {
        Totals totals = stored.totals();
        Unfolded rest = unfolded;
        if (rest == null || !rest.holdsFor(totals)) {
            rest = new Unfolded(totals);
            unfolded = rest;
        }
        return new Totals(
                totals.state(),
                totals.state().head(),
                totals.trimmed(),
                totals.published() + rest.messages,
                totals.messages() + rest.messages,
                totals.bytes() + rest.bytes,
                totals.topics() + rest.newTopics.size(),
                totals.nextExpiry(),
                totals.nextKeyLapse(),
                totals.emptySince());
    }

    @Override
    public List<TopicRow> topics(String prefix, String after, int limit) {
        Unfolded rest = unfolded;
        List<TopicRow> folded = stored.topics(prefix, after, limit);
        if (rest == null) {
            return folded;
        }
        String from = TopicPrefixes.ORDER.compare(after, prefix) > 0 ? after : prefix;
        Stream<TopicRow> counted = rest.rows.tailMap(from, !from.equals(after)).values().stream()
                .takeWhile(row -> row.name().startsWith(prefix))
                .limit(limit);
        return merged(folded, counted).limit(limit).toList();
    }

    @Override
    public List<TopicRow> topicsNamed(Collection<String> names) {
        Unfolded rest = unfolded;
        List<TopicRow> folded = stored.topicsNamed(names);
        return rest == null
                ? folded
                : merged(folded, names.stream().flatMap(name -> Stream.ofNullable(rest.rows.get(name))))
                        .toList();
    }

    /** Orders rows by name. Of two for one topic, it takes the one that has counted further. */
    private static Stream<TopicRow> merged(List<TopicRow> folded, Stream<TopicRow> counted) {
        Map<String, TopicRow> rows = new TreeMap<>(TopicPrefixes.ORDER);
        Stream.concat(folded.stream(), counted)
                .forEach(row -> rows.merge(row.name(), row, (a, b) -> a.lastSequence() >= b.lastSequence() ? a : b));
        return rows.values().stream();
    }

    @Override
    public Map<String, Long> rememberedFrom(Collection<String> names) {
        return stored.rememberedFrom(names);
    }

    @Override
    public long countTopics(String prefix) {
        Unfolded rest = unfolded;
        long added = rest == null
                ? 0
                : rest.newTopics.stream()
                        .filter(name -> name.startsWith(prefix))
                        .count();
        return stored.countTopics(prefix) + added;
    }

    @Override
    public long fold() {
        throw StoreException.readOnly();
    }

    @Override
    public void markTrimmed(long sequence, long settingsVersion) {
        throw StoreException.readOnly();
    }

    /** What lies between the folded messages and the head. It does not change once it is made. */
    private final class Unfolded {
        final Totals basis;
        // The whole counts of each topic that has such a message.
        final NavigableMap<String, TopicRow> rows = new TreeMap<>(TopicPrefixes.ORDER);
        final Set<String> newTopics = new HashSet<>();
        long messages;
        long bytes;

        Unfolded(Totals basis) {
            this.basis = basis;
            List<LogReader.Key> step = new ArrayList<>();
            log.forEachSummary(
                    Topics.all(), basis.folded(), basis.state().head(), false, SUMMARIES_PER_STEP, summary -> {
                        step.add(summary);
                        if (step.size() == SUMMARIES_PER_STEP) {
                            add(step);
                            step.clear();
                        }
                        return true;
                    });
            add(step);
        }

        boolean holdsFor(Totals totals) {
            return totals.folded() == basis.folded()
                    && totals.topics() == basis.topics()
                    && totals.state().head() == basis.state().head()
                    && totals.state().epoch() == basis.state().epoch()
                    && totals.state().removals() == basis.state().removals();
        }

        private void add(List<LogReader.Key> summaries) {
            List<String> unseen = summaries.stream()
                    .map(LogReader.Key::topic)
                    .filter(topic -> !rows.containsKey(topic))
                    .distinct()
                    .toList();
            if (!unseen.isEmpty()) {
                stored.topicsNamed(unseen).forEach(row -> rows.put(row.name(), row));
            }
            for (LogReader.Key summary : summaries) {
                messages++;
                bytes += summary.size();
                String topic = summary.topic();
                long sequence = summary.sequence();
                TopicRow row = rows.get(topic);
                if (row == null) {
                    newTopics.add(topic);
                    rows.put(topic, new TopicRow(topic, 1, summary.size(), sequence, sequence));
                } else if (sequence > row.lastSequence()) {
                    // A stored row may be ahead of the totals, and have counted the message already.
                    rows.put(
                            topic,
                            new TopicRow(
                                    topic,
                                    row.messages() + 1,
                                    row.bytes() + summary.size(),
                                    row.firstSequence(),
                                    sequence));
                }
            }
        }
    }
}
