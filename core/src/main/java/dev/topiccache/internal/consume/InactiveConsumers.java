package dev.topiccache.internal.consume;

import dev.topiccache.Consumers;
import dev.topiccache.Health;
import dev.topiccache.internal.run.BackgroundLoop;
import dev.topiccache.internal.run.JobLoop;
import dev.topiccache.internal.run.JobStatus;
import dev.topiccache.internal.run.NodeOptions;
import dev.topiccache.spi.ConsumerActivity;
import dev.topiccache.spi.ConsumerTable;
import dev.topiccache.spi.Micros;
import java.time.Duration;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Deletes the consumers that have not been used within their inactivity limit. Each is looked at once, and then only when
 * its limit would have run out, so a pass costs one statement however many there are.
 */
public final class InactiveConsumers implements BackgroundLoop.Pass {
    private static final Logger LOG = LoggerFactory.getLogger(Consumers.class);
    private static final int STEP = 200;

    private final ConsumerContext context;
    private final FetchWaiters waiters;
    private final ConsumerWatch watch;
    private final JobLoop loop;
    // The store's time at the last pass, or 0 if that failed. Only the loop's thread uses it.
    private long lastPassAt;
    // Whether a check has failed, and no pass has judged the consumers since.
    private volatile boolean checkFailed;

    InactiveConsumers(ConsumerContext context, FetchWaiters waiters, ConsumerWatch watch) {
        this.context = context;
        this.waiters = waiters;
        this.watch = watch;
        this.loop = context.options().resources.upkeepLoop("inactive consumers", this);
    }

    public JobLoop loop() {
        return loop;
    }

    /** The pass after a failed one judges nobody, so its success does not end the failure. */
    @Override
    public Health.Job status(JobStatus ofPasses) {
        return checkFailed
                ? ofPasses.failingBecause(ofPasses.lastError().orElse("a consumer could not be checked"))
                : ofPasses;
    }

    /**
     * A pass judges by the time of the one before. So after an outage or a leap of the clock, other nodes have two polls
     * in which to mark what they use.
     */
    @Override
    public Duration run() {
        long now = context.store().now();
        long before = lastPassAt;
        lastPassAt = 0;
        deleteAsOf(Math.min(before, now));
        if (before != 0) {
            checkFailed = false;
        }
        lastPassAt = now;
        NodeOptions options = context.options();
        Duration pause = Collections.max(List.of(options.maintenanceInterval, options.pollingInterval.multipliedBy(2)));
        return checkFailed ? pause : options.resources.idlePause(pause);
    }

    /** Deletes those whose limit has run out by now. One attempt. */
    public void deleteDue() {
        deleteAsOf(context.store().now());
        checkFailed = false;
    }

    private void deleteAsOf(long time) {
        ConsumerActivity activity = context.uses().activity().orElse(null);
        if (activity == null) {
            return;
        }
        context.uses().markDeferred();
        context.uses().forgetOldMarks();
        context.uses().followClock(() -> startAllAnew(activity));
        List<ConsumerActivity.Entry> entries;
        do {
            entries = activity.toCheck(time, STEP);
            try {
                check(activity, entries, time);
            } catch (RuntimeException | Error e) {
                checkFailed = true;
                throw e;
            }
            loop.progressed();
        } while (entries.size() == STEP && !loop.isStopped());
    }

    /** Marks and checks that date from when the clock was far ahead would keep their consumers until then. */
    private void startAllAnew(ConsumerActivity activity) {
        List<ConsumerTable.Status> page = context.table().list("", STEP);
        while (!page.isEmpty()) {
            long now = context.store().now();
            Map<String, Long> times = new HashMap<>();
            page.forEach(status -> times.put(status.row().name(), now));
            activity.markUsed(times, true);
            loop.progressed();
            page = context.table().list(page.get(page.size() - 1).row().name(), STEP);
        }
    }

    private void check(ConsumerActivity activity, List<ConsumerActivity.Entry> entries, long time) {
        long now = context.store().now();
        Map<String, Long> used = new HashMap<>();
        Map<ConsumerActivity.Entry, Long> later = new HashMap<>();
        for (ConsumerActivity.Entry entry : entries) {
            Duration limit = limitOf(entry).orElse(null);
            if (limit == null) {
                later.put(entry, Long.MAX_VALUE);
            } else if (entry.usedAt() != 0 && entry.usedAt() + Micros.of(limit) > time) {
                later.put(entry, entry.usedAt() + Micros.of(limit));
            } else if (entry.usedAt() == 0 || waiters.anyOf(entry.name())) {
                // One that was moved here has no mark, and its time starts now.
                used.put(entry.name(), Math.max(now, time));
            } else if (activity.deleteIfUnchanged(entry)) {
                LOG.info("Consumer \"{}\" was deleted, as nobody had used it for {}", entry.name(), limit);
                watch.changed(entry.name());
            }
        }
        if (!used.isEmpty()) {
            activity.markUsed(used, false);
        }
        if (!later.isEmpty()) {
            activity.postpone(later);
        }
    }

    private static Optional<Duration> limitOf(ConsumerActivity.Entry entry) {
        try {
            return ConsumerDefinition.parse(entry.definition()).options().inactivityLimit();
        } catch (RuntimeException e) {
            LOG.warn("Consumer \"{}\" is kept, as its definition cannot be read", entry.name());
            return Optional.empty();
        }
    }
}
