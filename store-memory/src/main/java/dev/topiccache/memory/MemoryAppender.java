package dev.topiccache.memory;

import dev.topiccache.spi.Appender;
import dev.topiccache.spi.LogReader;
import dev.topiccache.spi.LogTime;
import dev.topiccache.spi.StoreException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/** Appends to a memory store. It never loses a commit, so only a step of its clock opens an epoch. */
final class MemoryAppender implements Appender {
    private final Access access;
    private volatile @Nullable LongConsumer own;

    MemoryAppender(Access access) {
        this.access = access;
    }

    void watch(LongConsumer listener) {
        own = listener;
        access.read(data -> data.listeners.add(listener));
    }

    @Override
    public Appended append(Batch batch) {
        return append(batch, List.of());
    }

    @Override
    public Appended append(Batch batch, List<String> routes) {
        return access.read(data -> {
            data.checkVersion(batch.settingsVersion());
            data.settings.mode().check(false);
            MirrorAdvance mirror = batch.mirror();
            if (mirror != null) {
                if (!mirror.expected().equals(data.mirrors.getOrDefault(mirror.name(), ""))) {
                    throw StoreException.stale();
                }
                data.mirrors.put(mirror.name(), mirror.next());
            }
            Appended appended = insert(data, batch, routes);
            // This node learns of its own commits from the answer.
            data.listeners.stream()
                    .filter(listener -> !listener.equals(own))
                    .forEach(listener -> listener.accept(data.head));
            return appended;
        });
    }

    private static Appended insert(Data data, Batch batch, List<String> routes) {
        long now = data.now();
        long time = LogTime.next(now, data.headTime);
        long previousHead = data.head;
        Map<Integer, Skipped> skipped = new HashMap<>();
        for (int i = 0; i < batch.messages().size(); i++) {
            NewMessage message = batch.messages().get(i);
            Skipped reason = reasonToSkip(data, message, batch.doubtAfter(), now);
            if (reason != null) {
                skipped.put(i, reason);
                continue;
            }
            long sequence = data.head + 1;
            if (time < data.headTime) {
                data.epochs.add(new LogReader.Epoch(LogTime.newEpochId(true), sequence));
            }
            if (!routes.isEmpty()) {
                data.routes.put(sequence, routes.get(i));
            }
            data.insert(
                    new LogReader.Row(
                            sequence, message.id(), message.topic(), time, message.expiresAt(now), message.body()),
                    message.size());
            String key = message.idempotencyKey();
            if (key != null) {
                data.useKey(new Data.UsedKey(
                        new Data.TopicKey(message.topic(), key),
                        message.id(),
                        sequence,
                        time,
                        now + batch.idempotencyWindow()));
            }
            data.waiting.replace(message.topic(), message.scheduleKey());
        }
        return new Appended(previousHead, time, data.epoch(), skipped);
    }

    private static @Nullable Skipped reasonToSkip(Data data, NewMessage message, long doubtAfter, long now) {
        if (message.waitingPosition() != 0
                && data.waiting.take(message.waitingPosition(), message.claim()).isEmpty()) {
            return Dropped.TAKEN;
        }
        Optional<Duplicate> original = data.original(message.id(), message.topic(), message.idempotencyKey(), now);
        if (original.isPresent()) {
            return original.get();
        }
        return data.removedThrough > doubtAfter ? Dropped.IN_DOUBT : null;
    }
}
