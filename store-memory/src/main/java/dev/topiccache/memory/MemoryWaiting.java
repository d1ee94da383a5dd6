package dev.topiccache.memory;

import dev.topiccache.CancelResult;
import dev.topiccache.ScheduledMessage.State;
import dev.topiccache.Topics;
import dev.topiccache.memory.WaitingRows.TimedPosition;
import dev.topiccache.memory.WaitingRows.Waiting;
import dev.topiccache.spi.Appender;
import dev.topiccache.spi.ClaimStrategy;
import dev.topiccache.spi.Limits;
import dev.topiccache.spi.Micros;
import dev.topiccache.spi.ScheduleChange;
import dev.topiccache.spi.WaitingTable;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Iterator;
import java.util.List;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/** A memory store's steps on waiting messages. The store's one lock is its claim strategy. */
final class MemoryWaiting implements WaitingTable, ClaimStrategy {
    private static final int STEP = 2000;

    private final Access access;

    MemoryWaiting(Access access) {
        this.access = access;
    }

    @Override
    public List<Added> add(long settingsVersion, List<NewRow> messages) {
        return add(settingsVersion, messages, (index, original) -> {});
    }

    @Override
    public List<Added> add(long settingsVersion, List<NewRow> messages, RepeatListener repeats) {
        return access.write(data -> {
            data.checkVersion(settingsVersion);
            long now = data.now();
            // Originals are found first, as a later message must not escape by an earlier one replacing its original.
            List<Optional<Original>> originals = messages.stream()
                    .map(message -> original(data, message.content(), now))
                    .toList();
            Limits limits = Limits.read(data.settings.values());
            if (limits.of(Limits.Kind.WAITING).isPresent()) {
                List<NewRow> fresh = IntStream.range(0, messages.size())
                        .filter(i -> originals.get(i).isEmpty())
                        .mapToObj(messages::get)
                        .toList();
                limits.checkRoomToWait(data.waiting.byPosition.size(), fresh, data.waiting::withScheduleKey);
            }
            List<Added> added = new ArrayList<>();
            for (int i = 0; i < messages.size(); i++) {
                NewRow message = messages.get(i);
                Original original = originals.get(i).orElse(null);
                if (original == null) {
                    added.add(insert(data, message, message.dueAt(now)));
                } else {
                    added.add(original.added);
                    repeats.repeated(i, original.waiting);
                }
            }
            return added;
        });
    }

    /** The message that another repeats, with its row unless it is in the log. */
    private record Original(Added added, @Nullable Row waiting) {
        static Original of(Waiting waiting) {
            Row row = waiting.row();
            return new Original(new Added(row.content().id(), row.dueAt()), row);
        }

        static Original of(Appender.Duplicate stored) {
            return new Original(new Added(stored.id(), Micros.of(stored.marker().time())), null);
        }
    }

    private static Optional<Original> original(Data data, Content content, long now) {
        return data.waiting.withId(content.id()).stream()
                .findFirst()
                .map(Original::of)
                .or(() ->
                        data.original(content.id(), content.topic(), null, now).map(Original::of))
                .or(() -> byIdempotencyKey(data, content, now));
    }

    private static Optional<Original> byIdempotencyKey(Data data, Content content, long now) {
        String key = content.idempotencyKey();
        // No message has an empty id, so only the key can match.
        return data.waiting
                .holderOf(content.topic(), key)
                .map(Original::of)
                .or(() -> data.original("", content.topic(), key, now).map(Original::of));
    }

    static Added insert(Data data, NewRow message, long dueAt) {
        Content content = message.content();
        data.waiting.replace(content.topic(), content.scheduleKey());
        append(data, message, dueAt, dueAt);
        return new Added(content.id(), dueAt);
    }

    static void append(Data data, NewRow message, long dueAt, long availableAt) {
        Row row = new Row(++data.waiting.lastPosition, message.content(), dueAt, State.WAITING, 0, null);
        data.waiting.put(new Waiting(row, message.dispatch(), availableAt, 0, false));
    }

    @Override
    public Outlook outlook() {
        return access.read(data -> {
            long now = data.now();
            long recurring = next(data.waiting.recurring);
            return new Outlook(
                    now,
                    Math.min(next(data.waiting.byAvailability(false)), recurring),
                    next(data.waiting.byAvailability(true)),
                    data.waiting.needsSettling(now) || recurring <= now);
        });
    }

    @Override
    public void settle() {
        access.write(data -> {
            settle(data);
            return true;
        });
    }

    static void settle(Data data) {
        long now = data.now();
        data.waiting.settle(
                now,
                content -> data.original(content.id(), content.topic(), content.idempotencyKey(), now)
                        .isPresent());
    }

    private static long next(NavigableMap<TimedPosition, Waiting> rows) {
        return rows.isEmpty() ? Long.MAX_VALUE : rows.firstKey().time();
    }

    private static Collection<Waiting> available(Data data, boolean dispatch) {
        return data.waiting
                .byAvailability(dispatch)
                .headMap(new TimedPosition(data.now(), Long.MAX_VALUE))
                .values();
    }

    @Override
    public List<Row> due(int maxRows, long maxBytes) {
        return dueExcept(new long[0], maxRows, maxBytes);
    }

    @Override
    public List<Row> dueExcept(long[] positions, int maxRows, long maxBytes) {
        Set<Long> except = LongStream.of(positions).boxed().collect(Collectors.toSet());
        return access.read(data -> {
            Predicate<Waiting> wanted = waiting -> data.waiting.isFree(waiting) && !except.contains(waiting.position());
            return first(available(data, false), wanted, maxRows, maxBytes).stream()
                    .map(Waiting::row)
                    .toList();
        });
    }

    @Override
    public List<Row> list(Selection selection, long afterDue, long afterPosition, int maxRows, long maxBytes) {
        return access.read(data -> {
            Collection<Waiting> later = byDue(data, selection.topics())
                    .tailMap(new TimedPosition(afterDue, afterPosition), false)
                    .values();
            return first(later, waiting -> selects(selection, waiting.row()), maxRows, maxBytes).stream()
                    .map(Waiting::row)
                    .toList();
        });
    }

    private static NavigableMap<TimedPosition, Waiting> byDue(Data data, Topics topics) {
        if (topics.equals(Topics.all())) {
            return data.waiting.byDue;
        }
        NavigableMap<TimedPosition, Waiting> rows = new TreeMap<>(TimedPosition.ORDER);
        data.waiting
                .ofTopics(topics)
                .forEach(waiting -> rows.put(new TimedPosition(waiting.dueAt(), waiting.position()), waiting));
        return rows;
    }

    static List<Waiting> first(Collection<Waiting> rows, Predicate<Waiting> wanted, int maxRows, long maxBytes) {
        List<Waiting> taken = new ArrayList<>();
        long bytes = 0;
        for (Iterator<Waiting> rest = rows.iterator(); rest.hasNext() && taken.size() < maxRows && bytes < maxBytes; ) {
            Waiting waiting = rest.next();
            if (wanted.test(waiting)) {
                taken.add(waiting);
                bytes += waiting.row().content().body().length();
            }
        }
        return taken;
    }

    @Override
    public long count(Selection selection) {
        return access.read(data -> {
            if (selection.topics().equals(Topics.all()) && !selection.onlySetAside()) {
                NavigableMap<TimedPosition, Waiting> all = data.waiting.byDue;
                return (long) all.size()
                        - all.headMap(new TimedPosition(selection.minDue(), 0)).size();
            }
            return data.waiting
                    .ofTopics(selection.topics())
                    .filter(waiting -> selects(selection, waiting.row()))
                    .count();
        });
    }

    private static boolean selects(Selection selection, Row row) {
        return row.dueAt() >= selection.minDue()
                && (!selection.onlySetAside() || row.state() == State.SET_ASIDE)
                && selection.topics().matches(row.content().topic());
    }

    @Override
    public CancelResult cancel(String topic, String scheduleKey) {
        return access.write(data -> cancel(data, data.waiting.withScheduleKey(topic, scheduleKey)));
    }

    @Override
    public CancelResult cancelById(String id) {
        return access.write(data -> cancel(data, data.waiting.withId(id)));
    }

    private static CancelResult cancel(Data data, List<Waiting> rows) {
        ScheduleChange<Waiting> change = ScheduleChange.cancel(rows, data.now());
        data.waiting.write(change);
        return change.cancelResult();
    }

    @Override
    public void setAside(long position, long claim, int attempts, String error) {
        change(
                position,
                claim,
                (data, held) -> data.waiting.put(held.with(State.SET_ASIDE, attempts, error, Long.MAX_VALUE, 0)));
    }

    @Override
    public void release(long position, long claim, long delay, String error) {
        change(position, claim, (data, held) -> {
            if (!held.isMarked()) {
                data.waiting.put(held.with(State.DISPATCHING, held.row().attempts(), error, data.now() + delay, 0));
            }
        });
    }

    /** Takes a row out, unless its claim is another, for a step that may put it back. */
    private void change(long position, long claim, BiConsumer<Data, Waiting> step) {
        access.write(data -> {
            data.waiting.take(position, claim).ifPresent(held -> step.accept(data, held));
            return true;
        });
    }

    @Override
    public boolean retry(String id) {
        return access.write(data -> {
            boolean revived = false;
            for (Waiting waiting : data.waiting.withId(id)) {
                boolean taken = byIdempotencyKey(data, waiting.row().content(), data.now())
                        .isPresent();
                ScheduleChange<Waiting> change = ScheduleChange.retry(waiting, taken);
                data.waiting.write(change);
                revived |= !change.revived().isEmpty();
            }
            return revived;
        });
    }

    @Override
    public OptionalLong purge(Topics topics, long afterPosition) {
        return access.remove(data -> {
            List<Waiting> step = data.waiting.ofTopics(topics).limit(STEP).toList();
            step.forEach(data.waiting::remove);
            return step.size() < STEP ? OptionalLong.empty() : OptionalLong.of(0);
        });
    }

    @Override
    public List<Row> claim(long claim, int maxRows, long lease) {
        return claim(claim, maxRows, Long.MAX_VALUE, lease);
    }

    @Override
    public List<Row> claim(long claim, int maxRows, long maxBytes, long lease) {
        return access.write(data -> {
            List<Row> claimed = new ArrayList<>();
            for (Waiting waiting : first(available(data, true), data.waiting::isFree, maxRows, maxBytes)) {
                Row row = waiting.row();
                Waiting held =
                        waiting.with(State.DISPATCHING, row.attempts() + 1, row.lastError(), data.now() + lease, claim);
                data.waiting.remove(waiting);
                data.waiting.put(held);
                claimed.add(held.row());
            }
            return claimed;
        });
    }
}
