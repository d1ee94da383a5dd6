package dev.topiccache.benchmarks.scenario;

import dev.topiccache.benchmarks.contender.BareCommit;
import dev.topiccache.benchmarks.contender.CacheLog;
import dev.topiccache.benchmarks.contender.Contenders;
import dev.topiccache.benchmarks.contender.Store;
import dev.topiccache.benchmarks.report.Comparison;
import dev.topiccache.benchmarks.report.Target;
import dev.topiccache.benchmarks.report.Unit;
import java.util.ArrayList;
import java.util.List;

/** One publish at a time, beside the commit that it cannot do without. */
final class Latency {
    private Latency() {}

    static List<Comparison> run(Plan plan, Contenders contenders) throws Exception {
        int calls = plan.messages() / 500;
        List<Comparison> rows = new ArrayList<>();
        for (Store store : plan.stores()) {
            CacheLog log = contenders.ours(store);
            try (BareCommit bare = new BareCommit(log)) {
                // A publish runs far more code than an insert, and single calls are slow to get it compiled.
                Turns.medianMillis(3 * calls, log::publishOne);
                Rounds rounds = plan.rounds();
                List<Double> ours = rounds.enter(log.name(), calls, count -> {
                    double median = Turns.medianMillis(count, log::publishOne);
                    log.settle();
                    return median;
                });
                List<Double> theirs = plan.peers()
                        ? rounds.enter("bare commit", calls, count -> {
                            double median = Turns.medianMillis(count, bare::commit);
                            log.settle();
                            return median;
                        })
                        : List.of();
                rounds.run();
                Target target = Target.atMost(store == Store.MYSQL ? 2 : 1.3);
                rows.add(new Comparison(
                        store.title(), "median", Unit.MILLISECONDS, ours, "a bare commit", theirs, target));
            }
        }
        return rows;
    }
}
