package dev.topiccache.memory;

import dev.topiccache.spi.Catalog;
import dev.topiccache.spi.LogReader;
import dev.topiccache.spi.RecentRemovals;
import dev.topiccache.spi.Removals;
import dev.topiccache.spi.StoreException;
import dev.topiccache.spi.StoredWatermark;
import dev.topiccache.spi.Sweeps;
import dev.topiccache.spi.TopicPrefixes;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A memory store's counts and removals. Messages are counted as they are appended, so nothing is left to fold. */
final class MemoryUpkeep implements Catalog, Removals, Sweeps {
    private static final int ROWS_PER_STEP = 2000;

    private final Access access;

    MemoryUpkeep(Access access) {
        this.access = access;
    }

    @Override
    public Totals totals() {
        return access.read(data -> new Totals(
                data.state(),
                data.head,
                data.trimmedVersion == data.settings.version() ? data.trimmed : 0,
                data.published,
                data.log.size(),
                data.bytes,
                data.topics.size() - data.emptyTopics.size(),
                data.byExpiry.isEmpty()
                        ? Long.MAX_VALUE
                        : data.byExpiry.first().summary().expiresAt(),
                data.keysByLapse.isEmpty()
                        ? Long.MAX_VALUE
                        : data.keysByLapse.first().lapsesAt(),
                data.emptyTopics.earliest()));
    }

    @Override
    public long fold() {
        return access.read(data -> data.head);
    }

    @Override
    public List<TopicRow> topics(String prefix, String after, int limit) {
        return access.read(data -> {
            List<TopicRow> rows = new ArrayList<>();
            boolean fromPrefix = TopicPrefixes.ORDER.compare(after, prefix) < 0;
            for (Map.Entry<String, Data.Topic> topic :
                    data.topics.tailMap(fromPrefix ? prefix : after, fromPrefix).entrySet()) {
                if (rows.size() == limit || !topic.getKey().startsWith(prefix)) {
                    break;
                }
                row(topic.getKey(), topic.getValue()).ifPresent(rows::add);
            }
            return rows;
        });
    }

    @Override
    public List<TopicRow> topicsNamed(Collection<String> names) {
        return access.read(data -> names.stream()
                .flatMap(name -> row(name, data.topics.get(name)).stream())
                .toList());
    }

    private static Optional<TopicRow> row(String name, Data.@Nullable Topic topic) {
        return topic == null || topic.log.isEmpty()
                ? Optional.empty()
                : Optional.of(
                        new TopicRow(name, topic.log.size(), topic.bytes, topic.log.firstKey(), topic.log.lastKey()));
    }

    @Override
    public Map<String, Long> rememberedFrom(Collection<String> names) {
        return access.read(data -> {
            Map<String, Long> from = new HashMap<>();
            for (String name : names) {
                Data.Topic topic = data.topics.get(name);
                if (topic != null && topic.firstSequence != Long.MAX_VALUE) {
                    from.put(name, topic.firstSequence);
                }
                if (topic != null && topic.watermark != null) {
                    from.merge(name, topic.watermark.sequence(), Math::min);
                }
            }
            return from;
        });
    }

    @Override
    public long countTopics(String prefix) {
        return access.read(data -> data.topics.subMap(prefix, TopicPrefixes.upperBound(prefix)).values().stream()
                .filter(topic -> !topic.log.isEmpty())
                .count());
    }

    @Override
    public void markTrimmed(long sequence, long settingsVersion) {
        access.write(data -> {
            if (data.settings.version() == settingsVersion) {
                data.trimmed = Math.max(data.trimmedVersion == settingsVersion ? data.trimmed : 0, sequence);
                data.trimmedVersion = settingsVersion;
            }
            return true;
        });
    }

    @Override
    public int remove(long[] sequences, boolean retraction, long ifVersion) {
        return access.remove(data -> {
            if (ifVersion != ANY_VERSION && ifVersion != data.removals) {
                throw StoreException.stale();
            }
            return remove(data, stored(data, sequences), retraction);
        });
    }

    @Override
    public int remove(long settingsVersion, long[] sequences, boolean leavesGap) {
        return at(settingsVersion, data -> remove(data, stored(data, sequences), !leavesGap));
    }

    @Override
    public int removeExpired() {
        return access.remove(data -> remove(data, expired(data), false));
    }

    @Override
    public int removeExpired(long settingsVersion) {
        return at(settingsVersion, data -> remove(data, expired(data), false));
    }

    @Override
    public List<LogReader.Key> expired(long settingsVersion) {
        return at(
                settingsVersion,
                data -> expired(data).stream().map(Data.StoredMessage::summary).toList());
    }

    @Override
    public void keep(long settingsVersion, List<LogReader.Key> messages) {
        long[] sequences = messages.stream().mapToLong(LogReader.Key::sequence).toArray();
        at(settingsVersion, data -> {
            stored(data, sequences).forEach(data.byExpiry::remove);
            return true;
        });
    }

    @Override
    public void releaseKept(long settingsVersion) {
        at(settingsVersion, data -> data.byExpiry.size() < data.log.size() && data.byExpiry.addAll(data.log.values()));
    }

    @Override
    public void carryTrimmedOver(long settingsVersion, long limits) {
        at(settingsVersion, data -> {
            boolean sameLimits = (data.trimmedLimits ^ data.trimmedVersion) == limits;
            data.trimmed = data.trimmedVersion == settingsVersion || sameLimits ? data.trimmed : 0;
            data.trimmedVersion = settingsVersion;
            // Mixed with its version, the fingerprint stops matching once trimming is recorded under another.
            data.trimmedLimits = limits ^ settingsVersion;
            return true;
        });
    }

    private <T> T at(long settingsVersion, Function<Data, T> step) {
        return access.remove(data -> {
            data.checkVersion(settingsVersion);
            return step.apply(data);
        });
    }

    private static List<Data.StoredMessage> stored(Data data, long[] sequences) {
        return Arrays.stream(sequences)
                .mapToObj(data.log::get)
                .filter(Objects::nonNull)
                .toList();
    }

    private static List<Data.StoredMessage> expired(Data data) {
        long now = data.now();
        return data.byExpiry.stream()
                .takeWhile(stored -> stored.summary().expiresAt() <= now)
                .limit(ROWS_PER_STEP)
                .toList();
    }

    private static int remove(Data data, List<Data.StoredMessage> messages, boolean retraction) {
        long now = data.now();
        if (!messages.isEmpty()) {
            List<LogReader.Key> summaries =
                    messages.stream().map(Data.StoredMessage::summary).toList();
            data.recentRemovals = data.recentRemovals.with(
                    RecentRemovals.entry(data.removals, data.removals + 1, summaries, retraction));
            data.removals++;
        }
        for (Data.StoredMessage stored : messages) {
            LogReader.Key summary = stored.summary();
            Data.Topic topic = Objects.requireNonNull(data.topics.get(summary.topic()));
            data.log.remove(summary.sequence());
            data.byId.remove(stored.row().id());
            data.routes.remove(summary.sequence());
            data.byExpiry.remove(stored);
            data.bytes -= summary.size();
            data.removedThrough = Math.max(data.removedThrough, summary.sequence());
            topic.log.remove(summary.sequence());
            topic.bytes -= summary.size();
            if (topic.log.isEmpty()) {
                data.emptyTopics.add(summary.topic(), now);
            }
            if (!retraction) {
                raiseWatermark(data, topic, summary, now);
            }
        }
        return messages.size();
    }

    private static void raiseWatermark(Data data, Data.Topic topic, LogReader.Key removed, long now) {
        StoredWatermark old = topic.storedWatermark(removed.topic());
        StoredWatermark raised = old.raisedBy(removed, data.removals, now);
        topic.watermark = raised.watermark();
        topic.earlyVersion = raised.earlyVersion();
        data.watermarks.remove(old.watermark().sequence());
        data.watermarks.put(raised.watermark().sequence(), raised.watermark());
    }

    @Override
    public void forgetLapsedKeys() {
        access.remove(data -> {
            long now = data.now();
            List<Data.UsedKey> lapsed = data.keysByLapse.stream()
                    .takeWhile(used -> used.lapsesAt() <= now)
                    .limit(ROWS_PER_STEP)
                    .toList();
            for (Data.UsedKey used : lapsed) {
                data.keysByLapse.remove(used);
                data.keys.remove(used.key());
            }
            return true;
        });
    }

    @Override
    public void forgetTopics(long emptySince) {
        access.remove(data -> {
            List<String> names = data.emptyTopics.emptiedBy(emptySince, ROWS_PER_STEP);
            for (String name : names) {
                data.emptyTopics.remove(name);
                LogReader.Watermark mark = Objects.requireNonNull(data.topics.remove(name)).watermark;
                if (mark != null) {
                    data.watermarks.remove(mark.sequence());
                    data.forgottenThrough = Math.max(data.forgottenThrough, mark.sequence());
                    data.forgottenTime = Math.max(data.forgottenTime, mark.time());
                }
            }
            return true;
        });
    }
}
