package dev.topiccache.internal.consume;

import dev.topiccache.Message;
import dev.topiccache.internal.body.Contents;
import dev.topiccache.internal.body.DamagedRowException;
import dev.topiccache.internal.read.CursorFactory;
import dev.topiccache.internal.read.LogEntry;
import dev.topiccache.internal.read.ReadOperations;
import dev.topiccache.internal.run.Meters;
import dev.topiccache.internal.run.NodeOptions;
import dev.topiccache.internal.run.Retrier;
import dev.topiccache.internal.settings.Policy;
import dev.topiccache.internal.settings.SharedSettings;
import dev.topiccache.internal.text.Checks;
import dev.topiccache.spi.Body;
import dev.topiccache.spi.ConsumerTable;
import dev.topiccache.spi.DeadLetterTable;
import dev.topiccache.spi.LogReader;
import dev.topiccache.spi.MessageStore;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** What all of a node's consumer handles share. */
public record ConsumerContext(
        MessageStore store,
        CursorFactory cursors,
        ReadOperations reads,
        SharedSettings settings,
        Retrier retrier,
        NodeOptions options,
        Meters meters,
        UseMarks uses,
        OwedTurns owedTurns) {

    public ConsumerContext(
            MessageStore store,
            CursorFactory cursors,
            ReadOperations reads,
            SharedSettings settings,
            Retrier retrier,
            NodeOptions options,
            Meters meters) {
        this(store, cursors, reads, settings, retrier, options, meters, new UseMarks(store, settings), new OwedTurns());
    }

    ConsumerTable.Status status(String name) {
        return table().find(name).orElseThrow(() -> unknown(name));
    }

    ConsumerTable table() {
        return store.consumers();
    }

    /**
     * Applies steps to a consumer's items, without retrying. {@code steps} is given the settings under which it must
     * encrypt any dead letters.
     */
    Set<Long> apply(
            String name, ConsumerTable.@Nullable Row replacement, Function<Policy, List<ConsumerTable.Step>> steps) {
        return settings.apply(policy -> {
            List<ConsumerTable.Step> planned = steps.apply(policy);
            Set<Long> applied = table().apply(new ConsumerTable.Change(name, policy.version(), replacement, planned));
            for (ConsumerTable.Step step : planned) {
                if (step.letter() != null && applied.contains(step.item())) {
                    meters.deadLetters.increment();
                }
            }
            uses.used(name);
            return applied;
        });
    }

    /** Makes the letter of a message. One that cannot be decoded is copied as it is stored. */
    static DeadLetterTable.Letter letter(String consumer, LogEntry entry, int attempts, String error, Policy policy) {
        Body body;
        try {
            Message message = entry.message();
            body = policy.encode(entry.id(), entry.topic(), Contents.of(message));
        } catch (DamagedRowException e) {
            body = entry.undecodedBody();
        }
        LogReader.Row copy = new LogReader.Row(
                entry.sequence(), entry.id(), entry.topic(), entry.publishedAt(), entry.expiresAt(), body);
        return new DeadLetterTable.Letter(0, consumer, copy, entry.marker().epoch(), attempts, error, 0, false);
    }

    static String checkedName(String name) {
        return Checks.name(name, "consumer name");
    }

    static IllegalArgumentException unknown(String name) {
        return new IllegalArgumentException("there is no consumer named \"" + name + "\"");
    }
}
