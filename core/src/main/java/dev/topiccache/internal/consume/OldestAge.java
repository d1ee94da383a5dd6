package dev.topiccache.internal.consume;

import dev.topiccache.internal.read.LogView;
import dev.topiccache.internal.run.Deadline;
import dev.topiccache.internal.run.Threads;
import dev.topiccache.internal.run.WarningLog;
import dev.topiccache.spi.ConsumerTable;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import org.jspecify.annotations.Nullable;

/**
 * Finds the age of the oldest unsettled message of the consumers that this node works on, for a gauge. The store is asked
 * on another thread, one question at a time, so this never hangs.
 */
public final class OldestAge {
    private static final Duration PATIENCE = Duration.ofSeconds(2);
    private static final int NAMES_PER_READ = 1000;

    private final ConsumerContext context;
    private final Workers workers;
    private final ConsumerReports reports;
    private final Threads.Maker threads = Threads.factory();
    private final WarningLog warning = new WarningLog(OldestAge.class);
    // How many open handles have fetched, by consumer.
    private final Map<String, Integer> fetching = new ConcurrentHashMap<>();
    private CountDownLatch answered = new CountDownLatch(0);
    private volatile @Nullable Duration answer;

    OldestAge(ConsumerContext context, Workers workers) {
        this.context = context;
        this.workers = workers;
        this.reports = new ConsumerReports(context);
    }

    /** Counts a handle from its first fetch, with 1, until it is closed, with -1. */
    void countHandle(String name, int change) {
        fetching.merge(name, change, (a, b) -> a + b == 0 ? null : a + b);
    }

    /** Returns the age, or nothing if the store does not answer in time. */
    public Optional<Duration> read() {
        return Deadline.after(PATIENCE).await(ask()) ? Optional.ofNullable(answer) : Optional.empty();
    }

    private synchronized CountDownLatch ask() {
        if (answered.getCount() == 0) {
            CountDownLatch next = new CountDownLatch(1);
            threads.create("oldest-age", () -> answer(next)).start();
            answered = next;
        }
        return answered;
    }

    private void answer(CountDownLatch done) {
        try {
            answer = context.retrier().isClosed() ? null : find();
        } catch (RuntimeException | Error e) {
            answer = null;
            warning.log("The age of the oldest unsettled message could not be read", e);
        } finally {
            done.countDown();
        }
    }

    private Duration find() {
        Set<String> all = new HashSet<>(fetching.keySet());
        Set<String> idle = new HashSet<>();
        for (PushWorker worker : workers.all()) {
            all.add(worker.handle.name());
            if (worker.isIdle()) {
                idle.add(worker.handle.name());
            }
        }
        List<String> names = new ArrayList<>(all);
        Duration oldest = Duration.ZERO;
        for (int from = 0; from < names.size(); from += NAMES_PER_READ) {
            List<ConsumerTable.Status> statuses =
                    context.table().findAll(names.subList(from, Math.min(names.size(), from + NAMES_PER_READ)));
            LogView view = context.cursors().log().view();
            for (ConsumerTable.Status status : statuses) {
                if (!idle.contains(status.row().name()) || mayHaveMessagesThoughIdle(status)) {
                    oldest = Collections.max(List.of(oldest, reports.oldestAge(status, view)));
                }
            }
        }
        return oldest;
    }

    private static boolean mayHaveMessagesThoughIdle(ConsumerTable.Status status) {
        if (status.pending() > 0 || status.redriven() > 0) {
            return true;
        }
        ConsumerDefinition definition = ConsumerDefinition.parse(status.row().definition());
        return definition.paused() || definition.options().waitsAtDeadLetters();
    }
}
