package dev.topiccache.testing.roles;

import dev.topiccache.Marker;
import dev.topiccache.spi.Body;
import dev.topiccache.spi.LogReader;
import dev.topiccache.spi.LogTime;
import dev.topiccache.spi.MessageStore;
import dev.topiccache.spi.StoreException;
import dev.topiccache.testkit.Storage;
import java.lang.reflect.RecordComponent;
import java.time.Clock;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * One of the two stores. It turns results into text in which what the SPI leaves open is the same for every store:
 *
 * <ul>
 *   <li>An epoch's random id becomes its first sequence. A store may open an epoch at its first append, which then
 *       counts as part of the one before.
 *   <li>A version of the removals becomes the number of calls that have raised it.
 *   <li>The store's id is left out, and so is the next expiry, which only has to be early enough.
 *   <li>So is the earliest time at which a topic became empty. After the clock has stepped back, the memory store gives
 *       that of the topic that became empty first. The topics' own times are compared with the contents.
 * </ul>
 */
final class ComparedStore implements AutoCloseable {
    private final Supplier<Storage> storages;
    private final Clock clock;
    private final Deque<Runnable> closers = new ArrayDeque<>();
    private final Set<Long> firstAppends = new HashSet<>(Set.of(1L));
    private final NavigableSet<Long> removalVersions = new TreeSet<>();
    private final Map<Long, String> epochNames = new HashMap<>();
    private MessageStore store;
    private boolean moved;

    ComparedStore(Supplier<Storage> storages, Clock clock) {
        this.storages = storages;
        this.clock = clock;
        this.store = openAnother();
        noteRemovals();
    }

    MessageStore store() {
        return store;
    }

    /** Opens an empty store of the same kind. */
    MessageStore openAnother() {
        Storage storage = storages.get();
        closers.push(storage::close);
        MessageStore opened = storage.open(clock);
        closers.push(opened::close);
        return opened;
    }

    void continueOn(MessageStore destination) {
        store = destination;
        moved = true;
        firstAppends.add(store.log().state().head() + 1);
    }

    boolean hasMoved() {
        return moved;
    }

    /** To be called after a call that may have raised the version of the removals. */
    void noteRemovals() {
        removalVersions.add(store.log().state().removals());
    }

    /** The version of the removals as it was some raises ago, or the first one. */
    long removalsBefore(int raises) {
        return removalVersions.descendingSet().stream().skip(raises).findFirst().orElse(removalVersions.first());
    }

    String outcomeOf(StoreCall call) {
        try {
            return describe(call.action().apply(this));
        } catch (StoreException e) {
            return "failed as " + e.kind() + (e.storeMoved() ? ", moved" : "");
        } catch (RuntimeException | AssertionError e) {
            // The identity makes the two stores differ, even if both are broken in the same way.
            return e + " at " + Arrays.toString(e.getStackTrace()) + " in " + System.identityHashCode(this);
        }
    }

    /** The epochs, without those that a store was free to open. */
    List<LogReader.Epoch> withoutOptional(List<LogReader.Epoch> epochs) {
        return epochs.stream()
                .filter(epoch -> LogTime.mayFallAt(epoch) || !firstAppends.contains(epoch.firstSequence()))
                .toList();
    }

    private String epochName(long id) {
        if (!epochNames.containsKey(id)) {
            String name = "";
            for (LogReader.Epoch epoch : store.log().epochs()) {
                if (!withoutOptional(List.of(epoch)).isEmpty()) {
                    name = "from " + epoch.firstSequence() + (LogTime.mayFallAt(epoch) ? " falling" : "");
                }
                epochNames.put(epoch.id(), name);
            }
        }
        return epochNames.getOrDefault(id, "unknown " + id);
    }

    String describe(@Nullable Object value) {
        if (value instanceof Body body) {
            byte[] headers = body.headers();
            return (headers == null ? null : HexFormat.of().formatHex(headers)) + "/"
                    + HexFormat.of().formatHex(body.payload()) + "/" + body.keyId();
        } else if (value instanceof Marker marker) {
            return marker.sequence() + " at " + marker.time() + " in epoch " + epochName(marker.epoch());
        } else if (value instanceof Record record) {
            return Arrays.stream(record.getClass().getRecordComponents())
                    .map(part -> part.getName() + "=" + describe(record, part))
                    .collect(Collectors.joining(" ", record.getClass().getSimpleName() + "(", ")"));
        } else if (value instanceof Optional<?> optional) {
            return describe(optional.orElse(null));
        } else if (value instanceof long[] numbers) {
            return Arrays.toString(numbers);
        } else if (value instanceof Map<?, ?> map) {
            return describe(map.entrySet());
        } else if (value instanceof Map.Entry<?, ?> entry) {
            return entry.getKey() + ": " + describe(entry.getValue());
        } else if (value instanceof Set<?> set) {
            return set.stream().map(this::describe).sorted().collect(Collectors.joining(", ", "{", "}"));
        } else if (value instanceof List<?> list) {
            boolean wide = list.stream().anyMatch(Record.class::isInstance) && list.size() > 1;
            return list.stream().map(this::describe).collect(Collectors.joining(wide ? ",\n    " : ", ", "[", "]"));
        }
        return String.valueOf(value);
    }

    private String describe(Record record, RecordComponent part) {
        Object value;
        try {
            value = part.getAccessor().invoke(record);
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException(e);
        }
        return switch (record.getClass().getSimpleName() + "." + part.getName()) {
            case "State.epoch", "Appended.epoch", "Epoch.id" -> epochName((Long) value);
            case "State.removals", "Counters.removals", "Watermark.version" ->
                "#" + removalVersions.headSet((Long) value).size();
            case "Settings.storeId", "Totals.nextExpiry" -> "any";
            default -> describe(value);
        };
    }

    @Override
    public void close() {
        closers.forEach(Runnable::run);
    }
}
