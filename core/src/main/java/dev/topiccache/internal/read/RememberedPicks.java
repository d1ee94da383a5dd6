package dev.topiccache.internal.read;

import dev.topiccache.Marker;
import dev.topiccache.Topics;
import java.lang.ref.SoftReference;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.Supplier;

/**
 * The picks of the last few bookmarks that were opened. A consumer opens its bookmark again whenever another node has
 * fetched, and would otherwise look at every topic each time. They give way when the heap runs short. Thread-safe.
 */
final class RememberedPicks {
    private static final int MAX_STARTS = 16;

    private record Start(Topics topics, Marker head, long time) {}

    private final Map<Start, SoftReference<Picks>> byStart = new LinkedHashMap<>(MAX_STARTS, 1, true);

    Picks get(Topics topics, Marker head, long time, Supplier<Picks> find) {
        Start start = new Start(topics, head, time);
        synchronized (this) {
            SoftReference<Picks> known = byStart.get(start);
            Picks picks = known == null ? null : known.get();
            if (picks != null) {
                return picks;
            }
        }
        Picks found = find.get();
        synchronized (this) {
            byStart.put(start, new SoftReference<>(found));
            if (byStart.size() > MAX_STARTS) {
                byStart.remove(byStart.keySet().iterator().next());
            }
        }
        return found;
    }
}
