package dev.topiccache.internal.schedule;

import dev.topiccache.CancelResult;
import dev.topiccache.Draft;
import dev.topiccache.Page;
import dev.topiccache.PublishException;
import dev.topiccache.ScheduledMessage;
import dev.topiccache.Schedules;
import dev.topiccache.TopicCacheException;
import dev.topiccache.Topics;
import dev.topiccache.internal.body.BodyCodec;
import dev.topiccache.internal.body.Contents;
import dev.topiccache.internal.run.NodeOptions;
import dev.topiccache.internal.run.Retrier;
import dev.topiccache.internal.run.WarningLog;
import dev.topiccache.internal.settings.Policy;
import dev.topiccache.internal.settings.SharedSettings;
import dev.topiccache.internal.text.Checks;
import dev.topiccache.internal.text.MessageIds;
import dev.topiccache.internal.text.PageTokens;
import dev.topiccache.internal.write.Publisher;
import dev.topiccache.internal.write.RepeatFinder;
import dev.topiccache.spi.MessageStore;
import dev.topiccache.spi.Micros;
import dev.topiccache.spi.OutboxPort;
import dev.topiccache.spi.StoreException;
import dev.topiccache.spi.WaitingTable;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/** Writes and reads the waiting table on the host's behalf, directly or through an outbox. */
public final class StandardSchedules implements Schedules, OutboxPort {
    private static final int MAX_GROUP_MESSAGES = 10_000;
    private static final long EARLIEST_DUE = WaitingTable.AT_ONCE + 1;

    private final MessageStore store;
    private final WaitingTable waiting;
    private final SharedSettings settings;
    private final NodeOptions options;
    private final Retrier retrier;
    private final Publisher publisher;
    private final ScheduleResults answers;
    private final DueJob dueJob;
    private final @Nullable DispatchJob dispatchJob;

    public StandardSchedules(
            MessageStore store,
            SharedSettings settings,
            NodeOptions options,
            Retrier retrier,
            Publisher publisher,
            DueJob dueJob,
            @Nullable DispatchJob dispatchJob) {
        this.store = store;
        this.waiting = store.waiting();
        this.settings = settings;
        this.options = options;
        this.retrier = retrier;
        this.publisher = publisher;
        this.answers = new ScheduleResults(store, settings, retrier, options.page.bytes());
        this.dueJob = dueJob;
        this.dispatchJob = dispatchJob;
    }

    @Override
    public ScheduledMessage add(Draft draft, Instant due) {
        return add(List.of(options.checked(draft)), checked(due), false).get(0);
    }

    @Override
    public ScheduledMessage add(Draft draft, Duration delay) {
        return add(List.of(options.checked(draft)), checked(delay), true).get(0);
    }

    @Override
    public List<ScheduledMessage> addAll(List<Draft> drafts, Instant due) {
        return add(Publisher.checkedGroup(options, drafts, MAX_GROUP_MESSAGES), checked(due), false);
    }

    private List<ScheduledMessage> add(List<Draft> drafts, long due, boolean relative) {
        if (drafts.stream().anyMatch(draft -> draft.scheduleKey().isPresent())) {
            // An earlier publishAsync with the same key must not land later and replace this.
            publisher.flush();
        }
        List<Draft> distinct = new ArrayList<>();
        int[] places = RepeatFinder.merge(drafts, distinct);
        AtomicBoolean inDoubt = new AtomicBoolean();
        ScheduleResults.Written written;
        try {
            written = retrier.call(() -> settings.apply(policy -> write(distinct, due, relative, policy, inDoubt)));
        } catch (TopicCacheException e) {
            throw new PublishException(
                    inDoubt.get() ? PublishException.Outcome.UNKNOWN : PublishException.Outcome.NOT_STORED,
                    WarningLog.describe(e),
                    e);
        }
        wake();
        return answers.of(distinct, places, written, inDoubt.get());
    }

    private ScheduleResults.Written write(
            List<Draft> drafts, long due, boolean relative, Policy policy, AtomicBoolean inDoubt) {
        List<WaitingTable.NewRow> rows = drafts.stream()
                .map(draft -> new WaitingTable.NewRow(content(draft, policy), due, relative, dispatchJob != null))
                .toList();
        Map<Integer, Optional<WaitingTable.Row>> repeats = new HashMap<>();
        try {
            List<WaitingTable.Added> added = rows.isEmpty()
                    ? List.of()
                    : waiting.add(policy.version(), rows, (index, row) -> repeats.put(index, Optional.ofNullable(row)));
            return new ScheduleResults.Written(rows, added, repeats, policy.codec());
        } catch (StoreException e) {
            inDoubt.compareAndSet(false, e.kind() == StoreException.Kind.IN_DOUBT);
            throw e;
        }
    }

    private static WaitingTable.Content content(Draft draft, Policy policy) {
        String id = draft.id();
        return new WaitingTable.Content(
                id,
                draft.topic(),
                policy.encode(id, draft.topic(), Contents.of(draft)),
                draft.ttl().map(Micros::of).orElse(0L),
                draft.idempotencyKey().orElse(null),
                draft.scheduleKey().orElse(null));
    }

    private long checked(Instant due) {
        if (Checks.present(due, "due time")
                .isAfter(Micros.toInstant(store.now()).plus(Checks.MAX_DURATION))) {
            throw new IllegalArgumentException("due time " + due + " is beyond the limit of 100 years from now");
        }
        return due.isAfter(Instant.EPOCH) ? Math.max(EARLIEST_DUE, Micros.of(due)) : EARLIEST_DUE;
    }

    private static long checked(Duration delay) {
        return Micros.of(Checks.notNegative(delay, "delay"));
    }

    @Override
    public Page<ScheduledMessage> list(Topics topics, int pageSize, @Nullable String pageToken) {
        Checks.present(topics, "topics");
        return list(new WaitingTable.Selection(topics, EARLIEST_DUE, false), pageSize, pageToken);
    }

    @Override
    public Page<ScheduledMessage> listSetAside(int pageSize, @Nullable String pageToken) {
        return list(new WaitingTable.Selection(Topics.all(), WaitingTable.AT_ONCE, true), pageSize, pageToken);
    }

    private Page<ScheduledMessage> list(WaitingTable.Selection selection, int pageSize, @Nullable String pageToken) {
        PageTokens.checkedSize(pageSize);
        String[] after = PageTokens.decode("schedules", pageToken, "-1 0").split(" ");
        long maxBytes = options.page.bytes();
        return retrier.call(() -> {
            waiting.settle();
            BodyCodec codec = settings.policy().codec();
            List<WaitingTable.Row> rows =
                    waiting.list(selection, Long.parseLong(after[0]), Long.parseLong(after[1]), pageSize, maxBytes);
            String next = null;
            if (!rows.isEmpty()) {
                WaitingTable.Row last = rows.get(rows.size() - 1);
                if (!waiting.list(selection, last.dueAt(), last.position(), 1, 1)
                        .isEmpty()) {
                    next = PageTokens.encode("schedules", last.dueAt() + " " + last.position());
                }
            }
            List<ScheduledMessage> items = rows.stream()
                    .<ScheduledMessage>map(row -> new WaitingMessage(row, codec))
                    .toList();
            return new Page<>(items, waiting.count(selection), next);
        });
    }

    @Override
    public CancelResult cancel(String topic, String key) {
        Checks.topic(topic);
        Checks.name(key, "schedule key");
        retrier.run(waiting::settle);
        return retrier.callAtMostOnce(() -> waiting.cancel(topic, key));
    }

    @Override
    public CancelResult cancelById(String id) {
        String checked = MessageIds.checked(id);
        retrier.run(waiting::settle);
        return retrier.callAtMostOnce(() -> waiting.cancelById(checked));
    }

    @Override
    public boolean retry(String id) {
        String checked = MessageIds.checked(id);
        retrier.run(waiting::settle);
        boolean found = retrier.callAtMostOnce(() -> waiting.retry(checked));
        wake();
        return found;
    }

    private void wake() {
        dueJob.loop().wake();
        if (dispatchJob != null) {
            dispatchJob.loop().wake();
        }
    }

    @Override
    public MessageStore store() {
        return store;
    }

    @Override
    public void publish(Draft draft, Insert insert) {
        throughOutbox(draft, WaitingTable.AT_ONCE, false, false, insert);
    }

    @Override
    public void schedule(Draft draft, Instant due, Insert insert) {
        throughOutbox(draft, checked(due), false, dispatchJob != null, insert);
    }

    @Override
    public void schedule(Draft draft, Duration delay, Insert insert) {
        throughOutbox(draft, checked(delay), true, dispatchJob != null, insert);
    }

    private void throughOutbox(Draft draft, long due, boolean relative, boolean dispatch, Insert insert) {
        options.checked(draft);
        retrier.checkOpen();
        settings.apply(policy -> {
            settings.checkTakesWrites(policy);
            insert.write(policy.settings(), new WaitingTable.NewRow(content(draft, policy), due, relative, dispatch));
            return true;
        });
        dueJob.expectOutboxRow();
    }
}
