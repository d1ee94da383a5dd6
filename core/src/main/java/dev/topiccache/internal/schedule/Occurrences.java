package dev.topiccache.internal.schedule;

import dev.topiccache.Health;
import dev.topiccache.Recurrence;
import dev.topiccache.TopicCacheException;
import dev.topiccache.internal.body.Contents;
import dev.topiccache.internal.run.FailureText;
import dev.topiccache.internal.run.Meters;
import dev.topiccache.internal.run.NodeOptions;
import dev.topiccache.internal.settings.Policy;
import dev.topiccache.internal.settings.SharedSettings;
import dev.topiccache.internal.text.MessageIds;
import dev.topiccache.spi.MessageStore;
import dev.topiccache.spi.Micros;
import dev.topiccache.spi.RecurringTable;
import dev.topiccache.spi.StoreException;
import dev.topiccache.spi.WaitingTable;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * Turns the recurring schedules that are due into ordinary scheduled messages. The store adds each message in the
 * transaction that moves its schedule on, which makes it happen once, however many nodes try.
 */
public final class Occurrences {
    private static final int STEP = 200;
    /** As for the log's time, a smaller step back of the clock is waited out, so that no run is repeated. */
    private static final long TOLERATED_STEP_BACK = Micros.of(Duration.ofHours(1));
    /** How long a schedule whose recurrence this node cannot read is put off. Another node may know its zone. */
    private static final long UNREADABLE_DELAY = Micros.of(Duration.ofMinutes(1));

    /** How often a node checks all next times, as it need not have seen the leap of the clock that spoiled one. */
    private static final long BETWEEN_CHECKS = Micros.of(Duration.ofHours(1));

    private final @Nullable RecurringTable table;
    private final WaitingTable waiting;
    private final SharedSettings settings;
    private final DueAppender dueAppender;
    private final NodeOptions options;
    private final Meters meters;
    private final RecurringProblems problems = new RecurringProblems();
    private final AtomicLong lastTime = new AtomicLong();
    private volatile boolean clockWentBack;
    private volatile long nextCheckAt = Long.MIN_VALUE;
    // Where the check of all next times goes on. Null between two checks.
    private volatile @Nullable String uncheckedAfter;
    private volatile Runnable onDispatched = () -> {};

    public Occurrences(
            MessageStore store, SharedSettings settings, DueAppender dueAppender, NodeOptions options, Meters meters) {
        this.table = store.recurring().orElse(null);
        this.waiting = store.waiting();
        this.settings = settings;
        this.dueAppender = dueAppender;
        this.options = options;
        this.meters = meters;
    }

    /** Has this node's dispatcher told of occurrences that need one. */
    void onDispatched(Runnable wake) {
        onDispatched = wake;
    }

    static long firstAfter(Recurrence recurrence, long time) {
        return Micros.of(recurrence.next(Micros.toInstant(time)));
    }

    /** Tells whether a schedule's next time was worked out while the clock was far ahead. */
    static boolean isTooFarAhead(RecurringTable.Entry entry, Recurrence recurrence, long now) {
        return entry.nextAt() > firstAfter(recurrence, now + TOLERATED_STEP_BACK);
    }

    /** Returns a failing job while a schedule that this node could not fire is still stored, and has not fired here since. */
    public Optional<Health.Job> job() {
        return problems.job();
    }

    /** Does what each look at the waiting table calls for, which is usually nothing. */
    void advance(WaitingTable.Outlook outlook) {
        RecurringTable schedules = table;
        if (schedules == null || settings.policy().sealed()) {
            return;
        }
        if (lastTime.getAndSet(outlook.now()) - outlook.now() > TOLERATED_STEP_BACK) {
            clockWentBack = true;
        }
        if (clockWentBack) {
            String after = "";
            while (after != null) {
                after = bringBack(schedules, after);
            }
            clockWentBack = false;
            uncheckedAfter = null;
            nextCheckAt = outlook.now() + BETWEEN_CHECKS;
        }
        if (outlook.now() >= nextCheckAt) {
            uncheckedAfter = Objects.requireNonNullElse(uncheckedAfter, "");
            nextCheckAt = outlook.now() + BETWEEN_CHECKS;
        }
        String unchecked = uncheckedAfter;
        if (unchecked != null) {
            // A page at each look, so that many schedules do not delay what is due at a start.
            uncheckedAfter = bringBack(schedules, unchecked);
        }
        problems.forgetGone(schedules);
        if (outlook.unsettled() && outlook.nextDue() <= outlook.now()) {
            settings.apply(policy -> fire(schedules, outlook.now(), policy));
        }
    }

    private int fire(RecurringTable schedules, long now, Policy policy) {
        List<RecurringTable.Step> steps = schedules.due(STEP, options.batch.bytes()).stream()
                .map(entry -> step(new StoredSchedule(entry, policy.codec()), Math.max(now, entry.nextAt()), policy))
                .toList();
        return steps.isEmpty() ? 0 : takeOrDrop(schedules, steps, policy);
    }

    /** An occurrence that the database refuses is dropped, or it would hold up all schedules and the outbox. */
    private int takeOrDrop(RecurringTable schedules, List<RecurringTable.Step> steps, Policy policy) {
        try {
            return take(schedules, steps, policy);
        } catch (StoreException e) {
            if (e.kind() != StoreException.Kind.REFUSED) {
                throw e;
            }
            int half = steps.size() / 2;
            if (half > 0) {
                return takeOrDrop(schedules, steps.subList(0, half), policy)
                        + takeOrDrop(schedules, steps.subList(half, steps.size()), policy);
            }
            RecurringTable.Step refused = steps.get(0);
            // If the store takes no writes at all, this fails too, and the run stays due.
            int taken =
                    take(schedules, List.of(new RecurringTable.Step(refused.entry(), refused.nextAt(), null)), policy);
            if (taken > 0) {
                problems.report(refused.entry(), "has lost a run, as the store refused it: " + FailureText.describe(e));
            }
            return taken;
        }
    }

    private int take(RecurringTable schedules, List<RecurringTable.Step> steps, Policy policy) {
        int taken = schedules.advance(policy.version(), steps);
        steps.stream().filter(step -> step.occurrence().isPresent()).forEach(step -> problems.fired(step.entry()));
        meters.occurrences.add(Math.min(
                taken,
                steps.stream().filter(step -> step.occurrence().isPresent()).count()));
        if (taken > 0) {
            onDispatched.run();
        }
        return taken;
    }

    private RecurringTable.Step step(StoredSchedule schedule, long now, Policy policy) {
        RecurringTable.Entry entry = schedule.entry();
        Recurrence recurrence;
        try {
            recurrence = schedule.recurrence();
        } catch (TopicCacheException e) {
            report(entry, "is put off for a minute", e);
            return new RecurringTable.Step(entry, now + UNREADABLE_DELAY, null);
        }
        // An interval keeps its rhythm, however late this run is.
        long nextAt = recurrence
                .interval()
                .map(Micros::of)
                .map(interval -> now + interval - (now - entry.nextAt()) % interval)
                .orElseGet(() -> firstAfter(recurrence, now));
        Contents contents;
        try {
            contents = schedule.template().contents();
        } catch (TopicCacheException e) {
            if (dueAppender.othersCanRead(schedule.template().row(), e)) {
                throw e;
            }
            report(entry, "has lost a run", e);
            return new RecurringTable.Step(entry, nextAt, null);
        }
        return new RecurringTable.Step(entry, nextAt, occurrence(schedule, contents, policy));
    }

    private static WaitingTable.NewRow occurrence(StoredSchedule schedule, Contents contents, Policy policy) {
        Map<String, String> headers = new LinkedHashMap<>(contents.headers());
        headers.put(Recurrence.DUE_HEADER, schedule.nextAt().toString());
        String id = MessageIds.next();
        WaitingTable.Content content = new WaitingTable.Content(
                id,
                schedule.topic(),
                policy.encode(id, schedule.topic(), new Contents(headers, contents.payload(), contents.tombstone())),
                schedule.template().row().content().ttl(),
                null,
                // So it replaces an earlier occurrence that is still waiting, as for a dispatcher that is down.
                schedule.name());
        return new WaitingTable.NewRow(content, schedule.entry().nextAt(), false, schedule.dispatched());
    }

    private void report(RecurringTable.Entry entry, String outcome, TopicCacheException cause) {
        problems.report(
                entry, outcome + ", as it cannot be read; repeat it again or stop it: " + FailureText.describe(cause));
    }

    /**
     * Works out anew the next times that date from when the clock was far ahead, for a page of the schedules. Returns the
     * name to go on after, or null if this page was the last.
     */
    private @Nullable String bringBack(RecurringTable schedules, String after) {
        List<RecurringTable.Entry> page = schedules.list(after, STEP, options.batch.bytes());
        if (page.isEmpty()) {
            return null;
        }
        // By a time from before the page was read, a schedule that has fired since would seem ahead, and fire again.
        long now = waiting.outlook().now();
        List<RecurringTable.Step> steps = new ArrayList<>();
        for (RecurringTable.Entry entry : page) {
            try {
                Recurrence recurrence =
                        new StoredSchedule(entry, settings.policy().codec()).recurrence();
                if (isTooFarAhead(entry, recurrence, now)) {
                    steps.add(new RecurringTable.Step(entry, firstAfter(recurrence, now), null));
                }
            } catch (TopicCacheException e) {
                report(entry, "keeps its next time", e);
            }
        }
        if (!steps.isEmpty()) {
            settings.apply(policy -> schedules.advance(policy.version(), steps));
        }
        String last = page.get(page.size() - 1).name();
        return schedules.list(last, 1, 1).isEmpty() ? null : last;
    }
}
