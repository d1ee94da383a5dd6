package dev.topiccache.memory;

import dev.topiccache.spi.Erasure;
import dev.topiccache.spi.StandIns;
import dev.topiccache.spi.StoredWatermark;
import dev.topiccache.spi.TopicPrefixes;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.Set;

/** Removes topics' names and keys from a memory store. */
final class MemoryErasure implements Erasure {
    private final Access access;

    MemoryErasure(Access access) {
        this.access = access;
    }

    @Override
    public List<String> topics(String prefix, String after, int limit) {
        boolean fromPrefix = TopicPrefixes.ORDER.compare(after, prefix) < 0;
        return access.read(data ->
                Pages.first(
                                data.topics
                                        .tailMap(fromPrefix ? prefix : after, fromPrefix)
                                        .keySet(),
                                limit)
                        .stream()
                        .filter(name -> name.startsWith(prefix))
                        .toList());
    }

    @Override
    public List<String> topicsWithKeys(String prefix, String after, int limit) {
        return access.read(data -> data.keys.keySet().stream()
                .map(Data.TopicKey::topic)
                .filter(name -> name.startsWith(prefix) && TopicPrefixes.ORDER.compare(name, after) > 0)
                .distinct()
                .sorted(TopicPrefixes.ORDER)
                .limit(limit)
                .toList());
    }

    @Override
    public boolean eraseKeys(Collection<String> topics, long through) {
        Set<String> names = Set.copyOf(topics);
        return access.remove(data -> {
            for (Data.UsedKey used : List.copyOf(data.keysByLapse)) {
                if (used.sequence() <= through && names.contains(used.key().topic())) {
                    data.keysByLapse.remove(used);
                    data.keys.remove(used.key());
                }
            }
            return false;
        });
    }

    @Override
    public void eraseTopics(Collection<String> topics) {
        access.remove(data -> {
            for (String name : topics) {
                long emptiedAt = data.emptyTopics.since(name);
                if (emptiedAt != Long.MAX_VALUE) {
                    data.emptyTopics.remove(name);
                    Data.Topic topic = Objects.requireNonNull(data.topics.remove(name));
                    if (topic.watermark != null) {
                        moveToStandIn(data, topic.storedWatermark(name), emptiedAt);
                    }
                }
            }
            return true;
        });
    }

    private static void moveToStandIn(Data data, StoredWatermark erased, long emptiedAt) {
        String name = StandIns.of(erased.watermark().topic());
        Data.Topic standIn = data.topics.computeIfAbsent(name, unused -> new Data.Topic());
        StoredWatermark old = standIn.storedWatermark(name);
        StoredWatermark merged = StandIns.merge(old, erased);
        standIn.watermark = merged.watermark();
        standIn.earlyVersion = merged.earlyVersion();
        data.watermarks.remove(old.watermark().sequence());
        data.watermarks.remove(erased.watermark().sequence());
        data.watermarks.put(merged.watermark().sequence(), merged.watermark());
        if (standIn.log.isEmpty()) {
            long before = data.emptyTopics.since(name);
            data.emptyTopics.remove(name);
            data.emptyTopics.add(name, before == Long.MAX_VALUE ? emptiedAt : Math.max(before, emptiedAt));
        }
    }
}
