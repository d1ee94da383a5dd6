package dev.topiccache.benchmarks.scenario;

import dev.topiccache.ConsumerOptions;
import dev.topiccache.benchmarks.contender.Broker;
import dev.topiccache.benchmarks.contender.CacheLog;
import dev.topiccache.benchmarks.contender.CacheWorkers;
import dev.topiccache.benchmarks.contender.Contenders;
import dev.topiccache.benchmarks.contender.Store;
import dev.topiccache.benchmarks.report.Comparison;
import dev.topiccache.benchmarks.report.Target;
import dev.topiccache.benchmarks.report.Unit;
import java.util.ArrayList;
import java.util.List;

/** A consumer that keeps each topic in order, beside the same workers on one that does not. */
final class Ordering {
    private static final ConsumerOptions UNORDERED = ConsumerOptions.defaults();
    private static final ConsumerOptions ORDERED = UNORDERED.withOrderPerTopic();

    @FunctionalInterface
    private interface Way {
        double seconds(ConsumerOptions options, int count) throws Exception;
    }

    private Ordering() {}

    static List<Comparison> run(Plan plan, Contenders contenders) throws Exception {
        List<Comparison> rows = new ArrayList<>();
        for (Store store : plan.stores()) {
            CacheLog log = contenders.ours(store);
            try (CacheWorkers workers = new CacheWorkers(log)) {
                rows.add(compare(plan, log, "one worker", (options, count) -> workers.fetch(1, options, count)));
                rows.add(compare(
                        plan, log, "four workers", (options, count) -> workers.fetch(Broker.WORKERS, options, count)));
                rows.add(compare(plan, log, "handle", workers::handle));
            }
        }
        return rows;
    }

    private static Comparison compare(Plan plan, CacheLog log, String measure, Way way) throws Exception {
        int count = plan.messages() / 10;
        Rounds rounds = plan.fewRounds();
        List<Double> ours =
                rounds.enter(measure + " ordered", count, Consuming.warm(log, count / 5, n -> way.seconds(ORDERED, n)));
        List<Double> theirs = rounds.enter(
                measure + " unordered", count, Consuming.warm(log, count / 5, n -> way.seconds(UNORDERED, n)));
        rounds.run();
        return new Comparison(log.name(), measure, Unit.PER_SECOND, ours, "unordered", theirs, Target.atLeast(0.5));
    }
}
