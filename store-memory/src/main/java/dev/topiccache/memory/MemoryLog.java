package dev.topiccache.memory;

import dev.topiccache.Topics;
import dev.topiccache.spi.LogReader;
import dev.topiccache.spi.RecentRemovals;
import dev.topiccache.spi.StoredWatermark;
import dev.topiccache.spi.TopicPrefixes;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Optional;
import java.util.PriorityQueue;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Reads a memory store's log. */
final class MemoryLog implements LogReader {
    // A read that matches nothing gives the lock back after this many messages.
    private static final int MAX_EXAMINED = 50_000;

    private final Access access;

    MemoryLog(Access access) {
        this.access = access;
    }

    @Override
    public State state() {
        return access.read(Data::state);
    }

    @Override
    public List<Epoch> epochs() {
        return access.read(data -> List.copyOf(data.epochs));
    }

    @Override
    public Slice<Row> rows(Scan scan) {
        return access.read(data -> scan(data, scan, scan.maxBytes(), Data.StoredMessage::row));
    }

    @Override
    public Slice<Key> keys(Scan scan) {
        return access.read(data -> scan(data, scan, Long.MAX_VALUE, Data.StoredMessage::summary));
    }

    private static <T> Slice<T> scan(Data data, Scan scan, long maxBytes, Function<Data.StoredMessage, T> part) {
        Comparator<NextMessage> rising = Comparator.comparingLong(next -> next.stored.sequence());
        PriorityQueue<NextMessage> queue = new PriorityQueue<>(scan.backward() ? rising.reversed() : rising);
        for (NavigableMap<Long, Data.StoredMessage> source : sources(data, scan)) {
            NavigableMap<Long, Data.StoredMessage> range = source.subMap(scan.after(), false, scan.through(), true);
            NextMessage.offer(
                    queue,
                    (scan.backward() ? range.descendingMap() : range).values().iterator());
        }
        List<T> items = new ArrayList<>();
        long bytes = 0;
        for (int examined = 1; !queue.isEmpty(); examined++) {
            NextMessage next = queue.remove();
            NextMessage.offer(queue, next.rest);
            if (scan.topics().matches(next.stored.summary().topic())) {
                items.add(part.apply(next.stored));
                bytes += next.stored.row().body().length();
            }
            if (items.size() == scan.maxRows() || bytes >= maxBytes || examined == MAX_EXAMINED) {
                return new Slice<>(items, scan.reachedAt(next.stored.sequence()));
            }
        }
        return new Slice<>(items, scan.end());
    }

    /** Returns the logs of the scan's topics, or the whole log if merging them would cost more than walking it. */
    private static List<NavigableMap<Long, Data.StoredMessage>> sources(Data data, Scan scan) {
        Topics topics = scan.topics();
        List<String> prefixes = TopicPrefixes.of(topics);
        if (prefixes.contains("")) {
            return List.of(data.log);
        }
        Stream<Data.Topic> named = TopicPrefixes.namesOutside(topics, prefixes).stream()
                .map(data.topics::get)
                .filter(Objects::nonNull);
        long most = Math.min(scan.through() - scan.after(), topics.names().size() + 16L * prefixes.size() + 1000);
        List<NavigableMap<Long, Data.StoredMessage>> logs = new ArrayList<>();
        named.forEach(topic -> logs.add(topic.log));
        for (String prefix : prefixes) {
            for (Data.Topic topic :
                    data.topics.subMap(prefix, TopicPrefixes.upperBound(prefix)).values()) {
                logs.add(topic.log);
                if (logs.size() > most) {
                    return List.of(data.log);
                }
            }
        }
        return logs;
    }

    @Override
    public Slice<Row> rowsAt(long[] sequences, long maxBytes) {
        return access.read(data -> {
            List<Row> rows = new ArrayList<>();
            long bytes = 0;
            int next = 0;
            while (next < sequences.length && bytes < maxBytes) {
                Data.StoredMessage stored = data.log.get(sequences[next++]);
                if (stored != null) {
                    rows.add(stored.row());
                    bytes += stored.row().body().length();
                }
            }
            return new Slice<>(rows, sequences[next - 1]);
        });
    }

    @Override
    public List<Key> keysAt(long[] sequences) {
        return access.read(data -> Arrays.stream(sequences)
                .mapToObj(data.log::get)
                .filter(Objects::nonNull)
                .map(Data.StoredMessage::summary)
                .toList());
    }

    @Override
    public Map<Long, String> routesAt(long[] sequences) {
        return access.read(data -> Arrays.stream(sequences)
                .boxed()
                .filter(data.log::containsKey)
                .collect(Collectors.toMap(sequence -> sequence, sequence -> data.routes.getOrDefault(sequence, ""))));
    }

    @Override
    public Optional<Row> find(String id) {
        return access.read(data -> Optional.ofNullable(data.byId.get(id)).map(Data.StoredMessage::row));
    }

    @Override
    public long sequenceBefore(long time) {
        return access.read(data -> {
            long low = 0;
            long high = data.head;
            while (low < high) {
                long middle = (low + high + 1) >>> 1;
                Map.Entry<Long, Data.StoredMessage> next = data.log.ceilingEntry(middle);
                if (next != null && next.getValue().summary().publishedAt() < time) {
                    low = middle;
                } else {
                    high = middle - 1;
                }
            }
            return low;
        });
    }

    @Override
    public long unexpiredThrough(long after, long now) {
        return access.read(data -> data.byExpiry.stream()
                .takeWhile(stored -> stored.summary().expiresAt() <= now)
                .mapToLong(stored -> stored.sequence() - 1)
                .filter(sequence -> sequence >= after)
                .min()
                .orElse(Math.max(after, data.head)));
    }

    @Override
    public List<Watermark> watermarks(WatermarkFilter filter, int limit) {
        return access.read(data -> {
            Stream<Watermark> candidates = filter.topics().patterns().isEmpty()
                    ? filter.topics().names().stream()
                            .map(data.topics::get)
                            .filter(Objects::nonNull)
                            .map(topic -> topic.watermark)
                            .filter(Objects::nonNull)
                    : data.watermarks.tailMap(filter.afterSequence(), false).values().stream();
            return candidates
                    .filter(mark -> filter.topics().matches(mark.topic()))
                    .map(mark -> new StoredWatermark(
                            mark, Objects.requireNonNull(data.topics.get(mark.topic())).earlyVersion))
                    .flatMap(stored -> stored.seenThrough(filter).stream())
                    .limit(limit)
                    .toList();
        });
    }

    @Override
    public RecentRemovals recentRemovals() {
        return access.read(data -> data.recentRemovals);
    }

    /** The next message of one of the logs that are being merged. */
    private record NextMessage(Data.StoredMessage stored, Iterator<Data.StoredMessage> rest) {
        static void offer(PriorityQueue<NextMessage> queue, Iterator<Data.StoredMessage> source) {
            if (source.hasNext()) {
                queue.add(new NextMessage(source.next(), source));
            }
        }
    }
}
