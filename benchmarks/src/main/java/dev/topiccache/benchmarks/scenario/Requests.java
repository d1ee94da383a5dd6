package dev.topiccache.benchmarks.scenario;

import dev.topiccache.benchmarks.contender.BareInserts;
import dev.topiccache.benchmarks.contender.CacheLog;
import dev.topiccache.benchmarks.contender.Contenders;
import dev.topiccache.benchmarks.contender.Store;
import dev.topiccache.benchmarks.contender.Work;
import dev.topiccache.benchmarks.report.Comparison;
import dev.topiccache.benchmarks.report.Target;
import dev.topiccache.benchmarks.report.Unit;
import dev.topiccache.benchmarks.scenario.Rounds.Turn;
import java.util.List;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;

/** Many threads that each publish and wait, as a web server's do, beside the same threads inserting rows. */
final class Requests {
    private static final List<Integer> THREADS = List.of(16, 128);

    private Requests() {}

    static List<Comparison> run(Plan plan, Contenders contenders) throws Exception {
        int millis = plan.quick() ? 700 : 2000;
        Sheet sheet = new Sheet();
        for (Store store : plan.stores()) {
            CacheLog log = contenders.ours(store);
            try (BareInserts bare = plan.peers() ? new BareInserts(log) : null) {
                // Single calls are slow to get their code compiled.
                requesting(log, THREADS.get(0), log::publishOne).take(2 * millis);
                if (bare != null) {
                    requesting(log, THREADS.get(0), bare::insert).take(2 * millis);
                }
                Rounds rounds = plan.rounds();
                for (int threads : THREADS) {
                    List<Double> ours =
                            rounds.enter(log.name() + " " + threads, millis, requesting(log, threads, log::publishOne));
                    List<Double> theirs = bare == null
                            ? List.of()
                            : rounds.enter("bare " + threads, millis, requesting(log, threads, bare::insert));
                    sheet.add(store, threads + " threads", Unit.PER_SECOND, ours)
                            .beside("bare inserts", theirs, Target.atLeast(2));
                }
                rounds.run();
            }
        }
        return sheet.rows();
    }

    /** Requests per second that were answered within the turn's amount of milliseconds. */
    private static Turn<Double> requesting(CacheLog log, int threads, Work request) {
        return millis -> {
            AtomicLong end = new AtomicLong();
            CyclicBarrier start = new CyclicBarrier(
                    threads, () -> end.set(System.nanoTime() + TimeUnit.MILLISECONDS.toNanos(millis)));
            AtomicLong answered = new AtomicLong();
            Work.inParallel(threads, thread -> {
                start.await();
                // The last requests are left out: those that sleep on SQLite's lock would add their sleep to the turn.
                for (request.run(); System.nanoTime() - end.get() < 0; request.run()) {
                    answered.incrementAndGet();
                }
            });
            log.settle();
            return answered.get() * 1000.0 / millis;
        };
    }
}
