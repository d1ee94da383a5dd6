package dev.topiccache.internal.schedule;

import dev.topiccache.CancelResult;
import dev.topiccache.Draft;
import dev.topiccache.Page;
import dev.topiccache.PublishException;
import dev.topiccache.Recurrence;
import dev.topiccache.RecurringSchedule;
import dev.topiccache.ScheduledMessage;
import dev.topiccache.Schedules;
import dev.topiccache.TopicCacheException;
import dev.topiccache.Topics;
import dev.topiccache.internal.body.BodyCodec;
import dev.topiccache.internal.run.FailureText;
import dev.topiccache.internal.run.NodeOptions;
import dev.topiccache.internal.run.Retrier;
import dev.topiccache.internal.settings.Policy;
import dev.topiccache.internal.settings.SharedSettings;
import dev.topiccache.internal.text.Checks;
import dev.topiccache.internal.text.MessageIds;
import dev.topiccache.internal.text.PageTokens;
import dev.topiccache.internal.write.Publisher;
import dev.topiccache.internal.write.RepeatFinder;
import dev.topiccache.spi.MessageStore;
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

/** A host's calls on scheduled messages, which write and read the waiting table. */
public final class StandardSchedules implements Schedules {
    private static final int MAX_GROUP_MESSAGES = 10_000;

    private final MessageStore store;
    private final WaitingTable waiting;
    private final SharedSettings settings;
    private final NodeOptions options;
    private final Retrier retrier;
    private final Publisher publisher;
    private final ScheduleResults results;
    private final RecurringSchedules recurring;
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
        this.results = new ScheduleResults(store, settings, retrier, options.page.bytes());
        this.recurring = new RecurringSchedules(store, settings, options, retrier);
        this.dueJob = dueJob;
        this.dispatchJob = dispatchJob;
        if (dispatchJob != null) {
            dueJob.occurrences().onDispatched(dispatchJob.loop()::wake);
        }
    }

    @Override
    public ScheduledMessage add(Draft draft, Instant due) {
        return add(List.of(options.checked(draft)), ScheduleInput.dueAt(due, store), false)
                .get(0);
    }

    @Override
    public ScheduledMessage add(Draft draft, Duration delay) {
        return add(List.of(options.checked(draft)), ScheduleInput.delay(delay), true)
                .get(0);
    }

    @Override
    public List<ScheduledMessage> addAll(List<Draft> drafts, Instant due) {
        return add(Publisher.checkedGroup(options, drafts, MAX_GROUP_MESSAGES), ScheduleInput.dueAt(due, store), false);
    }

    private List<ScheduledMessage> add(List<Draft> drafts, long due, boolean relative) {
        ScheduleInput.check(drafts, settings, retrier);
        if (drafts.stream().anyMatch(draft -> draft.scheduleKey().isPresent())) {
            // An earlier publishAsync with the same schedule key must not land later and replace this.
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
                    FailureText.describe(e),
                    e);
        }
        wake();
        return results.of(distinct, places, written, inDoubt.get());
    }

    private ScheduleResults.Written write(
            List<Draft> drafts, long due, boolean relative, Policy policy, AtomicBoolean inDoubt) {
        List<WaitingTable.NewRow> rows = drafts.stream()
                .map(draft -> new WaitingTable.NewRow(
                        ScheduleInput.content(draft, policy), due, relative, dispatchJob != null))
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

    @Override
    public Page<ScheduledMessage> list(Topics topics, int pageSize, @Nullable String pageToken) {
        Checks.present(topics, "topics");
        return list(new WaitingTable.Selection(topics, ScheduleInput.EARLIEST_DUE, false), pageSize, pageToken);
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
    public CancelResult cancel(String topic, String scheduleKey) {
        Checks.topic(topic);
        Checks.name(scheduleKey, "schedule key");
        retrier.run(waiting::settle);
        return retrier.callAtMostOnce(() -> waiting.cancel(topic, scheduleKey));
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

    @Override
    public RecurringSchedule repeat(String name, Draft draft, Recurrence recurrence) {
        RecurringSchedule schedule = recurring.repeat(name, draft, recurrence);
        wake();
        return schedule;
    }

    @Override
    public Page<RecurringSchedule> listRecurring(int pageSize, @Nullable String pageToken) {
        return recurring.list(pageSize, pageToken);
    }

    @Override
    public boolean stop(String name) {
        return recurring.stop(name);
    }

    private void wake() {
        dueJob.loop().wake();
        if (dispatchJob != null) {
            dispatchJob.loop().wake();
        }
    }
}
