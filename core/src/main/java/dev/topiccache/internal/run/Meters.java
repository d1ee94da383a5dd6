package dev.topiccache.internal.run;

import dev.topiccache.Continuity;
import java.util.Collections;
import java.util.EnumMap;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.atomic.LongAdder;

/** What this node has done since it was opened. Counting is always on; a metrics binder only reads. */
public final class Meters {
    public final LongAdder published = new LongAdder();
    public final LongAdder publishCalls = new LongAdder();
    public final LongAdder publishNanos = new LongAdder();
    public final LongAdder notStored = new LongAdder();
    public final LongAdder unknown = new LongAdder();
    public final LongAdder batches = new LongAdder();
    public final LongAdder batchedMessages = new LongAdder();
    public final LongAdder retries = new LongAdder();
    public final LongAdder claimed = new LongAdder();
    public final LongAdder fired = new LongAdder();
    public final LongAdder occurrences = new LongAdder();
    public final LongAdder setAside = new LongAdder();
    public final LongAdder delivered = new LongAdder();
    public final LongAdder handlerExceptions = new LongAdder();
    public final LongAdder handlerTimeouts = new LongAdder();
    public final LongAdder deadLetters = new LongAdder();
    public final Map<Continuity, LongAdder> replays = counters(Continuity.class);
    public final Map<Removal, LongAdder> removed = counters(Removal.class);

    /** Why messages were removed. */
    public enum Removal {
        EXPIRY,
        LIMIT,
        REPLACED,
        ACKNOWLEDGED,
        DELETE
    }

    public void replayed(Continuity continuity) {
        Objects.requireNonNull(replays.get(continuity)).increment();
    }

    public void removed(Removal cause, long count) {
        Objects.requireNonNull(removed.get(cause)).add(count);
    }

    private static <E extends Enum<E>> Map<E, LongAdder> counters(Class<E> type) {
        Map<E, LongAdder> counters = new EnumMap<>(type);
        for (E constant : type.getEnumConstants()) {
            counters.put(constant, new LongAdder());
        }
        return Collections.unmodifiableMap(counters);
    }
}
