package dev.topiccache.memory;

import dev.topiccache.spi.AppendPlan;
import dev.topiccache.spi.Appender;
import dev.topiccache.spi.Conditions;
import dev.topiccache.spi.LogReader;
import java.util.List;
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
        return append(batch, routes, Conditions.NONE);
    }

    @Override
    public Appended append(Batch batch, Conditions conditions) {
        return append(batch, List.of(), conditions);
    }

    private Appended append(Batch batch, List<String> routes, Conditions conditions) {
        return access.read(data -> {
            // A batch from before a change of mode is stale rather than refused.
            data.checkVersion(batch.settingsVersion());
            data.settings.mode().check(false);
            LogReader.State state = data.state();
            AppendPlan plan = AppendPlan.of(batch, conditions, state, false, new MemoryLookups(data, state.now()));
            MirrorAdvance mirror = batch.mirror();
            if (mirror != null) {
                data.mirrors.put(mirror.name(), mirror.next());
            }
            write(data, plan, plan.withoutSkipped(routes));
            // This node learns of its own commits from the answer.
            data.listeners.stream()
                    .filter(listener -> !listener.equals(own))
                    .forEach(listener -> listener.accept(data.head));
            return plan.result();
        });
    }

    private static void write(Data data, AppendPlan plan, List<String> routes) {
        plan.newEpoch().ifPresent(data.epochs::add);
        for (int i = 0; i < plan.messages().size(); i++) {
            NewMessage message = plan.messages().get(i);
            long sequence = plan.sequence(i);
            if (!routes.isEmpty()) {
                data.routes.put(sequence, routes.get(i));
            }
            data.insert(
                    new LogReader.Row(
                            sequence,
                            message.id(),
                            message.topic(),
                            plan.time(),
                            plan.expiresAt(message),
                            message.body()),
                    message.size());
            String idempotencyKey = message.idempotencyKey();
            if (idempotencyKey != null) {
                data.useKey(new Data.UsedKey(
                        new Data.TopicKey(message.topic(), idempotencyKey),
                        message.id(),
                        sequence,
                        plan.time(),
                        plan.keysLapseAt()));
            }
            data.waiting.replace(message.topic(), message.scheduleKey());
        }
    }

    private record MemoryLookups(Data data, long now) implements AppendPlan.Lookups<RuntimeException> {
        @Override
        public String mirrorPosition(String name) {
            return data.mirrors.getOrDefault(name, "");
        }

        @Override
        public boolean takeWaitingRow(NewMessage message) {
            return data.waiting.take(message.waitingPosition(), message.claim()).isPresent();
        }

        @Override
        public Optional<Duplicate> original(NewMessage message) {
            return data.original(message.id(), message.topic(), message.idempotencyKey(), now);
        }

        @Override
        public Optional<LogReader.Row> newest(String topic, long expiringAfter) {
            Data.Topic stored = data.topics.get(topic);
            if (stored != null) {
                for (Data.StoredMessage message : stored.log.descendingMap().values()) {
                    if (message.row().expiresAt() > expiringAfter) {
                        return Optional.of(message.row());
                    }
                }
            }
            return Optional.empty();
        }
    }
}
