package dev.topiccache.internal.schedule;

import dev.topiccache.CancelResult;
import dev.topiccache.Delivery;
import dev.topiccache.Draft;
import dev.topiccache.internal.run.NodeOptions;
import dev.topiccache.internal.run.Retrier;
import dev.topiccache.internal.settings.SharedSettings;
import dev.topiccache.spi.MessageStore;
import dev.topiccache.spi.Micros;
import dev.topiccache.spi.OutboxPort;
import dev.topiccache.spi.SettingsTable;
import dev.topiccache.spi.WaitingTable;
import java.sql.Connection;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.BiPredicate;

/** Prepares the waiting rows that an outbox inserts within the host's own transaction. */
public final class StandardOutboxPort implements OutboxPort {
    private final MessageStore store;
    private final SharedSettings settings;
    private final NodeOptions options;
    private final Retrier retrier;
    private final DueJob dueJob;
    private final BiPredicate<Connection, Delivery> acks;

    public StandardOutboxPort(
            MessageStore store,
            SharedSettings settings,
            NodeOptions options,
            Retrier retrier,
            DueJob dueJob,
            BiPredicate<Connection, Delivery> acks) {
        this.acks = acks;
        this.store = store;
        this.settings = settings;
        this.options = options;
        this.retrier = retrier;
        this.dueJob = dueJob;
    }

    @Override
    public MessageStore store() {
        return store;
    }

    @Override
    public void publish(Draft draft, Insert insert) {
        write(draft, WaitingTable.AT_ONCE, false, false, insert);
    }

    @Override
    public void schedule(Draft draft, Instant due, Insert insert) {
        write(draft, ScheduleInput.dueAt(due, store), false, options.dispatcher != null, insert);
    }

    @Override
    public void schedule(Draft draft, Duration delay, Insert insert) {
        write(draft, ScheduleInput.delay(delay), true, options.dispatcher != null, insert);
    }

    @Override
    public CancelResult cancel(
            String topic, String key, BiFunction<SettingsTable.Settings, WaitingTable.Content, CancelResult> cancel) {
        Draft request = Draft.of(topic, "").withScheduleKey(key);
        retrier.checkOpen();
        return settings.apply(policy -> {
            settings.checkTakesWrites(policy);
            return cancel.apply(policy.settings(), ScheduleInput.content(request, policy));
        });
    }

    @Override
    public boolean ack(Connection connection, Delivery delivery) {
        return acks.test(connection, delivery);
    }

    private void write(Draft draft, long due, boolean relative, boolean dispatch, Insert insert) {
        ScheduleInput.check(List.of(options.checked(draft)), settings, retrier);
        retrier.checkOpen();
        settings.apply(policy -> {
            settings.checkTakesWrites(policy);
            insert.write(
                    policy.settings(),
                    new WaitingTable.NewRow(ScheduleInput.content(draft, policy), due, relative, dispatch));
            return true;
        });
        // The job's ordinary polling finds a later one in time.
        if ((relative ? due : due - store.now()) < Micros.of(options.pollingInterval)) {
            dueJob.expectOutboxRow(draft.id());
        }
    }
}
