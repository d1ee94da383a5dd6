package dev.topiccache.internal.node;

import dev.topiccache.Health;
import dev.topiccache.internal.read.LogView;
import dev.topiccache.internal.run.Deadline;
import dev.topiccache.internal.run.FailureText;
import dev.topiccache.internal.run.Interrupts;
import dev.topiccache.internal.run.JobStatus;
import dev.topiccache.internal.run.Threads;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.CountDownLatch;
import org.jspecify.annotations.Nullable;

/** Puts a node's health together. The store is asked on another thread, one question at a time, so this never hangs. */
final class HealthCheck {
    private static final Duration PATIENCE = Duration.ofSeconds(2);
    // Clocks are stepped by less than this in normal service.
    private static final Duration TOLERATED_AHEAD = Duration.ofMinutes(1);

    private final Node node;
    private final Threads.Maker threads = Threads.factory();
    private @Nullable Probe probe;

    HealthCheck(Node node) {
        this.node = node;
    }

    Health check() {
        Probe asked = probe();
        boolean answered =
                Interrupts.setAsideDuring(() -> Deadline.after(PATIENCE).await(asked.done));
        boolean reachable = asked.head >= 0;
        String problem = asked.problem;
        if (problem == null && !asked.writable) {
            problem = answered ? "the store was not asked" : "the store did not answer within 2 s" + asked.lastProblem;
        }
        List<Health.Job> jobs = jobs();
        return new Report(
                asked.writable && jobs.stream().noneMatch(Health.Job::failing),
                reachable,
                asked.writable,
                Optional.ofNullable(problem),
                node.queues(),
                jobs,
                node.tail.lag(reachable ? asked.head : node.log.knownHead()),
                asked.replicaLag,
                asked.consumerLags,
                node.mirrors.lags(),
                node.subscriptions.stalls().count(),
                asked.headAhead,
                node.consumers.workers().longRunningHandlers());
    }

    private List<Health.Job> jobs() {
        List<Health.Job> jobs = new ArrayList<>();
        node.loops.forEach(loop -> jobs.add(loop.status()));
        jobs.addAll(node.consumers.workers().jobs());
        node.consumers.hostAcks().job().ifPresent(jobs::add);
        node.mirrors.all().forEach(mirror -> jobs.add(mirror.status()));
        node.occurrences.job().ifPresent(jobs::add);
        node.subscriptions.stalls().job().ifPresent(jobs::add);
        Duration limit = node.options.stallLimit();
        jobs.replaceAll(job -> job instanceof JobStatus status ? status.failingIfStuck(limit) : job);
        return List.copyOf(jobs);
    }

    private synchronized Probe probe() {
        if (probe == null || probe.done.getCount() == 0) {
            // A pool that cannot connect gives its reason only after a wait as long as ours.
            String last = probe == null ? null : probe.problem;
            Probe next = new Probe(last == null ? "" : "; the check before failed with: " + last);
            try {
                threads.create("health", next).start();
            } catch (OutOfMemoryError e) {
                next.problem = FailureText.describe(e);
                next.done.countDown();
            }
            probe = next;
        }
        return probe;
    }

    private final class Probe implements Runnable {
        final CountDownLatch done = new CountDownLatch(1);
        final String lastProblem;
        volatile long head = -1;
        volatile Duration headAhead = Duration.ZERO;
        volatile boolean writable;
        volatile @Nullable String problem;
        volatile OptionalLong replicaLag = OptionalLong.empty();
        volatile Map<String, Long> consumerLags = Map.of();

        Probe(String lastProblem) {
            this.lastProblem = lastProblem;
        }

        @Override
        public void run() {
            try {
                node.retrier.checkOpen();
                LogView view = node.log.view();
                head = view.head();
                Duration ahead =
                        Duration.of(view.state().headTime() - view.state().now(), ChronoUnit.MICROS);
                headAhead = ahead.compareTo(TOLERATED_AHEAD) > 0 ? ahead : Duration.ZERO;
                consumerLags = node.consumers.lags(head);
                try {
                    node.store.checkWritable();
                    node.settings.policy().checkEncryptionKey();
                    writable = true;
                } finally {
                    replicaLag = node.log.replicaLag(view);
                }
            } catch (RuntimeException | Error e) {
                problem = FailureText.describe(e);
            } finally {
                done.countDown();
            }
        }
    }

    private record Report(
            boolean healthy,
            boolean reachable,
            boolean writable,
            Optional<String> problem,
            List<Health.Queue> queues,
            List<Health.Job> jobs,
            long tailLag,
            OptionalLong replicaLag,
            Map<String, Long> consumerLags,
            Map<String, Long> mirrorLags,
            long stalledSubscriptions,
            Duration headAhead,
            Map<String, Duration> longRunningHandlers)
            implements Health {}
}
